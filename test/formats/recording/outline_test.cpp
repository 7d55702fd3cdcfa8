// A recording's outline says what reading it gives, and a lane can pass over what it describes.
#include <map>
#include <random>
#include <thread>

#include "formats/recording/recording_source.hpp"
#include "formats/recording/writer.hpp"
#include "model/spool.hpp"
#include "support/io_trace.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

class Outlined : public Sandbox {
 protected:
  /// Lane 0 is busy, with a loss in its third stretch. Lane 1 has a change and little else.
  Outlined() {
    std::mt19937_64 random(1);
    for (std::uint64_t i = 1; i <= 90'000; ++i) {
      if (i == 55'000) trace_.loss(0, {100 * i - 50, 100 * i, 9});
      // Some begins have no object, and some ends are back-dated.
      trace_.event(0, 100 * i, i % 3 == 0 ? trace_.io_start : trace_.req_new, {random() % 64, {i}});
      trace_.event(0, 100 * i + 50 - random() % 80, trace_.req_done, {1});
    }
    model::RecordWriter(trace_.words(1), trace_.req_new, 5).object(0, true);
    model::RecordWriter(trace_.words(1), trace_.req_new, 6).object(0, false);
    model::append_change(trace_.words(1), 7, {});
    bytes_ = read_file(trace_.save("whole"));
  }

  recording::RecordingSource& open(const std::string& bytes) {
    write_file("opened", bytes);
    source_ = std::move(recording::open_recording(File::open("opened"), problems_)[0]);
    return *source_;
  }

  static model::Words read_on(model::Lane& lane, std::size_t reads = SIZE_MAX) {
    model::Words words;
    while (reads-- > 0 && lane.read(words)) continue;
    return words;
  }

  void add_record(model::Record record, model::Stretch& stretch,
                  std::map<std::uint32_t, std::uint32_t>& begins) const {
    const std::uint32_t id = model::record_id(record[0]);
    stretch.has_bookkeeping |= !model::is_event(id) || id == model::kChangeId;
    if (id == model::kThreadId) return;
    stretch.events += id == model::kLossId ? 0 : 1;
    stretch.earliest_tsc = std::min(stretch.earliest_tsc, record[1]);
    stretch.latest_tsc = std::max(stretch.latest_tsc, record[id == model::kLossId ? 2 : 1]);
    const bool has_object = (record[0] & SHMTRACE_RECORD_OBJECT) != 0 &&
                            (record[2] != 0 || (record[0] & SHMTRACE_RECORD_ZERO_IS_OBJECT) != 0);
    if (has_object && (id == trace_.req_new || id == trace_.io_start)) ++begins[id];
  }

  /// Returns the number of events that the outline covers.
  std::uint64_t expect_true_outline(model::Source& source) const {
    std::uint64_t events = 0;
    for (std::size_t index = 0; index < source.lane_count(); ++index) {
      const model::LaneOutline& stated = source.outline()->at(index);
      const auto lane = source.open_lane(index);
      model::LaneOutline found;
      for (const model::Stretch& each : stated.stretches) {
        model::Stretch stretch{.reads = each.reads};
        std::map<std::uint32_t, std::uint32_t> begins;
        model::for_each_record(read_on(*lane, each.reads),
                               [&](model::Record record) { add_record(record, stretch, begins); });
        for (const auto& [id, count] : begins) found.begins.push_back({id, count});
        stretch.begins_end = static_cast<std::uint32_t>(found.begins.size());
        found.stretches.push_back(stretch);
        events += stretch.events;
      }
      EXPECT_TRUE(found == stated) << "lane " << index;
    }
    return events;
  }

  [[nodiscard]] std::vector<std::size_t> offsets_of(recording::ChunkKind kind) const {
    const File file = File::open("whole");
    std::vector<std::size_t> offsets;
    std::size_t at = sizeof(recording::FileHeader);
    while (const auto header = recording::read_chunk_header(file, at)) {
      if (header->kind == kind && header->lane == 0) offsets.push_back(at);
      at += sizeof *header + header->stored_bytes;
    }
    return offsets;
  }

  [[nodiscard]] std::string damaged_at(std::size_t chunk) const {
    std::string damaged = bytes_;
    damaged.at(chunk + sizeof(recording::ChunkHeader)) ^= 1;
    return damaged;
  }

  IoTrace trace_;
  std::string bytes_;
  model::Problems problems_;
  std::unique_ptr<recording::RecordingSource> source_;
};

TEST_F(Outlined, SaysWhatReadingGivesAlsoAfterItsRecorderWasKilled) {
  ASSERT_NE(open(bytes_).outline(), nullptr);
  EXPECT_EQ(expect_true_outline(*source_), 180'003U);
  EXPECT_FALSE(problems_.is_damaged());

  ASSERT_NE(open(bytes_.substr(0, bytes_.size() * 9 / 10)).outline(), nullptr);
  EXPECT_GT(expect_true_outline(*source_), 80'000U);
}

TEST_F(Outlined, IsNotOfferedWhereItCouldBeWrong) {
  const model::Words all = read_on(*open(bytes_).open_lane(0));
  for (const auto kind : {recording::ChunkKind::index, recording::ChunkKind::outline}) {
    EXPECT_EQ(open(damaged_at(offsets_of(kind).at(1))).outline(), nullptr);
    EXPECT_TRUE(read_on(*source_->open_lane(0)) == all);
  }
  const std::vector<std::size_t> chunks = offsets_of(recording::ChunkKind::events);
  const std::string lacking = std::string(bytes_).erase(chunks[1], chunks[2] - chunks[1]);
  EXPECT_EQ(open(lacking).outline(), nullptr);
  const std::size_t first_index = offsets_of(recording::ChunkKind::index).at(0);
  EXPECT_EQ(open(lacking.substr(0, first_index + 100)).outline(), nullptr);
}

TEST_F(Outlined, SkippingInventsNoLossAndHidesNone) {
  constexpr std::size_t kSkipped = 5;
  for (const std::string& bytes :
       {bytes_, damaged_at(offsets_of(recording::ChunkKind::events).at(1 + kSkipped))}) {
    const auto reading = open(bytes).open_lane(0);
    const auto skipping = source_->open_lane(0);
    read_on(*reading, 1 + kSkipped);
    read_on(*skipping, 1);
    skipping->skip(kSkipped);
    EXPECT_TRUE(read_on(*skipping, 3) == read_on(*reading, 3));
  }
}

TEST_F(Outlined, SeveralThreadsReadItAndASpoolAtOnce) {
  model::Spool spool(problems_);
  model::Words piece;
  for (const auto lane = open(bytes_).open_lane(0); lane->read(piece); piece.clear())
    spool.append(0, piece);
  const auto whole = source_->open_lane(0);
  read_on(*whole, 1);
  const model::Words rest = read_on(*whole);
  std::vector<std::jthread> threads;
  for (model::Source* source :
       std::array<model::Source*, 4>{&*source_, &*source_, &spool, &spool}) {
    EXPECT_TRUE(source->is_shareable());
    threads.emplace_back([source, &rest] {
      const auto lane = source->open_lane(0);
      model::Words found;
      if (dynamic_cast<model::Spool*>(source) != nullptr) {
        lane->skip(1);
      } else {
        lane->read(found);  // It names the thread.
      }
      EXPECT_TRUE(read_on(*lane) == rest);
    });
  }
}

}  // namespace
}  // namespace shmtrace::test
