#include "formats/recording/writer.hpp"

#include <algorithm>

#include "base/setting.hpp"
#include "base/units.hpp"

namespace shmtrace::recording {
namespace {

constexpr std::size_t kChunkWords = std::size_t{1} << 15;
/// Bounds the memory when there are hundreds of busy lanes.
constexpr std::size_t kMostHeldWords = std::size_t{1} << 22;
constexpr std::size_t kMetadataChunkBytes = 1 << 20;

void add_to_stretch(const model::Run& run, model::Stretch& stretch) {
  stretch.events += static_cast<std::uint32_t>(run.events);
  stretch.earliest_tsc = std::min(stretch.earliest_tsc, run.earliest_tsc);
  stretch.latest_tsc = std::max(stretch.latest_tsc, run.latest_tsc);
  if (run.events != 0) return;
  stretch.has_bookkeeping = true;
  if (model::record_id(run.records[0]) != model::kLossId) return;
  const model::Loss loss = model::read_loss(run.records);
  stretch.earliest_tsc = std::min(stretch.earliest_tsc, loss.from);
  stretch.latest_tsc = std::max({stretch.latest_tsc, loss.from, loss.until});
}

}  // namespace

Writer::Writer(std::shared_ptr<Output> output, const model::TraceInfo& info)
    : info_(info),
      output_(std::move(output)),
      process_(output_->processes),
      // Even one that does not compress then takes a quarter of a part.
      chunk_words_(file_.part_bytes() == 0 ? kChunkWords
                                           : std::min(kChunkWords, file_.part_bytes() / 32)) {
  if (process_ == kMaxProcesses)
    throw Error("a recording holds at most " + std::to_string(kMaxProcesses) + " processes");
  ++output_->processes;
  write_new_metadata();
}

Writer::Writer(File file, const model::TraceInfo& info, std::uint64_t max_bytes)
    : Writer(std::make_shared<Output>(std::move(file), info.process.tsc_rate, max_bytes), info) {}

Writer::Writer(Writer& first, const model::TraceInfo& info) : Writer(first.output_, info) {}

void Writer::add_lanes(std::size_t count) {
  if (lanes_.size() + count > kMaxLanes || output_->lanes + count > kMaxLanesInAll) {
    throw Error("a recording holds at most " + std::to_string(kMaxLanes) +
                " rings of one process, and " + std::to_string(kMaxLanesInAll) + " in all");
  }
  output_->lanes += count;
  lanes_.resize(lanes_.size() + count);
}

Job& Writer::job_of(std::size_t lane) {
  LaneState& state = lanes_[lane];
  if (state.filling) return *state.filling;
  if (output_->spare_jobs.empty()) output_->spare_jobs.push_back(std::make_unique<Job>());
  state.filling = std::move(output_->spare_jobs.back());
  output_->spare_jobs.pop_back();
  Job& job = *state.filling;
  job.writer = this;
  job.lane = file_lane(process_, static_cast<std::uint32_t>(lane));
  job.before = state.appended;
  job.stretch = {};
  output_->held_words += job.rows.allocated_words();
  return job;
}

void Writer::append(std::size_t lane, model::Record records) {
  if (records.empty()) return;
  if (lane >= lanes_.size()) add_lanes(lane + 1 - lanes_.size());
  while (!records.empty()) {
    Job& job = job_of(lane);
    output_->held_words -= job.rows.allocated_words();
    const model::Run run = job.rows.add(records, chunk_words_ - job.rows.words());
    output_->held_words += job.rows.allocated_words();
    records = records.subspan(run.records.size());
    accounts_.add(lane, run);
    lanes_[lane].appended.follow(run);
    add_to_stretch(run, job.stretch);
    if (job.rows.words() >= chunk_words_) hand_over(lanes_[lane]);
  }
  if (output_->held_words > kMostHeldWords) flush();
}

void Writer::hand_over(LaneState& lane) {
  constexpr std::size_t kLeastPlannedWords = kChunkWords / 4;
  constexpr std::uint64_t kMostChunksForPlan = 128;
  Job& job = *lane.filling;
  output_->held_words -= job.rows.allocated_words();
  job.after = lane.appended;
  job.is_hurried = is_hurried_;
  const bool is_long = job.rows.words() >= kLeastPlannedWords;
  job.plan = is_long ? lane.plan : nullptr;
  job.renews_plan = is_long && lane.long_chunks++ == lane.next_plan;
  // Soon at first, since a workload's start is seldom like the rest.
  if (job.renews_plan) lane.next_plan += std::min(8 * lane.long_chunks, kMostChunksForPlan);
  output_->packer.add(std::move(lane.filling));
  write_packed(false);
}

void Writer::write_packed(bool finishes) {
  constexpr std::size_t kMostSpareJobs = 16;
  while (std::unique_ptr<Job> job = output_->packer.take(finishes)) {
    job->writer->write_events(*job);
    job->rows.clear();
    if (output_->spare_jobs.size() < kMostSpareJobs) output_->spare_jobs.push_back(std::move(job));
  }
}

void Writer::write_events(Job& job) {
  LaneState& lane = lanes_[job.lane % kMaxLanes];
  write_new_metadata();
  write(job.chunk);
  file_.outline(job.lane, job.stretch, job.objects);
  lane.bytes += job.chunk.size();
  lane.written = job.after;
  if (job.renews_plan) lane.plan = job.plan;
  if (file_.part_bytes() == 0) return;
  write_owners([&](const model::OwnerVisitor& visit) {
    job.rows.for_each([&](std::uint64_t header, std::uint64_t tsc) {
      if (model::record_id(header) >= model::kFirstKernelId) return;
      used_owners_.add_event(static_cast<std::uint32_t>(header >> SHMTRACE_RECORD_OWNER_SHIFT), tsc,
                             visit);
    });
  });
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
    write(
        output_->codec.pack(ChunkKind::metadata, file_lane(process_, 0), entries.substr(0, bytes)));
    entries.remove_prefix(bytes);
  }
}

