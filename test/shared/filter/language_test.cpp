// What event lists, masks and expressions accept, and what they say when they do not.
#include "base/strings.hpp"
#include "shared/control/trigger.hpp"
#include "shared/filter/compiler.hpp"
#include "shared/filter/lcore_set.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::filter {
namespace {

using catalog::Description;
using catalog::Type;
using testing::HasSubstr;

Description describe(std::string name, std::string group, std::uint32_t group_number,
                     std::uint32_t index, std::vector<catalog::Argument> arguments = {}) {
  Description description;
  description.name = std::move(name);
  description.group = std::move(group);
  description.group_number = group_number;
  description.index_in_group = index;
  description.arguments = std::move(arguments);
  return description;
}

template <class Step>
std::string complaint_of(Step step) {
  try {
    step();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

std::string covered_by(std::string_view text) {
  const std::vector<Description> known = {
      describe("BDEV_IO_START", "bdev", 3, 0), describe("BDEV_IO_DONE", "bdev", 3, 1),
      describe("NVME_SUBMIT", "bdev_nvme", 4, 0), describe("FC_NEW", "fc", 63, 0)};
  std::vector<std::string> names;
  const std::string complaint = complaint_of([&] {
    const EventList list(text, known);
    list.require_known(known);
    for (const Description& each : known) {
      if (list.covers(each)) names.push_back(each.name);
    }
  });
  return complaint + join(names, " ");
}

TEST(EventList, CoversWhatEachFormOfItemNames) {
  const std::string bdev = "BDEV_IO_START BDEV_IO_DONE";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ALL", bdev + " NVME_SUBMIT FC_NEW"},
      {"BDev", bdev},
      {"0x18", bdev + " NVME_SUBMIT"},
      {"18", bdev + " NVME_SUBMIT"},
      {"0xFFFF", bdev + " NVME_SUBMIT"},
      {"0x8000000000000000", "FC_NEW"},
      {"0", ""},
      {"fc", "FC_NEW"},
      {"0xfc", bdev + " NVME_SUBMIT"},
      {"bdev:0x2", "BDEV_IO_DONE"},
      {"0x8:1", "BDEV_IO_START"},
      {"bdev:bdev_io_start+BDEV_IO_DONE", bdev},
      {"bdev*:*", bdev + " NVME_SUBMIT"},
      {"BDEV_*", bdev},
      {" *_done , fc ", "BDEV_IO_DONE FC_NEW"},
      {"bdev,!*START", "BDEV_IO_DONE"},
      {"!bdev", "NVME_SUBMIT FC_NEW"}};
  for (const auto& [list, names] : cases) EXPECT_EQ(covered_by(list), names) << list;
}

TEST(EventList, SaysWhatIsWrongAndTheNearestName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"bdev,", "lacks a name"},
      {"bdev:", "lacks a name"},
      {"a:b:c", "more than one colon"},
      {"!!fc", "more than one \"!\""},
      {"0x1ffffffffffffffff", "64-bit"},
      {"0x4", "covers no tracepoint"},
      {"bdev:0x4", "covers no tracepoint"},
      {"Bdve", "named \"Bdve\"; did you mean \"bdev\"?"},
      {"bdev:FC_NEW", "no tracepoint of that group"},
      {"BDEV_IO_DOME", "did you mean \"BDEV_IO_DONE\"?"},
      {std::string(251, 'x'), "longer than 250"}};
  for (const auto& [list, message] : cases) EXPECT_THAT(covered_by(list), HasSubstr(message));
}

TEST(Cpumask, TakesHexadecimalFtraceWordsAndLists) {
  EXPECT_EQ(parse_cpumask("5"), parse_cpumask("[0,2]"));
  EXPECT_EQ(parse_cpumask("0X1,00000003"), parse_cpumask("[0-1,32]"));
  EXPECT_TRUE(parse_cpumask("0").none());
  for (const char* wrong : {"", "0x", "1,", "g", "[2-1]", "[9999]", "[]"}) {
    EXPECT_THROW(static_cast<void>(parse_cpumask(wrong)), UsageError) << wrong;
  }
}

