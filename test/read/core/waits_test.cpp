// What a wait finds, and where it leads --id and the timelines of the slowest objects.
#include <set>

#include "support/commit_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Waits : public Sandbox {
 protected:
  std::vector<std::string> waits_of_writes() {
    std::vector<std::string> lists;
    for (const Json& row : tool_jsonl({"objects", "-f", trace_.save("trace"), "--type", "w"})) {
      lists.push_back(row["waits_for"].dump());
    }
    return lists;
  }

  std::set<std::string> family_of(const std::string& id) {
    std::set<std::string> ids;
    for (const Json& event : tool_jsonl({"-f", trace_.save("trace"), "--id", id}))
      ids.insert(event["id"]);
    return ids;
  }

  Json timeline_of(const std::string& id) {
    const Json latency = tool_json({"latency", "-f", trace_.save("trace"), "--slowest", "100"});
    const auto found = std::ranges::find(
        latency["slowest"], id, [](const Json& each) { return each["id"].get<std::string>(); });
    return found != latency["slowest"].end() ? *found : Json();
  }

  CommitTrace trace_;
};

TEST_F(Waits, FindAnObjectThatIsOpenOrBeginsLaterAndThatManyShare) {
  trace_.write(100, 300, 7, 1);
  trace_.write(210, 310, 7, 2);
  trace_.commit(200, 290, 7);
  EXPECT_THAT(waits_of_writes(), ElementsAre(R"(["c@200"])", R"(["c@200"])"));
  EXPECT_THAT(tool({"objects", "-f", "trace", "--csv"}).out, HasSubstr(R"(,"[""c@200""]",)"));
  EXPECT_THAT(tool({"objects", "-f", "trace"}).out, HasSubstr(" waits_for=c0"));
  EXPECT_EQ(tool({"latency", "-f", "trace"}).err, "");
}

TEST_F(Waits, ForAnObjectThatNeverAppearsAreCountedAndFindNoLaterOne) {
  trace_.commit(10, 50, 7);
  trace_.write(100, 200, 7);  // After one commit 7, and before another.
  trace_.write(210, 400, 8);  // In the same slot of the tracker, unless in the same batch.
  trace_.commit(300, 350, 7);
  EXPECT_THAT(waits_of_writes(), ElementsAre("[]", "[]"));
  EXPECT_EQ(tool_json({"latency", "-f", "trace"})["unmatched_waits"], 2);
  for (const char* command : {"latency", "objects"}) {
    EXPECT_THAT(tool({command, "-f", "trace"}).err,
                HasSubstr("2 waits are for an object that never"));
  }
}

TEST_F(Waits, DoNotReachAcrossALossThatMayHideTheObject) {
  trace_.commit(10, 50, 6);
  trace_.write(100, 400, 7);
  trace_.loss(1, {110, 300, 5});
  trace_.commit(300, 350, 7);
  EXPECT_THAT(waits_of_writes(), ElementsAre("[]"));
}

TEST_F(Waits, OfManyWritersInManyBatchesEachFindTheirOwnCommit) {
  std::vector<std::string> expected;
  for (std::uint64_t round = 0; round < 300; ++round) {
    const std::uint64_t start = 100 + 100 * round;
    trace_.write(start, start + 90, round % 3 == 0 ? 99 : 7);
    trace_.commit(start + 10, start + 80, 7);
    expected.push_back(round % 3 == 0 ? "[]" : "[\"c@" + std::to_string(start + 10) + "\"]");
  }
  EXPECT_EQ(waits_of_writes(), expected);
}

TEST_F(Waits, LeadThroughWhatWasInFlightAndNoFurtherBack) {
  trace_.commit(10, 100, 1);
  trace_.commit(50, 1000, 2, 1);
  trace_.commit(150, 1020, 3, 2);
  trace_.commit(1010, 1100, 4, 3);
  trace_.write(200, 1030, 3);
  EXPECT_THAT(family_of("w0"), ElementsAre("c1", "c2", "s1", "s2", "w0"));
  const Json timeline = timeline_of("w0");
  EXPECT_EQ(timeline["waits_for"], Json::parse(R"([
    {"id":"c2","handle":"c@150","type":"c_type","object":"0x3","waiter":"w0"},
    {"id":"c1","handle":"c@50","type":"c_type","object":"0x2","waiter":"c2"}])"));
  EXPECT_EQ(timeline["longest_wait"], Json::parse(R"(
    {"from":"WRITE_WAITS","to":"SYNC_NEW","from_id":"w0","to_id":"s1","ns":788})"));
  EXPECT_EQ(timeline["events"].size(), 13U);
  EXPECT_THAT(tool({"latency", "-f", "trace", "--slowest", "100"}).out,
              HasSubstr("Waits: w0 waited for c_type 3 (c2); c2 waited for c_type 2 (c1).\n"));
}

TEST_F(Waits, InACycleEnd) {
  trace_.commit(100, 200, 1, 2);
  trace_.commit(110, 220, 2, 1);
  trace_.commit(120, 240, 3, 3);
  EXPECT_THAT(family_of("c0"), ElementsAre("c0", "c1", "s0", "s1"));
  EXPECT_THAT(family_of("c2"), ElementsAre("c2", "s2"));
  EXPECT_EQ(timeline_of("c1")["events"].size(), 10U);
}

}  // namespace
}  // namespace shmtrace::test
