// A line that spdk_trace prints, in the columns of any release.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace shmtrace::spdk {

/// "r311"
struct PrintedId {
  char prefix = 0;
  std::uint64_t number = 0;
};

struct PrintedArgument {
  std::string_view name;
  std::string_view value;
};

/// " 1:   2306.965 ( 5998109) b00 BDEV_IO_DONE   size: 8 id: i318 (r311)  time: 96.310  qd: 2"
struct PrintedEvent {
  std::string_view thread;
  std::uint32_t lcore = 0;
  std::uint64_t ns = 0;
  std::optional<std::uint64_t> ticks;
  std::string_view owner;
  std::string_view name;
  std::uint64_t size = 0;
  std::uint64_t address = 0;  ///< Only for a tracepoint without a type.
  std::optional<PrintedId> id;
  std::optional<PrintedId> parent;
  std::optional<std::uint64_t> age_ns;
  std::vector<PrintedArgument> arguments;
};

[[nodiscard]] bool parse_printed_event(std::string_view line, PrintedEvent& event);

}  // namespace shmtrace::spdk
