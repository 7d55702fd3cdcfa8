#include <cstdlib>

#include "base/error.hpp"
#include "base/units.hpp"
#include "model/cpu_map.hpp"
#include "read/core/reading.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class Selecting : public testing::Test, protected IoTrace {
 protected:
  std::vector<std::uint64_t> times(const test::Selection& selection) {
    return times_of(*this, selection);
  }
  std::string refusal(const test::Selection& selection) {
    try {
      times(selection);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "accepted";
  }
  /// Time 0 is 2026-03-01 23:00:00 UTC, and an event marks each of the first `hours`.
  void run_overnight(std::uint64_t hours) {
    constexpr std::uint64_t kStartNs = 1'772'406'000 * kNsPerSecond;
    for (std::uint64_t ns = 0; ns <= hours * kHour; ns += kHour) {
      event(0, ns, tick);
      info().clock_pairs.push_back({ns, ns, kStartNs + ns});
    }
    setenv("TZ", "CET-1", 1);
    tzset();
  }

  static constexpr std::uint64_t kHour = 3600 * kNsPerSecond;
};

TEST_F(Selecting, LcoresEventsAndFilterMustAllHold) {
  for (std::uint32_t lcore = 0; lcore < 6; ++lcore) {
    event(lcore, 10 + lcore, tick, {.numbers = {lcore % 2}});
    event(lcore, 20 + lcore, req_new, {.object = 1 + lcore, .size = std::uint64_t{1024} << lcore});
  }
  EXPECT_THAT(times({.lcores = "0,4-5"}), ElementsAre(10, 14, 15, 20, 24, 25));
  EXPECT_THAT(times({.lcores = "1-3", .events = "req"}), ElementsAre(21, 22, 23));
  EXPECT_THAT(times({.lcores = "2-5", .events = "POLL_*", .filter = "n == 1"}),
              ElementsAre(13, 15));
  EXPECT_THAT(times({.filter = "size >= 16k || n == 1"}), ElementsAre(11, 13, 15, 24, 25));
}

TEST_F(Selecting, FilterSeesWhatOnlyAReaderKnows) {
  event(0, 1000, req_new, {.object = 1, .owner = add_owner("Nvme0n1")});
  event(0, 5000, req_done, {1});
  request(0, 6000, 6500);
  EXPECT_THAT(times({.filter = "age > 1us"}), ElementsAre(5000));
  EXPECT_THAT(times({.filter = "age < 1us"}), ElementsAre(6500));
  EXPECT_THAT(times({.filter = R"(id == "r1" && name ~ "*_NEW")"}), ElementsAre(6000));
  EXPECT_THAT(times({.filter = R"(owner ~ "Nvme*" && group == "req")"}), ElementsAre(1000));
}

TEST_F(Selecting, NeverHidesALossAmongWhatItShows) {
  event(0, 10, tick);
  loss(0, {10, 50, 3});
  request(0, 50, 60);
  event(1, 70, tick);
  EXPECT_THAT(times({.events = "REQ_DONE"}), ElementsAre(10, 60));
  EXPECT_THAT(times({.since = "20ns", .until = "30ns"}), ElementsAre(10));
  EXPECT_THAT(times({.since = "51ns"}), ElementsAre(60, 70));
  EXPECT_THAT(times({.lcores = "1"}), ElementsAre(70));
}

TEST_F(Selecting, BothBoundsIncludeEveryTickThatPrintsAsThatTime) {
  info().process.tsc_rate = 3 * kNsPerSecond;
  info().process.origin = 1000;
  for (std::uint64_t tsc = 1000; tsc < 1012; ++tsc) event(0, tsc, tick);
  EXPECT_THAT(times({.since = "2ns", .until = "0.002us"}), ElementsAre(1006, 1007, 1008));
  EXPECT_THAT(times({.until = "0"}), ElementsAre(1000, 1001, 1002));
}

TEST_F(Selecting, WallClockTimesAreLocalUnlessTheyNameAZone) {
  run_overnight(3);
  EXPECT_THAT(times({.since = "2026-03-02 02:00"}), ElementsAre(2 * kHour, 3 * kHour));
  EXPECT_THAT(times({.since = "2026-03-02T02:00:00Z"}), ElementsAre(3 * kHour));
  EXPECT_THAT(times({.since = "02:00:00.000000001"}), ElementsAre(3 * kHour));
  EXPECT_THAT(times({.until = "23:30Z"}), ElementsAre(0));
  EXPECT_THAT(times({.since = "2026-03-02"}), testing::SizeIs(4));
  EXPECT_THAT(times({.until = "2026-03-01T18:30:00-05:00"}), ElementsAre(0));
}

