#include "formats/recording/recording_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "formats/recording/decoder.hpp"
#include "formats/recording/outline_chunks.hpp"
#include "model/metadata.hpp"

namespace shmtrace::recording {
namespace {

/// One for each thread rather than each lane: a recording may have thousands of lanes.
struct Workbench {
  ChunkCodec codec;
  Decoder decoder;
};

Workbench& workbench() {
  thread_local Workbench own;
  return own;
}

std::vector<std::uint32_t> processes_to_show(const ChunkReader& chunks) {
  const std::vector<Directory::Process>& all = chunks.directory().processes;
  std::vector<std::uint32_t> present;
  std::vector<std::uint32_t> with_lanes;
  for (std::uint32_t number = 0; number < all.size(); ++number) {
    if (!all[number].lanes.empty()) with_lanes.push_back(number);
    if (!all[number].lanes.empty() || !all[number].metadata.empty()) present.push_back(number);
  }
  if (all.size() > 1 && present.size() < all.size()) {
    chunks.problems().warn(fmt::format(
        "{}: nothing is left of {} of the {} processes that were recorded{}", chunks.file().name(),
        all.size() - present.size(), all.size(),
        chunks.header().part_bytes != 0 ? ", since newer events took their place" : ""));
  }
  if (present.empty()) return {0};
  return with_lanes.size() == 1 ? with_lanes : present;
}

}  // namespace

/// A part is zeroed from its start, so a chunk's header goes before its payload does.
bool ChunkReader::is_overwritten(std::uint64_t offset) const {
  if (header_.part_bytes == 0 || !directory_.is_growing) return false;
  const auto header = read_chunk_header(file_, offset);
  return !header || header->sequence > directory_.last_sequence;
}

template <class Use>
ChunkReader::Fate ChunkReader::with_chunk(std::uint64_t offset, Use use) {
  const auto header = read_chunk_header(file_, offset);
  try {
    if (!header) throw Error("has a damaged header");
    if (header->sequence > directory_.last_sequence) throw Error("has been overwritten");
    const Payload payload = workbench().codec.unpack(file_, offset, *header);
    try {
      use(payload);
    } catch (const Error& error) {
      throw Error(std::string("is malformed: ") + error.what());
    }
    return Fate::read;
  } catch (const Error& error) {
    const std::lock_guard lock(problems_mutex_);
    if (is_overwritten(offset)) {
      problems().warn(file_.name() +
                      " went round while it was being read; what its recorder overwrote is lost");
      return Fate::overwritten;
    }
    problems().damage(fmt::format(
        "{}: the chunk at byte {} {}; skipped {} and continued", file_.name(), offset, error.what(),
        header ? fmt::format("{} bytes", sizeof *header + header->stored_bytes) : "it"));
    return Fate::damaged;
  }
}

class RecordingSource::Cursor : public model::Lane {
 public:
  using Fate = ChunkReader::Fate;

  Cursor(ChunkReader& reader, std::span<const std::uint64_t> chunks)
      : reader_(reader), chunks_(chunks) {}

  bool read(model::Words& out) override {
    if (next_ == chunks_.size()) return false;
    const Fate fate = read_chunk(next_, out);
    if (has_skipped_) catch_up();
    // No later chunk says how much this was.
    if (++next_ == chunks_.size() && fate == Fate::overwritten) {
      if (!ledger_.thread()) model::append_thread(out, model::unknown_thread());
      model::append_loss(out, {ledger_.last_tsc(), UINT64_MAX});
    }
    return true;
  }

  void skip(std::size_t reads) override {
    if (reads == 0) return;
    next_ += std::min(reads, chunks_.size() - next_);
    has_skipped_ = true;
  }

 private:
  Fate read_chunk(std::size_t index, model::Words& out) {
    return reader_.with_chunk(chunks_[index], [&](const Payload& payload) {
      ByteReader in(payload.head);
      const std::uint64_t before = in.number();
      const std::uint64_t tsc = in.number();
      const std::string_view thread_bytes = in.text();
      if (std::exchange(has_skipped_, false) && before >= ledger_.accounted())
        ledger_.add_events(before - ledger_.accounted(), tsc);
      if (thread_bytes.size() >= 16) {
        model::Words thread(thread_bytes.size() / 8);
        std::memcpy(thread.data(), thread_bytes.data(), thread.size() * 8);
        // What is missing ended with the event at `tsc`, which is missing too.
        ledger_.resume(model::read_thread(thread), before, tsc + 1, out);
      }
      workbench().decoder.decode(in, payload.slices, out, ledger_);
    });
  }

