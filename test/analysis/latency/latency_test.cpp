#include <algorithm>
#include <random>

#include "model/distribution.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/property.hpp"
#include "support/spdk_files.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

Json layer_of(const Json& document, const std::string& prefix, const Json& parent = nullptr) {
  for (const Json& layer : document["layers"]) {
    if (layer["prefix"] == prefix && layer["parent_prefix"] == parent) return layer;
  }
  throw std::runtime_error("no layer " + prefix + " in " + document.dump());
}

class Latency : public Sandbox {
 protected:
  Json latency(Command flags = {}) {
    flags.insert(flags.end(), {"latency", "-f", trace_.save("trace")});
    return tool_json(flags);
  }
  /// A request that waits `device_ns` for its child.
  void nested(std::uint64_t at, std::uint64_t device_ns, std::uint32_t owner = 0) {
    trace_.event(0, at, trace_.req_new, {.object = 1, .size = 512, .owner = owner});
    trace_.event(0, at + 10, trace_.io_start, {2, {1}});
    trace_.event(0, at + 10 + device_ns, trace_.io_done, {2});
    trace_.event(0, at + 20 + device_ns, trace_.req_step, {1});
    trace_.event(0, at + 50 + device_ns, trace_.req_done, {1});
  }

  IoTrace trace_;
};

