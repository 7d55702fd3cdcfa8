#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "formats/ftrace/live/clock_bridge.hpp"

struct kbuffer;

namespace shmtrace::tracefs {

/// Consumes one CPU's ring buffer in one tracer, an event at a time. It never waits.
class CpuBuffer {
 public:
  struct Item {
    std::uint64_t tsc = 0;
    std::string_view event;  ///< Valid until the next peek() after pop().
    /// How many events the kernel overwrote before this one: 0 if it does not say.
    std::optional<std::uint64_t> lost_before;
  };

  /// `directory` is a per_cpu/cpuN. Times go through `bridge` if there is one. Throws Error.
  CpuBuffer(const std::string& directory, std::size_t page_bytes,
            const ClockBridge* bridge = nullptr);

  /// The oldest event, or null if there is none now. Throws Error.
  [[nodiscard]] const Item* peek();
  void pop();

  /// The events that the kernel has counted as lost since the last call.
  [[nodiscard]] std::uint64_t take_lost_count();

 private:
  bool load_page();
  void take(const void* event, std::uint64_t tsc);

  File pipe_;
  std::string stats_path_;
  std::size_t page_bytes_;
  const ClockBridge* bridge_;
  std::uint64_t previous_tsc_ = 0;
  std::vector<std::uint64_t> page_;
  std::unique_ptr<kbuffer, void (*)(kbuffer*)> parser_;
  Item item_;
  bool has_item_ = false;
  std::uint64_t lost_ = 0;
};

}  // namespace shmtrace::tracefs
