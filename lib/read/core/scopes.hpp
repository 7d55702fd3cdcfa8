// Which scope is around another. The writer keeps no stack of them, since longjmp would leave it
// wrong: each begin has its frame, and the reader judges by that and by what follows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/life.hpp"
#include "model/schema.hpp"
#include "read/core/sorted_lane.hpp"

namespace shmtrace::core {

/// Each thread's scopes that have begun and not ended, outermost first.
class ScopeStacks {
 public:
  /// The innermost scope that can be around this begin, or null. It may have been cut.
  [[nodiscard]] const model::Life* around(const model::Event& begin);
  /// After the tracker has given the event its life.
  void begin(const model::Event& event);
  void end(const model::Event& event);

  /// All of a process's scopes have one prefix, so they are numbered together.
  [[nodiscard]] std::uint64_t take_number(std::uint32_t process);

 private:
  struct Open {
    const model::Life* life;
    model::ObjectId id;  ///< The life is another's once it differs.
    std::uint64_t frame;
  };

  std::vector<Open>& stack_of(const model::Stream& thread);

  std::vector<std::vector<Open>> stacks_;    ///< By Stream::index.
  std::vector<std::uint64_t> next_numbers_;  ///< By process.
};

/// A frame cannot show that a deeper scope began after a jump, but the lack of an end does. So this
/// looks kReorderWindow events ahead, and marks each begin whose scope was left without an end:
/// nothing is then inside it. `events` are the first of lane.waiting().
void mark_left_scopes(std::span<model::Event> events, const SortedLane& lane, model::Schema& schema,
                      bool is_live);

}  // namespace shmtrace::core
