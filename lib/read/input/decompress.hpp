// The compressions that are undone with their own libraries: libarchive does not check gzip's CRC,
// and refuses zstd's long windows.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace shmtrace::input {

using Content = std::function<void(std::string_view)>;

/// Each gives all the content that it can, and returns why it stopped early, or nothing.
[[nodiscard]] std::string gunzip(const File& file, const Content& take);
[[nodiscard]] std::string unzstd(const File& file, const Content& take);

}  // namespace shmtrace::input
