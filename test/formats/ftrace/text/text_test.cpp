// ftrace text that is read alone.
#include <random>

#include "formats/ftrace/text/kernel_text.hpp"
#include "model/accounts.hpp"
#include "read/input/open.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kSample = R"(# tracer: nop
#
# entries-in-buffer/entries-written: 4/4   #P:2
        poller_1-812     [001] d.Z..   100.000100: nmi_handler: perf_event_nmi_handler() delta_ns: 164 handled: 0
        poller_1-812     [001] d.Z..   100.000104: nmi_handler: ghes_notify_nmi() delta_ns: 3100 handled: 1
CPU:0 [LOST 7 EVENTS]
          <idle>-0       [000] d.h1.   100.000200: irq_work_entry: vector=246
        poller_1-812     [001] d..2.   100.001000: sched_switch: prev_comm=poller_1 prev_pid=812 prev_prio=120 prev_state=R+ ==> next_comm=büro € next_pid=9 next_prio=-1
)";

std::string replaced(std::string_view text, char letter, std::string_view by) {
  std::string result;
  for (const char each : text) result += each == letter ? by : std::string_view(&each, 1);
  return result;
}

TEST_F(KernelText, PrintsAsJsonAndAsText) {
  EXPECT_EQ(Json(read(kSample)), Json::parse(R"([{"cpu":0,"lost":7},
    {"cpu":1,"tsc":100000100000,"ns":0,"tid":812,"task":"poller_1","name":"nmi_handler",
     "group":"kernel","args":{"handler":"perf_event_nmi_handler","delta_ns":164,"handled":0}},
    {"cpu":1,"tsc":100000104000,"ns":4000,"tid":812,"task":"poller_1","name":"nmi_handler",
     "group":"kernel","args":{"handler":"ghes_notify_nmi","delta_ns":3100,"handled":1}},
    {"cpu":0,"tsc":100000200000,"ns":100000,"tid":0,"task":"<idle>","name":"irq_work_entry",
     "group":"kernel","args":{"vector":246}},
    {"cpu":1,"tsc":100001000000,"ns":900000,"tid":812,"task":"poller_1","name":"sched_switch",
     "group":"kernel","args":{"prev_comm":"poller_1","prev_pid":812,"prev_prio":120,
     "prev_state":"R+","next_comm":"büro €","next_pid":9,"next_prio":-1}}])"));
  EXPECT_THAT(tool({"-f", "k"}).out,
              HasSubstr(" 4.000     nmi_handler              poller_1-812           "
                        "handler=ghes_notify_nmi delta_ns=3100 handled=1\n"));
  EXPECT_EQ(tool_json({"info", "-f", "k"})["format"], "ftrace text");

  write_file("k", "\x1b[2J-1 [000] 1.000000: e: a=\x1b[31m\n");
  EXPECT_THAT(tool({"-f", "k"}).out,
              testing::AllOf(HasSubstr("[31m"), testing::Not(HasSubstr("\x1b"))));
}

