// Kernel text as other tools, tracers and options print it, and as people pass it on.
#include "formats/ftrace/text/kernel_text.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class KernelForms : public KernelText {
 protected:
  /// "name calls total self"
  static std::vector<std::string> totals(std::string_view text, int status = 0) {
    write_file("k", text);
    const Json document = tool_json({"graph", "--summary", "-f", "k"}, status);
    std::vector<std::string> result;
    for (const Json& each : document["functions"]) {
      result.push_back(each["name"].get<std::string>() + " " + each["calls"].dump() + " " +
                       each["total_ns"].dump() + " " + each["self_ns"].dump());
    }
    return result;
  }
};

TEST_F(KernelForms, OneEventIsTheSameBehindEveryPrefixAndFromEveryTool) {
  const std::string body = "irq_handler_entry: irq=28 name=nvme0q1\n";
  const std::string dumped = "     fio-77     12d.h1. 5250000us : " + body;
  const std::string padded = "             fio-77    [012] d.h1.  5.250000: " + body;
  const auto expected = read(padded);
  for (const std::string& text : std::vector<std::string>{
           "[   9.000001] " + dumped + "[   9.000002] Kernel Offset: disabled\n",
           "<0>[    9.000001][   T77] " + dumped, "[Tue Mar  4 02:17:41 2025] " + dumped,
           "kern  :emerg : [ 9.000001] " + dumped, "0,812,9000001,-;" + dumped,
           "2025-03-04T02:17:41,000001+00:00 " + dumped,
           "Mar 04 02:17:41 host kernel: [ 9.000001] " + dumped, "> >" + padded,
           "> fio-77 [012] 5.250000: " + body, "The first one: " + padded,
           "And then this: fio-77 [012] 5.250000: " + body, "trace.txt:12:" + padded,
           "\u00a0 \u00a0fio-77\u00a0 [012]\u00a05.250000: " + body,
           "fio-77 [012] 5.250000: \x1b[01;31m\x1b[Kirq\x1b[m\x1b[K" + body.substr(3),
           "fio-77 [012] 5.250000: (+1196)  " + body,
           "fio-77 [012] 5.250000: irq_handler_entry: irq=0x1c (28) name=nvme0q1",
           "     fio    77 [012]  5.250000:   irq:" + body,
           "# captured on: today\nfio 70/77 [012] 5.250000000:    1 irq:" + body,
           "<!DOCTYPE html>\n<script>x = 'b-1 [000] 1.000000: e:'</script>\n"
           "<script class=\"trace-data\" type=\"application/text\">\n" +
               padded +
               "</script>\n<script class=\"trace-data\">\n{\"ts\":1234567:}</script></html>"}) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(KernelForms, ColoursFarIntoAFileAreTakenOut) {
  std::string plain;
  for (int i = 0; i < 3000; ++i)
    plain +=
        "             fio-77    [012] d.h1.  5.250000: irq_handler_entry: irq=28 name=nvme0q1\n";
  const auto events =
      read(plain + "fio-77 [012] 5.250000: \x1b[31mirq\x1b[m_handler_entry: irq=28 name=nvme0q1\n" +
           plain);
  ASSERT_EQ(events.size(), 6001U);
  EXPECT_EQ(events[3000], events[0]);
}

TEST_F(KernelForms, NamesThatDifferInOneLetterStayApart) {
  const auto events = read(
      "a-1 [000] 1.000000: abcde: x=1\na-1 [000] 1.000001: abcdf: x=2\n"
      "a-1 [000] 1.000002: abcde: x=3\n");
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[1]["name"], "abcdf");
  EXPECT_EQ(events[2]["name"], "abcde");
}

TEST_F(KernelForms, LoneNameIsACallOnlyWhereTheFunctionTracerPrintsNoCallers) {
  const std::string head = "a-1 [000] 1.000000: ";
  const auto events =
      read("# tracer: function\n" + head + "vfs_read\n" + head + "nvme_irq+0x0/0x80 [nvme]\n");
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0]["name"], "function");
  EXPECT_EQ(events[1]["args"], Json({{"ip", "nvme_irq+0x0/0x80 [nvme]"}}));

  for (const std::string& before :
       {"# tracer: function\n" + head + "f <-g\n", "# tracer: nop\n" + head + "e: x=1\n"}) {
    write_file("k", before + head + "vfs_re");
    EXPECT_THAT(tool({"-f", "k"}).err, HasSubstr("skipped 1 line")) << before;
  }
}

TEST_F(KernelForms, RepeatedCallsAndStacksInAFieldAreKept) {
  EXPECT_EQ(
      bodies({"f <-g (repeats: 5, last_ts: 1.000009)",
              "block_lat: delta=76 stack=STACK:\n=> schedule+0x5a/0xb0\n=> kthread+0xe9/0x110\n"}),
      Json::parse(R"([{"func_repeats":{"ip":"f","parent_ip":"g","count":5,"last_ts":"1.000009"}},
        {"block_lat":{"delta":76,"stack":"STACK:"}},
        {"kernel_stack":{"caller":"schedule+0x5a/0xb0 <- kthread+0xe9/0x110"}}])"));
}

