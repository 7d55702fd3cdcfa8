#include "analysis/causes/causes.hpp"

#include <random>

#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using Shares = std::map<std::string, std::uint64_t>;

Shares shares_in(const analysis::Explanation& explanation) {
  Shares shares;
  for (const analysis::Cause& cause : explanation.causes) shares[describe(cause)] = cause.ns;
  if (explanation.unexplained_ns != 0) shares["unexplained"] = explanation.unexplained_ns;
  return shares;
}

class Causes : public Sandbox, protected IoTrace {
 protected:
  const Task poller{1000, "poller"};
  const Task flusher{77, "log flusher"};
  const Task idle{0, "swapper/0"};

  /// The kernel's trace of CPU 0 reaches from 1 to 1,000,000, if a test ends it with cover().
  Causes() { kernel_event(0, 1, poller, "marker"); }
  void cover() { kernel_event(0, 1'000'000, poller, "marker"); }

  void timer(std::uint64_t tsc, const Task& task, const std::string& edge) {
    kernel_event(0, tsc, task, "local_timer_" + edge, {{"vector", 236U}});
  }
  void nmi(std::uint64_t end, std::uint64_t ns, const Task& task) {
    kernel_event(0, end, task, "nmi_handler", {{"handler", "perf_nmi"}, {"delta_ns", ns}});
  }
  void intrude(std::uint32_t cpu, std::uint64_t from, std::uint64_t to) {
    task_switch(cpu, from, poller, flusher);
    task_switch(cpu, to, flusher, poller, 1);
  }
  analysis::Explanation explain(std::uint64_t start, std::uint64_t end,
                                const model::Thread& thread = {.tid = 1000, .cpu = 0}) {
    const std::array intervals = {analysis::Interval{thread, start, end}};
    return analysis::explain(*this, intervals).at(0);
  }
};

TEST_F(Causes, AreWeighedWithoutWhatInterruptedThem) {
  task_switch(0, 1100, poller, flusher);
  timer(2000, flusher, "entry");
  nmi(2300, 200, flusher);
  timer(2500, flusher, "exit");
  kernel_event(0, 2500, flusher, "softirq_entry", {{"vec", 4U}, {"action", "BLOCK"}});
  kernel_event(0, 2600, flusher, "irq_handler_entry", {{"irq", 24U}, {"name", "nvme0q1"}});
  kernel_event(0, 2640, flusher, "irq_handler_exit", {{"irq", 24U}});
  kernel_event(0, 2700, flusher, "softirq_exit", {{"vec", 4U}, {"action", "BLOCK"}});
  task_switch(0, 8900, flusher, poller, 1);
  cover();
  const analysis::Explanation result = explain(1000, 9000);
  EXPECT_EQ(shares_in(result), (Shares{{"task `log flusher`", 7100},
                                       {"irq `local_timer`", 300},
                                       {"nmi `perf_nmi`", 200},
                                       {"softirq `BLOCK`", 160},
                                       {"irq `nvme0q1`", 40},
                                       {"unexplained", 200}}));
  EXPECT_TRUE(std::ranges::is_sorted(result.causes, std::greater(), &analysis::Cause::ns));
  EXPECT_EQ(describe(result), "7.10 us of it was task `log flusher`");
}

TEST_F(Causes, NmiIsStampedAtItsEndAndMeasuredInNanoseconds) {
  info().process.tsc_rate = 2'000'000'000;
  nmi(5000, 1000, poller);
  cover();
  EXPECT_EQ(shares_in(explain(2000, 4000)),
            (Shares{{"nmi `perf_nmi`", 500}, {"unexplained", 500}}));
}