TEST_F(KernelText, GivesTheSameEventInEveryLayoutOfColumns) {
  const std::string body = "irq_handler_entry:    irq=28 name=nvme0q1\n";
  const auto expected = read("fio-77 [012] 5.250000: " + body);
  ASSERT_EQ(expected.at(0)["tsc"], 5'250'000'000);
  for (const char* head :
       {"             fio-77      [012] d.h.     5.250000: ",
        "             fio-77      [012] d..h1..  5.250000: ",
        "             fio-77    (   70) [012] d.h1.  5.250000: ",
        "             fio-77      (-------) [012] 1.... 5.250000: ",
        "\t\tfio-77\t[012]\t5.250000000: ", "     fio-77     12d.h1.  5.250000: ",
        "     fio-77     12d.h1. 5250000us+: ", "     fio-77     12d.h1. 5250000us : ",
        "mine:              fio-77    [012]     5.250000: ",
        "mine:      fio-77     12d.h1.  5.250000: "}) {
    EXPECT_EQ(read(head + body), expected) << head;
  }
}

TEST_F(KernelText, ReadsTaskNamesWhole) {
  for (const std::string name :
       {"Web Content", "irq/409-inv-1", "rs:main Q:Reg", "a: b", "[x]-7 [003]", "x-1 (2) [3]",
        "123", "a:1 [2] R ==> b", "a prev_pid=3", "-", "# hash", "me@host$ ls", "CPU:1",
        "x-1 [000] 1.0: "}) {
    const std::string head = std::string(16 - name.size(), ' ') + name + "-42 [001] 1.000000: ";
    const auto events =
        read(head + "sched_switch: prev_comm=" + name + " prev_pid=42 prev_prio=120 prev_state=S" +
             " ==> next_comm=" + name + " next_pid=43 next_prio=120\n" + head +
             "sched_switch: " + name + ":42 [120] S ==> b:43 [120]\n");
    ASSERT_EQ(events.size(), 2U) << name;
    EXPECT_EQ(events[0]["task"], name);
    EXPECT_EQ(events[0]["tid"], 42);
    EXPECT_EQ(events[0]["args"]["prev_comm"], name);
    EXPECT_EQ(events[0]["args"]["next_comm"], name);
    // This name makes trace-cmd's short form ambiguous.
    if (name.find("==>") != std::string::npos) continue;
    EXPECT_EQ(events[1]["args"]["prev_comm"], name);
  }
}

TEST_F(KernelText, TypesFieldsAndDropsNothing) {
  EXPECT_EQ(
      bodies(
          {"timer_start: timer=00000000deadbeef function=f [timeout=10] cpu=002 flags=",
           "e: comm=123 runtime=3981 [ns] n=-5 big=18446744073709551615 more=18446744073709551616",
           "nvme_complete_rq: nvme0: disk=nvme0n1, qid=1, res=0x0, qid=2",
           "block_rq_issue: 8,0 W 4096 bytes", "e:", "irq_handler_exit: irq=1 ret=handled",
           "sched_wakeup: a b:7 [120] CPU:003", "softirq_exit: vec=9 [action=RCU]",
           "tracing_mark_write: a=1", "print:    tracing_mark_write: a=1",
           "schedule <-do_nanosleep", "sys_close(fd: 3)", "sys_close -> 0xfffffffffffffff7",
           "<stack trace>\n => f\n => g+0x1/0x20",
           "workqueue_execute_end: work struct ffff888100a2b3c0: function vmstat_update"}),
      Json::parse(R"([
        {"timer_start":{"timer":"0xdeadbeef","function":"f","timeout":10,"cpu":2,"flags":""}},
        {"e":{"comm":"123","runtime":3981,"n":-5,"big":18446744073709551615,
              "more":"18446744073709551616"}},
        {"nvme_complete_rq":{"ctrl_id":0,"disk":"nvme0n1","qid":1,"res":"0x0, qid=2"}},
        {"block_rq_issue":{"text":"8,0 W 4096 bytes"}}, {"e":null},
        {"irq_handler_exit":{"irq":1,"ret":"handled"}},
        {"sched_wakeup":{"comm":"a b","pid":7,"prio":120,"target_cpu":3}},
        {"softirq_exit":{"vec":9,"action":"RCU"}}, {"tracing_mark_write":{"buf":"a=1"}},
        {"tracing_mark_write":{"buf":"a=1"}},
        {"function":{"ip":"schedule","parent_ip":"do_nanosleep"}},
        {"sys_enter_close":{"fd":3}}, {"sys_exit_close":{"ret":-9}},
        {"kernel_stack":{"caller":"f <- g+0x1/0x20"}},
        {"workqueue_execute_end":{"work":"0xffff888100a2b3c0","function":"vmstat_update"}}])"));
}

TEST_F(KernelText, TaskStatesPrintAsWrittenAndFilterAsNumbers) {
  std::string text;
  for (const std::string state : {"R", "I", "W", "D|K"}) {
    text += "a-1 [000] 1.000000: sched_switch: a:1 [120] " + state + " ==> b:2 [120]\n";
  }
  Json states;
  for (const Json& event : read(text, {"--filter", "prev_state & 128"})) {
    states.push_back(event["args"]["prev_state"]);
  }
  EXPECT_EQ(states, Json({"I", "W", "D|K"}));
  EXPECT_EQ(read(text, {"--filter", "prev_state != \"R\""}).size(), 3U);
}

TEST_F(KernelText, TakesEverySelectionFlag) {
  const auto count = [](const Command& words) {
    return std::ranges::count_if(read(kSample, words),
                                 [](const Json& line) { return line.contains("name"); });
  };
  EXPECT_EQ(count({"-c", "1"}), 3);
  EXPECT_EQ(count({"-e", "nmi_*"}), 2);
  EXPECT_EQ(count({"-e", "kernel,!sched_switch"}), 3);
  EXPECT_EQ(count({"--filter", "delta_ns > 1us && handler ~ \"ghes*\""}), 1);
  EXPECT_EQ(count({"--filter", "comm == \"poller_1\" && common_pid == 812 && CPU == 1"}), 3);
  EXPECT_EQ(count({"--since", "4us", "--until", "100us"}), 2);
  expect_refusal({"-f", "k", "--filter", "delta_nz > 1"}, 2, "did you mean \"delta_ns\"");
  EXPECT_NE(tool({"-f", "k", "--id", "r1"}).err, "");

  ASSERT_EQ(tool({"snapshot", "-f", "k", "-o", "converted"}).status, 0);
  EXPECT_EQ(tool_jsonl({"-f", "converted"}), read(kSample));
}

TEST_F(KernelText, PlacesEachLossBetweenItsCpusEvents) {
  Json order;
  for (const Json& line : read(R"(cpus=3
a-1 [000] 1.000001: e: n=1
a-1 [001] 1.000002: e: n=2
mine: CPU:0 [15 EVENTS DROPPED]
CPU:0 [LOST 5 EVENTS]
a-1 [000] 1.000003: e: n=3
CPU:1 [LOST EVENTS]
a-1 [001] 1.000005: e: n=5
a-1 [001] 1.000004: e: n=4
CPU:0 [EVENTS DROPPED]
CPU:2 [LOST 9 EVENTS]
)")) {
    order.push_back(line.contains("args") ? line["args"]["n"] : Json({line["cpu"], line["lost"]}));
  }
  EXPECT_EQ(order, Json::parse("[[2,9], 1, [0,20], 2, [1,0], 3, [0,0], 4, 5]"));
}

TEST_F(KernelText, MarksWhatTheKernelOverwrote) {
  const std::string events = "a-1 [000] 1.000001: e:\n";
  const std::string header = "# entries-in-buffer/entries-written: 1/31   #P:";
  EXPECT_EQ(read(header + "1\n" + events).at(0), Json::parse(R"({"cpu":0,"lost":30})"));
  EXPECT_EQ(read(header + "2\n" + events).at(0)["uncounted"], true);
  EXPECT_THAT(tool({"-f", "k"}).err, HasSubstr("overwrote its 30 oldest events"));
  EXPECT_EQ(read(events + "##### CPU 1 buffer started ####\na-1 [001] 2.000000: e:\n").at(0),
            Json::parse(R"({"cpu":1,"lost":0,"uncounted":true})"));
}

TEST_F(KernelText, ReadsTheSameHoweverItWasSaved) {
  const std::string clean(kSample);
  const auto expected = read(clean);
  for (const std::string& text :
       {replaced(clean, '\n', "\r\n"), replaced(clean, '\n', "\r"), "\xef\xbb\xbf" + clean,
        "\n" + replaced(clean, '\n', "\n\n"), replaced(clean, '\n', "  \n    "),
        replaced(clean, '\n', "\n\t"), clean.substr(0, clean.size() - 1), clean + "\x1a",
        "NMIs on host 7, 2026-03-01 14:02:07\n=====\n```\n" + clean + "```\n",
        "root@host:~# cat trace_pipe\n" + clean + "^C\nroot@host:~# ",
        "$ cat trace\n" + clean + "[me@host tracing]$ exit\n/ # \nbash-5.2$\n"}) {
    EXPECT_EQ(read(text), expected) << text;
  }
  write_file("k", clean);
  for (const std::string pack : {"gzip <k", "printf '\\xff\\xfe'; iconv -f UTF-8 -t UTF-16LE k",
                                 "printf '\\xfe\\xff'; iconv -f UTF-8 -t UTF-16BE k"}) {
    EXPECT_EQ(parse_lines(shell("(" + pack + ") | shmtrace -f - --jsonl")), expected) << pack;
  }
}

TEST_F(KernelText, CountsOtherLinesAndQuotesTheFirst) {
  EXPECT_EQ(read(std::string(kSample) + "Segmentation fault\na-1 [9999] 101.000000: e:\n" +
                     "a-1 [000] 12345678901: e:\n" + std::string(300'000, 'x') +
                     "\na-1 [000] 102.000000: e:\n",
                 {}, 3)
                .size(),
            6U);
  EXPECT_THAT(tool({"-f", "k"}).err,
              HasSubstr("skipped 4 lines that are not ftrace text; the first is line 9: "
                        "\"Segmentation fault\""));
  // The rest of an event is no title.
  EXPECT_EQ(read("..  99.000000: e: a=1\n" + std::string(kSample), {}, 3).size(), 5U);
}

TEST_F(KernelText, FlagsAStringThatIsTooLongToKeep) {
  const auto events = read("a-1 [000] 1.000000: e: a=" + std::string(200'000, 'x') + "\n" +
                           "a-1 [000] 2.000000: e: a=y\n");
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0]["truncated"], true);
}

TEST_F(KernelText, KeepsEventsOfEverChangingFields) {
  std::string text;
  for (int i = 0; i < 100; ++i) text += "a-1 [000] 1.000000: e: k" + std::to_string(i) + "=1\n";
  const auto events = read(text);
  ASSERT_EQ(events.size(), 100U);
  EXPECT_EQ(events[99]["args"]["text"], "k99=1");
}

TEST_F(KernelText, TicksNeedTheirRate) {
  const std::string ticks = "a-1 [000] 9000000000: e:\na-1 [000] 9000005000: e:\n";
  for (const char* rate : {"2500000000", "2.5GHz", "2500 MHz", "2.5e9"}) {
    EXPECT_EQ(read(ticks, {"--tsc-rate", rate}).at(1)["ns"], 2000) << rate;
  }
  expect_refusal({"-f", "k"}, 2, "add --tsc-rate HZ");
  for (const char* rate : {"2.5", "0", "fast", "2,500,000,000", "nan", "-3G"}) {
    expect_refusal({"-f", "k", std::string("--tsc-rate=") + rate}, 2, "is not a rate");
  }
  expect_refusal({"-f", "k", "--kernel-clock", "mono"}, 2, "whole-number timestamps");
  expect_refusal({"-f", "k", "--kernel-clock", "local"}, 2, "echo x86-tsc >");

  // trace-cmd prints ticks as if they were nanoseconds when it mistakes the clock.
  EXPECT_EQ(read("a-1 [000] 9.000000: e:\na-1 [000] 9.000005: e:\n",
                 {"--kernel-clock", "x86-tsc", "--tsc-rate", "2.5G"}),
            read(ticks, {"--tsc-rate", "2.5G"}));
}

TEST_F(KernelText, SaysWhatToDoWithFtracesOtherFiles) {
  write_file("k", "# tracer: nop\n#\n");
  expect_refusal({"-f", "k"}, 1, "without any event");
  write_file("k", "        Depth    Size   Location    (1 entries)\n");
  expect_refusal({"-f", "k"}, 1, "shmtrace stack -f k");
  write_file("k", "int main() {\n  f();\n}\n");
  expect_refusal({"-f", "k"}, 1, "is not a trace");
}

constexpr std::string_view kGraph = R"(# tracer: function_graph
 0)               |  schedule() {
 0)   ==========> |
 0)   1.500 us    |    nvme_irq [nvme]();
 0)   <========== |
 ------------------------------------------
 0)  a b-1-7   =>   <idle>-0
 ------------------------------------------

 0) + 20.250 us   |  } /* cpu_idle */
 ------------------------------------------
 1)   <idle>-0    =>  a b-1-7
 ------------------------------------------
 1)               |    /* irq_handler_entry: irq=1 name=i8042 */
 1)               |    /* a note */
 1) $ 1201192 us  |  }
 1)               |  f(n=1) {
CPU:1 [LOST 3 EVENTS]
 1)   0.100 us    |  } /* ret=0x0 */
)";

