// Files of each layout that nothing writes to any more.
#include <filesystem>

#include "formats/spdk/spdk_writer.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using Type = SpdkWriter::Type;

class Layout : public Sandbox, public testing::WithParamInterface<char> {
 protected:
  SpdkWriter& create(const std::map<std::uint32_t, std::uint64_t>& slots) {
    writer_.emplace("t", GetParam(), slots);
    define_storage_tracepoints(*writer_, GetParam());
    return *writer_;
  }
  static std::vector<Json> dump(int status = 0) { return tool_jsonl({"-f", "t"}, status); }
  static Json account() { return tool_json({"info", "-f", "t"})["threads"][0]; }

 private:
  std::optional<SpdkWriter> writer_;
};
class ChainedLayout : public Layout {};
class LayoutWithOwners : public Layout {};
using Spdk = Sandbox;

std::string letter(const testing::TestParamInfo<char>& info) { return {info.param}; }
INSTANTIATE_TEST_SUITE_P(Each, Layout, testing::Range('A', 'I'), letter);
INSTANTIATE_TEST_SUITE_P(Each, ChainedLayout, testing::Range('C', 'I'), letter);
INSTANTIATE_TEST_SUITE_P(Each, LayoutWithOwners, testing::Range('F', 'I'), letter);

SpdkWriter::Event note(std::uint64_t seq) {
  return {1000 + seq, kIoNote, 0, {seq, "the text of note number " + std::to_string(seq), ~seq}};
}

TEST_P(Layout, GivesEveryFieldAndLinksAChildToItsParent) {
  SpdkWriter& writer = create({{0, 16}, {101, 16}});
  writer.write(0, {1000, kRequestNew, 0xa0, {std::uint64_t(-3)}});
  writer.write(101, {1500, kIoStart, 0xb0, {0xa0U}, 7, 4096});
  writer.write(101, {3500, kIoDone, 0xb0, {}, 7});
  writer.write(0, {4001, kRequestCompleted, 0xa0});

  EXPECT_EQ(Json(dump()), Json::parse(R"([
    {"lcore":0,"tsc":1000,"ns":0,"name":"TCP_REQ_NEW","group":"nvmf_tcp","object":"0xa0","id":"r0",
     "args":{"qd":-3}},
    {"lcore":101,"tsc":1500,"ns":500,"name":"BDEV_IO_START","group":"bdev","owner":"b07",
     "size":4096,"size_unit":"blocks","object":"0xb0","id":"i0","parent":"r0","args":{"ctx":"0xa0"}},
    {"lcore":101,"tsc":3500,"ns":2500,"name":"BDEV_IO_DONE","group":"bdev","owner":"b07",
     "object":"0xb0","id":"i0","age_ns":2000},
    {"lcore":0,"tsc":4001,"ns":3001,"name":"TCP_REQ_COMPLETED","group":"nvmf_tcp","object":"0xa0",
     "id":"r0","age_ns":3001}])"));
  const Json entry = tool_json({"-f", "t"})["entries"][1];
  EXPECT_EQ(entry.value("related", "none"), GetParam() >= 'D' ? "r0" : "none");
}

TEST_P(Layout, IsNamedByItsReleases) {
  const std::array<const char*, 8> first_releases = {"v19.01", "v19.07", "v21.07", "v21.10",
                                                     "v22.09", "v24.05", "v24.09", "v26.05"};
  create({{0, 16}});
  EXPECT_THAT(tool_json({"info", "-f", "t"})["layout"].get<std::string>(),
              testing::StartsWith(std::string("SPDK ") + first_releases.at(GetParam() - 'A')));
}

TEST_P(Layout, ShowsAllThatSurvivesOfAWrappedAndAQuietRing) {
  SpdkWriter& writer = create({{0, 16}, {1, 16}});
  for (std::uint64_t i = 0; i < 10; ++i) writer.write(1, {5, kRequestNew, 0x900 + i, {i}});
  for (std::uint64_t i = 0; i < 37; ++i) writer.write(0, {100 + i, kRequestNew, 0x100 + i, {i}});

  const auto events = named(dump(), "TCP_REQ_NEW");
  ASSERT_EQ(events.size(), 26U);
  for (std::size_t i = 0; i < 26; ++i) EXPECT_EQ(events[i]["args"]["qd"], i < 10 ? i : i + 11);
  EXPECT_EQ(account()["written"], 37);
  EXPECT_EQ(account()["lost"], 21);
}

TEST_P(Layout, InfersWhereARecorderWasOverrun) {
  SpdkWriter& writer = create({{0, 6}});
  writer.write(0, {100, kIoStart, 0xb0, {0U}});
  writer.write(0, {110, kIoDone, 0xb0});
  writer.write(0, {120, kIoStart, 0xb0, {0U}});
  writer.write(0, {121, kIoStart, 0xc0, {0U}});
  for (int i = 0; i < 3; ++i) writer.miss(0, {500, kIoDone, 0xb0});
  writer.write(0, {9000, kIoStart, 0xb0, {0U}});
  writer.write(0, {9010, kIoDone, 0xc0});

  const auto lines = dump();
  ASSERT_EQ(lines.size(), 7U);
  EXPECT_EQ(lines[4], Json::parse(R"({"lcore":0,"lost":3,"inferred":true})"));
  EXPECT_FALSE(lines[6].contains("age_ns"));
}

