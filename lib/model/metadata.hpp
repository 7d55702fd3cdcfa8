// TraceInfo as catalog entries, which is how segments and recordings store it.
#pragma once

#include <bitset>
#include <set>
#include <string>

#include "model/trace_info.hpp"
#include "shared/catalog/entries.hpp"

namespace shmtrace::model {

/// Remembers what it has encoded, so that each call gives only what is new. It leaves out the
/// owners, of which there may be millions.
class MetadataEncoder {
 public:
  [[nodiscard]] std::string encode_new(const TraceInfo& info);
  /// Leaves out all but the latest few of the clock pairings that `info` has now.
  void skip_old_clock_pairs(const TraceInfo& info);

 private:
  std::optional<Process> process_;
  RunState state_ = RunState::unknown;
  std::size_t clock_pairs_ = 0;
  std::size_t tracepoints_ = 0;
  std::size_t owner_types_ = 0;
  std::size_t notes_ = 0;
  std::uint64_t attachments_version_ = 0;
};

[[nodiscard]] std::string encode_owner(const Owner& owner);
[[nodiscard]] std::string encode_sizes(const std::map<std::uint32_t, std::uint64_t>& sizes);

/// An entry may come more than once, and adds nothing then.
class MetadataDecoder {
 public:
  explicit MetadataDecoder(TraceInfo& info) noexcept : info_(info) {}
  /// Skips kinds that it does not know. Throws Error on a malformed entry.
  void operator()(catalog::EntryKind kind, ByteReader& in);

 private:
  TraceInfo& info_;
  std::bitset<UINT16_MAX + 1> has_tracepoint_;
  std::set<std::uint64_t> paired_ticks_;
};

}  // namespace shmtrace::model
