// Event lists: "bdev,0x10,nvmf:REQ_NEW+REQ_DONE,BDEV_IO_*,!BDEV_IO_POLL".
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/catalog/description.hpp"

namespace shmtrace::filter {

using Descriptions = std::span<const catalog::Description>;

class UnknownName : public UsageError {
 public:
  using UsageError::UsageError;
};

/// One item of an event list.
class EventItem {
 public:
  /// A word such as "fc" is a name if `known` has it, and otherwise a mask. Throws UsageError.
  EventItem(std::string_view text, Descriptions known);

  [[nodiscard]] bool covers(const catalog::Description& tracepoint) const;
  [[nodiscard]] bool is_all() const noexcept { return text_ == "all"; }
  [[nodiscard]] bool is_negated() const noexcept { return is_negated_; }
  /// Without its `!`. Masks are spelled with 0x, so it means the same whatever registers later.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  /// Why this item names something that `known` lacks, with the nearest name; or nothing.
  [[nodiscard]] std::optional<std::string> complaint(Descriptions known) const;

 private:
  /// A mask, or else lower-case globs.
  struct Part {
    std::optional<std::uint64_t> mask;
    std::vector<std::string> globs;
    [[nodiscard]] bool covers(std::uint32_t bit, std::string_view name) const;
  };
  static Part parse_part(std::string_view text, std::string_view item, Descriptions known);

  Part first_;
  std::optional<Part> tracepoints_;  ///< After a colon, which makes `first_` a group.
  bool is_negated_ = false;
  std::string text_;
  std::string typed_;
};

class EventList {
 public:
  /// Throws UsageError if the list is malformed. Names need not exist; see require_known().
  EventList(std::string_view text, Descriptions known);

  /// Later items win. A list that starts with a negated item starts from everything.
  [[nodiscard]] bool covers(const catalog::Description& tracepoint) const;
  [[nodiscard]] const std::vector<EventItem>& items() const noexcept { return items_; }

  [[nodiscard]] std::vector<std::string> complaints(Descriptions known) const;
  /// Throws the first complaint as UnknownName.
  void require_known(Descriptions known) const;

 private:
  std::vector<EventItem> items_;
};

}  // namespace shmtrace::filter