TEST_F(KernelText, GraphFollowsATaskThroughBannersArrowsAndLosses) {
  EXPECT_THAT(calls(kGraph),
              testing::ElementsAre(
                  ">a b-1-7 schedule 0", ">a b-1-7 nvme_irq 1", "a b-1-7 nvme_irq 1 1500",
                  "<idle>-0 cpu_idle 0 20250", "irq_handler_entry", "tracing_mark_write",
                  "a b-1-7 schedule 0 1201192000", ">a b-1-7 f 0", "lost", "a b-1-7 ? 0 100"));
  EXPECT_THAT(tool({"-f", "k"}).err, HasSubstr("only their order and durations are real"));
}

TEST_F(KernelText, GraphGivesTheSameCallsInEveryForm) {
  // The leaf's rounded stamp and its duration reach past the stamp of the next line.
  for (const char* text : {R"(
    5.000000 |   0)   fio-7   |  d..1. |               |  f() {
    5.000001 |   0)   fio-7   |  d..1. |   0.900 us    |    g();
    5.000001 |   0)   fio-7   |  d..1. |   1.950 us    |  })",
                           R"(
     fio-7   |               |  f() {
     fio-7   |   0.900 us    |    g(); /* = 0x0 */
     fio-7   |   1.950 us    |  } /* f = 0x1 */)",
                           R"(
