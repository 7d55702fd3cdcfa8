// Block and NVMe requests as objects.
#include <fmt/format.h>

#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class KernelRequests : public Sandbox {
 protected:
  void line(int us, int cpu, const std::string& body) {
    text_ +=
        fmt::format("fio-7 [{:03}] {}.{:06}: {}\n", cpu, 1 + us / 1'000'000, us % 1'000'000, body);
  }
  /// Completions are on CPU 1, and all else on CPU 2.
  void block(int us, const std::string& step, std::uint64_t sector, int count = 8,
             const std::string& rwbs = "R", const std::string& device = "8,0") {
    const bool is_sent = step == "insert" || step == "issue";
    line(us, step == "complete" ? 1 : 2,
         fmt::format("block_rq_{}: {} {} {}() {} + {} [{}]", step, device, rwbs,
                     is_sent ? std::to_string(512 * count) + " " : "", sector, count,
                     is_sent ? "fio" : "0"));
  }
  /// Each object's microseconds, or its outcome if it is not complete.
  std::vector<std::string> outcomes() {
    write_file("k", text_);
    std::vector<std::string> result;
    for (const Json& object : tool_jsonl({"objects", "-f", "k"})) {
      result.push_back(object["outcome"] == "complete"
                           ? std::to_string(object["duration_ns"].get<int>() / 1000)
                           : object["outcome"].get<std::string>());
    }
    return result;
  }

  std::string text_;
};

