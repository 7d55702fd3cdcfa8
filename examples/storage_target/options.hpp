#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace target {

/// The places where an I/O can be held up.
enum class Stage : std::uint8_t { none, parse, queue, device, reply };

struct Options {
  std::string events;
  int shm_id = -1;
  std::uint64_t ring_size = 0;

  std::vector<unsigned> cores;
  std::uint32_t queue_depth = 16;
  std::uint32_t io_size = 4096;
  bool is_random = true;
  std::uint32_t read_percent = 100;
  std::uint64_t duration_ns = 0;  ///< 0: no limit.
  std::uint64_t count = 0;        ///< 0: no limit.

  std::string file;
  std::uint64_t file_size = 64 << 20;
  bool is_direct = false;
  bool avoids_uring = false;

  Stage slow_stage = Stage::none;
  std::uint64_t slow_ns = 30'000;
  std::uint64_t slow_every = 1;
  std::uint64_t slow_first_lba = 0;
  std::uint64_t slow_last_lba = UINT64_MAX;
  std::uint64_t hang = 0;
  std::uint64_t fail_every = 0;
  std::uint64_t stall_ns = 0;
  std::uint64_t stall_every = 0;
};

/// Nothing if it printed the help instead. Throws std::invalid_argument.
[[nodiscard]] std::optional<Options> parse_options(int argc, char** argv);

}  // namespace target
