#pragma once

#include <bitset>
#include <string_view>

#include <shmtrace/abi/ring.hpp>

namespace shmtrace::filter {

/// Has room for the labels of threads that are no lcore, too.
using LcoreSet = std::bitset<std::size_t{2} * abi::kMaxLcores>;

/// "0,2-5", with or without SPDK's brackets. Throws UsageError.
[[nodiscard]] LcoreSet parse_lcore_list(std::string_view text);

/// "all", a list in brackets, or a hexadecimal mask with optional 0x and ftrace's commas between
/// 32-bit words. Throws UsageError.
[[nodiscard]] LcoreSet parse_cpumask(std::string_view text);

}  // namespace shmtrace::filter
