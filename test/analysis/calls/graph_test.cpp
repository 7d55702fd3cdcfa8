#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

/// Functions have no names here, so they go by their addresses.
class Graph : public Sandbox {
 protected:
  void enter(std::uint64_t tsc, std::uint64_t function, std::uint32_t depth,
             std::uint32_t lcore = 0) {
    model::RecordWriter(trace_.words(lcore), SHMTRACE_ID_FUNCTION_ENTRY, tsc, depth)
        .number(function)
        .number(0x99);
  }
  void leave(std::uint64_t from, std::uint64_t tsc, std::uint64_t function, std::uint32_t depth,
             std::uint32_t lcore = 0) {
    model::RecordWriter(trace_.words(lcore), SHMTRACE_ID_FUNCTION_EXIT, tsc, depth)
        .number(function)
        .number(tsc - from);
  }
  void leaf(std::uint64_t from, std::uint64_t until, std::uint64_t function, std::uint32_t depth,
            std::uint32_t lcore = 0) {
    enter(from, function, depth, lcore);
    leave(from, until, function, depth, lcore);
  }
  std::string graph(const std::string& flags = "") {
    return shell("shmtrace graph -f " + trace_.save("trace") + " " + flags + " | grep -v '^#'").out;
  }

  /// 0xa calls a short 0xb and a long 0xc, in each of which a tracepoint fires.
  void write_nest() {
    enter(1000, 0xa, 0);
    enter(1100, 0xb, 1);
    trace_.event(0, 1150, trace_.req_new, {.object = 1, .size = 512});
    leave(1100, 1200, 0xb, 1);
    enter(2000, 0xc, 1);
    trace_.event(0, 2010, trace_.req_done, {1});
    leaf(3000, 3500, 0xb, 2);
    leave(2000, 22'000, 0xc, 1);
    leave(1000, 151'000, 0xa, 0);
  }

  IoTrace trace_;
};

TEST_F(Graph, HasFtracesFormWithTracepointsAsComments) {
  write_nest();
  EXPECT_EQ(graph(), R"( 0)               |  0xa() {
 0)               |    0xb() {
 0)               |      /* REQ_NEW: id=r0 size=512 */
 0)   0.100 us    |    }
 0)               |    0xc() {
 0)               |      /* REQ_DONE: id=r0 */
 0)   0.500 us    |      0xb();
 0) + 20.000 us   |    }
 0) ! 150.000 us  |  }
)");
}

TEST_F(Graph, MinLeavesOutShortCallsWithTheirComments) {
  write_nest();
  EXPECT_EQ(graph("--min 1us"), R"( 0)               |  0xa() {
 0)               |    0xc() {
 0)               |      /* REQ_DONE: id=r0 */
 0) + 20.000 us   |    }
 0) ! 150.000 us  |  }
)");
  EXPECT_EQ(graph("--min 100us"), " 0) ! 150.000 us  |  0xa();\n");
}

TEST_F(Graph, SummaryAndFoldedStacksShareOutTheTime) {
  write_nest();
  EXPECT_EQ(graph("--folded"), "0xa 129900\n0xa;0xb 100\n0xa;0xc 19500\n0xa;0xc;0xb 500\n");
  const Json totals = tool_json({"graph", "--summary", "-f", "trace"})["functions"];
  EXPECT_EQ(sum_of(totals, "self_ns"), 150'000U);
  EXPECT_EQ(totals[2], Json::parse(R"({"name":"0xb","calls":2,"total_ns":600,"self_ns":600,
                                       "max_ns":500,"incomplete":0,"module":""})"));
}

TEST_F(Graph, TimeWithinARecursionCountsOnce) {
  enter(100, 0xa, 0);
  leaf(110, 150, 0xa, 1);
  leave(100, 200, 0xa, 0);
  leaf(300, 330, 0xa, 0);
  const Json total = tool_json({"graph", "-f", trace_.save("trace")})["functions"][0];
  EXPECT_EQ(total["calls"], 3);
  EXPECT_EQ(total["total_ns"], 130);
}

TEST_F(Graph, IdShowsWhatTheObjectsThreadDidDuringItsLife) {
  leaf(10, 20, 0xe, 0);
  leaf(1500, 1600, 0xf, 0, 1);
  write_nest();
  EXPECT_EQ(graph("--id r0"), R"( 0)               |      /* REQ_NEW: id=r0 size=512 */
 0)   0.100 us    |    } /* 0xb */
 0)               |    0xc() {
 0)               |      /* REQ_DONE: id=r0 */
 0) + 20.000 us   |    }
)");
}

TEST_F(Graph, LossNeverPairsAnEntryWithAnotherCallsExit) {
  enter(100, 0xa, 0);
  trace_.loss(0, {100, 9000, 7});
  leave(8000, 9000, 0xa, 0);
  enter(9500, 0xb, 0);
  EXPECT_EQ(graph(), R"( 0)               |  0xa() {
CPU:0 [LOST 7 EVENTS]
 0)               |  } /* 0xa: no exit */
 0)   1.000 us    |  } /* 0xa */
 0)               |  0xb() {
)");
  EXPECT_EQ(graph("--folded"), "");
}

TEST_F(Graph, LongDurationsGetTheirMarks) {
  std::uint64_t at = 1;
  for (const std::uint64_t ns : {10'000, 2'154'795, 20'874'939, 200'875'299, 1'500'000'999}) {
    leaf(at, at + ns, 0xa, 0);
    at += ns;
  }
  EXPECT_EQ(graph(), R"( 0)   10.000 us   |  0xa();
 0) # 2154.795 us |  0xa();
 0) * 20874.93 us |  0xa();
 0) @ 200875.2 us |  0xa();
 0) $ 1500000 us  |  0xa();
)");
}

TEST_F(Graph, PrintsARealKernelsGraphAsTheKernelDid) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = shared_path("ftrace/guest/graph-depth3.txt");
  EXPECT_EQ(tool({"graph", "-f", path}).out, shell("tail -n +3 " + path).out);
}

TEST_F(Graph, OfTheExampleHasItsTracepointsAndNoneOfOurOwnCode) {
  const Result recorded =
      run({program("shmtrace_record"), "-q", "-f", "out", "-e", "all", "--",
           program("storage_target_instrumented"), "-n", "50", "--file-size", "1M"},
          {"SHMTRACE_FUNCTIONS=1", "SHMTRACE_STACK=1"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  EXPECT_THAT(tool({"graph", "-f", "out", "--id", "r20"}).out,
              HasSubstr("/* REQ_COMPLETED: id=r20"));
  const std::string summary = tool({"graph", "-f", "out", "--summary"}).out;
  EXPECT_THAT(summary, HasSubstr("target::Queue::receive"));
  EXPECT_THAT(summary, testing::Not(HasSubstr("shmtrace")));
  EXPECT_THAT(tool({"stack", "-f", "out"}).out, HasSubstr("target::run_poller+0x"));
}

}  // namespace
}  // namespace shmtrace::test
