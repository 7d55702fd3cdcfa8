// An NVMe/TCP host and its target, joined from their two ordinary traces.
#include <algorithm>
#include <random>

#include "formats/spdk/spdk_writer.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class SpdkJoin : public Sandbox {
 protected:
  static constexpr std::uint16_t kSubmit = 13 * 64;
  static constexpr std::uint16_t kReply = kRequestNew + 2;
  using Pairs =
      std::map<std::uint64_t, std::uint64_t>;  ///< The begins of a request and its command.

  struct Load {
    std::uint16_t connection = 0;
    std::uint64_t commands = 300;
    std::uint64_t blocks = 1 << 20;  ///< Sequential reads go round and round this many.
    unsigned seed = 1;
    std::uint64_t first_on_host = 0;
    std::uint64_t first_on_target = 0;
    std::uint64_t lost_on_target = UINT64_MAX;  ///< This and the next nine.
    bool is_on_target = true;
  };

  [[nodiscard]] std::uint64_t on_target(std::uint64_t ns) const {
    return ns + target_offset_ + ns * target_ppm_ / 1'000'000;
  }

  void add(const Load& load) {
    std::mt19937_64 random(load.seed);
    const auto owner = static_cast<std::uint16_t>(256 + load.connection);
    std::uint64_t now = 1'000'000;
    for (std::uint64_t i = 0; i < load.commands; ++i) {
      const std::uint64_t sent = now += 1 + random() % 500'000;
      const std::uint64_t came = on_target(now += 10'000 + random() % 5000);
      const std::uint64_t left = on_target(now += 5000 + random() % 90'000);
      now += 10'000 + random() % 5000;
      const std::uint64_t block = i * 8 % load.blocks;
      const std::uint64_t command = 0x100000 * (1 + load.connection) + 0x440 * (i % 4);
      const std::uint64_t request = 0xa00 + load.connection;
      const bool is_on_host = i >= load.first_on_host;
      if (is_on_host) {
        host_.push_back({sent, kSubmit, command, {i % 4, 2U, block, 0U, 7U}, 1});
        host_.push_back({now, kSubmit + 1, command, {0U}, 1});
      }
      if (!load.is_on_target || i < load.first_on_target) continue;
      if (i >= load.lost_on_target && i < load.lost_on_target + 10) continue;
      target_.push_back({came, kRequestNew, request, {1U}, owner});
      target_.push_back({came + 100, kIoStart, request << 8, {1U, block, request}, 0, 8});
      target_.push_back({left - 100, kIoDone, request << 8});
      target_.push_back({left, kReply, request, {}, owner});
      // It may come after the host has the answer. One that is lost is the sign of a gap.
      if (i + 1 != load.lost_on_target)
        target_.push_back({on_target(now), kRequestCompleted, request, {}, owner});
      if (is_on_host) truth_[came] = sent;
    }
  }

  void write(const std::string& queue = " qid:1") {
    SpdkWriter host("host", 'H', {{0, 8192}});
    host.define_object_type(4, 'p');
    host.define_owner_type(4, 'q');
    host.define(
        {kSubmit, "NVME_TCP_SUBMIT", 4, 4, true, {{"cid"}, {"opc"}, {"dw10"}, {"dw11"}, {"dw12"}}});
    host.define({kSubmit + 1, "NVME_TCP_COMPLETE", 4, 4, false, {{"cpl"}}});
    SpdkWriter target("target", 'H', {{0, 8192}});
    define_storage_tracepoints(target, 'H');
    target.define({kReply, "TCP_REQ_RDY_TO_COMPLETE", 0, 0x80});
    target.define({kIoStart, "BDEV_IO_START", 2, 2, true, {{"type"}, {"offset"}, {"ctx"}}, 0x80});
    target.describe_owner(256, 1, "peer" + queue);
    target.describe_owner(257, 1, "peer" + queue);
    for (const auto& [writer, events] : {std::pair(&host, &host_), {&target, &target_}}) {
      std::ranges::stable_sort(*events, {}, &SpdkWriter::Event::tsc);
      for (const SpdkWriter::Event& event : *events) writer->write(0, event);
    }
  }

  static Pairs joined(const std::string& host = "host", const std::string& target = "target") {
    Pairs pairs;
    for (const Json& row : tool_jsonl({"objects", "-f", host, "-f", target, "--type", "r"})) {
      if (row["parent_handle"].is_string())
        pairs[row["begin_tsc"]] = std::stoull(row["parent_handle"].get<std::string>().substr(2));
    }
    return pairs;
  }
  static Json target_clock() {
    return tool_json({"info", "-f", "host", "-f", "target"})["processes"][1];
  }

  std::uint64_t target_offset_ = 77'000'000'000'000;
  std::uint64_t target_ppm_ = 3000;
  std::vector<SpdkWriter::Event> host_;
  std::vector<SpdkWriter::Event> target_;
  Pairs truth_;
};

TEST_F(SpdkJoin, JoinsAcrossClocksWhenTheTargetsTraceStartsLate) {
  add({.first_on_target = 40});
  write();
  EXPECT_EQ(joined(), truth_);
  const std::uint64_t first = truth_.begin()->first;
  const double true_offset =
      static_cast<double>(first - target_offset_) / 1.003 - static_cast<double>(first);
  EXPECT_NEAR(target_clock()["offset_ns"], true_offset, target_clock()["error_ns"]);
  EXPECT_LT(target_clock()["error_ns"], 15'000);

  const Json latency = tool_json({"latency", "-f", "host", "-f", "target"});
  EXPECT_EQ(latency["calls"][0]["remote"]["count"], 260);
  EXPECT_NEAR(latency["calls"][0]["return"]["p50_ns"], 12'500, 2000);
  EXPECT_EQ(latency["matching"][0]["unmatched"], 40);

  for (const std::string side : {"host", "target"})
    ASSERT_EQ(tool({"snapshot", "-f", side, "-o", side + ".copy"}).status, 0);
  EXPECT_EQ(joined("host.copy", "target.copy"), truth_);
}

TEST_F(SpdkJoin, OneCounterIsRecognised) {
  target_offset_ = target_ppm_ = 0;
  add({});
  write();
  EXPECT_EQ(joined(), truth_);
  EXPECT_EQ(target_clock()["alignment"], "same_counter");
  EXPECT_EQ(target_clock()["error_ns"], 0);
}

TEST_F(SpdkJoin, ClockSettlesKeysThatRepeat) {
  add({.blocks = 64, .first_on_host = 21});
  write();
  EXPECT_EQ(joined(), truth_);
}

TEST_F(SpdkJoin, TwoConnectionsWithTheSameKeysAndQueueStayApart) {
  add({.connection = 1, .blocks = 64, .seed = 2});
  add({.connection = 0, .blocks = 64, .seed = 3});
  write();
  EXPECT_EQ(joined(), truth_);
}

TEST_F(SpdkJoin, GoesOnAfterAGapAndWithoutTheNumberOfTheQueue) {
  add({.lost_on_target = 150});
  write("");
  EXPECT_EQ(joined(), truth_);
}

TEST_F(SpdkJoin, AnotherRunOfTheSameLoadIsNotJoined) {
  add({.seed = 1, .is_on_target = false});
  add({.seed = 2, .first_on_host = UINT64_MAX});
  write();
  EXPECT_THAT(joined(), IsEmpty());
  EXPECT_THAT(tool({"info", "-f", "host", "-f", "target"}).err, HasSubstr("unrelated runs"));
}

TEST_F(SpdkJoin, FewCommandsProveNothing) {
  add({.commands = 99});
  write();
  EXPECT_THAT(joined(), IsEmpty());
}

}  // namespace
}  // namespace shmtrace::test