TEST_P(Layout, MarksTheHoleThatACutLeavesInARing) {
  SpdkWriter& writer = create({{0, 16}});
  for (std::uint64_t i = 0; i < 20; ++i) {
    writer.write(0, {100 + i, i == 5 ? kIoStart : kIoDone, i == 5 || i == 18 ? 0xb0U : 0xc0U});
  }
  write_file("cut", read_file("t").substr(0, writer.slot_offset(0, 10) + 5));

  const Result result = tool({"-f", "cut", "--jsonl"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("is cut short"));
  const auto lines = parse_lines(result);
  ASSERT_EQ(lines.size(), 11U);
  EXPECT_EQ(lines[0]["tsc"], 104);
  EXPECT_EQ(lines[6]["lost"], 10);
  EXPECT_EQ(lines[9]["tsc"], 118);
  EXPECT_FALSE(lines[9].contains("age_ns"));
}

TEST_P(Layout, CutAtAnyLengthGivesAMessageAndNoSignal) {
  SpdkWriter& writer = create({{0, 16}, {1, 16}});
  for (std::uint64_t i = 0; i < 40; ++i) writer.write(i % 2, {100 + i, kRequestNew, i, {i}});
  std::filesystem::copy_file("t", "cut");
  const std::size_t slots = writer.slot_offset(0, 0);
  for (const std::size_t length : {writer.slot_offset(1, 15), writer.slot_offset(1, 1), slots + 40,
                                   slots, slots - 9, slots - 9000, slots / 2, 70UL, 9UL, 0UL}) {
    std::filesystem::resize_file("cut", length);
    const Result result = tool({"-f", "cut"});
    EXPECT_THAT(result.status, testing::AnyOf(1, 3)) << length << result;
    EXPECT_THAT(result.err, testing::ContainsRegex("cut short|empty")) << length;
  }
}

TEST_P(Layout, WithAShiftedTableIsRefusedAndNotGuessed) {
  create({{0, 16}}).write(0, {100, kRequestNew, 1, {1U}});
  write_file("shifted", read_file("t").insert(16, 8, '\0'));
  const Result result = tool({"-f", "shifted"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("none of the layouts of SPDK v19.01 to v26.09-pre"));
}

TEST_P(Layout, WithoutAClockRateIsRefused) {
  create({{0, 16}}).set_rate(0);
  const Result result = tool({"-f", "t"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("clock rate of 0 Hz"));
}

TEST_P(ChainedLayout, FollowsAChainAcrossTheRingsEnd) {
  SpdkWriter& writer = create({{0, 16}});
  for (std::uint64_t seq = 0; seq < 3; ++seq) writer.write(0, note(seq));
  writer.write(0, {1002, kIoDone});
  writer.write(0, {1002, kIoDone});
  writer.write(0, note(3));  // Slots 14, 15, 0 and 1: the tail of note 0 has lost its head.

  const auto notes = named(dump(), "BDEV_NOTE");
  ASSERT_EQ(notes.size(), 3U);
  EXPECT_EQ(notes[2]["args"],
            Json::parse(R"({"seq":3,"text":"the text of note number 3","check":-4})"));
  EXPECT_EQ(account()["lost"], 1);
}

TEST_P(ChainedLayout, BrokenChainCostsOnlyItsArguments) {
  SpdkWriter& writer = create({{0, 16}, {1, 16}});
  writer.write(0, note(1));
  writer.start(0, note(2), 2);
  writer.write(1, note(3));

  const Result result = tool({"-f", "t", "--jsonl"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("lcore 0 has an event whose chain of arguments is broken"));
  const auto lines = parse_lines(result);
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[1]["args_lost"], true);
  EXPECT_EQ(lines[2]["args"]["seq"], 3);
}

TEST_P(LayoutWithOwners, DescribesAnOwnerOnlyAfterItsRegistration) {
  SpdkWriter& writer = create({{0, 16}});
  writer.describe_owner(256, 200, "Nvme0n1");
  writer.write(0, {100, kIoDone, 1, {}, 256});
  writer.write(0, {300, kIoDone, 2, {}, 256});
  const auto lines = dump();
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0]["owner"], "b256");
  EXPECT_EQ(lines[1]["owner"], "Nvme0n1");
}

TEST_P(LayoutWithOwners, NamesAUserThread) {
  SpdkWriter& writer = create({{1022, 16}, {1023, 16}});
  writer.name_thread(1023, "sixteen_letters!");
  writer.write(1023, {100, kIoDone, 1});
  EXPECT_EQ(dump().at(0)["thread"], "sixteen_letters!");
}

TEST_F(Spdk, EventsBeforeTheClearTimeCountAsCleared) {
  SpdkWriter writer("t", 'H', {{0, 16}});
  define_storage_tracepoints(writer, 'H');
  for (std::uint64_t i = 0; i < 20; ++i) writer.write(0, {100 + i, kIoDone, i});
  writer.clear(117);
  EXPECT_EQ(tool_jsonl({"-f", "t"}).size(), 3U);
  const Json account = tool_json({"info", "-f", "t"})["threads"][0];
  EXPECT_EQ(account["cleared"], 17);
  EXPECT_EQ(account["lost"], 0);
}

TEST_F(Spdk, ReadsARecordingThatLacksTheCountersOfAnIdleLcore) {
  constexpr std::size_t kCounterBytes = 10240;
  SpdkWriter writer("t", 'H', {{0, 0}, {1, 1}});
  define_storage_tracepoints(writer, 'H');
  writer.write(1, {100, kIoDone, 1});
  const std::size_t idle = writer.slot_offset(0, 0) - kCounterBytes - 48;
  write_file("short", read_file("t").replace(idle, 48 + kCounterBytes, 48, '\0'));

  const Result result = tool({"-f", "short", "--jsonl"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("no event is missing"));
  EXPECT_EQ(parse_lines(result).at(0)["lcore"], 1);
}

TEST_F(Spdk, ReadsShortIntegersSplitArgumentsAndTheLongestChain) {
  SpdkWriter writer("t", 'E', {{0, 128}});
  writer.define({64, "SPLIT", 0, 0, false, {{"a", Type::integer, 4}, {"b", Type::pointer}}});
  SpdkWriter::Tracepoint longest{65, "LONGEST"};
  SpdkWriter::Event event{2, 65};
  for (char name = 'a'; name < 'i'; ++name) {
    longest.arguments.push_back({{name}, Type::string, 255});
    event.values.emplace_back(std::string(300, name));
  }
  writer.define(longest);
  writer.write(0, {1, 64, 0, {std::uint64_t(-10), UINT64_MAX}});
  writer.write(0, event);

  const auto lines = tool_jsonl({"-f", "t"});
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0]["args"], Json::parse(R"({"a":4294967286,"b":"0xffffffffffffffff"})"));
  EXPECT_EQ(lines[1]["args"]["h"], std::string(254, 'h'));
}

