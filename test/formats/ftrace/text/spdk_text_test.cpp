// The text that spdk_trace prints.
#include "formats/ftrace/text/kernel_text.hpp"

namespace shmtrace::test {
namespace {

class SpdkText : public KernelText {
 protected:
  /// "NAME ns id parent age_ns"
  static std::vector<std::string> steps(std::string_view text) {
    std::vector<std::string> result;
    for (const Json& event : read(text)) {
      result.push_back(event["name"].get<std::string>() + " " + event["ns"].dump() + " " +
                       event.value("id", "-") + " " + event.value("parent", "-") + " " +
                       event.value("age_ns", Json("-")).dump());
    }
    return result;
  }
};

TEST_F(SpdkText, KeepsIdsParentsAndAgesInEveryLayout) {
  for (const char* text : {R"(TSC Rate: 2000000000
Trace Size of lcore (3): 4
 3:      1.000 (     2000)     TCP_REQ_NEW              id:    r70
 3:      2.000 (     4000) b01 BDEV_IO_START   size:  8 id:    i9 (r70)  type:  1
 3:      5.000 (    10000) b01 BDEV_IO_DONE             id:    i9        time:  3.000
 3:      6.500 (    13000)     TCP_REQ_COMPLETED        id:    r70       time:  5.500)",
                           R"($ spdk_trace -s nvmf | grep -n .
7:          3:      1.000 10.0.0.1:4420 qid:1 TCP_REQ_NEW        id:    r70
8:          3:      2.000 bdev_Null0          BDEV_IO_START      id:    i9 (r70)
--
20:         3:      5.000 bdev_Null0          BDEV_IO_DONE       id:    i9   time:  3.000
21:         3:      6.500 10.0.0.1:4420 qid:1 TCP_REQ_COMPLETED  id:    r70  time:  5.500)"}) {
    EXPECT_THAT(
        steps(text),
        testing::ElementsAre("TCP_REQ_NEW 1000 r70 - \"-\"", "BDEV_IO_START 2000 i9 r70 \"-\"",
                             "BDEV_IO_DONE 5000 i9 - 3000", "TCP_REQ_COMPLETED 6500 r70 - 5500"));
    EXPECT_EQ(tool_json({"latency", "-f", "k"})["layers"][0]["total"]["max_ns"], 5500);
    EXPECT_EQ(read(text, {"--id", "i9"}).size(), 4U);
  }
  EXPECT_EQ(tool_jsonl({"-f", "k"}).at(0)["owner"], "10.0.0.1:4420 qid:1");
}

TEST_F(SpdkText, ReadsArgumentsBeforeTheIdAndLabelsThatWereCut) {
  const auto events = read(
      " 0: 1.000 RDMA_REQ_NEW   size: 512 qpair: 0x10   id:    r0\n"
      " 0: 2.000 NVMF_CONNECT   hostnqn0x20 object:0x30 refcnt:-1 name:  two words\n");
  EXPECT_EQ(std::tuple(events.at(0)["size"], events.at(0)["args"]),
            std::tuple(512, Json({{"qpair", "0x10"}})));
  EXPECT_EQ(events.at(1)["args"],
            Json({{"hostnqn", "0x20"}, {"refcnt", -1}, {"name", "two words"}}));
}

TEST_F(SpdkText, AnAgeIsMoreExactThanTwoLateTimes) {
  EXPECT_EQ(read(" 0: 60000000.000 BDEV_IO_START id: i0\n"
                 " 0: 60000012.000 BDEV_IO_DONE id: i0 time: 10.250\n")
                .at(1)["age_ns"],
            10'250);
}

TEST_F(SpdkText, KeepsTheIdOfAStepWithoutItsBeginAndCountsOtherLines) {
  const auto events = read(" 0: 9.000 BDEV_IO_DONE id: i4 time: 2.000\nAborted\n", {}, 3);
  EXPECT_EQ(events.at(0)["args"], Json({{"printed_id", "i4"}, {"time_ns", 2000}}));
}

}  // namespace
}  // namespace shmtrace::test
