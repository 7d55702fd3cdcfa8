// Live kernel tracing, in a QEMU guest. scenario.sh acts, and this judges the files that it leaves.
#include <filesystem>

#include "base/strings.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

void expect_step(const std::string& step, int status, const std::string& message = "") {
  const std::string said = read_file(step + ".err");
  EXPECT_EQ(std::stoi(read_file(step + ".status")), status) << step << ": " << said;
  EXPECT_THAT(said, HasSubstr(message)) << step;
}

void expect_settings_as_before(const std::string& step) {
  EXPECT_EQ(read_file(step + ".settings"), read_file("before.settings")) << step;
}

std::uint64_t number_after(const std::string& text, const std::string& label) {
  return std::stoull(text.substr(text.find(label) + label.size()));
}

/// A busy host adds stalls of its own, so the planned one is found by its cause and not its length.
std::vector<Json> stalls_caused_by(const std::string& trace, const std::string& kind,
                                   const std::string& name) {
  std::vector<Json> found;
  const Json document = tool_json({"stalls", "-f", trace, "--top", "10000"});
  for (const Json& stall : document["stalls"]) {
    for (const Json& cause : stall["causes"]) {
      if (cause["kind"] == kind && cause["name"] == name) found.push_back(stall);
    }
  }
  return found;
}

void expect_competitor(const std::string& trace) {
  SCOPED_TRACE(trace);
  const std::vector<Json> stalls = stalls_caused_by(trace, "task", "log flusher");
  ASSERT_THAT(stalls, Not(IsEmpty()));
  const Json& longest = stalls.front();
  EXPECT_EQ(longest["lcore"], 1);
  EXPECT_THAT(longest["delayed"], Not(IsEmpty()));
  EXPECT_EQ(longest["kernel_events_lost"], false);
  EXPECT_THAT(stalls_caused_by(trace, "task", "poller_1"), IsEmpty());
}

void check_refusals() {
  expect_step("unmounted", 1, "mount -t tracefs");
  expect_step("nobody", 1, "Permission denied; run as root");
  expect_step("bad_filter", 2, "Field not found");
  expect_step("bad_function", 2, "matches \"no_such_function\"");
  expect_step("in_use", 1, "set_event is not empty");
  EXPECT_EQ(read_file("in_use.events"), "nmi:nmi_handler\n");
  EXPECT_FALSE(std::filesystem::exists("ran"));
  EXPECT_FALSE(std::filesystem::exists("none.trace"));
  expect_settings_as_before("refusals");
}

void check_task_and_nmi() {
  expect_step("plain", 0);
  expect_settings_as_before("plain");
  expect_competitor("plain.trace");
  // It starts as `taskset`, and works under its new name without leaving the CPU.
  const Json totals = tool_json({"stalls", "-f", "plain.trace"})["totals"][0]["causes"];
  EXPECT_GT(sum_of(named(totals, "log flusher"), "ns"), sum_of(named(totals, "taskset"), "ns"));

  const std::vector<Json> nmis = tool_jsonl({"-f", "plain.trace", "-e", "nmi_handler"});
  ASSERT_EQ(nmis.size(), 1U);
  EXPECT_EQ(nmis[0]["cpu"], 1);
  EXPECT_EQ(nmis[0]["args"]["handler"], "nmi_cpu_backtrace_handler");
  EXPECT_EQ(nmis[0]["args"]["handled"], 1);
  EXPECT_THAT(tool({"-f", "plain.trace"}).out, HasSubstr("nmi_cpu_backtrace_handler"));
  // The two clocks agree only if the NMI falls into a stall.
  EXPECT_EQ(stalls_caused_by("plain.trace", "nmi", "nmi_cpu_backtrace_handler").size(), 1U);

  const Json info = tool_json({"info", "-f", "plain.trace"});
  EXPECT_EQ(info["clock"], "x86-tsc");
  EXPECT_THAT(info.at("notes"), IsEmpty());
  ASSERT_EQ(info["kernel_cpus"].size(), 1U);
  ASSERT_EQ(info["interrupts"]["cpus"].size(), 1U);
  EXPECT_EQ(info["interrupts"]["cpus"][0]["nmis"], 1);
  EXPECT_GT(info["interrupts"]["cpus"][0]["interrupts"], 0);
  EXPECT_THAT(tool({"info", "-f", "plain.trace"}).out, testing::ContainsRegex("\n +1 +1 .*NMI 1"));
}

