#include "shared/catalog/entries.hpp"

#include <shmtrace/abi/ring.hpp>

#include <cstring>
#include <exception>

#include "base/error.hpp"

namespace shmtrace::catalog {
namespace {

constexpr std::uint64_t kLengthMask = UINT32_MAX;

std::uint64_t frame_word(std::string_view entry) {
  return (abi::checksum(entry.data(), entry.size()) & ~kLengthMask) | entry.size();
}

}  // namespace

std::string make_entry(EntryKind kind, const ByteWriter& fields) {
  return ByteWriter().number(static_cast<std::uint64_t>(kind)).text(fields.bytes()).bytes();
}

void for_each_entry(std::string_view entries, const EntryVisitor& visit) {
  std::exception_ptr first_failure;
  for (ByteReader in(entries); !in.at_end();) {
    const auto kind = static_cast<EntryKind>(in.number(UINT8_MAX));
    ByteReader fields(in.text());
    try {
      visit(kind, fields);
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

std::string frame(std::string_view entry) {
  const std::uint64_t word = frame_word(entry);
  return std::string(reinterpret_cast<const char*>(&word), sizeof word).append(entry);
}

std::size_t for_each_frame(std::string_view bytes, const EntryVisitor& visit) {
  std::size_t at = 0;
  for (std::uint64_t word = 0; bytes.size() - at >= sizeof word;) {
    std::memcpy(&word, bytes.data() + at, sizeof word);
    const std::string_view entry = bytes.substr(at + sizeof word, word & kLengthMask);
    if (entry.empty() || frame_word(entry) != word) break;
    for_each_entry(entry, visit);
    at += sizeof word + entry.size();
  }
  return at;
}

}  // namespace shmtrace::catalog
