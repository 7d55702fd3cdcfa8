// Sizes and durations as people type and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shmtrace {

/// "4096", "64k", "1.5MiB": units are powers of 1024.
[[nodiscard]] std::optional<std::uint64_t> parse_size(std::string_view text);

/// "150us", "1.5s", "2m", in nanoseconds. A bare number other than 0 counts in `bare_unit_ns`, and
/// is refused if that is 0.
[[nodiscard]] std::optional<std::uint64_t> parse_duration(std::string_view text,
                                                          std::uint64_t bare_unit_ns = 0);

/// These throw UsageError, naming `what`.
[[nodiscard]] std::uint64_t require_size(std::string_view what, std::string_view text);
[[nodiscard]] std::uint64_t require_duration(std::string_view what, std::string_view text,
                                             std::uint64_t bare_unit_ns = 0);

/// "512 B", "1.5 MiB"
[[nodiscard]] std::string format_size(std::uint64_t bytes);
/// "850 ns", "12.3 us", "2.31 ms", "1.50 s": three digits, for prose.
[[nodiscard]] std::string format_duration(std::uint64_t ns);

inline constexpr std::uint64_t kNsPerSecond = 1'000'000'000;

}  // namespace shmtrace
