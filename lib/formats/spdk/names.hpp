// The numbers in SPDK's events that have names.
#pragma once

#include <array>

#include "model/rules.hpp"

namespace shmtrace::spdk {

// clang-format off
inline constexpr auto kBdevTypes = std::to_array<model::NamedNumber>({
    {1, "read"}, {2, "write"}, {3, "unmap"}, {4, "flush"}, {5, "reset"}, {6, "nvme_admin"},
    {7, "nvme_io"}, {8, "nvme_io_md"}, {9, "write_zeroes"}, {10, "zcopy"}, {11, "get_zone_info"},
    {12, "zone_management"}, {13, "zone_append"}, {14, "compare"}, {15, "compare_and_write"},
    {16, "abort"}, {17, "seek_hole"}, {18, "seek_data"}, {19, "copy"}, {20, "nvme_iov_md"},
    {21, "nvme_nssr"}, {22, "write_uncorrectable"}});

inline constexpr auto kIoOpcodes = std::to_array<model::NamedNumber>({
    {2, "read"}, {1, "write"}, {0, "flush"}, {4, "write_uncorrectable"}, {5, "compare"},
    {8, "write_zeroes"}, {9, "dataset_management"}, {0x0c, "verify"}, {0x19, "copy"},
    {0x7f, "fabrics"}});

inline constexpr auto kAdminOpcodes = std::to_array<model::NamedNumber>({
    {2, "get_log_page"}, {6, "identify"}, {8, "abort"}, {9, "set_features"}, {0x0a, "get_features"},
    {0x0c, "async_event_request"}, {0x18, "keep_alive"}, {0x7f, "fabrics"}});
// clang-format on

/// A command's owner is the number of its queue, and 0 is the admin queue.
inline constexpr auto kNamings = std::to_array<model::NamingRule>(
    {{"BDEV_IO_START", "type", kBdevTypes}, {"NVME_*_SUBMIT", "opc", kIoOpcodes, kAdminOpcodes}});

}  // namespace shmtrace::spdk
