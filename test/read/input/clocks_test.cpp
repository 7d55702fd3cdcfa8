// Processes of different hosts, whose clocks have to be fitted.
#include "read/input/service.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

constexpr Host kOtherHost{900'000'000'000, 2'400'000'000, 50, 3'000'000'000};

class Clocks : public Sandbox {
 protected:
  void save() {
    client_.save("c");
    server_.save("s");
  }
  static Json second_process(const std::string& first = "c", const std::string& second = "s") {
    return tool_json({"info", "-f", first, "-f", second})["processes"][1];
  }
  static std::size_t linked() { return count_linked({"-f", "c", "-f", "s"}); }

  Party client_{Party::client, 100};
  Party server_{Party::server, 100, kOtherHost};
};

TEST_F(Clocks, HostThatIsOffAndDriftsIsFittedWithinTheStatedBound) {
  constexpr std::uint64_t kCalls = 1000;
  exchange(client_, server_, kCalls);
  save();
  for (const bool is_client_first : {true, false}) {
    const std::string first = is_client_first ? "c" : "s";
    const std::string second = is_client_first ? "s" : "c";
    const Json process = second_process(first, second);
    EXPECT_EQ(process["alignment"], "fitted");
    EXPECT_LT(process["error_ns"], 25'000);
    EXPECT_NEAR(process["offset_ns"], is_client_first ? -3e9 : 3e9, process["error_ns"]);
    EXPECT_NEAR(process["drift_ppm"], is_client_first ? -50 : 50, 2);

    std::map<std::string, Json> by_handle;
    for (const Json& row : tool_jsonl({"objects", "-f", first, "-f", second}))
      by_handle[row["handle"]] = row;
    ASSERT_EQ(by_handle.size(), 2 * kCalls);
    for (const auto& [handle, child] : by_handle) {
      if (child["prefix"] != "p") continue;
      const Json& parent = by_handle.at(child["parent_handle"]);
      const auto end = [](const Json& row) {
        return row["begin_ns"].get<std::int64_t>() + row["duration_ns"].get<std::int64_t>();
      };
      ASSERT_EQ(child["args"]["call"], parent["args"]["call"]);
      ASSERT_GE(child["begin_ns"], parent["begin_ns"]);
      ASSERT_LE(end(child), end(parent));
    }
  }
}

TEST_F(Clocks, CallsTellAContainerFromAMachineThatBootedAlongside) {
  for (const double drift_ppm : {0, 50}) {
    Party client(Party::client, 100);
    Party server(Party::server, 200, {.drift_ppm = drift_ppm});
    client.info().process.host = "one";
    server.info().process.host = "another";
    exchange(client, server, 500);
    const Command files = {"-f", client.save("c"), "-f", server.save("s")};
    EXPECT_EQ(count_linked(files), 500U);
    const Json second = tool_json({"info", "-f", "c", "-f", "s"})["processes"][1];
    EXPECT_EQ(second["alignment"], drift_ppm == 0 ? "same_counter" : "fitted");
    EXPECT_EQ(tool_json({"latency", "-f", "c", "-f", "s"})["calls"][0]["unsplit"], 0);
  }
}

TEST_F(Clocks, HandlesAndOwnersAreThoseOfTheProcessAlone) {
  exchange(client_, server_, 200);
  save();
  const auto alone = tool_jsonl({"objects", "-f", "s"});
  const auto together = tool_jsonl({"objects", "-f", "c", "-f", "s", "--type", "p"});
  ASSERT_EQ(together.size(), alone.size());
  for (std::size_t i = 0; i < alone.size(); ++i) {
    ASSERT_EQ(together[i]["begin_tsc"], alone[i]["begin_tsc"]);
    ASSERT_EQ(together[i]["handle"], "1:" + alone[i]["handle"].get<std::string>());
    ASSERT_EQ(together[i]["owner"], alone[i]["owner"]);
  }
  EXPECT_EQ(tool_jsonl({"objects", "-f", "c", "-f", "s", "--type", "c"}),
            tool_jsonl({"objects", "-f", "c"}));
}

TEST_F(Clocks, StallKeepsItsLengthOnAnotherClock) {
  server_.stall(0, kOtherHost.tsc(1'000'000), kOtherHost.tsc(3'000'000));
  save();
  const Json stall = tool_json({"stalls", "-f", "c", "-f", "s"})["stalls"][0];
  EXPECT_EQ(stall["process"], 1);
  EXPECT_NEAR(stall["duration_ns"], 2'000'000, 200);
}

TEST_F(Clocks, IdsThatAreReusedStillFit) {
  exchange(client_, server_, 500, 1, 4);
  save();
  EXPECT_EQ(linked(), 500U);
  EXPECT_NEAR(second_process()["offset_ns"], -3e9, second_process()["error_ns"]);
}

TEST_F(Clocks, IdsThatRepeatLikeClockworkAreNotGuessedAt) {
  for (std::uint64_t ns = 0; ns < 100'000'000; ns += 1'000'000) {
    client_.handle(1, ns, ns + 100'000);
    server_.handle(1, ns + 20'000, ns + 80'000);
  }
  save();
  EXPECT_EQ(linked(), 0U);
  EXPECT_THAT(tool({"info", "-f", "c", "-f", "s"}).err, HasSubstr("at several offsets"));
  EXPECT_EQ(count_linked({"-f", "c", "-f", "s", "--clock-offset", "1=-3s"}), 100U);
}

TEST_F(Clocks, UnrelatedRunsWithTheSameIdsAreNotLinked) {
  Party unseen_server(Party::server, 1);
  Party unseen_client(Party::client, 2);
  exchange(client_, unseen_server, 300, 1);
  exchange(unseen_client, server_, 300, 2);
  save();
  EXPECT_EQ(linked(), 0U);
  EXPECT_EQ(second_process()["alignment"], "wall_clock");
  EXPECT_EQ(second_process()["error_ns"], nullptr);
  EXPECT_THAT(tool({"-f", "c", "-f", "s"}).err, HasSubstr("unrelated runs"));
}

TEST_F(Clocks, SameRunADayLaterIsUnrelated) {
  Party later(Party::server, 1, {.wall_error_ns = 86'400'000'000'000});
  exchange(client_, later, 50);
  later.save("s");
  client_.save("c");
  EXPECT_EQ(linked(), 0U);
  EXPECT_THAT(tool({"-f", "c", "-f", "s"}).err, HasSubstr("by the wall clocks"));
}

TEST_F(Clocks, ChildThatOutlastsItsParentWidensTheBound) {
  exchange(client_, server_, 200);
  save();
  const std::int64_t narrow = second_process()["error_ns"];
  client_.handle(5000, 3'000'000'000, 3'000'300'000);
  server_.handle(5000, 3'000'100'000, 3'005'000'000);
  save();
  EXPECT_EQ(linked(), 201U);
  EXPECT_GT(second_process()["error_ns"], 2 * narrow);
  EXPECT_NEAR(second_process()["offset_ns"], -3e9, second_process()["error_ns"]);
}

TEST_F(Clocks, GivenOffsetMovesOnlyThatProcess) {
  Party sibling(Party::server, 200);
  client_.handle(1, 1000, 2000);
  sibling.handle(2, 5000, 6000);
  const auto rows = tool_jsonl(
      {"objects", "-f", client_.save("c"), "-f", sibling.save("s"), "--clock-offset", "1=-10s"});
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["begin_ns"], 5000 - 10'000'000'000);
  EXPECT_EQ(rows[0]["begin_tsc"], Host().tsc(5000));
  EXPECT_EQ(rows[1]["begin_ns"], 1000);
  EXPECT_EQ(rows[1]["begin_tsc"], Host().tsc(1000));
}

TEST_F(Clocks, KernelOffsetMovesOnlyTheKernelsEvents) {
  client_.handle(1, 1000, 2000);
  catalog::Description irq;
  irq.id = model::kFirstKernelId;
  irq.name = "irq";
  irq.arguments = {{"comm", catalog::Type::string}};
  client_.info().tracepoints.push_back(irq);
  model::RecordWriter(client_.words({.kind = model::ThreadKind::kernel}), irq.id, Host().tsc(9000))
      .text("task");
  const auto lines = tool_jsonl({"-f", client_.save("c"), "--clock-offset", "kernel=-7.5us"});
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[0]["ns"], 1000);
  EXPECT_EQ(lines[1]["ns"], 1500);
}

TEST(ClockMap, GivesEveryTickBack) {
  using model::ClockMap;
  std::mt19937_64 random(1);
  for (int round = 0; round < 10'000; ++round) {
    const ClockMap clock{random() >> 12, (random() >> 8) + (std::uint64_t{1} << 56),
                         ClockMap::kUnitSlope + random() % (3 * ClockMap::kUnitSlope)};
    const std::uint64_t own = random() >> 12;
    ASSERT_EQ(clock.own(clock.on_timeline(own)), own);
  }
}

}  // namespace
}  // namespace shmtrace::test
