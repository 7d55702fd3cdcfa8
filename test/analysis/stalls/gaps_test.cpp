#include "base/strings.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kCleanLog =
    "# unit ns\ncpu\ttid\tstart\tend\n1\t1000\t1000\t9000\n1\t1000\t20000\t20500\n";

class Gaps : public Sandbox, protected IoTrace {
 protected:
  Gaps() {
    const Task poller{1000, "poller"};
    const Task flusher{77, "log flusher"};
    kernel_event(1, 1, poller, "marker");
    task_switch(1, 1100, poller, flusher);
    task_switch(1, 8900, flusher, poller);
    kernel_event(1, 90'000, poller, "marker");
    save("kernel.trace");
  }

  static Result explain(std::string_view log, const Command& more = {"-j"}) {
    write_file("gaps.tsv", log);
    Command words = {"stalls", "-f", "kernel.trace", "--gaps", "gaps.tsv"};
    words.insert(words.end(), more.begin(), more.end());
    return tool(words);
  }
};

TEST_F(Gaps, GetTheirCausesAndTotals) {
  const Json document = Json::parse(explain(kCleanLog).out);
  ASSERT_EQ(document["stalls"].size(), 2U);
  const Json& first = document["stalls"][0];
  EXPECT_EQ(std::tuple(first["kind"], first["cpu"], first["tid"], first["start_tsc"]),
            std::tuple("gap", 1, 1000, 1000));
  EXPECT_EQ(first["causes"], Json::parse(R"([{"kind":"task","name":"log flusher","ns":7800}])"));
  EXPECT_EQ(document["totals"][0]["unexplained_ns"], 700);
  EXPECT_THAT(explain(kCleanLog, {"--since", "10us"}).out,
              testing::StartsWith("cpu 1 (tid 1000) stopped for 500 ns at 20.000 us; no kernel "
                                  "event explains it\n\n"));
}

TEST_F(Gaps, NameTheObjectsOfTheThreadOnTheirCpu) {
  pin(0, 1);
  request(0, 900, 9100);
  request(5, 901, 9101, 2);
  save("kernel.trace");
  EXPECT_EQ(Json::parse(explain(kCleanLog).out)["stalls"][0]["delayed"], Json::array({"r0"}));
}

TEST_F(Gaps, LogAsPeopleSaveItGivesTheSameResult) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : kCleanLog) utf16 += {letter, '\0'};
  const std::string expected = explain(kCleanLog).out;
  for (const std::string& log : std::vector<std::string>{
           "\ufeffcpu\ttid\tstart\tend\r\n1\t1000\t1000\t9000\r\n\r\n1\t1000\t20000\t20500",
           "1\t1000\t1000\t9000\r1\t1000\t20000\t20500\r",
           "Gaps of run 7\n$ cat gaps.tsv\n  1  1000   1000   9000\n  1  1000  20000  20500\n$ \n",
           "2026 test of 12 drives\ncpu,tid,start,end\n1,1000,1000,9000\n1,1000,20000,20500\n,,,\n",
           "\"CPU\";\"TID\";\"Start (ns)\";End\n\"1\";1000;1000;9000\n1;1000;20000;20500\n",
           "start\tend\tnote\tpid\tcpu\n20000\t20500\tshort\t1000\t1\n1000\t9000\t\t1000\t1\n",
           "note\tcpu\ttid\tstart\tend\n\t1\t1000\t1000\t9000\nx\t1\t1000\t20000\t20500\n",
           ",cpu,tid,start,end\n0,1,1000,1000,9000\n1,1,1000,20000,20500\n",
           "\tcpu\ttid\tstart\tend\n0\t1\t1000\t1000\t9000\n1\t1\t1000\t20000\t20500\n",
           "|cpu|tid|start|end|\n|-|-|-|-|\n| 1 | 1000 | 1000 | 9000 |\n|1|1000|20000|20500|\n",
           "thread,core,from_ns,to_ns\n1000,1,1000,9000\n1000,1,20000,20500\n",
           "cpu,tid,start,end\n1.0,1000.0,1000.0,9000.0\n1E+00,1000,20000.000,20500.000\n",
           "cpu;tid;start;end\n1,00;1000,00;1000,00;9000,00\n1;1 000;20'000;20\u00a0500\n",
           "cpu,tid,start_us,duration (ms)\n1,1000,1,0.008\n1,1000,20,0.0005\n",
           "\"cpu\" \"tid\" \"start\" \"end\"\n\"1\" 1 1000 1000 9000\n\"2\" 1 1000 20000 20500\n",
           "cpu,tid,note,start,end\n1,1000,\"a; \"\"b\"\",\nc\",1000,9000\n1,1000,,20000,20500\n",
           utf16}) {
    const Result result = explain(log);
    EXPECT_EQ(std::tuple(result.status, result.out, result.err), std::tuple(0, expected, ""))
        << log;
  }
  explain(kCleanLog);
  EXPECT_EQ(shell("gzip < gaps.tsv | shmtrace stalls -f kernel.trace --gaps - -j").out, expected);
}

