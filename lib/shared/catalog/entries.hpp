// Metadata is a list of entries: a kind, then length-prefixed fields. Readers skip unknown kinds.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace shmtrace::catalog {

/// A segment's catalog has the first few kinds; a recording has them all.
enum class EntryKind : std::uint8_t {
  tracepoint = 1,
  owner_type = 2,
  note = 3,
  attachment = 4,
  process = 16,
  owner = 17,
  clock_pair = 18,
  state = 19,
  sizes = 20,
};

using EntryVisitor = std::function<void(EntryKind, ByteReader&)>;

[[nodiscard]] std::string make_entry(EntryKind kind, const ByteWriter& fields);
/// Throws Error if `entries` is malformed, once it has visited every entry that it can find.
void for_each_entry(std::string_view entries, const EntryVisitor& visit);

/// In a segment each entry follows a word with its length and checksum, because a copy of the file
/// may catch it half written.
[[nodiscard]] std::string frame(std::string_view entry);
/// Visits the whole frames at the start of `bytes`, and returns how many bytes they take.
std::size_t for_each_frame(std::string_view bytes, const EntryVisitor& visit);

}  // namespace shmtrace::catalog
