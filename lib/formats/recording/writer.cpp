#include "formats/recording/writer.hpp"

#include "base/setting.hpp"
#include "base/units.hpp"

namespace shmtrace::recording {
namespace {

constexpr std::size_t kChunkWords = std::size_t{1} << 15;
/// Bounds the memory when there are hundreds of busy lanes.
constexpr std::size_t kMostWaitingWords = std::size_t{1} << 20;
constexpr std::size_t kMetadataChunkBytes = 1 << 20;

}  // namespace

Writer::Writer(File file, const model::TraceInfo& info, std::uint64_t max_bytes)
    : info_(info),
      file_(std::move(file), info.process.tsc_rate, max_bytes),
      // Even one that does not compress then takes a quarter of a part.
      chunk_words_(max_bytes == 0 ? kChunkWords : std::min(kChunkWords, file_.part_bytes() / 32)) {
  write_new_metadata();
}

void Writer::append(std::size_t lane, model::Record records) {
  if (records.empty()) return;
  if (lane >= kMaxLanes)
    throw Error("a recording holds at most " + std::to_string(kMaxLanes) + " rings");
  if (lane >= lanes_.size()) lanes_.resize(lane + 1);
  LaneState& state = lanes_[lane];
  while (!records.empty()) {
    const model::Run run = model::first_run(records, chunk_words_ - state.waiting.size());
    records = records.subspan(run.records.size());
    accounts_.add(lane, run);
    state.appended.follow(run);
    model::append(state.waiting, run.records);
    waiting_words_ += run.records.size();
    if (state.waiting.size() >= chunk_words_) write_waiting(lane);
  }
  if (waiting_words_ > kMostWaitingWords) flush();
}

void Writer::write_waiting(std::size_t lane) {
  LaneState& state = lanes_[lane];
  if (state.waiting.empty()) return;
  write_new_metadata();
  state.bytes += write(pack_events(lane, state.waiting));
  state.written = state.appended;
  if (file_.part_bytes() != 0) {
    write_owners([&](const model::OwnerVisitor& visit) {
      model::for_each_record(state.waiting, [&](model::Record record) {
        if (model::record_id(record[0]) >= model::kFirstKernelId) return;
        used_owners_.add_event(static_cast<std::uint32_t>(record[0] >> SHMTRACE_RECORD_OWNER_SHIFT),
                               record[1], visit);
      });
    });
  }
  waiting_words_ -= state.waiting.size();
  state.waiting.clear();
}

/// Each chunk says where its lane stood, so that it reads without those before it.
std::string& Writer::pack_events(std::size_t lane, model::Record records) {
  const model::Ledger& before = lanes_[lane].written;
  model::Words thread;
  if (before.thread()) model::append_thread(thread, *before.thread());
  payload_ = ByteWriter()
                 .number(before.accounted())
                 .number(before.last_tsc())
                 .text({reinterpret_cast<const char*>(thread.data()), thread.size() * 8})
                 .bytes();
  transform_.encode(records, payload_);
  return codec_.pack(ChunkKind::events, static_cast<std::uint32_t>(lane), payload_);
}

void Writer::write_owners(const std::function<void(const model::OwnerVisitor&)>& choose) {
  std::string entries;
  choose([&](const model::Owner& owner) {
    entries += model::encode_owner(owner);
    if (entries.size() >= kMetadataChunkBytes) write_metadata(std::exchange(entries, {}));
  });
  write_metadata(entries);
}

void Writer::write_new_metadata() {
  write_metadata(metadata_.encode_new(info_));
  const std::uint64_t seen = std::exchange(owners_version_, info_.owners.version());
  if (seen == owners_version_) return;
  write_owners([&](const model::OwnerVisitor& visit) {
    file_.part_bytes() != 0 ? used_owners_.add_changes(visit)
                            : info_.owners.for_each_since(seen, visit);
  });
}

void Writer::write_metadata(std::string_view entries) {
  while (!entries.empty()) {
    const std::size_t most = file_.part_bytes() == 0 ? kMetadataChunkBytes : chunk_words_ * 8;
    ByteReader in(entries);
    std::size_t bytes = 0;
    while (bytes < std::min(most, entries.size())) {
      in.number();
      const std::string_view fields = in.text();
      bytes = static_cast<std::size_t>(fields.data() + fields.size() - entries.data());
    }
    write(codec_.pack(ChunkKind::metadata, 0, entries.substr(0, bytes)));
    entries.remove_prefix(bytes);
  }
}

/// Chunks without records. They account for chunks that are overwritten or damaged later.
void Writer::write_checkpoints() {
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    if (lanes_[lane].written.thread()) write(pack_events(lane, {}));
  }
}

std::size_t Writer::write(std::string& chunk) {
  if (file_.has_room(chunk.size())) {
    file_.write(chunk);
    return chunk.size();
  }
  std::string held = chunk;  // Starting a part reuses the codec's buffer.
  if (!std::exchange(is_starting_part_, true)) {
    file_.start_part();
    used_owners_.start_part();
    metadata_ = {};
    metadata_.skip_old_clock_pairs(info_);
    write_metadata(metadata_.encode_new(info_));
    write_checkpoints();
    is_starting_part_ = false;
    if (file_.has_room(held.size())) return write(held);
  }
  throw Error("the trace's descriptions do not fit in " + format_size(file_.part_bytes()) +
              ", one part of the file; raise " + spelled(Setting::max_size));
}

void Writer::flush() {
  write_new_metadata();
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
    write_waiting(lane);
    if (lanes_.size() * kChunkWords > kMostWaitingWords) lanes_[lane].waiting = model::Words();
  }
}

void Writer::finish() {
  flush();
  if (file_.part_bytes() == 0) {
    // A second copy, so that one damaged chunk cannot take every event's meaning with it.
    model::MetadataEncoder again;
    again.skip_old_clock_pairs(info_);
    write_metadata(again.encode_new(info_) +
                   model::encode_sizes(info_.sizes.value_or(accounts_.sizes())));
    write_owners([&](const model::OwnerVisitor& visit) { info_.owners.for_each_since(0, visit); });
  }
  write_checkpoints();
  file_.finish();
}

}  // namespace shmtrace::recording