TEST_F(Gaps, RowThatDoesNotParseIsQuotedAndTheRestAreExplained) {
  for (const auto& [row, trouble] : std::vector<std::pair<std::string, std::string>>{
           {"1\t1000\t30,000\t31,000", "its start is not a plain whole number"},
           {"1\t1000\t3.0E+04\t3.1E+04", "its start is not a plain whole number"},
           {"1\t1000\t31000\t30000", "it ends before it starts"},
           {"#VALUE!\t1000\t30000\t31000", "its cpu is not"},
           {"#N/A\t1000\t30000\t31000", "its cpu is not"},
           {"1\t1000\t3100", "it has no end"},
           {"\t1000\t30000\t31000", "it has no cpu"},
           {"1\t1000\t30000.5\t31000", "its start is not"},
           {"1\t1000\t30\t000\t31\t000", "more numbers than the header has names"},
           {"1\t1000\tsoon\tlater", "its start is not"},
           {"30000\t31000\t1\t1000", "its cpu is too large"}}) {
    const Result result = explain(std::string(kCleanLog) + row);
    EXPECT_EQ(result.status, 3) << row;
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr("line 5"), HasSubstr(trouble)));
    EXPECT_EQ(Json::parse(result.out)["stalls"].size(), 2U);
  }
}

