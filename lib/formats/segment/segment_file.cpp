#include "formats/segment/segment_file.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "shared/catalog/entries.hpp"

namespace shmtrace::segment {

bool is_segment(const File& file) {
  std::array<char, abi::kSegmentMagic.size()> magic{};
  return file.read_value(0, magic) && magic == abi::kSegmentMagic;
}

abi::Header read_header(const File& file) {
  abi::Header header{};
  if (!file.read_value(0, header)) {
    throw Error(file.name() + " is cut short inside its header; copy the segment again");
  }
  if (header.major != abi::kSegmentMajor) {
    throw Error(
        fmt::format("{} is a segment of format version {}, and this shmtrace reads {}; "
                    "use a newer one",
                    file.name(), header.major, abi::kSegmentMajor));
  }
  const abi::Identity& identity = header.identity;
  if (identity.tsc_rate == 0 || identity.tsc_rate > model::kMaxRate) {
    throw Error(
        fmt::format("{} gives a clock rate of {} Hz, so its times mean nothing; the header "
                    "is damaged",
                    file.name(), identity.tsc_rate));
  }
  if (identity.checksum != abi::checksum_of(identity) || identity.max_threads > abi::kMaxThreads ||
      identity.max_owners > abi::kMaxOwners) {
    throw Error(file.name() + ": the header fails its checksum; copy the segment again");
  }
  return header;
}

bool is_live(const File& file) { return is_byte_locked(file.fd(), abi::kLivenessLockByte); }

model::RunState run_state(const File& file, const abi::Header& header, bool is_live) {
  if (is_live) return model::RunState::running;
  if (header.progress.has_exited != 0) return model::RunState::exited;
  const struct stat status = file.status();
  const bool is_original =
      header.identity.inode == status.st_ino && header.identity.device == status.st_dev;
  return is_original ? model::RunState::dead : model::RunState::unknown;
}

std::vector<catalog::Description> read_tracepoints(const File& file) {
  const std::uint64_t bytes =
      std::min<std::uint64_t>(read_header(file).progress.catalog_bytes, abi::kCatalogBytes);
  std::vector<catalog::Description> tracepoints;
  catalog::for_each_frame(file.read_string(offsetof(abi::Head, catalog), bytes),
                          [&](catalog::EntryKind kind, ByteReader& in) {
                            if (kind != catalog::EntryKind::tracepoint) return;
                            auto description = catalog::decode_description(in);
                            if (description.id >= abi::kMaxTracepoints) return;
                            tracepoints.push_back(std::move(description));
                          });
  return tracepoints;
}

}  // namespace shmtrace::segment
