// ftrace text that real kernels wrote.
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using RealKernelText = Sandbox;

TEST_F(RealKernelText, FilesGiveTheirEventsWithNoLineLeftOver) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::map<std::string, int> expected = {
      {"x86-irq-sched-hrtimer", 146},   {"android-softirq-overrun", 139},
      {"report-funcgraph-raw", 199},    {"tgid-ragged", 116},
      {"tgid-markers", 1042},           {"no-flags", 91},
      {"report-raw-fields", 398},       {"report-ns-plugin", 907},
      {"report-latency-format", 299},   {"report-unsorted-tabs", 15},
      {"five-flags-pipe", 10},          {"guest/stalls-tsc", 528},
      {"guest/stalls-tsc.report", 528}, {"guest/stalls-mono", 542},
      {"guest/pipe-lost", 1145},        {"guest/trace-overtaken", 48},
      {"guest/report-dropped", 97},     {"guest/rt-seven-flags", 200},
      {"guest/graph-default", 490},     {"guest/graph-abstime-proc", 490},
      {"guest/graph-depth3", 40},       {"guest/graph-thresh", 10},
      {"guest/graph-nmi", 46}};
  for (const auto& [name, events] : expected) {
    const Json info =
        tool_json({"info", "-f", shared_path("ftrace/" + name + ".txt"), "--tsc-rate", "2.4G"});
    EXPECT_EQ(sum_of(info["kernel_cpus"], "kept"), events) << name;
    if (name != "guest/pipe-lost") continue;
    EXPECT_THAT(read_file(shared_path("ftrace/guest/stats-cpu0.txt")),
                HasSubstr("\noverrun: " + info["kernel_cpus"][0]["lost"].dump() + "\n"));
  }
}

TEST_F(RealKernelText, ReportAndTraceOfOneBufferAgree) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto events_of = [](const std::string& name) {
    auto events = tool_jsonl({"-f", shared_path("ftrace/guest/" + name), "--tsc-rate", "2.4G"});
    // trace-cmd has other letters for the states.
    for (Json& event : events) event["args"].erase("prev_state");
    return events;
  };
  EXPECT_EQ(events_of("stalls-tsc.report.txt"), events_of("stalls-tsc.txt"));
}

}  // namespace
}  // namespace shmtrace::test
