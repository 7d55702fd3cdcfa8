#include <gmock/gmock.h>

#include "support/io_trace.hpp"
#include "support/json.hpp"

namespace shmtrace::test {
namespace {

class ObjectRows : public Sandbox {
 protected:
  ObjectRows() {
    const std::uint32_t retry = trace.define("REQ_RETRY", catalog::Role::step, 'r', {{"tries"}});
    trace.event(0, 5, trace.req_done, {9});
    trace.event(0, 10, trace.req_new,
                {.object = 1, .size = 4096, .owner = trace.add_owner("=cmd|\"x\",\n")});
    trace.event(0, 12, trace.io_start, {2, {1}});
    trace.event(0, 20, trace.io_done, {2});
    for (std::uint64_t tries = 1; tries <= 3; ++tries)
      trace.event(0, 20 + 10 * tries, retry, {1, {tries}});
    trace.event(0, 55, trace.req_done, {1});
    trace.event(1, 60, trace.req_new, {3});
    trace.save("trace");
  }

  static std::vector<std::string> ids(Command words) {
    words.insert(words.begin(), {"objects", "-f", "trace"});
    std::vector<std::string> found;
    for (const Json& row : tool_jsonl(words))
      found.push_back(row["id"].is_null() ? "-" : row["id"].get<std::string>());
    return found;
  }

  IoTrace trace;
};

TEST_F(ObjectRows, ComeAsTheirOutcomesBecomeKnownWithRepeatedStagesAddedUp) {
  const std::vector<Json> rows = tool_jsonl({"objects", "-f", "trace"});
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[0]["outcome"], "no_begin");
  EXPECT_EQ(rows[0]["begin_tsc"], nullptr);
  EXPECT_EQ(rows[1]["parent_handle"], "r@10");
  EXPECT_EQ(rows[2],
            Json::parse(R"({"process":0,"type":"r_type","prefix":"r","id":"r0","handle":"r@10",
      "parent":null,"parent_handle":null,"waits_for":[],"outcome":"complete","begin_tsc":10,"begin_ns":10,
      "duration_ns":45,"lcore":0,"owner":"=cmd|\"x\",\n","size":4096,"args":{"tries":1},
      "stages":{"REQ_NEW->REQ_RETRY":20,"REQ_RETRY->REQ_RETRY":20,"REQ_RETRY->REQ_DONE":5}})"));
  EXPECT_EQ(rows[3]["outcome"], "open");
  EXPECT_EQ(rows[3]["duration_ns"], nullptr);
}

TEST_F(ObjectRows, AreSelectedWholeByAnyOfTheirEvents) {
  using testing::ElementsAre;
  EXPECT_THAT(ids({"--filter", "tries == 2"}), ElementsAre("r0"));
  EXPECT_THAT(ids({"--id", "i0"}), ElementsAre("i0", "r0"));
  EXPECT_THAT(ids({"-c", "1"}), ElementsAre("r1"));
  EXPECT_THAT(ids({"--since", "21ns", "--until", "40ns"}), ElementsAre("r0"));
  EXPECT_THAT(ids({"--type", "I_TYPE"}), ElementsAre("i0"));
  const Result refused = tool({"objects", "-f", "trace", "--type", "x"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::HasSubstr("choose from r_type (r), i_type (i)"));
}

TEST_F(ObjectRows, KeepTextAsTextInCsvAndOnATerminal) {
  const std::vector<std::string> csv = tool({"objects", "-f", "trace", "--csv"}).lines();
  ASSERT_EQ(csv.size(), 5U);
  EXPECT_THAT(
      csv[3],
      testing::StartsWith(
          R"(0,r_type,r,r0,r@10,,,[],complete,10,10,45,0,"'=cmd|""x"",\n",4096,"{""tries"":1}",)"));
  const std::vector<std::string> text = tool({"objects", "-f", "trace"}).lines();
  ASSERT_EQ(text.size(), 5U);
  EXPECT_THAT(text[3], testing::EndsWith(
                           R"(=cmd|"x",\n size=4096 tries=1 [REQ_NEW -> REQ_RETRY: 0.020 us])"));
}

// The Python package's tests compare the values, through pyarrow.
TEST_F(ObjectRows, AreAWholeArrowStreamAsEventsAre) {
  const std::string end_mark("\xff\xff\xff\xff\0\0\0\0", 8);
  for (const auto& [command, column] :
       {std::pair("objects", "REQ_RETRY->REQ_DONE"), {"dump", "age_ns"}}) {
    const Result result = tool({command, "-f", "trace", "--arrow"});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out.size() % 8, 0U);
    EXPECT_TRUE(result.out.ends_with(end_mark));
    for (const char* text : {column, "tries", "=cmd|\"x\",\n"})
      EXPECT_NE(result.out.find(text), std::string::npos) << text;
    EXPECT_EQ(tool({command, "-f", "trace", "--arrow", "--jsonl"}).status, 2);
  }
}

}  // namespace
}  // namespace shmtrace::test
