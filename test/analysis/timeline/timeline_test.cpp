#include "analysis/latency/latency.hpp"
#include "analysis/timeline/activity.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class OverTime : public Sandbox {};

/// Begins and ends at a few addresses, so that some objects are reused, cut, open or lack a begin.
/// Returns the complete ones.
std::vector<std::pair<std::uint64_t, std::uint64_t>> write_random_lives(IoTrace& trace) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> complete;
  std::map<std::uint64_t, std::uint64_t> begins;
  std::uint64_t now = 1;
  const auto below = [](std::uint64_t limit) {
    return *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, limit));
  };
  for (std::uint64_t left = below(150); left > 0; --left) {
    now += 1 + below(40);
    const std::uint64_t address = 1 + below(8);
    const std::uint64_t action = below(40);
    if (action == 0) {
      trace.loss(0, {now, now + 1, 3});
      begins.clear();
      ++now;
    } else if (action < 20) {
      trace.event(0, begins[address] = now, trace.req_new, {address});
    } else {
      trace.event(0, now, trace.req_done, {address});
      if (const auto begun = begins.extract(address)) complete.emplace_back(begun.mapped(), now);
    }
  }
  return complete;
}

TEST_F(OverTime, AddsUpToLatencyAndKeepsLittlesLaw) {
  expect_property([] {
    IoTrace trace;
    const auto complete = write_random_lives(trace);
    const auto interval_ns = *rc::gen::element<std::uint64_t>(7, 50, 333, 10'000);
    const analysis::Activity activity = analysis::measure_activity(trace, {}, interval_ns);
    const analysis::Latencies latencies = analysis::measure_latency(trace);
    RC_PRE(!activity.layers.empty());
    analysis::LayerInterval sum;
    for (std::size_t index = 0; index < activity.size(); ++index) {
      const analysis::LayerInterval& each = activity.layers[0].intervals[index];
      sum.begun += each.begun;
      sum.completed += each.completed;
      sum.depth_mean += each.depth_mean;
      sum.max_ns = std::max(sum.max_ns, each.max_ns);
      const auto start = static_cast<std::uint64_t>(activity.start_ns(index));
      const auto depth_at = [&](std::uint64_t at) -> std::uint64_t {
        return std::ranges::count_if(
            complete, [&](auto life) { return life.first <= at && at < life.second; });
      };
      std::uint64_t deepest = start == 0 ? 0 : depth_at(start - 1);
      for (const auto& life : complete) {
        if (life.first - start < interval_ns) deepest = std::max(deepest, depth_at(life.first));
      }
      RC_ASSERT(each.depth_max == deepest);
    }
    const analysis::Layer& layer = latencies.layers.at(0);
    using model::Outcome;
    RC_ASSERT(sum.completed == layer.count(Outcome::complete));
    RC_ASSERT(sum.begun == sum.completed + layer.count(Outcome::open) + layer.count(Outcome::cut) +
                               layer.count(Outcome::reused));
    RC_ASSERT(sum.max_ns == layer.total.statistics().max_ns);
    RC_ASSERT(std::abs(sum.depth_mean * static_cast<double>(interval_ns) - layer.total.sum_ns()) <
              1e-3);
  });
}

TEST_F(OverTime, ShowsGaugesStallsAndLossesInEveryForm) {
  IoTrace trace;
  const std::uint32_t level =
      trace.define("=level", catalog::Role::none, 0, {{"value", catalog::Type::signed_integer}});
  trace.info().tracepoints.back().form = catalog::Form::gauge;
  const std::uint32_t disk = trace.add_owner("disk\x1b");
  trace.request(0, 1000, 1500);
  trace.event(0, 1600, level, {.numbers = {std::uint64_t(-2)}, .owner = disk});
  trace.event(0, 1700, level, {.numbers = {8}, .owner = disk});
  trace.stall(0, 1800, 3100);
  trace.loss(0, {3100, 4200, 17});
  trace.request(0, 4200, 5300);
  trace.save("trace");

  const Json document = tool_json({"timeline", "-f", "trace", "--interval", "1us"});
  EXPECT_EQ(document["intervals"], R"([
      {"start_ns":1000,"stalls":1,"stalled_ns":200,"lost":0,"gap":false},
      {"start_ns":2000,"stalls":0,"stalled_ns":1000,"lost":0,"gap":false},
      {"start_ns":3000,"stalls":0,"stalled_ns":100,"lost":17,"gap":true},
      {"start_ns":4000,"stalls":0,"stalled_ns":0,"lost":0,"gap":true},
      {"start_ns":5000,"stalls":0,"stalled_ns":0,"lost":0,"gap":false}])"_json);
  EXPECT_EQ(document["layers"][0]["intervals"][4], R"({"start_ns":5000,"begun":0,"completed":1,
      "depth_mean":0.3,"depth_max":1,"p50_ns":1100,"p99_ns":1100,"max_ns":1100})"_json);
  EXPECT_EQ(document["gauges"][0]["intervals"][0],
            R"({"start_ns":1000,"count":2,"min":-2,"mean":3,"max":8})"_json);
  const auto rows = tool({"timeline", "-f", "trace", "--interval", "1us", "--csv"}).lines();
  EXPECT_THAT(rows.at(0), HasSubstr(R"(,"'=level[disk\x1b].min",)"));
  EXPECT_EQ(rows.at(1), "1000,r_type,r,,,1,1,0.5,1,500,500,500,1,200,0,0,-2,3,8");
  const std::string text = tool({"timeline", "-f", "trace", "--interval", "1us"}).out;
  EXPECT_THAT(text, HasSubstr("  max     ▄   █  500 ns to 1.10 us\n"));
  EXPECT_THAT(text, HasSubstr("=level of disk\\x1b\n"));
}

TEST_F(OverTime, ChoosesARoundIntervalAndRefusesTooManyOfThem) {
  IoTrace trace;
  trace.request(0, 1000, 3'000'000'000);
  trace.save("trace");
  EXPECT_EQ(tool_json({"timeline", "-f", "trace"})["interval_ns"], 50'000'000);
  const Result refused = tool({"timeline", "-f", "trace", "--interval", "1ns"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("more than 100000 intervals"));
  EXPECT_EQ(tool({"timeline", "-f", "trace", "--interval", "0"}).status, 2);
}

}  // namespace
}  // namespace shmtrace::test
