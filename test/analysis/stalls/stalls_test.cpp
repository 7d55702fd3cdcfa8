#include "analysis/stalls/stalls.hpp"

#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <random>

#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Stalls : public Sandbox, protected IoTrace {
 protected:
  /// "silence on 0 from 10 to 90: r0 r1"
  std::vector<std::string> found(const test::Selection& selection = {}, std::size_t top = 10) {
    std::vector<std::string> lines;
    for (const analysis::Stall& each : analysis::find_stalls(*this, selection, top).stalls) {
      lines.push_back(std::string(name_of(each.kind)) + " on " + std::to_string(each.thread.lcore) +
                      " from " + std::to_string(each.start_tsc) + " to " +
                      std::to_string(each.end_tsc) + ":");
      for (const analysis::ObjectName& object : each.delayed) lines.back() += " " + object.id;
    }
    return lines;
  }
};

TEST_F(Stalls, PauseIsASilenceOnlyIfACompleteObjectSpansIt) {
  event(0, 1, req_new, {9});  // Never ends.
  request(0, 10, 90);
  event(0, 5000, req_new, {2});  // Begins again without an end.
  request(0, 9000, 9020, 2);
  EXPECT_THAT(found(),
              ElementsAre("silence on 0 from 10 to 90: r1", "silence on 0 from 9000 to 9020: r3"));
}

TEST_F(Stalls, LossIsNeverASilence) {
  event(0, 10, req_new, {1});
  event(0, 20, req_done, {1});
  event(1, 21, req_new, {2});
  loss(1, {21, 9000, 50});
  event(1, 9000, req_done, {2});
  EXPECT_THAT(found(), ElementsAre("silence on 0 from 10 to 20: r0"));
}

TEST_F(Stalls, RequestThatSpdkAbandonsMakesNoSilence) {
  const std::uint32_t executing = define("TCP_REQ_EXECUTING", catalog::Role::step, 'r');
  const std::uint32_t completed = define("TCP_REQ_COMPLETED", catalog::Role::ends, 'r');
  event(0, 10, req_new, {1});
  event(0, 10, executing, {1});
  event(0, 9000, completed, {1});
  EXPECT_THAT(found(), ElementsAre("silence on 0 from 10 to 9000: r0"));
  follow_spdk_rules();
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Stalls, ThreadDelaysAnObjectOnlyUntilItHandsItOn) {
  event(0, 10, req_new, {1});
  event(0, 900, tick);
  event(1, 5, tick);
  event(1, 20, tick);
  event(1, 1000, req_done, {1});
  EXPECT_THAT(found(), ElementsAre("silence on 1 from 20 to 1000: r0"));
}

TEST_F(Stalls, ObjectThatBeginsOnAnUnknownThreadStillWaitsForTheOthers) {
  model::RecordWriter(words({.kind = model::ThreadKind::unknown}), req_new, 10, 0).object(1, false);
  event(1, 20, tick);
  event(1, 1000, req_done, {1});
  follow_spdk_rules();
  EXPECT_THAT(found(), ElementsAre("silence on 1 from 20 to 1000: r0"));
}

