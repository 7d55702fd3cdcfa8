// Scopes, gauges, logs and waits, from the application's macro to the tools' output.
#include <sys/mman.h>
#include <unistd.h>
#include <shmtrace/shmtrace.hpp>

#include <array>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <thread>

#include "c_sites.h"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Group kSites{"sites", 10};
constexpr ObjectType kCall{"call", 'k'};
constexpr OwnerType kLink{"link", 'n'};

Tracepoint call_new{kSites, "CALL_NEW", begins(kCall)};
Tracepoint call_done{kSites, "CALL_DONE", ends(kCall)};

class Sites : public Sandbox {
 protected:
  /// "TYPE OUTCOME in PARENT'S TYPE" for each object.
  static std::vector<std::string> objects() {
    const std::vector<Json> rows = tool_jsonl({"objects"});
    std::map<Json, std::string> types = {{nullptr, "nothing"}};
    for (const Json& row : rows) EXPECT_TRUE(types.emplace(row["id"], row["type"]).second) << row;
    std::vector<std::string> lines;
    for (const Json& row : rows) {
      lines.push_back(types[row["id"]] + " " + row["outcome"].get<std::string>() + " in " +
                      types.at(row["parent"]));
    }
    return lines;
  }

  static std::vector<std::string> each(const std::string& key, const Command& words = {}) {
    std::vector<std::string> values;
    for (const Json& event : tool_jsonl(words)) {
      if (event["group"] != "control") values.push_back(event.value(key, ""));
    }
    return values;
  }
};

void lookup() { SHMTRACE_SCOPE(kSites, "lookup"); }

TEST_F(Sites, ScopeIsTheChildOfTheScopeAroundItOnItsOwnThreadOrOfAnObject) {
  const Tracer tracer{{.enable = "sites"}};
  int call = 0;
  SHMTRACE(call_new, {.object = &call});
  {
    SHMTRACE_SCOPE(kSites, "serve");
    lookup();
    std::jthread(lookup).join();
    SHMTRACE_SCOPE_IN(kSites, "reply", kCall, &call);
    lookup();
  }
  SHMTRACE(call_done, {.object = &call});
  lookup();
  EXPECT_THAT(objects(), ElementsAre("lookup complete in serve", "lookup complete in nothing",
                                     "lookup complete in reply", "reply complete in call",
                                     "serve complete in nothing", "call complete in nothing",
                                     "lookup complete in nothing"));
  EXPECT_THAT(tool({"latency"}).out, HasSubstr("lookup (_) under serve (_): 1 complete"));
  EXPECT_THAT(tracer.notice(), testing::Not(HasSubstr("Warning")));
}

