#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace shmtrace::model {

/// The most that Linux can be built for.
inline constexpr std::uint32_t kMaxCpus = 8192;

/// The CPU of each lcore, from "0:8,1:9" or "0-1:8-9". A range of lcores may share one CPU, and
/// DPDK's @ or an = may stand for the colon. Throws UsageError.
[[nodiscard]] std::map<std::uint32_t, std::uint32_t> parse_cpu_map(std::string_view text);

}  // namespace shmtrace::model
