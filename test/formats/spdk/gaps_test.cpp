// SPDK marks neither a loss nor a group that is switched off.
#include "formats/spdk/spdk_writer.hpp"
#include "read/input/open.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SpdkGaps : public Sandbox {
 protected:
  static constexpr std::uint16_t kRelease = kRequestNew + 2;
  static constexpr std::uint16_t kExecuted = kRequestNew + 3;
  static constexpr std::uint16_t kRetried = 14 * 64;

  /// A ring has a power of two of slots, and a recording as many as were written to it.
  void create(const std::map<std::uint32_t, std::uint64_t>& slots) {
    using Type = SpdkWriter::Type;
    writer_ = std::make_unique<SpdkWriter>("t", 'G', slots);
    define_storage_tracepoints(*writer_, 'G');
    writer_->define({kIoDone, "BDEV_IO_DONE", 2, 2, false, {{"ctx", Type::pointer}}});
    writer_->define({kRelease, "TCP_REQ_AWAIT_ZCPY_RLS", 0, 0x80});
    writer_->define({kExecuted, "TCP_REQ_EXECUTED", 0, 0x80});
    writer_->define_object_type(3, 'N');
    writer_->define({kRetried, "BDEV_NVME_IO_START", 0, 3, true});
    writer_->define({kRetried + 1, "BDEV_NVME_IO_DONE", 0, 3});
  }
  void put(std::uint64_t tsc, std::uint16_t id, std::uint64_t object, std::uint32_t lcore = 0) {
    writer_->write(lcore, {tsc, id, object});
  }
  void start(std::uint64_t tsc, std::uint64_t object, std::uint64_t ctx, std::uint32_t lcore = 0) {
    writer_->write(lcore, {tsc, kIoStart, object, {ctx}});
  }
  void done(std::uint64_t tsc, std::uint64_t object, std::uint64_t ctx, std::uint32_t lcore = 0) {
    writer_->write(lcore, {tsc, kIoDone, object, {ctx}});
  }
  /// Each takes 1 ns, and they are 10 ns apart.
  void ios(std::uint64_t from, std::uint64_t count) {
    for (std::uint64_t tsc = from; tsc < from + 10 * count; tsc += 10) {
      start(tsc, 0xb0, 1);
      done(tsc + 1, 0xb0, 1);
    }
  }
  void miss(int count) {
    for (int i = 0; i < count; ++i) writer_->miss(0, {1, kIoDone, 0xb0, {1U}});
  }

  /// The time of the last event before each inferred gap.
  static std::vector<std::uint64_t> gaps(const std::string& path = "t") {
    std::vector<std::uint64_t> times;
    std::uint64_t last = 0;
    for (const Json& line : tool_jsonl({"-f", path})) {
      if (line.value("inferred", false)) times.push_back(last);
      last = line.value("tsc", last);
    }
    return times;
  }
  static Json layer(const std::string& prefix, const std::string& path = "t") {
    const Json latency = tool_json({"latency", "-f", path});
    for (const Json& each : latency["layers"]) {
      if (each["prefix"] == prefix) return each;
    }
    return nullptr;
  }

  std::unique_ptr<SpdkWriter> writer_;
};

TEST_F(SpdkGaps, SlotsOfTheNextLapAreDroppedAndMarkAGapOnlyBetweenEvents) {
  create({{0, 2 + 80 + 2 + 80}});
  ios(5000, 1);  // A late start.
  ios(100, 40);
  ios(9000, 1);  // An overrun.
  ios(4800, 40);
  miss(7);

  EXPECT_THAT(gaps(), ElementsAre(491));
  const Json account = tool_json({"info", "-f", "t"})["threads"][0];
  EXPECT_EQ(account["kept"], 160);
  EXPECT_EQ(account["lost"], 11);
  EXPECT_EQ(layer("i")["outcomes"]["complete"], 80);
}

TEST_F(SpdkGaps, ContinuationWithoutItsHeadMarksAGap) {
  create({{0, 6}});
  start(100, 0xb0, 1);
  writer_->write(0, {200, kIoNote, 0, {1U, "text", 2U}});
  done(300, 0xb0, 1);
  miss(1);
  const std::size_t head = writer_->slot_offset(0, 1);
  std::string bytes = read_file("t");
  write_file("orphan", bytes.replace(head, 32, bytes.substr(head + 32, 32)));

  EXPECT_THAT(gaps("orphan"), ElementsAre(100));
  EXPECT_EQ(layer("i", "orphan")["outcomes"]["cut"], 1);
}

TEST_F(SpdkGaps, WhatSpdkDoesInTheOrdinaryWayIsNoWitness) {
  create({{0, 13}});
  put(90, kRequestCompleted, 0xa8);
  writer_->write(0, {100, kRequestNew, 0xa0, {1U}});
  put(110, kRequestCompleted, 0xa0);
  put(120, kRelease, 0xa0);
  put(130, kRequestCompleted, 0xa0);
  writer_->write(0, {140, kRequestNew, 0xa0, {1U}});
  start(150, 0xb0, 1);
  done(160, 0xb0, 0xb0);  // The parent of a split.
  done(170, 0xb0, 7);     // An abort.
  put(180, kRetried, 0xc0);
  put(190, kRetried, 0xc0);
  put(200, kRetried + 1, 0xc0);
  put(210, kRequestCompleted, 0xa0);
  miss(5);

  EXPECT_THAT(gaps(), IsEmpty());
  EXPECT_EQ(layer("r")["outcomes"]["complete"], 2);
  EXPECT_EQ(layer("r")["doubtful"], false);
}

