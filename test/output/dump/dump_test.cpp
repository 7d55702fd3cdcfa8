#include <fmt/format.h>

#include <bit>
#include <limits>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using catalog::Role;
using catalog::Type;
using testing::ElementsAre;
using testing::HasSubstr;

class Dump : public Sandbox, protected IoTrace {
 protected:
  Command with_trace(Command words = {}) {
    words.insert(words.end(), {"-f", save("a.trace")});
    return words;
  }
  /// The text without its header lines.
  std::vector<std::string> text(const Command& words = {}) {
    const Result result = tool(with_trace(words));
    EXPECT_EQ(result.status, 0) << result;
    std::vector<std::string> lines = result.lines();
    std::erase_if(lines, [](const std::string& line) { return line.starts_with('T'); });
    return lines;
  }
  void write_one_io() {
    const std::uint32_t disk = add_owner("Nvme0n1");
    event(0, 3'141'533, req_new, {0xa0});
    event(0, 3'141'764, io_start, {0xb0, {0xa0}, 4096, disk});
    event(0, 3'245'885, io_done, {.object = 0xb0, .owner = disk});
    loss(0, {3'245'885, 4'000'000, 5120});
    event(0, 4'000'000, req_done, {0xa0});
  }
  void write_many_requests(std::uint64_t count) {
    for (std::uint32_t i = 0; i < count; ++i) request(i % 3, 10 * i, 10 * i + 5, 1 + i % 7);
  }
};

TEST_F(Dump, TextHasSpdksHeaderAndColumns) {
  write_one_io();
  const Result result = tool(with_trace());
  EXPECT_EQ(result.out, R"(TSC Rate: 1000000000
Trace Size of lcore (0): 4
 0:   3141.533         REQ_NEW                               id:    r0
 0:   3141.764 Nvme0n1 BDEV_START               size:   4096 id:    i0 (r0)
 0:   3245.885 Nvme0n1 BDEV_DONE                             id:    i0               time:  104.121
 0: [LOST 5120 EVENTS]
 0:   4000.000         REQ_DONE                              id:    N/A
)");
  EXPECT_EQ(result.err, "");
}

TEST_F(Dump, SizesOfEveryLengthAreRightAlignedInSixColumns) {
  const std::vector<std::uint64_t> sizes = {1,      9,       10,        100,       4096,
                                            10'001, 999'999, 1'000'000, UINT64_MAX};
  for (const std::uint64_t size : sizes) event(0, 5, req_new, {.object = 1, .size = size});
  const std::vector<std::string> lines = text();
  ASSERT_EQ(lines.size(), sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    EXPECT_THAT(lines[i], HasSubstr(fmt::format("size: {:>6} id:", sizes[i])));
  }
}

TEST_F(Dump, JsonlHasOneWholeObjectPerLine) {
  write_one_io();
  EXPECT_THAT(
      text({"--jsonl"}),
      ElementsAre(R"({"lcore":0,"tsc":3141533,"ns":3141533,"name":"REQ_NEW","group":"req",)"
                  R"("object":"0xa0","id":"r0"})",
                  R"({"lcore":0,"tsc":3141764,"ns":3141764,"name":"BDEV_START","group":"bdev",)"
                  R"("owner":"Nvme0n1","size":4096,"object":"0xb0","id":"i0","parent":"r0",)"
                  R"("args":{"ctx":"0xa0"}})",
                  R"({"lcore":0,"tsc":3245885,"ns":3245885,"name":"BDEV_DONE","group":"bdev",)"
                  R"("owner":"Nvme0n1","object":"0xb0","id":"i0","age_ns":104121})",
                  R"({"lcore":0,"lost":5120})",
                  R"({"lcore":0,"tsc":4000000,"ns":4000000,"name":"REQ_DONE","group":"req",)"
                  R"("object":"0xa0"})"));
}

