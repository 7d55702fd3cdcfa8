// A fuzzer's input as a list of pieces, so that it stays small and gets past the checksums.
#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace shmtrace::fuzz {

/// A file's length, then each stretch that is not zeros with its offset.
[[nodiscard]] std::string pack_sparse(std::string_view file);
[[nodiscard]] File unpack_sparse(std::string_view input);
/// Corrects each checksum of a segment, except those that are 0.
void reseal_segment(const File& file);

/// A recording's header, then each chunk's kind, lane and uncompressed payload.
[[nodiscard]] std::string pack_chunks(const File& recording);
[[nodiscard]] File unpack_chunks(std::string_view input);

[[nodiscard]] File file_of(std::string_view bytes);

}  // namespace shmtrace::fuzz