TEST_F(KernelRequests, AreKnownByDeviceDirectionAndSector) {
  block(0, "insert", 64);
  block(1, "issue", 64, 8, "R", "8,16");
  block(2, "issue", 64, 8, "WS");
  block(5, "issue", 64);
  block(12, "complete", 64, 8, "WS");
  block(21, "complete", 64, 8, "R", "8,16");
  block(30, "complete", 64);
  block(31, "complete", 999);
  block(32, "issue", 64);
  EXPECT_THAT(outcomes(), ElementsAre("10", "20", "30", "no_begin", "open"));

  const Json stages = tool_json({"latency", "-f", "k"})["layers"][0]["stages"];
  ASSERT_EQ(stages.size(), 2U);
  EXPECT_EQ(std::tuple(stages[0]["from"], stages[0]["count"]), std::tuple("block_rq_issue", 3));
  const Json last = tool_jsonl({"-f", "k", "--id", "B0"}).back();
  EXPECT_EQ(std::tuple(last["id"], last["age_ns"], last["tid"]), std::tuple("B0", 30'000, 7));
  EXPECT_THAT(tool({"latency", "-f", "k", "--slowest", "1"}).out, Not(HasSubstr("Kernel, from")));
  EXPECT_THAT(tool({"export", "-f", "k", "-o", "out"}).err,
              HasSubstr("3 complete and 1 incomplete"));
  ASSERT_EQ(tool({"snapshot", "-f", "k", "-o", "saved"}).status, 0);
  EXPECT_EQ(tool_jsonl({"objects", "-f", "saved"}), tool_jsonl({"objects", "-f", "k"}));
}

TEST_F(KernelRequests, LiveThroughRequeuesAndPartialCompletions) {
  block(0, "issue", 0, 24);
  block(10, "complete", 0, 8);
  block(20, "complete", 8, 8);
  block(21, "requeue", 16);
  block(22, "insert", 16);
  block(23, "issue", 16);
  block(40, "complete", 16);
  EXPECT_THAT(outcomes(), ElementsAre("40"));
}

TEST_F(KernelRequests, ThoseThatWereMergedLeaveNothingOpenForALaterOne) {
  block(0, "insert", 16);
  block(1, "insert", 32);
  block(5, "issue", 8, 32);
  block(10, "complete", 8, 32);
  block(900, "issue", 32);
  block(907, "complete", 32);
  EXPECT_THAT(outcomes(), ElementsAre("10", "7"));
}

TEST_F(KernelRequests, AFlushIsOneRequestAndItsEchoIsNone) {
  block(0, "issue", 0, 0, "FF");
  block(9, "complete", UINT64_MAX, 0, "FF");
  block(10, "complete", 0, 0, "WS");
  block(20, "insert", 8, 8, "FWFS");
  block(21, "issue", 8, 8, "WS");
  block(25, "complete", 8, 8, "WS");
  EXPECT_THAT(outcomes(), ElementsAre("9", "5"));
}

TEST_F(KernelRequests, TwoAtOneSectorGetNoLatencyAndAWord) {
  block(0, "issue", 8);
  block(1, "issue", 8);
  block(2, "complete", 8);
  block(90, "complete", 8);
  block(100, "issue", 8);
  block(103, "complete", 8);
  EXPECT_THAT(outcomes(), ElementsAre("3"));
  EXPECT_THAT(tool({"latency", "-f", "k"}).err, HasSubstr("2 block requests are no objects"));
  EXPECT_EQ(tool_jsonl({"-f", "k"}).size(), 6U);
}

TEST_F(KernelRequests, OneMicrosecondOnTwoCpusIsPutInOrder) {
  block(5, "complete", 8);
  block(5, "issue", 8);
  EXPECT_THAT(outcomes(), ElementsAre("0"));
}

TEST_F(KernelRequests, NoLatencySpansALoss) {
  block(0, "issue", 8);
  block(2, "complete", 8);
  block(3, "issue", 8);
  block(4, "issue", 16);
  text_ += "CPU:1 [LOST 2 EVENTS]\n";
  block(500, "complete", 16);
  block(600, "issue", 8);
  block(606, "complete", 8);
  EXPECT_THAT(outcomes(), ElementsAre("2", "cut", "cut", "6"));
}

TEST_F(KernelRequests, NvmeCommandsAreKnownByControllerQueueAndId) {
  const auto setup = [&](int us, const char* key, const char* command) {
    line(us, 0, fmt::format("nvme_setup_cmd: {}, nsid=1, cmd=({})", key, command));
  };
  setup(0, "nvme0: qid=1, cmdid=5", "nvme_cmd_read slba=0, len=7");
  setup(1, "nvme1: qid=1, cmdid=5", "nvme_cmd_flush ");
  line(2, 0, "nvme_setup_cmd: ctrl_id=0 qid=2 cid=5");
  line(7, 1, "nvme_complete_rq: nvme0: qid=2, cmdid=5, status=0x0");
  line(8, 1, "nvme_complete_rq: nvme1: qid=1, cmdid=5, status=0x0");
  line(9, 1, "nvme_complete_rq: nvme0: qid=1, cmdid=5, status=0x0");
  EXPECT_THAT(outcomes(), ElementsAre("5", "7", "9"));
  EXPECT_EQ(tool_json({"latency", "-f", "k"})["layers"][0]["stages"].size(), 1U);
}

TEST_F(KernelRequests, WhyFindsTheSlowDiskAndTheReportShowsIt) {
  for (int i = 0; i < 2000; ++i) {
    const bool is_slow = i % 97 == 5;
    const std::string device = is_slow ? "8,32" : "8,0";
    const auto sector = static_cast<std::uint64_t>(i * 7919 % 2003) * 8;
    if (i % 2 == 0) block(1000 * i, "insert", sector, 8, "R", device);
    block(1000 * i + 2, "issue", sector, 8, "R", device);
    block(1000 * i + (is_slow ? 900 : 40 + i % 7), "complete", sector, 8, "R", device);
  }
  write_file("k", text_);
  const std::string why = tool({"why", "-f", "k"}).out;
  EXPECT_THAT(why, testing::AllOf(HasSubstr("8,32"), HasSubstr("block_rq_complete")));
  EXPECT_THAT(tool({"timeline", "-f", "k"}).out, HasSubstr("block_rq (B)"));
  ASSERT_EQ(tool({"report", "-f", "k", "-o", "r.html"}).status, 0);
  EXPECT_THAT(read_file("r.html"), HasSubstr("8,32"));
}

}  // namespace
}  // namespace shmtrace::test
