#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "shared/filter/event_list.hpp"
#include "model/event.hpp"
#include "model/source.hpp"

namespace shmtrace::model {

/// A trace's tracepoints and object types. Nothing that it hands out ever moves or changes.
class Schema {
 public:
  /// `ends` lists the tracepoints that end objects in an SPDK file, in place of the usual ones.
  Schema(Source& source, const std::string& ends);

  /// Takes in the tracepoints that a live source has gained. Returns whether there were any.
  bool update();

  [[nodiscard]] const Tracepoint& of_record(std::uint32_t id) {
    const Tracepoint* known = by_id_[id];
    return known != nullptr ? *known : add_unknown(id);
  }

  [[nodiscard]] const std::deque<Tracepoint>& tracepoints() const noexcept { return tracepoints_; }
  /// Those that event lists and filters can name: the trace's own, and stalls and functions.
  [[nodiscard]] filter::Descriptions nameable() const noexcept { return nameable_; }
  [[nodiscard]] const std::deque<catalog::NamedType>& types() const noexcept { return types_; }
  /// Whether some tracepoint ends objects of this type.
  [[nodiscard]] bool has_end(std::uint16_t type) const;

  /// "r2128"
  [[nodiscard]] std::string name_of(ObjectId id) const;
  /// "r@8168586", which does not change when a ring wraps.
  [[nodiscard]] std::string handle_of(ObjectId id, std::uint64_t begin_tsc) const;
  [[nodiscard]] char prefix_of(std::uint16_t type) const noexcept { return prefixes_[type]; }

 private:
  Tracepoint& add(catalog::Description description, Kind kind);
  const Tracepoint& add_unknown(std::uint32_t id);
  std::uint16_t type_index(const catalog::NamedType& type);

  Source& source_;
  std::optional<filter::EventList> ends_;
  std::size_t taken_ = 0;
  std::deque<Tracepoint> tracepoints_;
  std::vector<catalog::Description> nameable_;
  std::vector<const Tracepoint*> by_id_;
  std::deque<catalog::NamedType> types_;
  std::vector<char> prefixes_;
};

/// "b07", or "b07.3" once the slot has been reused; "" for an event without an owner.
[[nodiscard]] std::string owner_id(const TraceInfo& info, const Event& event);
/// The owner's description if the trace has one, or else its id.
[[nodiscard]] std::string owner_name(const TraceInfo& info, const Event& event);
/// The part of an id after its letter, without padding.
[[nodiscard]] std::string owner_number(Dialect dialect, std::uint32_t handle);

}  // namespace shmtrace::model