/// The fields of the kernel's nmi_handler and sched_switch, and a few that only we have.
std::string complaint_about(std::string_view text) {
  const Description fields =
      describe("EVENT", "test", 0, 0,
               {{"handler", Type::pointer},
                {"delta_ns", Type::signed_integer},
                {"handled", Type::signed_integer, 4},
                {"next_comm", Type::string},
                {"prev_prio", Type::signed_integer, 4},
                {"prev_state", Type::signed_integer},
                {"op", Type::unsigned_integer, 1, {{0, "read"}, {1, "write"}}},
                {"load", Type::floating}});
  return complaint_of([&] { check(Expression(text), {&fields, 1}, Side::writer); });
}

TEST(Expression, AgreesWithTheKernelsVerdictsButForTheListedDifferences) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string transcript =
      test::read_file(test::shared_path("ftrace/guest/filter-transcript.txt"));
  const std::vector<std::string_view> lines = split(transcript, '\n');
  std::size_t count = 0;
  std::vector<std::string> only_kernel;
  std::vector<std::string> only_ours;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!lines[i].starts_with("$ echo ")) continue;
    ++count;
    const std::string text(lines[i].substr(8, lines[i].rfind(" > events/") - 9));
    const bool is_ours = text == "0" || complaint_about(text).empty();  // 0 removes a filter.
    const bool is_kernels = lines[i + 1] == "verdict: accepted";
    if (is_ours != is_kernels) (is_ours ? only_ours : only_kernel).push_back(text);
  }
  EXPECT_EQ(count, 55U);
  ASSERT_EQ(only_kernel.size(), 1U);
  EXPECT_THAT(complaint_about(only_kernel[0]), HasSubstr("cannot hold this value"));
  EXPECT_THAT(only_ours, testing::ElementsAre(testing::EndsWith("us")));
}

TEST(Expression, PointsAtTheColumnOfEachMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "column 1: expected a field's name"},
      {"op", "column 3: expected one of =="},
      {"op = 1", "column 4: expected one of =="},
      {"op && op == 1", "column 4: expected one of =="},
      {"op ==", "column 6: expected a value"},
      {"op == 1 or op == 0", "column 9: expected && or ||"},
      {"(op == 1", "column 1: this ( is never closed"},
      {"op == 1)", "column 8: this ) closes nothing"},
      {"comm == 'x", "column 9: this quote is never closed"},
      {"comm == x", "column 9: \"comm\" is a string, so its value needs quotes"},
      {"owner > 'x'", "column 7: \"owner\" is a string, which takes"},
      {"size ~ 1", "column 6: \"size\" is a number"},
      {"size == 08", "column 9: \"size\" is an integer"},
      {"size == 1.5", "column 9: \"size\" is an integer"},
      {"size == -1", "unsigned 64-bit integer, which cannot hold"},
      {"op == 256", "unsigned 8-bit integer, which cannot hold"},
      {"handled < -2147483649", "signed 32-bit integer, which cannot hold"},
      {"op == wirte", "did you mean \"write\"?"},
      {"load & 1", "& needs an integer"},
      {"load > high", "is not a number"},
      {"op == 1 && sise > 1", "column 12: no field is named \"sise\"; did you mean \"size\"?"},
      {"name == 'EVENT'", "only when reading"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(complaint_about(text), HasSubstr(message));
  EXPECT_THAT(complaint_about("op == 1 x"), testing::EndsWith("\n  op == 1 x\n          ^"));
}