TEST_F(KernelForms, PerfsCallChainsAndLossesAreKept) {
  const auto events = read(
      "Web Content 9 [001] 1.000000: sched:sched_waking: comm=a pid=1 prio=120 target_cpu=000\n"
      "\tffffffff81000010 try_to_wake_up+0x1 ([kernel.kallsyms])\n\t    5610 main (/bin/a b)\n\n"
      "Web Content 9 [001] 1.000001: PERF_RECORD_LOST lost 12\n");
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[0]["task"], "Web Content");
  EXPECT_EQ(events[1]["args"]["caller"], "try_to_wake_up+0x1 <- main");
  EXPECT_EQ(events[2]["lost"], 12);
}

TEST_F(KernelForms, StorageEventsAndSystemCallsHaveTheirFields) {
  EXPECT_EQ(bodies({"block_rq_complete: 8,0 FF () 18446744073709551615 + 0 be,0,4 [-5]",
                    "block_bio_remap: 8,0 W 2056 + 8 <- (8,1) 8",
                    "nvme_setup_cmd: nvme2: qid=1, cmd=(nvme_cmd_read slba=8, reftag=0)",
                    ("scsi_dispatch_cmd_done: cmnd=(READ_10 lba=8 raw=28 00) result=(host=DID_OK "
                     "status=GOOD)"),
                    "ext4_es_insert_extent: dev 8,1 ino 12 es [0/1] flags  mode 0644 status W",
                    "f2fs_sync_file_exit: dev = (8,1), ino = 3, ret = -5",
                    "io_uring_complete: ring 00000000000000a0, user_data 0x2f1, result -11",
                    "sys_openat(dfd: ffffffffffffff9c, filename: 7f0000001000, flags: 10)",
                    "sys_exit_read: 0xfffffff5", "sys_exit: NR 75 = -5",
                    "softirq_entry: vec=0x4 (4)", "e: ret=0xfffffffb (-5) letter='A':0x41 (65)"}),
            Json::parse(R"([
        {"block_rq_complete":{"dev":"8,0","rwbs":"FF","cmd":"","sector":18446744073709551615,
                              "nr_sector":0,"ioprio":"be,0,4","error":-5}},
        {"block_bio_remap":{"dev":"8,0","rwbs":"W","sector":2056,"nr_sector":8,"old_dev":"8,1",
                            "old_sector":8}},
        {"nvme_setup_cmd":{"ctrl_id":2,"qid":1,"cmd":"nvme_cmd_read","slba":8,"reftag":0}},
        {"scsi_dispatch_cmd_done":{"cmnd":"READ_10","lba":8,"raw":"28 00","host":"DID_OK",
                                   "status":"GOOD"}},
        {"ext4_es_insert_extent":{"dev":"8,1","ino":12,"es":"[0/1]","flags":"","mode":"0644",
                                  "status":"W"}},
        {"f2fs_sync_file_exit":{"dev":"8,1","ino":3,"ret":-5}},
        {"io_uring_complete":{"ring":"0xa0","user_data":"0x2f1","result":-11}},
        {"sys_enter_openat":{"dfd":-100,"filename":"0x7f0000001000","flags":16}},
        {"sys_exit_read":{"ret":-11}}, {"sys_exit":{"id":75,"ret":-5}},
        {"softirq_entry":{"vec":4,"action":"BLOCK"}}, {"e":{"ret":-5,"letter":65}}])"));
}

TEST_F(KernelForms, EachTracersLinesAreEvents) {
  EXPECT_EQ(bodies({"#12    inner/outer(us):    9/1234  ts:17.000000001 count:3 nmi-count:2",
                    "1000000        190  99.98100       9     18      0   1007     18      1",
                    "#3     context user-ret timer_latency      1184 ns",
                    "      0:120:R   + [003]     312: -1:R a b",
                    "     12:120:S ==> [003]     312:  9:R b", "  8,0    C   R 64 + 8 [0]",
                    "  8,0    U   N [fio] 2"}),
            Json::parse(R"([
        {"hwlat":{"seqnum":12,"inner":9,"outer":1234,"ts":"17.000000001","count":3,"nmi_count":2}},
        {"osnoise":{"runtime":1000000,"noise":190,"available":99.981,"max_sample":9,"hw_count":18,
                    "nmi_count":0,"irq_count":1007,"softirq_count":18,"thread_count":1}},
        {"timerlat":{"seqnum":3,"context":"user-ret","timer_latency":1184}},
        {"wakeup":{"prev_pid":0,"prev_prio":120,"prev_state":"R","next_cpu":3,"next_pid":312,
                   "next_prio":-1,"next_state":"R","next_comm":"a b"}},
        {"context_switch":{"prev_pid":12,"prev_prio":120,"prev_state":"S","next_cpu":3,
                           "next_pid":312,"next_prio":9,"next_state":"R","next_comm":"b"}},
        {"block_rq_complete":{"dev":"8,0","rwbs":"R","sector":64,"nr_sector":8,"error":0}},
        {"block_unplug":{"dev":"8,0","rwbs":"N","comm":"fio","nr_rq":2}}])"));
}

