// What SPDK's numbers, owners and Fibre Channel events mean, in its files and in our copies.
#include "formats/spdk/spdk_writer.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using Counts = std::map<std::string, int>;

class SpdkNames : public Sandbox, public testing::WithParamInterface<bool> {
 protected:
  static constexpr std::uint16_t kSubmit = 13 * 64;

  SpdkNames() {
    define_storage_tracepoints(writer_, 'H');
    writer_.define({kIoStart, "BDEV_IO_START", 2, 2, true, {{"type"}}});
    writer_.define_object_type(4, 'p');
    writer_.define_owner_type(4, 'q');
    writer_.define({kSubmit, "NVME_TCP_SUBMIT", 4, 4, true, {{"cid"}, {"opc"}}});
    writer_.define({kSubmit + 1, "NVME_TCP_COMPLETE", 4, 4});
  }

  void io(std::uint64_t type, std::uint16_t owner = 0) {
    writer_.write(0, {++now_, kIoStart, 0xb0, {type}, owner, 8});
    writer_.write(0, {++now_, kIoDone, 0xb0, {}, owner});
  }
  void command(std::uint16_t queue, std::uint64_t array, std::uint64_t cid, std::uint64_t opcode) {
    writer_.write(0, {++now_, kSubmit, array + 0x440 * cid, {cid, opcode}, queue});
    writer_.write(0, {++now_, kSubmit + 1, array + 0x440 * cid, {}, queue});
  }

  static std::string path() {
    if (!GetParam()) return "t";
    EXPECT_EQ(tool({"snapshot", "-f", "t", "-o", "copy"}).status, 0);
    return "copy";
  }
  static Counts by(const std::string& field) {
    Counts counts;
    const Json latency = tool_json({"latency", "-f", path(), "--by", field});
    for (const Json& group : latency["layers"][0]["groups"]) {
      const Json& value = group["value"];
      counts[value.is_string() ? value.get<std::string>() : value.dump()] = group["total"]["count"];
    }
    return counts;
  }

  SpdkWriter writer_{"t", 'H', {{0, 128}}};
  std::uint64_t now_ = 100;
};
INSTANTIATE_TEST_SUITE_P(OriginalAndCopy, SpdkNames, testing::Bool());

TEST_P(SpdkNames, GroupsNameABdevTypeAndJsonKeepsItsNumber) {
  for (const std::uint64_t type : {1, 2, 2, 99}) io(type);
  EXPECT_EQ(by("type"), (Counts{{"read", 1}, {"write", 2}, {"99", 1}}));
  EXPECT_EQ(tool_jsonl({"-f", path()})[0]["args"]["type"], 1);
  EXPECT_EQ(tool_json({"-f", path()})["entries"][0]["args"][0], 1);
  EXPECT_EQ(tool_jsonl({"objects", "-f", path()})[0]["args"]["type"], 1);
}

TEST_P(SpdkNames, TextNamesNumbersAndJsonLinesGiveTheUnitOfASize) {
  io(1);
  command(0, 0x1000, 0, 2);
  EXPECT_THAT(tool({"-f", path()}).out,
              AllOf(HasSubstr("type:  read\n"), HasSubstr("opc:   get_log_page\n")));
  EXPECT_THAT(tool({"latency", "-f", path(), "--slowest", "2"}).out, HasSubstr("type=read"));
  const auto lines = tool_jsonl({"-f", path()});
  EXPECT_EQ(lines[0].value("size_unit", ""), "blocks");
  EXPECT_FALSE(lines[1].contains("size_unit"));
}

TEST_P(SpdkNames, OpcodeMeansAnotherThingOnTheAdminQueue) {
  command(0, 0x1000, 0, 2);
  command(1, 0x9000, 0, 2);
  EXPECT_EQ(by("opc"), (Counts{{"get_log_page", 1}, {"read", 1}}));
}

TEST_P(SpdkNames, OwnersWithOneDescriptionStayApart) {
  writer_.describe_owner(256, 1, "session");
  writer_.describe_owner(257, 1, "session");
  writer_.describe_owner(258, 1, "other");
  for (const int owner : {256, 257, 257, 258}) io(1, static_cast<std::uint16_t>(owner));
  EXPECT_EQ(by("owner"), (Counts{{"session (b256)", 1}, {"session (b257)", 2}, {"other", 1}}));
}

TEST_P(SpdkNames, CommandsGoByConnectionThoughTheirQueuesShareANumber) {
  for (const std::uint64_t cid : {0, 1, 2}) command(1, 0x10000, cid, 2);
  for (const std::uint64_t cid : {3, 4}) command(1, 0x90000, cid, 2);
  command(1, 0x10000, 0, 0x7f);  // It connects again, with the same memory.
  EXPECT_EQ(by("owner"),
            (Counts{{"q01 connection 0", 3}, {"q01 connection 1", 2}, {"q01 connection 2", 1}}));
}

TEST_P(SpdkNames, FibreChannelRequestEndsAtATracepointWithoutAType) {
  constexpr std::uint16_t kNew = 8 * 64;
  writer_.define_object_type(0xa0, 'r');
  writer_.define({kNew, "FC_NEW", 0, 0xa0, true});
  writer_.define({kNew + 1, "FC_PENDING"});
  writer_.define({kNew + 2, "FC_SUCCESS"});
  writer_.define({kNew + 3, "FC_REQ_FAILED"});
  for (const int step : {0, 1, 2, 0, 3})
    writer_.write(0, {now_ += 10, static_cast<std::uint16_t>(kNew + step), 0xf0});
  const Json total = tool_json({"latency", "-f", path()})["layers"][0]["total"];
  EXPECT_EQ(total["count"], 2);
  EXPECT_EQ(total["max_ns"], 20);
}

}  // namespace
}  // namespace shmtrace::test