TEST_F(Causes, TickAtTheEndOfALongStallDoesNotReadAsItsCause) {
  timer(899'000, poller, "entry");
  timer(899'900, poller, "exit");
  cover();
  EXPECT_EQ(describe(explain(1000, 900'000)),
            "898 us is unexplained; 900 ns of it was irq `local_timer`");
  EXPECT_EQ(describe(explain(1000, 2000)), "no kernel event explains it");
}

TEST_F(Causes, NothingIsBlamedAcrossLostKernelEvents) {
  task_switch(0, 1000, poller, flusher);
  timer(2000, flusher, "entry");
  append_loss(kernel_words(0), {2000, 8000, 12});
  timer(8000, poller, "exit");
  intrude(0, 20'000, 21'000);
  cover();
  const analysis::Explanation over = explain(900, 9000);
  EXPECT_EQ(shares_in(over), (Shares{{"task `log flusher`", 1000}, {"unexplained", 7100}}));
  EXPECT_EQ(over.lost_ns, 6000U);
  EXPECT_THAT(describe(over), HasSubstr("kernel events were lost for 6 us"));
  EXPECT_TRUE(explain(3000, 4000).kernel_events_lost);
  EXPECT_FALSE(explain(19'000, 22'000).kernel_events_lost);
}

TEST_F(Causes, EntryWhoseExitIsMissingExplainsNothing) {
  timer(1000, poller, "entry");
  timer(7000, poller, "entry");
  timer(7100, poller, "exit");
  kernel_event(0, 7200, poller, "reschedule_entry", {{"vector", 253U}});
  cover();
  EXPECT_EQ(shares_in(explain(900, 9000)),
            (Shares{{"irq `local_timer`", 100}, {"unexplained", 8000}}));
}

TEST_F(Causes, TimeOutsideTheKernelsTraceIsSaidToBe) {
  cover();
  EXPECT_EQ(explain(999'000, 1'003'000).uncovered_ns, 3000U);
  EXPECT_EQ(describe(explain(2'000'000, 2'001'000)), "the kernel trace does not cover it");
  EXPECT_EQ(describe(explain(100, 200, {.tid = 5, .cpu = 6})),
            "the kernel trace does not cover it");
}

TEST_F(Causes, ThreadThatSleptWasNotPushedAside) {
  task_switch(0, 1000, poller, idle, 1);
  task_switch(0, 8000, idle, poller);
  cover();
  EXPECT_EQ(explain(900, 9000).asleep_ns, 7000U);
  EXPECT_THAT(describe(explain(900, 9000)), HasSubstr("the thread slept for 7 us"));
}

TEST_F(Causes, ThreadInAProcessIdNamespaceIsMatchedByItsCpu) {
  intrude(0, 1100, 8900);
  cover();
  // Inside its namespace it even has the intruder's id.
  EXPECT_EQ(shares_in(explain(1000, 9000, {.tid = flusher.id, .cpu = 0, .name = "poller"})),
            (Shares{{"task `log flusher`", 7800}, {"unexplained", 200}}));
  EXPECT_EQ(describe(explain(1000, 9000, {.tid = 2})), "the thread is not in the kernel trace");
}

TEST_F(Causes, ThreadThatIsNotPinnedIsFollowedByItsId) {
  const Task other{5, "other"};
  task_switch(0, 1000, poller, flusher);
  task_switch(0, 50'000, flusher, idle, 1);
  kernel_event(1, 500, other, "marker");
  task_switch(1, 4000, other, poller);
  kernel_event(1, 4500, poller, "nmi_handler", {{"handler", "perf_nmi"}, {"delta_ns", 300U}});
  kernel_event(1, 60'000, poller, "marker");
  EXPECT_EQ(shares_in(explain(900, 5000, {.tid = 1000})),
            (Shares{{"task `log flusher`", 3000}, {"nmi `perf_nmi`", 300}, {"unexplained", 800}}));
}

TEST_F(Causes, SpdksLcoreIsTheCpuOfItsNumberUnlessItIsMapped) {
  follow_spdk_rules();
  words({.lcore = 0});
  request(0, 1000, 9000);
  cover();
  kernel_event(4, 1, poller, "marker");
  intrude(4, 2000, 8000);
  save("a.trace");
  EXPECT_EQ(tool_json({"stalls", "-f", "a.trace"})["stalls"][0]["unexplained_ns"], 8000);
  const Json stall = tool_json({"stalls", "-f", "a.trace", "--cpu-map", "0:4"})["stalls"][0];
  EXPECT_EQ(stall["cpu"], 4);
  EXPECT_EQ(stall["causes"], Json::parse(R"([{"kind":"task","name":"log flusher","ns":6000}])"));
}

TEST_F(Causes, TotalsCoverEveryStallOfACoreListedOrNot) {
  pin(2, 0);
  event(2, 5, req_new, {1});
  for (std::uint64_t start = 1000; start <= 500'000; start += 1000) {
    if (start == 7000) {
      intrude(0, start + 10, start + 890);
    } else {
      nmi(start + 90, 80, poller);
    }
    stall(2, start, start + (start == 7000 ? 900 : 100));
  }
  event(2, 600'000, req_done, {1});
  cover();
  EXPECT_EQ(
      tool({"stalls", "-f", save("a.trace"), "--top", "1"}).out,
      R"(lcore 2 stopped for 900 ns at 7.000 us; 880 ns of it was task `log flusher`; 1 object was delayed
    after:    REQ_NEW of r0 (r@5)
    causes:   task `log flusher` 880 ns, unexplained 20 ns
    delayed:  r0 (r@5)

thread   kind   count    total  longest
lcore 2  stall    500  50.8 us   900 ns

thread   cause                  time  share
lcore 2  nmi `perf_nmi`      39.9 us  78.6%
lcore 2  task `log flusher`   880 ns   1.7%
lcore 2  unexplained           10 us  19.7%
)");
}

TEST_F(Causes, AgreeWithASimulatedCpuNanosecondByNanosecond) {
  std::mt19937_64 random(1);
  std::vector<std::string> ran(2, "unexplained");
  std::vector<std::uint64_t> polled;  // Moments at which the poller could read the clock.
  const auto spend = [&](const std::string& what) {
    ran.resize(ran.size() + 2 + random() % 20, what);
  };
  const auto run = [&](const std::string& what, const Task& task) {
    spend(what);
    if (random() % 4 != 0) return;
    const std::size_t start = ran.size();
    spend("nmi `perf_nmi`");
    nmi(ran.size(), ran.size() - start, task);
    spend(what);
  };
  const std::array tasks = {poller, poller, flusher, Task{78, "kworker/0:1"}};
  for (Task task = poller; ran.size() < 60'000;) {
    const bool is_poller = task.id == poller.id;
    if (is_poller) polled.push_back(ran.size() + 1);
    run(is_poller ? "unexplained" : "task `" + task.name + "`", task);
    const bool has_softirq = random() % 3 == 0;
    if (has_softirq) {
      kernel_event(0, ran.size(), task, "softirq_entry", {{"action", "RCU"}});
      run("softirq `RCU`", task);
    }
    if (random() % 2 == 0) {
      timer(ran.size(), task, "entry");
      run("irq `local_timer`", task);
      timer(ran.size(), task, "exit");
    }
    if (has_softirq) kernel_event(0, ran.size(), task, "softirq_exit", {{"action", "RCU"}});
    const Task& next = tasks[random() % tasks.size()];
    if (next.id != task.id) task_switch(0, ran.size(), task, next);
    task = next;
  }
  std::vector<analysis::Interval> intervals;
  for (int i = 0; i < 200; ++i) {
    const std::size_t first = random() % (polled.size() - 8);
    intervals.push_back({{.tid = 1000, .cpu = 0}, polled[first], polled[first + 1 + random() % 6]});
  }
  const std::vector<analysis::Explanation> results = analysis::explain(*this, intervals);
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    Shares expected;
    for (auto ns = intervals[i].start_tsc; ns < intervals[i].end_tsc; ++ns) ++expected[ran[ns]];
    ASSERT_EQ(shares_in(results[i]), expected) << "from " << intervals[i].start_tsc;
  }
}

}  // namespace
}  // namespace shmtrace::test