TEST_F(Dump, JsonIsSpdksDocumentWithAllElseBesideTheEntries) {
  write_one_io();
  stall(0, 4'000'000, 4'070'000);
  const std::string out = tool(with_trace({"-j"})).out;
  EXPECT_LT(out.find("\"tsc_rate\""), out.find("\"tpoints\""));
  EXPECT_LT(out.find("\"tpoints\""), out.find("\"entries\""));
  const Json document = Json::parse(out);
  EXPECT_EQ(document["tpoints"][3], Json::parse(R"({"name":"BDEV_START","id":3,"new_object":true,
      "args":[{"name":"ctx","type":1,"size":8,"kind":"pointer"}],"group":"bdev"})"));
  ASSERT_EQ(document["entries"].size(), 4U);
  EXPECT_EQ(document["entries"][1], Json::parse(R"({"lcore":0,"tpoint":3,"tsc":3141764,
      "poller":"b00","owner":"Nvme0n1","size":4096,"object":{"id":"i0","value":176},
      "related":"r0","parent":"r0","args":[160]})"));
  EXPECT_EQ(document["entries"][2]["object"]["time"], 104'121);
  EXPECT_EQ(document["owners"], Json({{"0", "Nvme0n1"}}));
  EXPECT_EQ(document["lost"], 5120);
  ASSERT_EQ(document["others"].size(), 2U);
  EXPECT_EQ(document["others"][1]["duration_ns"], 70'000);
}

TEST_F(Dump, TicksAndDeltasCountFromThePreviousPrintedLine) {
  info().process.tsc_rate = 2 * kNsPerSecond;
  info().process.origin = 1000;
  for (const std::uint64_t tsc : {400, 3000, 4000, 9000}) event(0, tsc, tick, {.numbers = {tsc}});
  const auto line = testing::StartsWith<std::string>;
  EXPECT_THAT(
      text({"-t"}),
      ElementsAre(line(" 0:     -0.300 (     -600) "), line(" 0:      1.000 (     2000) "),
                  line(" 0:      1.500 (     3000) "), line(" 0:      4.000 (     8000) ")));
  EXPECT_THAT(
      text({"-tT", "--filter", "n == 3000 || n == 9000"}),
      ElementsAre(line(" 0:      1.000 (     2000) "), line(" 0:      3.000 (     6000) ")));
}

TEST_F(Dump, NanosecondsAfterThirtyDaysAndTheLargestArgumentAreExact) {
  constexpr std::uint64_t kThirtyDays = std::uint64_t{30} * 86'400 * kNsPerSecond;
  info().process.tsc_rate = 3 * kNsPerSecond;
  event(0, 3 * kThirtyDays, tick, {.numbers = {UINT64_MAX}});
  event(0, 3 * kThirtyDays + 3, tick, {.numbers = {0}, .size = UINT64_MAX});
  EXPECT_THAT(
      text(),
      ElementsAre(testing::MatchesRegex(" 0: 2592000000000.000 .* 18446744073709551615"),
                  testing::MatchesRegex(" 0: 2592000000000.001 .* 18446744073709551615 .*")));
  const std::vector<Json> events = tool_jsonl(with_trace());
  EXPECT_EQ(events.at(0)["args"]["n"].dump(), "18446744073709551615");
  EXPECT_EQ(events.at(1)["ns"].dump(), "2592000000000001");
  const Json entries = tool_json(with_trace())["entries"];
  EXPECT_EQ(entries[0]["args"].dump(), "[18446744073709551615]");
  EXPECT_EQ(entries[1]["tsc"].dump(), "7776000000000003");
}

TEST_F(Dump, EachTypeOfArgumentPrintsAsItself) {
  const std::uint32_t id = define("ALL_TYPES", Role::none, 0,
                                  {{"status", Type::signed_integer},
                                   {"ok", Type::boolean},
                                   {"load", Type::floating},
                                   {"limit", Type::floating},
                                   {"op", Type::unsigned_integer, 4, {{2, "WRITE"}}},
                                   {"odd_op", Type::unsigned_integer, 4, {{2, "WRITE"}}}});
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  event(
      0, 0, id,
      {0xc0,
       {0 - std::uint64_t{5}, 1, bits(0.1), bits(std::numeric_limits<double>::infinity()), 2, 3}});
  EXPECT_THAT(text(), ElementsAre(testing::ContainsRegex(
                          "object:0xc0 +status:-5 +ok: +true +load: +0.1 +limit: inf +op: +WRITE "
                          "+odd_op:3$")));
  EXPECT_EQ(tool_jsonl(with_trace()).at(0)["args"],
            Json::parse(R"({"status":-5,"ok":true,"load":0.1,"limit":"inf","op":"WRITE",
                            "odd_op":3})"));
  EXPECT_EQ(tool_json(with_trace())["entries"][0]["args"].dump(), R"([-5,true,0.1,"inf",2,3])");
}

TEST_F(Dump, NoNameOrStringIsCutAndControlCharactersAreEscaped) {
  const std::string name = "LONG_" + std::string(90, 'N');
  const std::string value = std::string(250, '\x1b') + "\n\"end";
  const std::uint32_t id = define(name, Role::none, 0, {{"a_long_label", Type::string}});
  model::RecordWriter(words({.kind = model::ThreadKind::named, .lcore = 1024, .name = "log\rs"}),
                      id, 5, add_owner("disk\a" + std::string(200, 'd')))
      .text(value);
  const std::vector<std::string> lines = text();
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_THAT(lines[0], testing::StartsWith(R"(log\rs           1024:      0.005 disk\x07ddd)"));
  EXPECT_THAT(lines[0], HasSubstr(std::string(200, 'd') + " " + name + " "));
  EXPECT_THAT(lines[0], testing::ContainsRegex(R"(a_long_label: (\\x1b){250}\\n"end$)"));
  const Json event = tool_jsonl(with_trace()).at(0);
  EXPECT_EQ(event["args"]["a_long_label"], value);
  EXPECT_EQ(event["thread"], "log\rs");
  EXPECT_EQ(tool_json(with_trace())["entries"][0]["args"][0], value);
}

TEST_F(Dump, StallsMarksChangesAndEachKindOfLossHaveALine) {
  stall(0, 1000, 61'000);
  loss(0, {61'000, 62'000, 0});
  loss(1, {62'000, 63'000, 9, model::LossKind::inferred});
  append_mark(words({.kind = model::ThreadKind::marks}), 70'000, "fio starts");
  append_change(words({.kind = model::ThreadKind::changes}), 80'000, {{}, 0, "disable bdev"});
  EXPECT_THAT(text(), ElementsAre(" 0:     61.000     [STALL 60.000 us]", " 0: [LOST EVENTS]",
                                  " 1: [LOST 9 EVENTS] (place inferred)",
                                  "--:     70.000     [MARK] fio starts",
                                  "--:     80.000     [CONTROL] disable bdev"));
  EXPECT_THAT(
      text({"--jsonl"}),
      ElementsAre(HasSubstr(R"("name":"STALL","group":"heartbeat","duration_ns":60000})"),
                  R"({"lcore":0,"lost":0,"uncounted":true})",
                  R"({"lcore":1,"lost":9,"inferred":true})",
                  R"({"tsc":70000,"ns":70000,"name":"MARK","group":"control","text":"fio starts"})",
                  HasSubstr(R"("name":"CHANGE","group":"control","text":"disable bdev"})")));
}

TEST_F(Dump, EventWithoutItsArgumentsSaysSo) {
  event(0, 1, tick);
  EXPECT_THAT(text(), ElementsAre(testing::EndsWith("[ARGUMENTS LOST]")));
  EXPECT_EQ(tool_jsonl(with_trace()).at(0)["args_lost"], true);
  EXPECT_EQ(tool_json(with_trace())["entries"][0]["args"].dump(), "[null]");
}

TEST_F(Dump, SelectionGivesTheSameEventsInEachFormAndCommand) {
  write_many_requests(3000);
  event(1, 40'000, req_new, {.object = 9, .size = 65'536});
  event(1, 41'000, io_start, {8, {9}});
  event(1, 43'000, req_done, {9});
  const std::vector<std::pair<Command, std::size_t>> cases = {
      {{"-c", "2"}, 2000},
      {{"-e", "REQ_DONE,bdev"}, 3002},
      {{"--since", "10us", "--until", "20us"}, 2001},
      {{"--id", "i0"}, 3},
      {{"--filter", "size >= 64k || age > 1us"}, 2},
      {{"-c", "1", "-e", "req", "--since", "29us", "--filter", "object != 9"}, 66}};
  for (const auto& [flags, count] : cases) {
    SCOPED_TRACE(join(flags, " "));
    const auto run_as = [&, words = with_trace(flags)](Command front) {
      front.insert(front.end(), words.begin(), words.end());
      return front;
    };
    const auto times_in = [](const Json& events) {
      std::vector<std::uint64_t> times;
      for (const Json& event : events) times.push_back(event["tsc"]);
      return times;
    };
    std::vector<std::uint64_t> printed;
    for (const std::string& line : tool(run_as({"-t"})).lines()) {
      if (!line.starts_with('T')) printed.push_back(std::stoull(line.substr(line.find('(') + 1)));
    }
    EXPECT_EQ(printed.size(), count);
    EXPECT_EQ(times_in(tool_jsonl(run_as({}))), printed);
    EXPECT_EQ(times_in(tool_json(run_as({}))["entries"]), printed);
    EXPECT_EQ(tool_json(run_as({"info"}))["selected"], count);
    ASSERT_EQ(tool(run_as({"snapshot", "-o", "part.trace"})).status, 0);
    EXPECT_EQ(times_in(tool_jsonl({"-f", "part.trace"})), printed);
  }
}

TEST_F(Dump, EmptyResultIsValidAndSaysWhy) {
  EXPECT_THAT(tool(with_trace()).err, HasSubstr("holds no events; enable some"));
  write_one_io();
  const Result result = tool(with_trace({"-j", "-c", "9"}));
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(Json::parse(result.out)["entries"], Json::array());
  EXPECT_EQ(result.err, "shmtrace: no event matches the selection\n");
  EXPECT_EQ(tool(with_trace({"-q", "-c", "9"})).err, "");
}

using ConcurrentDump = Dump;

TEST_F(ConcurrentDump, TwoThreadsPrintWhatOneDoes) {
  SKIP_WITHOUT_COMMAND("taskset");
  write_many_requests(10'000);
  save("a.trace");
  for (const std::string form : {"-T", "-j", "--jsonl"}) {
    const Result alone =
        shell("taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') shmtrace -f a.trace " + form);
    EXPECT_GT(alone.out.size(), 1'000'000U) << alone.err;
    EXPECT_TRUE(tool({"-f", "a.trace", form}).out == alone.out) << form;
  }
}

TEST_F(ConcurrentDump, ClosedPipeEndsItQuietlyAndAFullDiskDoesNot) {
  write_many_requests(20'000);
  save("a.trace");
  for (const std::string form : {"", "-j", "--jsonl"}) {
    const Result cut = shell("shmtrace -f a.trace " + form + " | head -c 5");
    EXPECT_EQ(std::tuple(cut.status, cut.out.size(), cut.err), std::tuple(0, 5U, "")) << form;
    const Result full = shell("shmtrace -f a.trace " + form + " > /dev/full");
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, HasSubstr("cannot write to standard output: No space left"));
  }
}

}  // namespace
}  // namespace shmtrace::test