void check_late_poller() {
  expect_step("late", 0);
  const Json cpus = tool_json({"info", "-f", "late.trace"})["kernel_cpus"];
  ASSERT_EQ(cpus.size(), 2U);
  EXPECT_GT(cpus[0]["kept"], 0);
  EXPECT_TRUE(cpus[0].contains("uncounted_loss"));
  EXPECT_FALSE(cpus[1].contains("uncounted_loss"));
}

void check_two_processes() {
  expect_step("two", 0);
  EXPECT_EQ(tool_json({"info", "-f", "two.trace"})["processes"].size(), 2U);
  expect_competitor("two.trace");
}

/// 50 reads of 4 KiB and 20 writes of 8 KiB, then 6 reads of 16 KiB from a disk that allows 4 a
/// second.
void check_disks(const std::string& trace) {
  SCOPED_TRACE(trace);
  const auto layer = [&](const std::string& type, const std::string& filter) {
    const Json layers = tool_json({"latency", "-f", trace, "--filter", filter})["layers"];
    const auto found =
        std::ranges::find_if(layers, [&](const Json& each) { return each["type"] == type; });
    return found != layers.end() ? *found : Json{{"total", {{"count", 0}}}};
  };
  EXPECT_EQ(layer("block_rq", "nr_sector >= 0")["total"]["count"], 76);
  EXPECT_EQ(layer("nvme_cmd", "qid > 0")["total"]["count"], 76);
  EXPECT_EQ(layer("block_rq", "nr_sector == 8")["total"]["count"], 50);
  EXPECT_EQ(layer("block_rq", "rwbs ~ \"W*\"")["total"]["count"], 20);
  const Json slow = layer("block_rq", "nr_sector == 32");
  ASSERT_EQ(slow["total"]["count"], 6);
  const Json& stage = slow["stages"][0];
  EXPECT_EQ(std::tuple(stage["from"], stage["to"]),
            std::tuple("block_rq_issue", "block_rq_complete"));
  EXPECT_GT(stage["max_ns"], 100'000'000);
  EXPECT_GT(stage["p50_ns"],
            4 * layer("block_rq", "nr_sector == 8")["total"]["p50_ns"].get<double>());
}

void check_container() {
  expect_step("container", 0, "keeps nmi_handler only if delta_ns < 0");
  const Json info = tool_json({"info", "-f", "container.trace"});
  EXPECT_EQ(info["pid"], 1);
  EXPECT_EQ(info["clock"], "monotonic");
  expect_competitor("container.trace");

  const std::vector<Json> events = tool_jsonl({"-f", "container.trace", "-e", "kernel"});
  EXPECT_THAT(named(events, "nmi_handler"), IsEmpty());
  EXPECT_EQ(info["interrupts"]["cpus"][0]["nmis"], 1);
  std::vector<Json> programs;
  for (const Json& each : named(events, "sched_process_exec")) {
    programs.push_back(each["args"]["filename"]);
  }
  EXPECT_THAT(programs, ElementsAre("/bin/log flusher"));

  const Json total = tool_json({"stalls", "-f", "container.trace"})["totals"][0];
  EXPECT_GT(total["uncovered_ns"], 0) << "the poller ran before the recorder did";
  EXPECT_EQ(total["kernel_events_lost"], false);
}