TEST_F(Stalls, HeartbeatNamesWhatWasBeingHandledAndWhatWaited) {
  event(0, 100, req_new, {1});
  request(0, 1010, 1020, 2);  // Over before the thread hung.
  event(0, 1030, req_new, {3});
  event(0, 1040, io_start, {4, {3}});
  request(0, 70'000, 70'010, 5);  // Began after that.
  stall(0, 1000, 71'000);
  event(0, 71'100, io_done, {4});
  event(0, 71'200, req_done, {3});
  event(0, 900'000, req_done, {1});
  save("a.trace");
  const Json document = tool_json({"stalls", "-f", "a.trace"});
  EXPECT_EQ(document["stalls"],
            Json::parse(R"([{"kind":"stall","process":0,"lcore":0,"thread":"","tid":1000,
      "cpu":null,"start_tsc":1000,"end_tsc":71000,"start_ns":1000,"duration_ns":70000,
      "last_event":"BDEV_START","handling":"i0","handling_handle":"i@1040",
      "delayed":["r0","r2","i0"],"delayed_handles":["r@100","r@1030","i@1040"],"delayed_count":3,
      "causes":[],"unexplained_ns":70000,"kernel_events_lost":false,"kernel":"none","lost_ns":0,
      "uncovered_ns":0,"asleep_ns":0}])"));
  EXPECT_THAT(tool({"stalls", "-f", "a.trace"}).out,
              testing::StartsWith("lcore 0 stopped for 70 us at 1.000 us; 3 objects were delayed\n"
                                  "    after:    BDEV_START of i0 (i@1040)\n"
                                  "    delayed:  r0 (r@100), r2 (r@1030), i0 (i@1040)\n"));
}

TEST_F(Stalls, TopHoldsForEachThreadAndTotalsCountEveryStall) {
  for (std::uint64_t i = 1; i <= 20; ++i) stall(0, 1000 * i, 1000 * i + 10 * i);
  stall(1, 0, 195);
  EXPECT_THAT(found({}, 2),
              ElementsAre("stall on 0 from 20000 to 20200:", "stall on 1 from 0 to 195:",
                          "stall on 0 from 19000 to 19190:"));
  const Json totals = tool_json({"stalls", "-f", save("a.trace"), "--top", "2"})["totals"];
  ASSERT_EQ(totals.size(), 2U);
  EXPECT_EQ(std::tuple(totals[0]["count"], totals[0]["total_ns"], totals[0]["max_ns"]),
            std::tuple(20, 2100, 200));
}

TEST_F(Stalls, SelectionKeepsThoseThatDelayedASelectedObject) {
  for (std::uint64_t i = 0; i < 3; ++i) {
    const auto lcore = static_cast<std::uint32_t>(i / 2);
    event(lcore, 1000 * i + 1, req_new, {.object = 1, .size = 512 * i});
    stall(lcore, 1000 * i + 2, 1000 * i + 900 - i);
    event(lcore, 1000 * i + 950, req_done, {1});
  }
  const auto only_second = ElementsAre("stall on 0 from 1002 to 1899: r1");
  EXPECT_THAT(found({.filter = "size == 512"}, 1), only_second);
  EXPECT_THAT(found({.id = "r1"}), only_second);
  EXPECT_THAT(found({.since = "1500ns", .until = "1600ns"}), only_second);
  EXPECT_THAT(found({.lcores = "0", .since = "1us"}), only_second);
  EXPECT_THAT(found({.events = "bdev"}), IsEmpty());
  EXPECT_THAT(found({.events = "STALL"}), testing::SizeIs(3));
}

TEST_F(Stalls, NamesSoManyDelayedObjectsAndCountsTheRest) {
  constexpr std::uint64_t kDepth = analysis::kMostDelayed + 6;
  for (std::uint64_t i = 1; i <= kDepth; ++i) event(0, i, req_new, {i});
  for (std::uint64_t i = 1; i <= kDepth; ++i) event(0, 90'000 + i, req_done, {i});
  const analysis::Stall longest = analysis::find_stalls(*this).stalls.at(0);
  EXPECT_EQ(longest.delayed.size(), analysis::kMostDelayed);
  EXPECT_EQ(longest.delayed_count, kDepth);
}

TEST(Silences, AgreeWithASearchOfEveryPauseAndObject) {
  using Silence = std::array<std::uint64_t, 3>;  // Length, start, objects.
  for (unsigned seed = 1; seed <= 8; ++seed) {
    std::mt19937_64 random(seed);
    IoTrace trace;
    std::vector<std::uint64_t> times = {1};
    std::map<std::uint64_t, std::size_t> open;
    std::vector<std::uint64_t> spanning(6000);
    trace.event(0, 1, trace.tick);
    for (std::size_t i = 1; i < spanning.size(); ++i) {
      times.push_back(times.back() + 1 + random() % 1'000'000);
      // Rare objects live for long, so that many pauses wait for their verdict.
      const std::uint64_t address = 1 + random() % (seed % 2 == 0 ? 3 : 3000);
      if (address > 3) {
        trace.event(0, times[i], trace.tick);
      } else if (open.contains(address) && random() % 2 == 0) {
        for (std::size_t pause = open[address]; pause < i; ++pause) ++spanning[pause];
        open.erase(address);
        trace.event(0, times[i], trace.req_done, {address});
      } else {
        open[address] = i;
        trace.event(0, times[i], trace.req_new, {address});
      }
    }
    std::vector<Silence> expected;
    for (std::size_t i = 0; i + 1 < times.size(); ++i) {
      if (spanning[i] != 0) expected.push_back({times[i + 1] - times[i], times[i], spanning[i]});
    }
    std::ranges::stable_sort(expected, std::greater(), [](const Silence& s) { return s[0]; });
    expected.resize(std::min<std::size_t>(expected.size(), 5));
    std::vector<Silence> actual;
    for (const analysis::Stall& each : analysis::find_stalls(trace, {}, 5).stalls) {
      actual.push_back({each.duration_ns, each.start_tsc, each.delayed_count});
    }
    EXPECT_EQ(actual, expected) << "seed " << seed;
  }
}

TEST_F(Stalls, EmptyResultSaysWhy) {
  event(0, 10, tick);
  const Result result = tool({"stalls", "-f", save("a.trace")});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("no stall from heartbeat(), and no pause"));
  EXPECT_EQ(tool_json({"stalls", "-f", "a.trace"})["stalls"], Json::array());
  EXPECT_EQ(tool({"stalls", "-f", "a.trace", "--top", "0"}).status, 2);
}

constexpr Group kJobs{"jobs", 1};
constexpr ObjectType kJob{"job", 'j'};
Tracepoint job_begins{kJobs, "JOB_BEGINS", begins(kJob)};
Tracepoint job_ends{kJobs, "JOB_ENDS", ends(kJob)};

TEST_F(Stalls, AreFoundInTheSegmentOfAPollerThatBlocked) {
  Process([] {
    const Tracer tracer{{.name = "poller", .enable = "all", .ring_size = 1 << 16}};
    attach_thread(3);
    heartbeat();
    SHMTRACE(job_begins, {.object = 1});
    usleep(5000);
    heartbeat();
    SHMTRACE(job_ends, {.object = 1});
    return 0;
  }).wait();
  const Json stall = tool_json({"stalls", "-s", "poller"})["stalls"].at(0);
  EXPECT_EQ(stall["kind"], "stall");
  EXPECT_EQ(stall["lcore"], 3);
  EXPECT_GE(stall["duration_ns"], 4'900'000);
  EXPECT_EQ(stall["delayed"], Json::array({"j0"}));
}

TEST_F(Stalls, LongestSilencesOfRealSpdkApplications) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto longest = [](const std::string& name) {
    return tool_json({"stalls", "-f", shared_path("spdk/corpus/" + name + ".trace.zst")})["stalls"]
        .at(0);
  };
  const Json target = longest("v26.05/app-nvmf-tcp-recorded");
  EXPECT_EQ(target["kind"], "silence");
  EXPECT_EQ(target["lcore"], 2);
  EXPECT_EQ(target["duration_ns"], 16'321'260);
  EXPECT_EQ(target["delayed"].size(), 16U);

  const Json bdevperf = longest("v24.05/app-bdevperf");
  EXPECT_EQ(bdevperf["duration_ns"], 8'031'160);
  Json ids = Json::array();
  for (int number = 968; number <= 983; ++number) ids.push_back("i" + std::to_string(number));
  EXPECT_EQ(bdevperf["delayed"], ids);

  EXPECT_LE(longest("v26.05/recorded-gap").at("duration_ns"), 152'000);
}

}  // namespace
}  // namespace shmtrace::test
