// What can be tested without a kernel, on a directory that stands in for tracefs. The rest is in
// test/guest.
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/live/cpu_lane.hpp"
#include "formats/ftrace/live/event_choice.hpp"
#include "formats/ftrace/live/graph_tracer.hpp"
#include "formats/ftrace/live/interrupts.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::tracefs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

void put(const std::filesystem::path& path, std::string_view text) {
  std::filesystem::create_directories(path.parent_path());
  test::write_file(path, text);
}

template <class Step>
std::string error_of(Step step) {
  try {
    static_cast<void>(step());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

class Tracefs : public test::Sandbox {
 protected:
  Tracefs() {
    setenv("SHMTRACE_TRACEFS", "tracing", 1);
    std::filesystem::create_directories("tracing/instances");
    for (const std::filesystem::path event :
         {"sched/sched_switch", "sched/sched_wakeup", "irq/irq_handler_entry",
          "irq/irq_handler_exit", "block/block_rq_issue"}) {
      put("tracing/events" / event / "enable", "0");
      put("tracing/events" / event.parent_path() / "enable", "0");
    }
  }

  static Lines chosen(std::string_view list, const Lines& filters = {}) {
    Lines names;
    for (const ChosenEvent& event : choose_events("tracing", list, filters).events) {
      names.push_back(event.name + (event.filter.empty() ? "" : " if " + event.filter));
    }
    return names;
  }
};

TEST_F(Tracefs, DefaultEventsThatTheKernelLacksAreSkippedWithANote) {
  EXPECT_THAT(chosen(""), ElementsAre("irq_handler_entry", "irq_handler_exit", "sched_switch"));
  EXPECT_THAT(choose_events("tracing", "", {}).notes,
              ElementsAre(HasSubstr("the kernel lacks them: nmi:nmi_handler, irq:softirq_e*")));
  std::filesystem::remove_all("tracing/events");
  EXPECT_THAT(error_of([] { return chosen(""); }), HasSubstr("none of the default events"));
}

TEST_F(Tracefs, DefaultHasEveryVectorAndIpiAndRequestsNeedEveryCpu) {
  for (const std::filesystem::path event :
       {"irq_vectors/thermal_apic_entry", "irq_vectors/thermal_apic_exit",
        "irq_vectors/vector_alloc", "ipi/ipi_entry", "ipi/ipi_exit", "ipi/ipi_raise",
        "block/block_rq_complete"}) {
    put("tracing/events" / event / "enable", "0");
    put("tracing/events" / event.parent_path() / "enable", "0");
  }
  EXPECT_THAT(chosen(""),
              ElementsAre("ipi_entry", "ipi_exit", "irq_handler_entry", "irq_handler_exit",
                          "thermal_apic_entry", "thermal_apic_exit", "sched_switch"));
  EXPECT_FALSE(choose_events("tracing", "", {}).needs_all_cpus);
  EXPECT_TRUE(choose_events("tracing", "block", {}).needs_all_cpus);
}

TEST(ClockBridge, FollowsTheSlewBetweenReadingsAndTheRateBeyondThem) {
  ClockBridge bridge(25'000'000, {1'000'000, 4'000'000'000, 0});
  bridge.add({1'500'100, 4'020'000'000, 0});
  EXPECT_EQ(bridge.ticks(3'999'000'000), 975'000U);
  EXPECT_EQ(bridge.ticks(4'010'000'000), 1'250'050U);
  EXPECT_EQ(bridge.ticks(4'021'000'000), 1'525'100U);
  EXPECT_EQ(bridge.ticks(0), 0U);
}

TEST_F(Tracefs, ListsTakeSystemsEventsAndGlobsAndFiltersAddUp) {
  EXPECT_THAT(chosen("block, sched:*wakeup"), ElementsAre("block_rq_issue", "sched_wakeup"));
  EXPECT_THAT(chosen("sched_switch", {"sched_switch: a == 1", "sched:sched_switch:b ~ \"x:y\""}),
              ElementsAre("sched_switch if (a == 1) && (b ~ \"x:y\")"));
  EXPECT_EQ(chosen("default,block,irq").size(), 4U);
}

TEST_F(Tracefs, RecorderSaysWhatIsWrongBeforeItRunsTheCommand) {
  const auto expect_refusal = [](const std::string& flags, int status, const char* message) {
    const test::Result result = test::shell("shmtrace_record -f out " + flags + " -- touch ran");
    EXPECT_EQ(result.status, status) << flags;
    EXPECT_THAT(result.err, HasSubstr(message));
  };
  expect_refusal("--kernel=shced", 2, "did you mean \"sched\"?");
  expect_refusal("--kernel=sched:sched_swich", 2, "did you mean \"sched:sched_switch\"?");
  expect_refusal("--kernel=sched,", 2, "has no \"\"");
  expect_refusal("--kernel-filter 'irq > 1'", 2, "names no event");
  expect_refusal("--kernel-filter sched_switch:", 2, "has no expression");
  expect_refusal("--kernel-filter 'sched_wakeup:pid > 1'", 2, "is not among the events");
  expect_refusal("--kernel-graph ' '", 2, "names no function");
  expect_refusal("--kernel-graph schedule", 1, "CONFIG_FUNCTION_GRAPH_TRACER");
  expect_refusal("--kernel-buffer 1M", 2, "needs --kernel");
  EXPECT_TRUE(std::filesystem::is_empty("tracing/instances"));
  std::filesystem::remove("tracing/instances");
  expect_refusal("--kernel", 1, "mount -t tracefs");
  EXPECT_FALSE(std::filesystem::exists("ran") || std::filesystem::exists("out"));
}

TEST_F(Tracefs, GraphRefusesATopLevelTracerWithAnySignOfUse) {
  const std::vector<std::array<std::string, 3>> files = {
      {"current_tracer", "nop\n", "function\n"},
      {"set_event", "", "sched:sched_switch\n"},
      {"set_graph_function", "#### all functions enabled ####\n", "schedule\n"},
      {"per_cpu/cpu3/stats", "entries: 0\noverrun: 0\n", "entries: 5\noverrun: 0\n"}};
  put("tracing/available_tracers", "blk function_graph function nop\n");
  for (const auto& [file, idle, used] : files) put("tracing/" + file, idle);
  const auto refusal = [] {
    return error_of([] { require_idle_graph_tracer(Instance("tracing")); });
  };
  EXPECT_EQ(refusal(), "");
  for (const auto& [file, idle, used] : files) {
    put("tracing/" + file, used);
    EXPECT_THAT(refusal(), HasSubstr("which is in use")) << file;
    put("tracing/" + file, idle);
  }
}

TEST_F(Tracefs, GraphNamesTheSettingsThatHideCallsAndSparesALaterUsersTracer) {
  put("tracing/per_cpu/cpu0/stats", "");
  put("tracing/per_cpu/cpu1/stats", "");
  put("tracing/tracing_cpumask", "00000000,00000003\n");
  put("tracing/max_graph_depth", "0\n");
  put("tracing/set_ftrace_pid", "no pid\n");
  put("tracing/set_ftrace_filter", "#### all functions enabled ####\n");
  const Instance top("tracing");
  EXPECT_THAT(graph_restrictions(top), IsEmpty());
  put("tracing/tracing_cpumask", "2\n");
  put("tracing/max_graph_depth", "3\n");
  put("tracing/options/funcgraph-irqs", "0\n");
  put("tracing/options/sleep-time", "1\n");
  put("tracing/set_ftrace_filter", "schedule\nkfree\n");
  EXPECT_THAT(graph_restrictions(top),
              ElementsAre("max_graph_depth: 3", "set_ftrace_filter: schedule and more",
                          "options/funcgraph-irqs: 0", "tracing_cpumask: 2"));
  put("tracing/current_tracer", "blk\n");
  restore_graph_tracer(top, "local,1");
  EXPECT_EQ(top.read("current_tracer"), "blk");
}

/// The text of a format file. Each field is "declaration;offset;size;signed".
std::string format_file(const std::string& name, int id, Lines fields, const std::string& print) {
  fields.insert(fields.begin(), {"unsigned short common_type;0;2;0", "int common_pid;4;4;1", ""});
  std::string text = "name: " + name + "\nID: " + std::to_string(id) + "\nformat:\n";
  for (const std::string& field : fields) {
    const std::vector<std::string_view> parts = split(field, ';');
    const std::array<const char*, 4> labels = {"\tfield:", "\toffset:", "\tsize:", "\tsigned:"};
    for (std::size_t i = 0; i < parts.size() && !field.empty(); ++i) {
      text.append(labels.at(i)).append(parts[i]).append(";");
    }
    text += "\n";
  }
  return text + "\nprint fmt: " + print;
}

template <class T>
std::string bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

constexpr std::size_t kPageBytes = 4096;

struct RawEvent {
  std::uint32_t delta;
  std::uint32_t id;
  std::uint32_t task;
  std::string fields;  ///< A multiple of four bytes.
};

std::string page(std::uint64_t tsc, const std::vector<RawEvent>& events,
                 bool follows_loss = false) {
  std::string data;
  for (const RawEvent& event : events) {
    const auto words = static_cast<std::uint32_t>(2 + event.fields.size() / 4);
    data += bytes(event.delta << 5 | words) + bytes(event.id) + bytes(event.task) + event.fields;
  }
  // The kernel sets bit 31 through an int, so the upper half is set too.
  std::string whole = bytes(tsc) + bytes(data.size() | (follows_loss ? ~0ULL << 31 : 0)) + data;
  whole.resize(kPageBytes);
  return whole;
}

class Lanes : public test::Sandbox {
 protected:
  Lanes() {
    put("proc/kallsyms",
        "ffff0100 t on_nmi\nffff0200 T in_module\t[nvme]\nffff0300 D data\nffff0400 T end\n");
    put("tracing/saved_cmdlines", "70 other\n7 log flusher\n");
    decoder.add_event("test", format_file("number", 1, {"short n;8;2;1"}, R"("n=%d", REC->n)"));
  }

  static RawEvent number(std::uint32_t delta, std::int32_t n) { return {delta, 1, 0, bytes(n)}; }

  static CpuBuffer buffer(const std::string& directory, const std::string& pages, int lost = 0) {
    put(directory + "/trace_pipe_raw", pages);
    put(directory + "/stats",
        "entries: 9\noverrun: " + std::to_string(lost) + "\ncommit overrun: 0\n");
    return {directory, kPageBytes};
  }

  CpuLane lane_of(CpuBuffer first, std::optional<CpuBuffer> second = {}) {
    std::vector<CpuBuffer> buffers;
    buffers.push_back(std::move(first));
    if (second) buffers.push_back(std::move(*second));
    return {3, std::move(buffers), decoder, 100, std::nullopt};
  }

  Lines read(CpuLane& lane, std::uint64_t reach = UINT64_MAX) const {
    lane.reach(reach, reach == UINT64_MAX);
    model::Words words;
    while (lane.read(words)) continue;
    Lines lines;
    model::for_each_record(words, [&](model::Record record) {
      if (model::record_id(record[0]) != model::kThreadId) lines.push_back(line_of(record));
    });
    return lines;
  }

  Decoder decoder{"tracing", "proc"};

 private:
  [[nodiscard]] std::string line_of(model::Record record) const {
    if (!model::is_event(record[0])) {
      const model::Loss loss = model::read_loss(record);
      return "lost " + std::to_string(loss.count) + " after " + std::to_string(loss.from);
    }
    std::string line = std::to_string(record[1]);
    model::ArgumentReader values(record.subspan(2));
    const std::size_t index = model::record_id(record[0]) - model::kFirstKernelId;
    for (const catalog::Argument& argument : decoder.descriptions().at(index).arguments) {
      line += "|" + (argument.type == catalog::Type::string
                         ? std::string(values.text())
                         : std::to_string(static_cast<std::int64_t>(values.number())));
    }
    return line;
  }
};

TEST_F(Lanes, DecodeEachKindOfFieldAndNameFunctionsAndTasks) {
  decoder.add_event("test", format_file("mixed", 2,
                                        {"void * handler;8;8;0", "__data_loc char[] name;16;4;1",
                                         "u8 address[4];20;4;0"},
                                        R"("%s %ps", __get_str(name), REC->handler)"));
  decoder.add_event(
      "task", format_file("task_rename", 3, {"char newcomm[8];8;8;1"}, R"("%s", REC->newcomm)"));
  ASSERT_TRUE(decoder.load_symbols());
  const auto mixed = [](std::uint32_t task, std::uint64_t handler, std::uint32_t name_at) {
    return RawEvent{1, 2, task,
                    bytes(handler) + bytes(4 << 16 | name_at) + "\x0a\x01\x02\xff" + "nvme"};
  };
  CpuLane lane = lane_of(buffer("cpu", page(100, {number(0, -5),
                                                  mixed(7, 0xffff0108, 24),
                                                  mixed(8, 0xffff0200, 5000),
                                                  {1, 99, 7, "????"},
                                                  {1, 3, 7, std::string("fsck\0...", 8)},
                                                  mixed(7, 0x10, 24)})));
  EXPECT_THAT(read(lane), ElementsAre("100|<idle>|-5", "101|log flusher|on_nmi|nvme|0a0102ff",
                                      "102|<...>|in_module||0a0102ff", "104|fsck|fsck",
                                      "105|fsck|0x10|nvme|0a0102ff"));
  put("proc/kallsyms", "00000000 t on_nmi\n");
  EXPECT_FALSE(decoder.load_symbols());
  EXPECT_THAT(error_of([&] { decoder.add_event("test", "nonsense"); }), HasSubstr("cannot read"));
}

TEST_F(Lanes, FindAStringThatIsPlacedFromItsOwnField) {
  decoder.add_event("test", format_file("relative", 2, {"__rel_loc char[] name;8;4;1"},
                                        R"("%s", __get_rel_str(name))"));
  const RawEvent event{1, 2, 7, bytes(std::uint32_t{4 << 16 | 4}) + "....nvme"};
  CpuLane lane = lane_of(buffer("cpu", page(100, {event})));
  EXPECT_THAT(read(lane), ElementsAre("101|log flusher|nvme"));
}

TEST_F(Lanes, MergeTwoTracersInTimeOrderAndStopAtTheReach) {
  CpuLane lane = lane_of(buffer("own", page(99, {number(0, 0), number(2, 1), number(9, 4)})),
                         buffer("top", page(102, {number(0, 2)}) + page(105, {number(0, 3)})));
  EXPECT_THAT(read(lane, 104), ElementsAre("101|<idle>|1", "102|<idle>|2"));
  EXPECT_THAT(read(lane), ElementsAre("105|<idle>|3", "110|<idle>|4"));
}

TEST_F(Lanes, PlaceAndCountEachLoss) {
  CpuLane lane = lane_of(buffer(
      "cpu", page(100, {number(1, 1)}) + page(200, {}, true) + page(300, {number(0, 2)}), 40));
  EXPECT_THAT(read(lane, 400), ElementsAre("101|<idle>|1", "lost 40 after 101", "300|<idle>|2"));
  put("cpu/stats", "overrun: 40\ncommit overrun: 2\ndropped events: 1\n");
  EXPECT_THAT(read(lane), ElementsAre("lost 3 after 300"));
}

TEST_F(Lanes, ShowOnceWhereTracingWasSwitchedOff) {
  CpuLane lane = lane_of(buffer("cpu", page(100, {number(1, 1)})));
  lane.break_off();
  EXPECT_THAT(read(lane, 400), ElementsAre("101|<idle>|1", "lost 0 after 101"));
  lane.break_off();
  EXPECT_THAT(read(lane), IsEmpty());
}

TEST_F(Lanes, RefuseAPageThatIsShorterThanItsHeaderSays) {
  CpuLane lane = lane_of(buffer("cpu", page(100, {number(1, 1)}).substr(0, 20)));
  EXPECT_THAT(error_of([&] { return read(lane); }), HasSubstr("shorter than its header"));
}

TEST(Interrupts, AreCountedAcrossAWrapARestartAndAnOfflineCpu) {
  InterruptCounter counter;
  counter.add_reading(
      "      CPU0  CPU2\n"
      " 24:     1   500  PCI-MSI 1-edge  nvme0q1\n"
      "NMI:     9     3  Non-maskable interrupts\n"
      "LOC:     5 4294967290  Local timer interrupts\n"
      "TLB:     0     0  TLB shootdowns\n"
      "ERR:     0\n",
      1000);
  counter.add_reading(
      "      CPU0  CPU1  CPU2\n"
      " 24:     1     0     7  PCI-MSI 1-edge  nvme0q1\n"
      "NMI:     9    50     5  Non-maskable interrupts\n"
      "LOC:     6    50     4  Local timer interrupts\n"
      "TLB:     0     0     1  TLB shootdowns\n",
      3000);
  model::TraceInfo info;
  EXPECT_FALSE(attached_interrupt_counts(info));
  counter.attach({1, 2}, info);
  const InterruptCounts counts = attached_interrupt_counts(info).value_or(InterruptCounts{});
  EXPECT_EQ(counts.duration_ns, 2000U);
  ASSERT_EQ(counts.cpus.size(), 2U);
  EXPECT_THAT(counts.cpus[0].sources, IsEmpty());
  EXPECT_EQ(counts.cpus[1].nmis, 2U);
  EXPECT_EQ(counts.cpus[1].interrupts, 10U + 7U);
  EXPECT_EQ(counts.cpus[1].sources.at(1).description, "PCI-MSI 1-edge nvme0q1");
}

}  // namespace
}  // namespace shmtrace::tracefs