void check_overrun() {
  expect_step("overrun", 0, "raise --kernel-buffer");
  expect_step("overrun", 0, "set the kernel's tracing_on to 0");
  const std::string stats = read_file("overrun.stats");
  const Json cpu = tool_json({"info", "-f", "overrun.trace"})["kernel_cpus"][0];
  EXPECT_TRUE(cpu.contains("uncounted_loss"));
  EXPECT_EQ(cpu["lost"], number_after(stats, "\noverrun:"));
  EXPECT_EQ(cpu["kept"], number_after(stats, "entries:") + number_after(stats, "read events:"));
  EXPECT_EQ(tool_json({"stalls", "-f", "overrun.trace"})["totals"][0]["kernel_events_lost"], true);
}

void check_watch() {
  expect_step("watch", 0);
  std::vector<std::string> explained;
  for (const auto& file : std::filesystem::directory_iterator("incidents")) {
    if (!stalls_caused_by(file.path(), "task", "log flusher").empty()) {
      explained.push_back(file.path());
    }
  }
  EXPECT_THAT(explained, Not(IsEmpty())) << read_file("watch.out");
  expect_settings_as_before("watch");
}

void check_graph_and_kill() {
  expect_step("graph", 0, "limited by its set_ftrace_filter");
  expect_settings_as_before("graph");
  const Json functions = tool_json({"graph", "--summary", "-f", "graph.trace"})["functions"];
  const std::vector<Json> handler = named(functions, "nmi_cpu_backtrace_handler");
  ASSERT_EQ(handler.size(), 1U) << functions;
  EXPECT_EQ(handler[0]["calls"], 1);

  EXPECT_THAT(read_file("killed.settings"), HasSubstr("current_tracer:function_graph"));
  EXPECT_EQ(read_file("killed.on"), "0\n");
  expect_step("after_kill", 0, "which a killed capture left behind");
  expect_settings_as_before("after_kill");
}

void check_stack() {
  for (const char* step : {"stack_on", "stack_off", "stack", "stack_reset"}) expect_step(step, 0);
  const Json live = Json::parse(read_file("stack.out"))["threads"][0];
  EXPECT_GT(live["max_bytes"], 0);
  EXPECT_THAT(live["frames"], Not(IsEmpty()));
  EXPECT_EQ(live["frames"], tool_json({"stack", "-f", "stack.text"})["threads"][0]["frames"]);
  EXPECT_EQ(read_file("stack_reset.size"), "0\n");
}

using Guest = Sandbox;

TEST_F(Guest, RecordsWhatTheKernelDidToAPollerAndPutsTheKernelBack) {
#ifndef __x86_64__
  GTEST_SKIP() << "the guest is an x86-64 machine";
#endif
  for (const char* command : {"qemu-system-x86_64", "busybox", "cpio", "chrt"}) {
    SKIP_WITHOUT_COMMAND(command);
  }
  const std::optional<std::string> kernel = environment("SHMTRACE_GUEST_KERNEL");
  if (!kernel)
    GTEST_SKIP()
        << "SHMTRACE_GUEST_KERNEL names no kernel; see test/end_to_end/guest/fetch-kernel.sh";

  const Result boot =
      run({source_path("test/end_to_end/guest/boot.sh"), *kernel, program("shmtrace"),
           program("shmtrace_record"), program("storage_target"), program("steered_application")});
  const std::string console = shell("cat console.log").out;
  ASSERT_EQ(boot.status, 0) << boot << console;
  ASSERT_THAT(console, HasSubstr("finished")) << shell("tail *.err").out;

  check_refusals();
  check_task_and_nmi();
  check_late_poller();
  check_two_processes();
  if (std::filesystem::exists(std::filesystem::path(*kernel).replace_filename("modules"))) {
    expect_step("disks", 0);
    check_disks("disks.trace");
    check_disks("disks.text");
  }
  check_container();
  check_overrun();
  check_watch();
  check_graph_and_kill();
  check_stack();
  expect_settings_as_before("last");
}

}  // namespace
}  // namespace shmtrace::test