TEST_F(Selecting, WallClockTimeAsInfoPrintsItIsAccepted) {
  run_overnight(1);
  EXPECT_THAT(times({.since = "2026-03-02 01:00:00.000000 +0100"}), ElementsAre(kHour));
}

TEST_F(Selecting, TimeWithoutADateLiesInsideALongTrace) {
  run_overnight(20);
  EXPECT_THAT(times({.since = "19:00"}), ElementsAre(19 * kHour, 20 * kHour));
  EXPECT_THAT(times({.until = "01:00"}), ElementsAre(0, kHour));
}

TEST_F(Selecting, IdTakesAncestorsAndDescendantsButNoSibling) {
  const std::uint32_t nvme_start = define_child("NVME_START", 'n', 'i');
  event(0, 1, req_new, {1});
  event(0, 2, io_start, {2, {1}});
  event(0, 3, io_start, {3, {1}});
  event(1, 4, nvme_start, {4, {3}});
  event(0, 5, io_done, {3});
  event(0, 6, req_done, {1});
  event(0, 7, req_new, {1});
  event(0, 8, io_start, {3, {1}});
  EXPECT_THAT(times({.id = "i1"}), ElementsAre(1, 3, 4, 5, 6));
  EXPECT_THAT(times({.id = "i@3"}), ElementsAre(1, 3, 4, 5, 6));
  EXPECT_THAT(times({.id = "r0"}), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(times({.id = "r1"}), ElementsAre(7, 8));
  EXPECT_THAT([&] { times({.id = "r2"}); },
              testing::ThrowsMessage<Error>(HasSubstr("has no object r2")));
}

TEST_F(Selecting, LcoreBringsTheKernelEventsOfItsCpu) {
  pin(0, 3);
  event(0, 10, tick);
  event(1, 11, tick);
  for (std::uint32_t cpu = 0; cpu < 4; ++cpu) kernel_event(cpu, 20 + cpu, {1, "init"}, "wakeup");
  EXPECT_THAT(times({.lcores = "0"}), ElementsAre(10, 23));
  EXPECT_THAT(times({.lcores = "1"}), ElementsAre(11, 21));
  EXPECT_THAT(times({.lcores = "3"}), IsEmpty());
  info().cpu_map = {{1, 2}};
  EXPECT_THAT(times({.lcores = "1"}), ElementsAre(11, 22));
  EXPECT_THAT(times({.filter = "CPU == 2"}), ElementsAre(11, 22));
}

TEST_F(Selecting, MistakesAreWrongUsageAndSayWhatWouldDo) {
  request(0, 10, 20);
  EXPECT_THAT(refusal({.lcores = "3-1"}), HasSubstr("like 2 or 0,4-7"));
  EXPECT_THAT(refusal({.events = "REQ_DONW"}), HasSubstr("did you mean \"REQ_DONE\""));
  EXPECT_THAT(refusal({.filter = "sise > 1"}), HasSubstr("did you mean \"size\""));
  EXPECT_THAT(refusal({.since = "3141"}), HasSubstr("with its unit"));
  EXPECT_THAT(refusal({.until = "25:00"}), HasSubstr("--until: \"25:00\" is not a time"));
  EXPECT_THAT(refusal({.until = "2026-02-30 10:00"}), HasSubstr("is not a time"));
  EXPECT_THAT(refusal({.since = "14:02"}), HasSubstr("holds no wall-clock time"));
  EXPECT_THAT(refusal({.since = "2s", .until = "1s"}), HasSubstr("later than --until"));
  EXPECT_THAT(refusal({.id = "2128"}), HasSubstr("like r2128"));
  EXPECT_THAT(refusal({.id = "r@"}), HasSubstr("like r2128"));
  EXPECT_THAT(refusal({.ends = "REQ_DONE"}), HasSubstr("--ends is for SPDK files"));
}

TEST(CpuMap, TakesPairsAndRanges) {
  EXPECT_THAT(model::parse_cpu_map("0:8, 1-2@4-5,3-4=9"),
              ElementsAre(Pair(0, 8), Pair(1, 4), Pair(2, 5), Pair(3, 9), Pair(4, 9)));
  for (const char* wrong : {"", "4", "0:", "a:1", "0-2:4-5", "0:1,0:2", "0:1,", "0:99999999999"}) {
    EXPECT_THROW(static_cast<void>(model::parse_cpu_map(wrong)), UsageError) << wrong;
  }
}

}  // namespace
}  // namespace shmtrace::test