TEST_F(Gaps, ThousandsAreReadWhereTheRowShowsThem) {
  for (const std::string row : {"1\t1,000\t1,000\t1,000,000", "1;1.000;1.000;1.000.000"}) {
    const Json stall = Json::parse(explain(row).out)["stalls"][0];
    EXPECT_EQ(std::tuple(stall["tid"], stall["duration_ns"]), std::tuple(1000, 999'000)) << row;
  }
}

TEST_F(Gaps, AnEmptyTidMovesNoColumn) {
  const Json stall = Json::parse(explain("tid,cpu,start,end\n,1,1000,9000\n").out)["stalls"][0];
  EXPECT_EQ(std::tuple(stall["cpu"], stall["causes"][0]["name"]), std::tuple(1, "log flusher"));
}

/// "kind name ns" for each cause of one gap on CPU 0 in this text.
std::vector<std::string> causes_in(const std::string& text, const std::string& gap) {
  write_file("k", text);
  write_file("g", gap);
  const Json stall = tool_json({"stalls", "-f", "k", "--gaps", "g"})["stalls"][0];
  std::vector<std::string> causes;
  for (const Json& cause : stall["causes"]) {
    causes.push_back(cause["kind"].get<std::string>() + " " + cause["name"].get<std::string>() +
                     " " + cause["ns"].dump());
  }
  if (stall["kernel_events_lost"] == true) causes.emplace_back("lost");
  return causes;
}

TEST_F(Gaps, NoiseEventsAreCausesWithTheirOwnDurations) {
  const std::string noise =
      "p-7 [000] 1.000100: thread_noise:        p:7 start 1.000000000 duration 100000 ns\n"
      "w-9 [000] 1.000320: nmi_noise: start 1.000310000 duration 10000 ns\n"
      "w-9 [000] 1.000350: irq_noise: eth:0:31 start 1.000300000 duration 40000 ns\n"
      "w-9 [000] 1.000400: softirq_noise:   NET_RX:3 start 1.000250000 duration 100000 ns\n"
      "w-9 [000] 1.000900: thread_noise:    w/0:1:9 start 1.000100000 duration 650000 ns\n"
      "p-7 [000] 1.002000: irq_noise: local_timer:236 start 1.001999000 duration 1000 ns\n";
  for (const std::string tid : {"7", "-"}) {
    EXPECT_THAT(causes_in(noise, "0 " + tid + " 1000090000 1000910000"),
                testing::ElementsAre("task w/0:1 650000", "softirq NET_RX 100000",
                                     "irq eth:0 40000", "nmi nmi 10000"));
  }
  EXPECT_THAT(
      causes_in("p-7 [000] 1.000100: irq_handler_entry: irq=31 name=eth\n"
                "p-7 [000] 1.000140: irq_handler_exit: irq=31 ret=handled\n"
                "p-7 [000] 1.000140: irq_noise: eth:31 start 1.000100000 duration 40000 ns\n",
                "0 7 1000000000 1000200000"),
      testing::ElementsAre("irq eth 40000"));
}

TEST_F(Gaps, AnIpiIsNamedAfterItsReason) {
  EXPECT_THAT(causes_in("p-7 [000] 1.000100: irq_handler_entry: irq=1 name=IPI\n"
                        "p-7 [000] 1.000101: ipi_entry: (Timer broadcast interrupts)\n"
                        "p-7 [000] 1.000151: ipi_exit: (Timer broadcast interrupts)\n"
                        "p-7 [000] 1.000152: irq_handler_exit: irq=1 ret=handled\n",
                        "0 7 1000090000 1000160000"),
              testing::ElementsAre("irq Timer broadcast interrupts 50000", "irq IPI 2000"));
}

TEST_F(Gaps, AGraphWithoutTasksBlamesNoTask) {
  EXPECT_THAT(causes_in(" 1.000000 |  0)   |  /* e: n=1 */\n"
                        " 1.000100 |  0)   |  /* softirq_entry: vec=1 [action=TIMER] */\n"
                        " 1.000130 |  0)   |  /* softirq_exit: vec=1 [action=TIMER] */\n"
                        " 1.000900 |  0)   |  /* e: n=2 */\n",
                        "0 7 1000050000 1000500000"),
              testing::ElementsAre("softirq TIMER 30000"));
}

TEST_F(Gaps, ALoneGapAmongLostEventsIsAnswered) {
  EXPECT_THAT(
      causes_in("CPU:0 [LOST 9 EVENTS]\np-7 [000] 2.000000: e:\n", "0 7 1000000000 1000500000"),
      testing::ElementsAre("lost"));
}

TEST_F(Gaps, LogThatCannotBeUsedIsRefusedWithTheNextStep) {
  const auto refusal = [](const Result& result) {
    return std::to_string(result.status) + " " + result.out + result.err;
  };
  using testing::ContainsRegex;
  EXPECT_THAT(refusal(explain("hello\n")), ContainsRegex("^1 .*give rows of cpu, tid, start"));
  EXPECT_THAT(refusal(explain("who,where,a,b\n1000,1,1000,9000\n")),
              ContainsRegex("^1 .*who, where, a, b.*which column is cpu or start or end"));
  EXPECT_THAT(refusal(explain("1\t1000\t500000\t600000\n")),
              ContainsRegex("^1 .*lie outside the kernel events.*ticks for the clock x86-tsc"));
  EXPECT_THAT(refusal(explain(kCleanLog, {"-e", "req"})),
              ContainsRegex("^2 .*select gaps with -c"));
  EXPECT_THAT(refusal(explain("cpu\ttid\tstart\tend\n", {})), ContainsRegex("^0 .*holds no gaps"));
  IoTrace().save("kernel.trace");
  EXPECT_THAT(refusal(explain(kCleanLog)), ContainsRegex("^1 .*no kernel events.*--kernel-trace"));
}

/// The one thing that a stall's answer amounts to, in the words of truth.tsv.
std::string verdict_on(const Json& stall) {
  if (stall["kernel_events_lost"] == true &&
      stall["lost_ns"] > stall["duration_ns"].get<int>() / 2) {
    return "lost";
  }
  if (stall["causes"].empty() || stall["causes"][0]["ns"] < stall["unexplained_ns"]) {
    return "vm-pause";
  }
  const std::string kind = stall["causes"][0]["kind"];
  const std::string name = stall["causes"][0]["name"];
  if (kind == "irq") return name == "i8042" ? "irq:1" : name;
  return kind == "nmi" ? kind : kind + ":" + name;
}

TEST_F(Gaps, EveryPlannedDisturbanceOfARealKernelGetsItsAnswer) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string directory = shared_path("ftrace/guest/");
  const std::string truth = read_file(directory + "truth.tsv");
  std::map<std::string, Json> stalls;
  for (const std::string name : {"stalls-tsc", "stalls-mono", "pipe-lost"}) {
    Command words = {"stalls", "-f", directory + name + ".txt", "--gaps",
                     directory + name + ".gaps.tsv"};
    if (name != "stalls-mono") words.insert(words.end(), {"--tsc-rate", "2445431968"});
    stalls[name + ".txt"] = tool_json(words)["stalls"];
  }
  int checked = 0;
  for (const std::string_view line : split(trim(truth), '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    if (cells[0] == "file") continue;
    for (const Json& stall : stalls.at(std::string(cells[0]))) {
      if (stall["cpu"].dump() != cells[1] || stall["start_tsc"].dump() != cells[3]) continue;
      EXPECT_EQ(verdict_on(stall), cells[7] == "lost" ? "lost" : cells[6]) << line << stall;
      EXPECT_EQ(stall["kernel_events_lost"], cells[7] == "lost") << line;
      ++checked;
    }
  }
  EXPECT_EQ(checked, 24);
}

}  // namespace
}  // namespace shmtrace::test