TEST(Expression, TakesUpToItsLimitsAndRefusesOneMore) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '(') + "op == 1" + std::string(depth, ')');
  };
  const auto chained = [](std::size_t count) {
    return join(std::vector<std::string>(count, "op==1"), "||");
  };
  const auto padded = [](std::size_t bytes) {
    return "comm=='" + std::string(bytes - 8, 'x') + "'";
  };
  EXPECT_EQ(
      complaint_about(nested(16)) + complaint_about(chained(32)) + complaint_about(padded(511)),
      "");
  EXPECT_THAT(complaint_about(nested(17)), HasSubstr("deeper than 16"));
  EXPECT_THAT(complaint_about(std::string(400, '!') + "op == 1"), HasSubstr("deeper than 16"));
  EXPECT_THAT(complaint_about(chained(33)), HasSubstr("more than 32 comparisons"));
  EXPECT_THAT(complaint_about(padded(512)), HasSubstr("the limit is 511"));
}

TEST(Glob, MatchesAsTheKernelsDoes) {
  for (const auto& [pattern, text] :
       std::vector<std::pair<const char*, const char*>>{{"", ""},
                                                        {"**", ""},
                                                        {"a*b*c", "abxbc"},
                                                        {"?x", "ax"},
                                                        {"[0-3]", "2"},
                                                        {"[!a-c]", "d"},
                                                        {"[]]", "]"},
                                                        {"\\*", "*"},
                                                        {"[a", "[a"},
                                                        {"[a-]", "-"}}) {
    EXPECT_TRUE(vm::glob_matches(pattern, text)) << pattern;
  }
  for (const auto& [pattern, text] : std::vector<std::pair<const char*, const char*>>{
           {"", "a"}, {"?", ""}, {"a*b", "abc"}, {"[0-3]", "4"}, {"[!a-c]", "b"}, {"\\*", "a"}}) {
    EXPECT_FALSE(vm::glob_matches(pattern, text)) << pattern;
  }
  EXPECT_FALSE(
      vm::glob_matches(join(std::vector<std::string>(200, "a"), "*") + "b", std::string(255, 'a')));
}

TEST(Program, IsRefusedIfItIsDamagedLoopsOrReadsOutsideItself) {
  const abi::Program good =
      compile(Expression("size > 1 && comm == 'x'"), {}, Side::writer).program;
  const auto verifies = [&](auto change, bool is_signed_again = true) {
    abi::Program program = good;
    change(program);
    if (is_signed_again) program.checksum = abi::checksum_of(program);
    return vm::verify(program);
  };
  EXPECT_TRUE(verifies([](abi::Program& p) { p.code[0].constant = 2; }));
  EXPECT_FALSE(verifies([](abi::Program& p) { p.code[0].constant = 2; }, false));
  EXPECT_FALSE(verifies([](abi::Program& p) { p.code[1].if_true = 1; }));
  EXPECT_FALSE(verifies([](abi::Program& p) { p.code[0].if_false = 2; }));
  EXPECT_FALSE(verifies([](abi::Program& p) { p.code[1].constant = 512ULL << 32 | 1; }));
  EXPECT_FALSE(verifies([](abi::Program& p) { p.length = 33; }));
}

TEST(Trigger, TakesWhatFtraceTakesAndPrints) {
  const control::TriggerCommand counted = control::parse_trigger(" traceon:3 if(size > 1)");
  EXPECT_EQ(counted.action, abi::Action::trace_on);
  EXPECT_EQ(counted.count, 3U);
  EXPECT_TRUE(counted.condition);
  EXPECT_EQ(control::parse_trigger("traceoff:count=2").count, 2U);
  EXPECT_EQ(control::parse_trigger("traceoff:unlimited").count, abi::kUnlimited);
  EXPECT_TRUE(control::parse_trigger("!traceoff").removes);
  for (const char* wrong : {"", "!", "traceoff:", "traceoff:-1", "traceoff if", "traceoff iffy"}) {
    EXPECT_THROW(static_cast<void>(control::parse_trigger(wrong)), UsageError) << wrong;
  }
}

}  // namespace
}  // namespace shmtrace::filter