  /// The chunk after a skip is damaged. Its loss starts where the skipped ones end.
  void catch_up() {
    model::Words unwanted;
    for (std::size_t index = next_; has_skipped_ && index > 0;) read_chunk(--index, unwanted);
    has_skipped_ = false;
  }

  ChunkReader& reader_;
  std::span<const std::uint64_t> chunks_;
  std::size_t next_ = 0;
  bool has_skipped_ = false;  ///< And has not learned since where the lane stands.
  model::Ledger ledger_;
};

FileHeader ChunkReader::read_header() {
  FileHeader header{};
  if (!file_.read_value(0, header)) {
    throw Error(file_.name() + " is cut short inside its header, so it holds no events");
  }
  if (header.major != kMajor) {
    throw Error(
        fmt::format("{} is a recording of format version {}, and this shmtrace reads {}; "
                    "use a newer one",
                    file_.name(), header.major, kMajor));
  }
  if (header.check == check_of(header) && header.tsc_rate <= model::kMaxRate) return header;
  problems().damage(file_.name() + ": its header fails its checksum; continued without it");
  return {};
}

ChunkReader::ChunkReader(File file, model::Problems& problems)
    : file_(std::move(file)),
      problems_(problems),
      header_(read_header()),
      directory_(read_directory(file_, header_.part_bytes, problems)) {}

RecordingSource::RecordingSource(std::shared_ptr<ChunkReader> chunks, std::uint32_t process)
    : Source(chunks->problems()),
      chunks_(std::move(chunks)),
      process_(process),
      own_(chunks_->directory().processes.at(process)) {
  info().path = chunks_->file().name();
  info().format = "recording";
  info().process.tsc_rate = chunks_->header().tsc_rate;
  model::MetadataDecoder decoder(info());
  for (const std::uint64_t offset : own_.metadata) {
    chunks_->with_chunk(offset, [&](const Payload& entries) {
      catalog::for_each_entry(entries.head, std::ref(decoder));
    });
  }
  if (info().process.tsc_rate == 0) {
    throw Error(info().path + " gives a clock rate of 0 Hz, so its times mean nothing");
  }
}

void RecordingSource::read_outline() {
  const File& file = chunks_->file();
  if (chunks_->directory().outlines.empty()) return;
  std::vector<bool> is_begin(UINT16_MAX + 1);
  for (const catalog::Description& each : info().tracepoints)
    is_begin.at(each.id) = each.role == catalog::Role::begins;
  model::Outline outline(lane_count());
  try {
    for (const std::uint64_t offset : chunks_->directory().outlines) {
      const auto header = read_chunk_header(file, offset);
      if (!header || header->kind != ChunkKind::outline) throw Error("is missing");
      read_outline_chunk(workbench().codec.unpack(file, offset, *header).head, process_, is_begin,
                         outline);
    }
    for (std::size_t lane = 0; lane < outline.size(); ++lane) {
      std::uint64_t reads = 0;
      for (const model::Stretch& stretch : outline[lane].stretches) reads += stretch.reads;
      if (reads > own_.lanes[lane].size()) throw Error("has too many chunks");
    }
    outline_ = std::move(outline);
  } catch (const Error&) {
    problems().damage(file.name() + std::string(kIndexIsDamaged));
  }
}

std::unique_ptr<model::Lane> RecordingSource::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(*chunks_, own_.lanes.at(index));
}

std::vector<std::unique_ptr<RecordingSource>> open_recording(File file, model::Problems& problems) {
  const auto chunks = std::make_shared<ChunkReader>(std::move(file), problems);
  std::vector<std::unique_ptr<RecordingSource>> sources;
  for (const std::uint32_t process : processes_to_show(*chunks))
    sources.push_back(std::make_unique<RecordingSource>(chunks, process));
  if (sources.size() == 1) sources[0]->read_outline();
  // The recorder numbers them as it finds them, which may be in another order.
  std::ranges::stable_sort(sources, {}, [](const std::unique_ptr<RecordingSource>& each) {
    const model::TraceInfo& info = each->info();
    if (info.clock_pairs.empty()) return UINT64_MAX;
    return info.wall_ns_of(info.process.origin.value_or(info.clock_pairs[0].tsc)).value_or(0);
  });
  if (chunks->directory().is_finished) return sources;
  if (chunks->directory().is_growing) {
    problems.warn(chunks->file().name() + " is still being recorded; this is what it holds so far");
  } else {
    problems.damage(chunks->file().name() +
                    " has no end mark: the file was cut, or its recorder was killed or ran out of "
                    "disk; what it holds is shown, and later events are missing");
  }
  return sources;
}

}  // namespace shmtrace::recording