fio-7 [000] 5.000000: funcgraph_entry:                   |  f() {
fio-7 [000] 5.000001: funcgraph_entry:        0.900 us   |    g();
fio-7 [000] 5.000001: funcgraph_exit:         1.950 us   |  })",
                           R"(
fio-7 [000] 5.000000: funcgraph_entry:  func=f depth=0
fio-7 [000] 5.000001: funcgraph_entry:  func=g depth=1
fio-7 [000] 5.000001: funcgraph_exit:   func=g calltime=0x10 rettime=0x394 overrun=0x0 depth=1
fio-7 [000] 5.000001: funcgraph_exit:   func=f depth=0 overrun=0 calltime=50 rettime=2000)"}) {
    EXPECT_THAT(calls(text),
                testing::ElementsAre(">fio-7 f 0", ">fio-7 g 1", "fio-7 g 1 900", "fio-7 f 0 1950"))
        << text;
  }
  EXPECT_THAT(calls(" 2) f() {\n 2)   g();\n 2) }\n"),
              testing::ElementsAre("><...>-0 f 0", "><...>-0 g 1", "<...>-0 g 1", "<...>-0 f 0"));
  // The kernel times calls in nanoseconds under every clock.
  EXPECT_EQ(
      calls(" 0)   5.000 us    |  g();\n", {"--kernel-clock", "x86-tsc", "--tsc-rate", "2G"}).at(1),
      "<...>-0 g 0 5000");
}

TEST_F(KernelText, DamageToOneLineCostsAtMostThatLineAndIsReported) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  const std::string_view letters = "-[]():.=|{}/* 09\xff";
  for (int round = 0; round < 600; ++round) {
    const bool is_graph = round % 2 == 1;
    std::string text(is_graph ? kGraph : kSample);
    const std::size_t start = text.rfind('\n', text.size() - 2) + 1;
    std::string line = text.substr(start, text.size() - start - 1);
    line[random() % line.size()] = letters[random() % letters.size()];
    if (round % 3 == 0) line.resize(random() % line.size());
    write_file("k", text + line + "\n" + text.substr(start));

    model::Problems problems;
    const std::uint64_t clean = is_graph ? 10 : 5;
    const auto kept = count_events(*input::open_trace("k", problems)).total().kept;
    EXPECT_GE(kept, clean) << line;
    EXPECT_LE(kept, clean + 1) << line;
    EXPECT_TRUE(kept > clean || problems.is_damaged() || line.size() < 12) << line;
  }
}

}  // namespace
}  // namespace shmtrace::test