TEST(Percentiles, AreWithinOnePercentOfAnExactCalculation) {
  expect_property([](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::uint64_t> values(1 + random() % (seed % 2 == 0 ? 50 : 20'000));
    const std::uint64_t least_shift = 1 + random() % 60;
    model::Distribution distribution;
    for (std::uint64_t& value : values) {
      value = random() >> (least_shift + random() % (64 - least_shift));
      distribution.add(value);
    }
    std::ranges::sort(values);
    const model::Statistics all = distribution.statistics();
    RC_ASSERT(all.count == values.size() && all.min_ns == values.front() &&
              all.max_ns == values.back());
    for (const auto& [per_mille, found] :
         {std::pair(500U, all.p50_ns), {900, all.p90_ns}, {990, all.p99_ns}, {999, all.p999_ns}}) {
      const std::uint64_t exact = values[(values.size() * per_mille + 999) / 1000 - 1];
      RC_ASSERT(std::max(found, exact) - std::min(found, exact) <= exact / 100);
    }
  });
}

TEST_F(Latency, IsKeptPerLayerAndStageWithTheLargestShareFirst) {
  for (std::uint64_t i = 1; i <= 100; ++i) nested(i * 100'000, i * 100);
  trace_.event(0, 20'000'000, trace_.io_start, {2, {0}});
  trace_.event(0, 20'000'007, trace_.io_done, {2});
  const Json document = latency();
  const Json requests = layer_of(document, "r");
  EXPECT_EQ(requests["type"], "r_type");
  EXPECT_EQ(requests["total"],
            Json::parse(R"({"count":100,"min_ns":150,"mean_ns":5100,"p50_ns":5050,
      "p90_ns":9050,"p99_ns":9950,"p999_ns":10050,"max_ns":10050})"));
  EXPECT_EQ(requests["stages"][0]["to"], "REQ_STEP");
  EXPECT_EQ(requests["stages"][1]["max_ns"], 30);
  EXPECT_EQ(layer_of(document, "i", "r")["total"]["p50_ns"], 5000);
  EXPECT_EQ(layer_of(document, "i")["total"]["max_ns"], 7);
}

TEST_F(Latency, CountsIncompleteObjectsByOutcomeAndKeepsThemOut) {
  trace_.event(0, 10, trace_.req_done, {9});
  trace_.event(0, 20, trace_.req_new, {1});
  trace_.request(0, 5000, 5100);
  trace_.event(0, 6000, trace_.req_new, {2});
  trace_.loss(0, {6000, 90'000, 4});
  trace_.event(0, 90'000, trace_.req_done, {2});
  trace_.event(0, 91'000, trace_.req_new, {.object = 3, .owner = trace_.add_owner("Nvme0n1")});
  trace_.event(0, 92'000, trace_.req_step, {3});
  trace_.event(0, 95'000, trace_.tick, {0, {0}});
  const Json document = latency({"--open"});
  EXPECT_EQ(
      document["layers"][0]["outcomes"],
      Json::parse(R"({"complete":1,"open":1,"reused":1,"cut":1,"no_begin":1,"abandoned":0})"));
  EXPECT_EQ(document["layers"][0]["total"]["max_ns"], 100);
  ASSERT_EQ(document["open"].size(), 1U);
  const Json& open = document["open"][0];
  EXPECT_EQ(open["handle"], "r@91000");
  EXPECT_EQ(open["age_ns"], 4000);
  EXPECT_EQ(open["last_event"], "REQ_STEP");
  EXPECT_EQ(open["owner"], "Nvme0n1");
}

TEST_F(Latency, SplitsByAFieldAndSelectsWholeObjects) {
  const std::uint32_t fast = trace_.add_owner("fast");
  const std::uint32_t slow = trace_.add_owner("slow");
  for (std::uint64_t i = 1; i <= 10; ++i)
    nested(i * 100'000, i % 2 == 0 ? 100 : 9000, i % 2 == 0 ? fast : slow);
  const Json groups = layer_of(latency({"--by", "owner"}), "i", "r")["groups"];
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[1]["value"], "slow");
  EXPECT_EQ(groups[1]["total"]["p50_ns"], 9000);
  const Json selected = layer_of(latency({"--filter", "owner == \"fast\""}), "r");
  EXPECT_EQ(selected["total"]["count"], 5);
  EXPECT_EQ(selected["total"]["max_ns"], 150);
  EXPECT_EQ(sum_of(layer_of(latency({"--histogram"}), "r")["total"]["histogram"], "count"), 10U);
  EXPECT_THAT(tool({"latency", "-f", "trace", "--histogram"}).out, HasSubstr("100.000%  ####"));
  const Result wrong = tool({"latency", "-f", "trace", "--by", "onwer"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("owner"));
}

TEST_F(Latency, SplitsInBucketsAndByTheFieldOfAChildOrParent) {
  const std::uint32_t seek =
      trace_.define("BDEV_SEEK", catalog::Role::step, 'i', {{"by", catalog::Type::signed_integer}});
  const std::array owners = {trace_.add_owner("client"), trace_.add_owner("disk0"),
                             trace_.add_owner("disk1")};
  for (std::uint64_t i = 0; i < 4; ++i) {
    trace_.event(0, 1000 * i + 1, trace_.req_new,
                 {.object = 1, .size = 1000 * (i + 1), .owner = owners[0]});
    trace_.event(0, 1000 * i + 2, trace_.io_start,
                 {.object = 2, .numbers = {1}, .owner = owners[1 + i / 3]});
    trace_.event(0, 1000 * i + 3, seek, {2, {10 * i - 11}});
    trace_.event(0, 1000 * i + 4, trace_.io_done, {2});
    trace_.event(0, 1000 * i + 5, trace_.req_done, {1});
  }
  const auto counts = [&](const std::string& by, bool is_of_child) {
    const Json document = latency({"--by", by});
    const Json layer = is_of_child ? layer_of(document, "i", "r") : layer_of(document, "r");
    std::string text;
    for (const Json& group : layer["groups"])
      text += group["value"].dump() + "=" + group["total"]["count"].dump() + " ";
    return text;
  };
  EXPECT_EQ(counts("size/2k", false), "0=2 2048=2 ");
  EXPECT_EQ(counts("i_type.owner", false), R"("disk0"=3 "disk1"=1 )");
  EXPECT_EQ(counts("r.owner", true), R"("client"=4 )");
  EXPECT_EQ(counts("i.args.by/10", false), "-20=1 -10=1 0=1 10=1 ");
  for (const char* wrong : {"size/0", "size/", "size/x", "owner/2", "bdev.owner", "r.by"}) {
    EXPECT_EQ(tool({"latency", "-f", "trace", "--by", wrong}).status, 2) << wrong;
  }
}

TEST_F(Latency, SlowestShowsATimelineAcrossLayersAndAHandleThatSelectsIt) {
  for (std::uint64_t i = 1; i <= 9; ++i) nested(i * 100'000, i == 4 ? 50'000 : 100);
  const Json slowest = latency({"--slowest", "1"})["slowest"][0];
  EXPECT_EQ(slowest["id"], "r3");
  EXPECT_EQ(slowest["latency_ns"], 50'050);
  EXPECT_EQ(slowest["longest_wait"]["to"], "BDEV_DONE");
  EXPECT_EQ(slowest["events"].size(), 5U);
  EXPECT_EQ(tool_jsonl({"-f", "trace", "--id", slowest["handle"]}).size(), 5U);
}

TEST_F(Latency, NamesTheLikelyCauseOfAnEmptyResult) {
  trace_.event(0, 10, trace_.tick, {0, {0}});
  EXPECT_THAT(tool({"latency", "-f", trace_.save("trace")}).err,
              HasSubstr("SHMTRACE_ENABLE=req,bdev"));
  for (std::uint64_t at = 20; at < 30; ++at) trace_.event(0, at, trace_.req_new, {1});
  EXPECT_THAT(tool({"latency", "-f", trace_.save("trace")}).err,
              HasSubstr("was REQ_DONE switched off"));
}

TEST_F(Latency, OfRealSpdkApplicationsIsAsWorkedOutBeforehand) {
  SKIP_WITHOUT_SHARED_FILES();
  const Json recorded = tool_json({"latency", "--slowest", "1", "-f", spdk_file("v26.05")});
  const Json requests = layer_of(recorded, "r");
  EXPECT_EQ(requests["outcomes"]["complete"], 633);
  EXPECT_EQ(requests["outcomes"]["abandoned"], 4);
  EXPECT_EQ(requests["total"]["p50_ns"], 9'121'720);
  EXPECT_EQ(requests["total"]["p99_ns"], 16'398'980);
  EXPECT_EQ(requests["total"]["max_ns"], 16'468'620);
  const Json& stage = requests["stages"][0];
  EXPECT_EQ(stage["from"], "TCP_REQ_EXECUTING");
  EXPECT_EQ(stage["to"], "TCP_REQ_EXECUTED");
  EXPECT_EQ(stage["count"], 614);
  EXPECT_EQ(stage["p50_ns"], 9'091'380);
  EXPECT_NEAR(stage["share"], 0.996, 0.0005);
  EXPECT_EQ(recorded["slowest"][0]["id"], "r145");
  EXPECT_EQ(recorded["slowest"][0]["events"].size(), 16U);

  const Json bdevperf =
      tool_json({"latency", "--slowest", "1", "-f", spdk_file("v24.05", "app-bdevperf")});
  EXPECT_EQ(layer_of(bdevperf, "i")["outcomes"]["complete"], 2017);
  EXPECT_EQ(layer_of(bdevperf, "i")["outcomes"]["no_begin"], 21);
  EXPECT_EQ(bdevperf["slowest"][0]["id"], "i982");
  EXPECT_EQ(bdevperf["slowest"][0]["latency_ns"], 8'075'960);

  const Json gap = layer_of(tool_json({"latency", "-f", spdk_file("v26.05", "recorded-gap")}), "r");
  EXPECT_EQ(gap["outcomes"]["complete"], 160);
  EXPECT_EQ(gap["total"]["max_ns"], 151'987);
}

}  // namespace
}  // namespace shmtrace::test