TEST_F(Spdk, ReadsAStringWithoutItsEndAndTheOldNameOfAGroup) {
  SpdkWriter writer("t", 'B', {{0, 16}});
  writer.define({9 * 64, "IDXD_OP_SUBMIT", 0, 0, false, {{"file", Type::string}}});
  writer.write(0, {1, 9 * 64, 0, {"eight ch and more"}});
  EXPECT_EQ(tool_jsonl({"-f", "t", "-e", "idxd"}).at(0)["args"]["file"], "eight ch");
}

TEST_F(Spdk, TakesEverySelectionFlagInEveryForm) {
  SpdkWriter writer("t", 'G', {{0, 16}, {1, 16}});
  define_storage_tracepoints(writer, 'G');
  writer.write(0, {1000, kRequestNew, 0xa0, {1U}});
  writer.write(1, {2000, kIoStart, 0xb0, {0xa0U}, 0, 65536});
  writer.write(1, {3000, kIoStart, 0xc0, {0U}, 0, 512});
  writer.write(1, {9000, kIoDone, 0xb0});
  const std::map<std::string, std::size_t> counts = {{"-c 1", 3},
                                                     {"-e nvmf_tcp", 1},
                                                     {"-e 0x8", 3},
                                                     {"-e bdev:0x2", 1},
                                                     {"--since 1us --until 2us", 2},
                                                     {"--id i0", 3},
                                                     {"--id i@3000", 1},
                                                     {"--filter 'size >= 64k || age > 5us'", 2}};
  for (const auto& [flags, count] : counts) {
    const std::string command = "shmtrace -f t " + flags;
    EXPECT_EQ(shell(command + " | grep _").lines().size(), count) << flags;
    EXPECT_EQ(shell(command + " --jsonl").lines().size(), count) << flags;
    EXPECT_EQ(Json::parse(shell(command + " -j").out)["entries"].size(), count) << flags;
  }

  const Result result = tool({"-f", "t", "--filter", "size > 1 && ctz == 0"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("column 13"));
  EXPECT_THAT(result.err, HasSubstr("did you mean \"ctx\""));
}

TEST_F(Spdk, EndsFlagOverridesWhichTracepointEndsAnObject) {
  SpdkWriter writer("t", 'G', {{0, 16}});
  define_storage_tracepoints(writer, 'G');
  writer.write(0, {100, kRequestNew, 0xa0, {1U}});
  writer.write(0, {200, kRequestCompleted, 0xa0});
  writer.write(0, {300, kIoStart, 0xb0, {0xa0U}});
  EXPECT_EQ(tool_jsonl({"-f", "t", "--id", "r0"}).size(), 2U);
  EXPECT_EQ(tool_jsonl({"-f", "t", "--id", "r0", "--ends", "BDEV_IO_DONE"}).size(), 3U);
}

}  // namespace
}  // namespace shmtrace::test