TEST_F(KernelForms, AMessageKeepsAllItsLinesAndNoProse) {
  EXPECT_EQ(bodies({"nvme_poll: stuck\n  head 1\n\ntail=2", "tracing_mark_write: a\nb",
                    "f: x=1\ny=2", "e:"}),
            Json::parse(R"([{"nvme_poll":{"text":"stuck\n  head 1\n\ntail=2"}},
              {"tracing_mark_write":{"buf":"a\nb"}}, {"f":{"text":"x=1\ny=2"}}, {"e":null}])"));
  EXPECT_EQ(read(" 0)   |  /* one\ntwo */\n").at(0)["args"]["buf"], "one\ntwo");
  EXPECT_EQ(read("a-1 [000] 1.000000: f: stuck\n\nAny ideas?\n", {}, 3).at(0)["args"]["text"],
            "stuck");
}

TEST_F(KernelForms, ExitsAloneAddUp) {
  const std::vector<std::string> lines = {"3.000 us |      } /* f */", "5.000 us |    } /* g */",
                                          "2.000 us |    } /* g */", "9.000 us |  } /* f */",
                                          "4.000 us |  } /* f */"};
  for (const std::string columns : {" 0)  ", " 7.000001 |  0)  a-1  |  "}) {
    std::string text;
    for (const std::string& line : lines) text += columns + line + "\n";
    EXPECT_THAT(totals(text), ElementsAre("f 3 13000 9000", "g 2 7000 4000")) << text;
  }
}

TEST_F(KernelForms, SourceCodeAddsNoCall) {
  const std::string code =
      "if (a & (B | C)) {\n\tf(x, READ | SYNC);\n\tflags = SOME\n\t\t| MORE(x);\n\tWAIT | "
      "g();\n}\n";
  EXPECT_THAT(totals(code + " 0)   1.000 us    |  h();\n" + code, 3), ElementsAre("h 1 1000 1000"));
  write_file("k", code);
  expect_refusal({"-f", "k"}, 1, "is not a trace");
}

TEST_F(KernelForms, LatencyTracersGraphsHaveEveryCall) {
  for (const char* text : {"   0 us |  1)  a-2  |  d..1. |             |  f() {\n"
                           "   1 us |  1)  a-2  |  d..1. |   2.000 us  |    g();\n"
                           "   5 us |  1)  a-2  |  d..1. |   5.000 us  |  }\n",
                           " 9.000000 |  1)  a-2  |  d..1             |  f() {\n"
                           " 9.000001 |  1)  a-2  |  d..1  2.000 us   |    g();\n"
                           " 9.000005 |  1)  a-2  |  d..1  5.000 us   |  }\n"}) {
    EXPECT_THAT(totals(text + std::string("  a-2  1d..1  7us : <stack trace>\n => f\n")),
                ElementsAre("f 1 5000 3000", "g 1 2000 2000"));
    EXPECT_EQ(tool_jsonl({"-f", "k"}).back()["ns"], 7000);
  }
}

TEST_F(KernelForms, EventsAndAGraphWithoutTimesMixInEitherOrder) {
  const std::string event = "a-1 [000] 5.000000: e: n=1\n";
  const std::string graph = " 0)   1.000 us    |  h();\n";
  EXPECT_THAT(calls(event + graph), ElementsAre("e", "><...>-0 h 0", "<...>-0 h 0 1000"));
  EXPECT_THAT(calls(graph + event), ElementsAre("><...>-0 h 0", "<...>-0 h 0 1000", "e"));
}

TEST_F(KernelForms, OddClocksAreNamed) {
  EXPECT_EQ(read("a-1 [003] 5.000000: e:\na-1 [003] 4.750000: e:\n").size(), 2U);
  EXPECT_THAT(tool({"-f", "k"}).err, HasSubstr("steps backwards by 250 ms on cpu 3"));
  EXPECT_EQ(read("a-1 [000] 41: e:\n", {"--kernel-clock", "uptime"}).at(0)["tsc"], 41);
  expect_refusal({"-f", "k"}, 2, "counter or uptime, say so with --kernel-clock");
}

TEST_F(KernelForms, TheExportKeepsAllBitsOfAPointer) {
  read("a-1 [000] 1.000000: e: timer=ffff888100a2b3c0\n");
  ASSERT_EQ(tool({"export", "-f", "k", "-o", "out"}).status, 0);
  EXPECT_THAT(read_file("out"), HasSubstr("0xffff888100a2b3c0"));
}

}  // namespace
}  // namespace shmtrace::test