TEST_F(Sites, ScopeLeftByAnExceptionEnds) {
  const Tracer tracer{{.enable = "sites"}};
  const auto fail = [] {
    SHMTRACE_SCOPE(kSites, "fail");
    throw std::runtime_error("on purpose");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  lookup();
  EXPECT_THAT(objects(), ElementsAre("fail complete in nothing", "lookup complete in nothing"));
}

TEST_F(Sites, ScopeLeftByLongjmpIsIncompleteAndNoParentOfALaterOne) {
  for (const later_place place : {LATER_BESIDE, LATER_DEEPER, LATER_IN_SAME_FRAME}) {
    SCOPED_TRACE(place);
    {
      const Tracer tracer{{.enable = "sites_in_c", .keep_dead = 0}};
      leave_nested_scope_from_c(place);
      EXPECT_THAT(objects(), ElementsAre("later complete in outer", "outer complete in nothing",
                                         "left open in outer"));
    }
    {
      const Tracer tracer{{.enable = "sites_in_c", .keep_dead = 0}};
      leave_scope_from_c(place);
    }
    EXPECT_THAT(objects(), ElementsAre("later complete in nothing", "left open in nothing"));
  }
}

TEST_F(Sites, ScopeThatIsStillRunningHasItsChildren) {
  const Tracer tracer{{.enable = "sites"}};
  SHMTRACE_SCOPE(kSites, "hung");
  lookup();
  EXPECT_THAT(objects(), ElementsAre("lookup complete in hung", "hung open in nothing"));
}

TEST_F(Sites, KeyTellsTheSameIdOfTwoOwnersApart) {
  const Tracer tracer{{.enable = "sites"}};
  const Owner first{kLink, "first"};
  const Owner second{kLink, "second"};
  const std::uint64_t start = now();
  SHMTRACE(call_new, {.owner = first, .object = key(first, UINT32_MAX), .tsc = start});
  SHMTRACE(call_new, {.owner = second, .object = key(second, UINT32_MAX), .tsc = start + 1});
  SHMTRACE(call_done, {.object = key(first, UINT32_MAX), .tsc = start + 2});
  SHMTRACE(call_done, {.object = key(second, UINT32_MAX), .tsc = start + 3});
  EXPECT_THAT(each("id"), ElementsAre("k0", "k1", "k0", "k1"));
}

TEST_F(Sites, CWritesEachKindWithItsTypes) {
  const Tracer tracer{{.enable = "sites_in_c"}};
  write_sites_from_c();
  const std::vector<Json> events = tool_jsonl({});
  ASSERT_EQ(events.size(), 6U);
  EXPECT_EQ(events[0]["name"], "write_sites_from_c_BEGIN");
  EXPECT_EQ(events[1]["args"].dump(), R"({"value":-3})");
  EXPECT_EQ(events[2]["args"]["value"], UINT64_MAX);
  EXPECT_EQ(events[3]["args"]["value"], 0.5);
  EXPECT_EQ(events[4]["text"], "queue has 200 of -5, 0.13");
  EXPECT_THAT(events[4]["file"].get<std::string>(), testing::EndsWith("/c_sites.c"));
  EXPECT_THAT(tracer.notice(), testing::Not(HasSubstr("Warning")));
}

#define LOG_AND_PRINT(...)                                                   \
  SHMTRACE_LOG(kSites, __VA_ARGS__);                                         \
  ASSERT_GT(std::snprintf(printed.data(), printed.size(), __VA_ARGS__), -1); \
  expected.emplace_back(printed.data())

TEST_F(Sites, LogReadsAsPrintfPrintsInEveryForm) {
  const Tracer tracer{{.enable = "sites"}};
  std::array<char, 512> printed{};
  std::vector<std::string> expected;
  LOG_AND_PRINT("100%% plain");
  LOG_AND_PRINT("%d|%5i|%-5u|%#x|%#o|%+ld|% d|%08X", -1, 2, 3U, 255U, 8U, 6L, 7, 0xabcU);
  LOG_AND_PRINT("%u %x %hhd %hu %zu %llu", -1, -2, std::uint8_t{200}, std::int16_t{-1}, sizeof(int),
                ~0ULL);
  LOG_AND_PRINT("%f %.0e %10.3G %a %Lg", 0.5, 1e300, 1e-9F, 1.0, 2.5L);
  LOG_AND_PRINT("%*d|%-*.*s|%c|%3c", -4, 1, 6, 2, "text", 'x', 'y');
  LOG_AND_PRINT("%p %p %8s|%.0s|%d", static_cast<void*>(&printed), nullptr, "%n", "none", true);
  const int line = __LINE__ - 1;
  EXPECT_EQ(each("text"), expected);
  EXPECT_EQ(tool_jsonl({}).back()["line"], line);
  EXPECT_EQ(tool_json({})["entries"][1]["text"], expected[1]);
  EXPECT_THAT(tool({}).out, testing::EndsWith(" sites_test.cpp:" + std::to_string(line) + ": " +
                                              expected.back() + "\n"));
  EXPECT_THAT(each("text", {"--filter", "text ~ \"*plain\""}), ElementsAre("100% plain"));
}

TEST_F(Sites, LogReadsNoFurtherThanItsFormatSays) {
  const Tracer tracer{{.enable = "sites,sites_in_c"}};
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  char* last = std::fill_n(pages, page, 'a') - 2;
  log_unterminated_from_c(last);
  SHMTRACE_LOG(kSites, "%p %.2s %.*s", last, last, 2, last);
  SHMTRACE_LOG(kSites, "%s", pages);
  const std::vector<Json> events = tool_jsonl({});
  ASSERT_EQ(events.size(), 3U);
  EXPECT_THAT(events[0]["text"].get<std::string>(), testing::MatchesRegex("0x[0-9a-f]+ffe aa aa"));
  EXPECT_EQ(events[1]["text"], events[0]["text"]);
  EXPECT_EQ(events[2]["text"], std::string(255, 'a'));
  EXPECT_EQ(events[2]["truncated"], true);
}

TEST_F(Sites, AreListedBeforeTheyRunAndSwitchedAndFilteredByName) {
  const Tracer tracer;
  int evaluations = 0;
  const int line = __LINE__ + 4;
  const auto run_all = [&](int level) {
    SHMTRACE_SCOPE_IN(kSites, "round", kCall, ++evaluations);
    SHMTRACE_GAUGE(kSites, "level", {}, level + 0 * ++evaluations);
    SHMTRACE_LOG(kSites, "one %d", ++evaluations);
    SHMTRACE_LOG(kSites, "other");
  };
  const std::string listed = tool({"events"}).out;
  for (const char* row : {"round_BEGIN .* off +begins round \\(_\\)", "level .* off +gauge",
                          "LOG .* off +sites_test.cpp:[0-9]+: \"one %d\""}) {
    EXPECT_THAT(listed, testing::ContainsRegex(row));
  }
  run_all(1);
  EXPECT_EQ(evaluations, 0);

  ASSERT_EQ(tool({"enable", "round,level,sites:LOG"}).status, 0);
  ASSERT_EQ(tool({"filter", "level", "value > 1"}).status, 0);
  ASSERT_EQ(tool({"filter", "LOG", "line == " + std::to_string(line)}).status, 0);
  run_all(1);
  ASSERT_EQ(tool({"disable", "sites:round"}).status, 0);
  run_all(2);
  EXPECT_THAT(each("name"), ElementsAre("round_BEGIN", "LOG", "round_END", "level", "LOG"));
}

TEST_F(Sites, EachWriteThatASlowSyncDelayedEndsInThatSync) {
  const Result recorded = run({program("shmtrace_record"), "-q", "-f", "out", "--",
                               program("wal_engine"), "-n", "8", "-s", "3", "-d", "20ms", "log"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  const Json sync_end = named(tool_jsonl({"-f", "out"}), "sync_END").at(2);
  int delayed = 0;
  const Json latency = tool_json({"latency", "-f", "out", "--slowest", "100"});
  for (const Json& slow : latency["slowest"]) {
    // Those of the slow commit, and those that queued behind it.
    const auto is_delayed = [&](const Json& event) {
      return event["name"] == "WRITE_QUEUED" && event["tsc"] < sync_end["tsc"] &&
             (event["args"]["commit"] == "0x3" || event["args"]["commit"] == "0x4");
    };
    if (std::ranges::none_of(slow["events"], is_delayed)) continue;
    ++delayed;
    EXPECT_TRUE(std::ranges::any_of(slow["events"], [&](const Json& event) {
      return event["name"] == "sync_END" && event["id"] == sync_end["id"];
    })) << slow;
  }
  EXPECT_GE(delayed, 1);
  EXPECT_FALSE(latency.contains("unmatched_waits"));
}

}  // namespace
}  // namespace shmtrace::test
