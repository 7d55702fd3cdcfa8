// The rules of watching, on traces with chosen times: as a file, and replayed as if they were live.
#include "capture/watch/watch.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"
#include "support/selection.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

using catalog::Role;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint64_t kUs = 1000;
constexpr std::uint64_t kMs = 1000 * kUs;

/// Each refresh lets a millisecond pass.
class Replay : public model::LiveSource {
 public:
  Replay(model::Source& trace, std::uint64_t end)
      : LiveSource(trace.problems(), trace.shared_info()), trace_(trace), end_(end) {}

  [[nodiscard]] std::size_t lane_count() const override { return trace_.lane_count(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return std::make_unique<Cursor>(*trace_.open_lane(index), now_);
  }
  bool refresh(model::Reach /*reach*/) override { return (now_ += kMs) < end_; }
  void refresh_metadata() override {}
  [[nodiscard]] std::uint64_t now() const override { return now_; }

 private:
  class Cursor : public model::Lane {
   public:
    Cursor(model::Lane& lane, const std::uint64_t& now) : now_(now) {
      while (lane.read(words_)) continue;
    }
    bool read(model::Words& out) override {
      const std::size_t start = at_;
      while (at_ < words_.size() && words_[at_ + 1] <= now_) at_ += abi::record_words(words_[at_]);
      model::append(out, model::Record(words_).subspan(start, at_ - start));
      return at_ > start;
    }

   private:
    const std::uint64_t& now_;
    model::Words words_;
    std::size_t at_ = 0;
  };

  model::Source& trace_;
  std::uint64_t end_;
  std::uint64_t now_ = 0;
};

class WatchFixture : public Sandbox {
 protected:
  WatchFixture() {
    options.directory = "out";
    options.before_ns = options.after_ns = 2 * kMs;
    options.hold_off_ns = 0;
    options.patience_ns = 20 * kMs;
    options.thresholds.add("1ms");
  }

  void request(std::uint64_t from, std::uint64_t until, std::uint32_t lcore = 0) {
    trace.event(lcore, from, begin, {.object = lcore + 1, .numbers = {0}});
    trace.event(lcore, until, end, {.object = lcore + 1});
  }
  /// An event on lcore 9 at every multiple of `step`.
  void ticks(std::uint64_t until, std::uint64_t step = 100 * kUs) {
    for (std::uint64_t tsc = step; tsc < until; tsc += step) trace.event(9, tsc, tick);
    end_ = until + kMs;
  }

  void watch(bool is_live) {
    capture::WatchHooks hooks;
    hooks.on_saved = [&](const capture::Saved& saved) {
      files.push_back(saved.path);
      causes.push_back(saved.cause);
    };
    hooks.say = [&](const std::string& text) { said += text + "\n"; };
    if (!is_live) return capture::watch_still(trace, options, hooks, totals);
    Replay replay(trace, end_);
    capture::watch(replay, options, hooks, totals);
  }

  SyntheticTrace trace;
  const std::uint32_t begin = trace.define("REQ_NEW", Role::begins, 'r', {{"opc"}});
  const std::uint32_t end = trace.define("REQ_DONE", Role::ends, 'r');
  const std::uint32_t tick = trace.define("TICK");
  capture::WatchOptions options;
  capture::WatchTotals totals;
  std::vector<std::string> files;
  std::vector<std::string> causes;
  std::string said;