/// Chunks without records. They account for chunks that are overwritten or damaged later.
void Writer::write_checkpoints() {
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    if (!lanes_[lane].written.thread()) continue;
    const std::string no_shapes(1, '\0');
    write(output_->codec.pack(ChunkKind::events, file_lane(process_, lane),
                              encode_position(lanes_[lane].written) + no_shapes));
    file_.outline(file_lane(process_, lane), {}, {});
  }
}

/// Says again what this process's later chunks need. Returns whether there was room.
bool Writer::enter_part() {
  part_ = file_.parts_started();
  is_entering_part_ = true;
  used_owners_.start_part();
  metadata_ = {};
  metadata_.skip_old_clock_pairs(info_);
  write_metadata(metadata_.encode_new(info_));
  write_checkpoints();
  is_entering_part_ = false;
  return !std::exchange(is_out_of_room_, false);
}

void Writer::write(std::string& chunk) {
  const bool has_entered = part_ == file_.parts_started();
  if (has_entered && file_.has_room(chunk.size())) return file_.write(chunk);
  if (is_entering_part_) {
    is_out_of_room_ = true;
    return;
  }
  std::string held = chunk;  // Entering a part reuses the codec's buffer.
  const auto makes_room = [&] { return enter_part() && file_.has_room(held.size()); };
  if (!has_entered && makes_room()) return file_.write(held);
  file_.start_part();
  if (makes_room()) return file_.write(held);
  throw Error("the trace's descriptions do not fit in " + format_size(file_.part_bytes()) +
              ", one part of the file; raise " + spelled(Setting::max_size));
}

void Writer::flush() {
  write_new_metadata();
  for (LaneState& lane : lanes_) {
    if (lane.filling) hand_over(lane);
  }
  write_packed(true);
}

void Writer::end_process() {
  if (std::exchange(has_ended_, true)) return;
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
}

void Writer::finish() {
  end_process();
  file_.finish(output_->processes - 1);
}

}  // namespace shmtrace::recording
