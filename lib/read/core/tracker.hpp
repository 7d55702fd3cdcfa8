// Gives events their ids, ages and parents.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "read/core/gaps.hpp"

namespace shmtrace::core {

/// Objects in flight at one time. Past it old ones are evicted, and count as cut.
inline constexpr std::size_t kDefaultMaxObjects = std::size_t{1} << 18;

class Objects {
 public:
  Objects(const model::Schema& schema, model::Source& source, std::size_t capacity);
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects();

  /// Sets the fields that Event leaves to the object table. Takes every event, in order.
  void link(model::Batch& batch);

  /// For an object that no event has closed: whether a gap has cut it by now.
  [[nodiscard]] bool is_cut(std::uint32_t slot) const noexcept;
  [[nodiscard]] std::uint64_t doubtful_types() const noexcept { return gaps_.doubtful_types(); }

 private:
  enum class State : std::uint8_t {
    free,
    open,
    headless,  ///< Under way, but its begin is missing or lies across a gap.
    ended,     ///< Kept only for SPDK files, whose dumps go on naming it.
  };
  struct Entry {
    std::uint64_t address;
    model::ObjectId id;  ///< None once dumps may not name it.
    Birth birth;
    std::uint16_t type;
    State state;
  };
  struct Table;

  void link_begin(model::Event& event, Table& table);
  void link_later(model::Event& event, Table& table);
  void find_related(model::Event& event);
  void find_parent_by_context(model::Event& event);
  [[nodiscard]] bool can_be_parent(const Entry& entry) const noexcept;
  std::uint32_t add(model::Event& event);
  std::uint32_t evict(model::Event& event);

  const model::Schema& schema_;
  model::Source& source_;
  std::size_t capacity_;
  bool is_spdk_;
  Gaps gaps_;
  std::vector<Table> tables_;  ///< By type.
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> free_slots_;
  std::size_t eviction_hand_ = 0;
  bool has_evicted_ = false;
};

}  // namespace shmtrace::core