 private:
  std::uint64_t end_ = 0;
};

class WatchRules : public WatchFixture, public testing::WithParamInterface<bool> {
 protected:
  void watch() { WatchFixture::watch(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(, WatchRules, testing::Bool(),
                         [](const auto& each) { return each.param ? "Live" : "Still"; });

TEST_P(WatchRules, SavesAllThreadsFromBeforeTheBeginToAfterTheEnd) {
  request(5 * kMs, 6 * kMs);  // Exactly the threshold is not slower.
  request(10 * kMs, 17 * kMs);
  ticks(50 * kMs);
  watch();

  ASSERT_THAT(causes, ElementsAre("slow: r_type r@10000000 on lcore 0 took 7 ms"));
  const auto events = tool_jsonl({"-f", files[0]});
  EXPECT_EQ(events.front()["ns"], 8 * kMs);
  EXPECT_EQ(events.back()["ns"], 19 * kMs);
  EXPECT_EQ(named(events, "TICK").size(), 111U);
  EXPECT_EQ(named(events, "REQ_DONE").at(0)["age_ns"], 7 * kMs);
  const Json threads = tool_json({"info", "-f", files[0]})["threads"];
  EXPECT_EQ(threads[1]["written"], 190);
  EXPECT_EQ(threads[1]["cleared"], 79);
  EXPECT_EQ(sum_of(threads, "lost"), 0U);
  EXPECT_EQ(said, "");
}

TEST_P(WatchRules, CountsWhatHoldOffAndTheCapSuppress) {
  options.hold_off_ns = 25 * kMs;
  options.max_files = 2;
  for (std::uint64_t at = 10 * kMs; at <= 80 * kMs; at += 10 * kMs) request(at, at + 2 * kMs);
  request(11 * kMs, 13 * kMs, 1);
  ticks(100 * kMs);
  watch();

  EXPECT_THAT(causes, ElementsAre(HasSubstr("r@10000000 on lcore 0 took 2 ms (and 1 more"),
                                  HasSubstr("r@40000000")));
  EXPECT_EQ(totals.joined, 1U);
  EXPECT_EQ(totals.held_off, 2U);
  EXPECT_EQ(totals.over_cap, 4U);
  EXPECT_THAT(said, HasSubstr("2 suppressed by --hold-off"));
}

TEST_P(WatchRules, TakesAThresholdForOneTypeOverTheGeneralOne) {
  options.thresholds.add("r=5ms");
  request(10 * kMs, 14 * kMs);
  request(20 * kMs, 26 * kMs);
  trace.stall(0, 40 * kMs, 42 * kMs);
  ticks(50 * kMs);
  watch();

  EXPECT_THAT(causes, ElementsAre(HasSubstr("r@20000000"), "stall: lcore 0 stopped for 2 ms"));
}

TEST_P(WatchRules, LeavesOutParkedRequestsButNotStallsWithAFilter) {
  options.query = Selection{.filter = "opc != 12"};
  trace.event(0, 1 * kMs, begin, {.object = 7, .numbers = {12}});
  trace.stall(0, 5 * kMs, 8 * kMs);
  trace.event(0, 30 * kMs, begin, {.object = 8, .numbers = {2}});
  ticks(90 * kMs);
  watch();

  ASSERT_THAT(causes, ElementsAre(HasSubstr("stall"), HasSubstr("hung: r_type r@30000000")));
  EXPECT_EQ(named(tool_jsonl({"-f", files[1]}), "TICK").size(), 51U);
  EXPECT_THAT(said, HasSubstr("is its end enabled?"));
}

TEST_P(WatchRules, CallsNothingSlowOrHungAcrossALoss) {
  trace.event(0, 10 * kMs, begin, {.object = 7, .numbers = {0}});
  trace.event(0, 10 * kMs, begin, {.object = 8, .numbers = {0}});
  trace.loss(0, {10 * kMs, 30 * kMs, 500});
  trace.event(0, 30 * kMs, end, {.object = 7});
  ticks(90 * kMs);
  watch();

  EXPECT_THAT(causes, IsEmpty());
  EXPECT_EQ(totals.lost, 500U);
}

TEST_P(WatchRules, KeepsAnObjectThatWasSlowBeforeTheLoss) {
  trace.event(0, 10 * kMs, begin, {.object = 7, .numbers = {0}});
  trace.event(0, 15 * kMs, tick);
  trace.loss(0, {15 * kMs, 16 * kMs, 500});
  trace.event(0, 16 * kMs, tick);
  ticks(90 * kMs);
  watch();

  EXPECT_THAT(causes, ElementsAre(HasSubstr("took at least 5 ms, and a gap hides the rest")));
  EXPECT_THAT(said, HasSubstr("the ring of lcore 0 was too short: 500 events"));
}

using WatchHistory = WatchFixture;

TEST_F(WatchHistory, TakesBackAnObjectWhoseEndWasOnlyWrittenLate) {
  trace.event(0, 10 * kMs, begin, {.object = 7, .numbers = {0}});
  trace.event(0, 18 * kMs, tick);
  trace.event(0, 10 * kMs + 5, end, {.object = 7});
  ticks(50 * kMs);
  watch(true);

  EXPECT_THAT(causes, IsEmpty());
}

TEST_F(WatchHistory, HoldsTheBeginAndSaysSoWhenItIsTooShortForTheRest) {
  options.history_bytes = 4 << 20;
  options.thresholds.add("100ms");
  request(30 * kMs, 131 * kMs);
  ticks(150 * kMs, 200);  // 80 KB a millisecond.
  watch(true);

  ASSERT_THAT(causes, ElementsAre(HasSubstr("took 101 ms")));
  EXPECT_THAT(said, HasSubstr("the history was too short for the first"));
  const auto events = tool_jsonl({"-f", files[0], "--since", "29.99ms", "--until", "30.01ms"});
  EXPECT_EQ(named(events, "REQ_NEW").size(), 1U);
  EXPECT_GE(named(events, "TICK").size(), 50U);
  const Json threads = tool_json({"info", "-f", files[0]})["threads"];
  EXPECT_EQ(threads[1]["written"], 133 * kMs / 200);
  EXPECT_GT(threads[1]["lost"], 0);
}

TEST_F(WatchHistory, SavesEarlyRatherThanGrowWithoutBound) {
  options.history_bytes = 1 << 20;
  options.after_ns = 100 * kMs;
  request(5 * kMs, 7 * kMs);
  ticks(60 * kMs, 200);
  watch(true);

  ASSERT_EQ(files.size(), 1U);
  EXPECT_THAT(said, HasSubstr("the history was too short for the last"));
  EXPECT_EQ(tool_jsonl({"-f", files[0], "-e", "REQ_DONE"}).at(0)["age_ns"], 2 * kMs);
}

using WatchSpdk = Sandbox;

TEST_F(WatchSpdk, FindsTheSlowestRequestOfARealFile) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = shared_path("spdk/corpus/v26.05/app-nvmf-tcp-recorded.trace.zst");
  const std::string begin = tool_jsonl({"-f", path, "--id", "r145"}).at(0)["tsc"].dump();
  const Result result =
      tool({"watch", "-f", path, "--slower-than", "r=16468us", "-o", "out", "--id", "r145"});
  EXPECT_EQ(result.status, 0) << result;
  ASSERT_THAT(result.out, HasSubstr("r@" + begin + " on lcore 2 took 16.5 ms"));
  const std::string saved = result.out.substr(0, result.out.find("  "));
  EXPECT_EQ(tool_jsonl({"-f", saved, "--id", "r@" + begin}).size(), 16U);
}

}  // namespace
}  // namespace shmtrace::test
