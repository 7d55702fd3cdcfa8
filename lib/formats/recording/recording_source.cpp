#include "formats/recording/recording_source.hpp"

#include <fmt/format.h>

#include <cstring>

#include "model/ledger.hpp"
#include "model/metadata.hpp"

namespace shmtrace::recording {

template <class Use>
void RecordingSource::with_chunk(std::uint64_t offset, Use use) {
  const auto header = read_chunk_header(file_, offset);
  try {
    if (!header) throw Error("has a damaged header");
    if (header->sequence > directory_.last_sequence) throw Error("has been overwritten");
    const std::string_view payload = codec_.unpack(file_, offset, *header);
    try {
      use(payload);
    } catch (const Error& error) {
      throw Error(std::string("is malformed: ") + error.what());
    }
  } catch (const Error& error) {
    problems().damage(fmt::format(
        "{}: the chunk at byte {} {}; skipped {} and continued", file_.name(), offset, error.what(),
        header ? fmt::format("{} bytes", sizeof *header + header->stored_bytes) : "it"));
  }
}

class RecordingSource::Cursor : public model::Lane {
 public:
  Cursor(RecordingSource& source, std::span<const std::uint64_t> chunks)
      : source_(source), chunks_(chunks) {}

  bool read(model::Words& out) override {
    if (chunks_.empty()) return false;
    source_.with_chunk(chunks_.front(), [&](std::string_view payload) { decode(payload, out); });
    chunks_ = chunks_.subspan(1);
    return true;
  }

 private:
  void decode(std::string_view payload, model::Words& out) {
    ByteReader in(payload);
    const std::uint64_t before = in.number();
    const std::uint64_t tsc = in.number();
    const std::string_view thread_bytes = in.text();
    if (thread_bytes.size() >= 16) {
      model::Words thread(thread_bytes.size() / 8);
      std::memcpy(thread.data(), thread_bytes.data(), thread.size() * 8);
      // What is missing ended with the event at `tsc`, which is missing too.
      ledger_.resume(model::read_thread(thread), before, tsc + 1, out);
    }
    source_.transform_.decode(in, out, ledger_);
  }

  RecordingSource& source_;
  std::span<const std::uint64_t> chunks_;
  model::Ledger ledger_;
};

FileHeader RecordingSource::read_header() {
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

RecordingSource::RecordingSource(File file, model::Problems& problems)
    : Source(problems), file_(std::move(file)) {
  const FileHeader header = read_header();
  directory_ = read_directory(file_, header.part_bytes, problems);
  info().path = file_.name();
  info().format = "recording";
  info().process.tsc_rate = header.tsc_rate;
  model::MetadataDecoder decoder(info());
  for (const std::uint64_t offset : directory_.metadata) {
    with_chunk(offset, [&](std::string_view entries) {
      catalog::for_each_entry(entries, std::ref(decoder));
    });
  }
  if (info().process.tsc_rate == 0) {
    throw Error(file_.name() + " gives a clock rate of 0 Hz, so its times mean nothing");
  }
  if (directory_.is_finished) return;
  if (is_byte_locked(file_.fd(), kRecorderLockByte)) {
    problems.warn(file_.name() + " is still being recorded; this is what it holds so far");
  } else {
    problems.damage(file_.name() +
                    " has no end mark: the file was cut, or its recorder was killed or ran out of "
                    "disk; what it holds is shown, and later events are missing");
  }
}

std::unique_ptr<model::Lane> RecordingSource::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(*this, directory_.lanes.at(index));
}

}  // namespace shmtrace::recording
