// Tracepoints that are defined and written by calls alone.
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <bit>
#include <cerrno>

#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using Defined = Sandbox;

TEST_F(Defined, TracepointHasItsRoleTypesAndLinks) {
  const int outer = shmtrace_define("calls", 12, "OUTER", "begins outer:o");
  const Tracer tracer{{.enable = "calls"}};
  const char* const items =
      " Begins  inner:n,u8 small, i64 big, bool flag, double ratio, str text,"
      "parent of other:x outer:o, waits_for on outer:o, ";
  const int inner = shmtrace_define("calls", 12, "INNER", items);
  ASSERT_GT(inner, 0) << shmtrace_error();
  EXPECT_EQ(shmtrace_define("calls", 12, "INNER", items), inner);
  const int gauge = shmtrace_define("calls", 12, "depth", "gauge i64");

  const std::string text(300, 'a');
  const std::array<shmtrace_value, 7> args = {{{200, nullptr},
                                               {UINT64_MAX, nullptr},
                                               {1, nullptr},
                                               {std::bit_cast<std::uint64_t>(0.5), nullptr},
                                               {text.size(), text.data()}}};
  ASSERT_EQ(shmtrace_emit(outer, 0, 0, 0, 0, nullptr, 0), 0);
  const std::uint64_t ticks = shmtrace_ticks();
  ASSERT_EQ(shmtrace_emit(inner, 0, 512, 7, ticks, args.data(), args.size()), 0);
  ASSERT_EQ(shmtrace_emit(gauge, 0, 0, 0, 0, &args[1], 1), 0);

  const std::vector<Json> events = tool_jsonl({});
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[1]["args"], Json({{"small", 200},
                                     {"big", -1},
                                     {"flag", true},
                                     {"ratio", 0.5},
                                     {"text", text.substr(0, 255)},
                                     {"of", "0x0"},
                                     {"on", "0x0"}}));
  EXPECT_EQ(events[1]["tsc"], ticks);
  EXPECT_EQ(events[1]["size"], 512);
  EXPECT_EQ(events[1]["parent"], "o0");
  EXPECT_EQ(events[1]["truncated"], true);
  EXPECT_EQ(events[2]["args"]["value"], -1);
  const std::vector<Json> objects = tool_jsonl({"objects"});
  EXPECT_EQ(objects.at(1)["waits_for"], Json::array({objects.at(0)["handle"]}));
}

TEST_F(Defined, TracepointFollowsItsSwitchAndFilterAcrossBlocks) {
  const Tracer tracer;
  const int count = shmtrace_define("calls", 12, "COUNT", "u32 number");
  EXPECT_EQ(shmtrace_is_on(count), 0);
  ASSERT_TRUE(enable("COUNT"));
  EXPECT_EQ(shmtrace_is_on(count), 1);
  for (std::uint64_t number = 0; number < 1000; ++number) {
    if (number == 500) {
      ASSERT_TRUE(set_filter("COUNT", "number >= 900"));
    }
    const shmtrace_value value{number, nullptr};
    ASSERT_EQ(shmtrace_emit(count, 0, 0, 0, 0, &value, 1), 0);
  }
  EXPECT_EQ(named(tool_jsonl({}), "COUNT").size(), 600U);
}

TEST_F(Defined, WrongItemsNumbersAndCountsAreRefused) {
  for (const auto& [items, cause] : {std::pair("u33 slot", "item \"u33 slot\""),
                                     {"u32", "item \"u32\""},
                                     {"begins put", "type \"put\""},
                                     {"begins put:7", "not a letter"},
                                     {"begins a:a, ends a:a", "more than one role"},
                                     {"waits_for on a:a", "no object of its own"},
                                     {"gauge str", "item \"gauge str\""},
                                     {"gauge i64, u8 more", "no other item"},
                                     {"u8 a, u8 a", "two arguments"}}) {
    EXPECT_EQ(shmtrace_define("calls", 12, "WRONG", items), -EINVAL) << items;
    EXPECT_THAT(shmtrace_error(), HasSubstr(cause));
  }
  EXPECT_EQ(shmtrace_define(nullptr, 0, nullptr, nullptr), -EINVAL);
  const int one = shmtrace_define("calls", 12, "ONE", "u8 a");
  EXPECT_EQ(shmtrace_emit(one, 0, 0, 0, 0, nullptr, 0), -EINVAL);
  EXPECT_EQ(shmtrace_emit(one, 0, 0, 0, 0, nullptr, 1), -EINVAL);
  for (const int number : {-EINVAL, 0, one + 1, 1 << 20}) {
    EXPECT_EQ(shmtrace_emit(number, 0, 0, 0, 0, nullptr, 0), -ENOENT);
    EXPECT_EQ(shmtrace_is_on(number), 0);
  }
}

}  // namespace
}  // namespace shmtrace::test