TEST_F(SpdkGaps, TypeWhoseEndsAreNotTracedIsNoWitness) {
  create({{0, 16}});
  start(100, 0xb0, 1);
  start(900, 0xb0, 2);
  EXPECT_THAT(gaps(), IsEmpty());
}

TEST_F(SpdkGaps, EachKindOfWitnessShowsASwitchInARingThatLostNothing) {
  create({{0, 16}});
  start(100, 0xb0, 1);
  done(1000, 0xb0, 2);
  start(1010, 0xb0, 1);
  start(2000, 0xb0, 1);
  writer_->write(0, {2010, kRequestNew, 0xa0, {1U}});
  put(2020, kRequestCompleted, 0xa0);
  put(3000, kExecuted, 0xa0);

  EXPECT_THAT(gaps(), ElementsAre(100, 1010, 2020));
  EXPECT_EQ(layer("i")["outcomes"]["complete"], 0);
  ASSERT_EQ(tool({"snapshot", "-f", "t", "-o", "copy"}).status, 0);
  EXPECT_EQ(gaps("copy"), gaps());
}

TEST_F(SpdkGaps, GroupThatWasOffAloneCutsOnlyItsOwnObjects) {
  create({{0, 64}});
  writer_->write(0, {90, kRequestNew, 0xa0, {1U}});
  start(100, 0xb0, 1);
  start(101, 0xb8, 1);
  for (std::uint64_t tsc = 200; tsc < 2000; tsc += 100) put(tsc, kExecuted, 0xa0);
  done(2000, 0xb0, 2);
  done(2001, 0xb8, 1);
  put(2010, kRequestCompleted, 0xa0);
  ASSERT_EQ(tool({"snapshot", "-f", "t", "-o", "copy"}).status, 0);

  for (const std::string path : {"t", "copy"}) {
    EXPECT_THAT(gaps(path), ElementsAre(1000));
    EXPECT_EQ(layer("i", path)["outcomes"]["cut"], 2);
    EXPECT_EQ(layer("r", path)["outcomes"]["complete"], 1);
    EXPECT_THAT(tool({"-f", path}).out, HasSubstr("the group bdev was off"));
  }
}

TEST_F(SpdkGaps, AddressThatMovesBetweenThreadsBlamesTheThreadThatLacksTheEnd) {
  create({{0, 16}, {1, 16}});
  start(100, 0xb0, 1, 0);
  done(110, 0xb0, 1, 1);
  EXPECT_THAT(gaps(), IsEmpty());

  start(120, 0xb0, 1, 0);
  start(500, 0xb0, 1, 1);
  done(510, 0xb0, 1, 1);
  start(900, 0xb8, 1, 0);
  EXPECT_THAT(gaps(), ElementsAre(120));
  EXPECT_EQ(tool_jsonl({"-f", "t", "-c", "1"}).size(), 3U);  // Its events, and no loss.
}

TEST_F(SpdkGaps, OurOwnRecordingIsSearchedButNotASelectionFromIt) {
  SyntheticTrace trace;
  trace.follow_spdk_rules();
  const std::uint32_t begin = trace.define("BDEV_IO_START", catalog::Role::begins, 'i');
  const std::uint32_t end = trace.define("BDEV_IO_DONE", catalog::Role::ends, 'i');
  trace.event(0, 100, begin, {0xb0});
  trace.event(0, 900, begin, {0xb0});
  trace.event(0, 910, end, {0xb0});
  EXPECT_THAT(gaps(trace.save("whole")), ElementsAre(100));

  trace.loss(0, {0, 0, 1, model::LossKind::cleared});
  trace.event(0, 920, end, {0xb8});
  EXPECT_THAT(gaps(trace.save("selected")), IsEmpty());
}

TEST_F(SpdkGaps, LossThatLeavesNoSignMakesItsLayersDoubtful) {
  create({{0, 6}});
  ios(100, 3);
  miss(4);
  ASSERT_EQ(tool({"snapshot", "-f", "t", "-o", "copy"}).status, 0);
  for (const std::string path : {"t", "copy"}) {
    EXPECT_EQ(layer("i", path)["doubtful"], true);
    const Result result = tool({"latency", "-f", path});
    EXPECT_THAT(result.err, HasSubstr("lcore 0 lost events and nothing shows where"));
    EXPECT_THAT(result.err, testing::Not(HasSubstr("filter")));
  }
}

TEST_F(SpdkGaps, WitnessIsFoundWhereTwoPartsOfALongLaneMeet) {
  constexpr std::uint64_t kSlotsPerPart = std::uint64_t{128} * 4096;
  create({{0, kSlotsPerPart + 1}});
  start(100, 0xb0, 1);
  for (std::uint64_t i = 1; i < kSlotsPerPart; ++i) put(100 + i, kRetried + 1, 0xc0);
  done(100 * kSlotsPerPart, 0xb0, 2);
  model::Problems problems;
  const auto source = input::open_trace("t", problems);

  const auto lane = source->open_lane(0);
  lane->skip(128);
  model::Words words;
  ASSERT_TRUE(lane->read(words));
  std::vector<std::uint32_t> ids;
  model::for_each_record(words,
                         [&](model::Record each) { ids.push_back(model::record_id(each[0])); });
  EXPECT_THAT(ids, ElementsAre(model::kLossId, SHMTRACE_ID_FIRST_USER + kIoDone));
  EXPECT_FALSE(lane->read(words));
}

}  // namespace
}  // namespace shmtrace::test
