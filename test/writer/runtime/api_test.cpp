// What an application writes is what a dump shows.
#include <sys/mman.h>
#include <shmtrace/shmtrace.hpp>

#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <thread>

#include "base/clock.hpp"
#include "c_definitions.h"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

enum class Colour : std::int8_t { red = -1, green = 4, unnamed = 9 };

constexpr Group kFirst{"first", 3};
constexpr Group kSecond{"second", 4};
constexpr ObjectType kJob{"job", 'j'};
constexpr OwnerType kDisk{"disk", 'b'};

Tracepoint types{kFirst,
                 "TYPES",
                 arg<std::uint64_t>("most"),
                 arg<std::int32_t>("negative"),
                 arg<bool>("flag"),
                 arg<double>("ratio"),
                 arg<const void*>("where"),
                 arg<std::string_view>("text"),
                 arg<Colour>("colour", {{Colour::red, "red"}, {Colour::green, "green"}}),
                 arg<Colour>("other")};
Tracepoint job_new{kFirst, "JOB_NEW", begins(kJob)};
Tracepoint job_done{kFirst, "JOB_DONE", ends(kJob)};
Tracepoint note{kSecond, "NOTE", arg<std::string_view>("text")};

class Api : public Sandbox {
 protected:
  static std::vector<std::string> values_of(const std::string& key) {
    std::vector<std::string> values;
    for (const Json& event : tool_jsonl({})) values.push_back(event.value(key, ""));
    return values;
  }
};

TEST_F(Api, EveryArgumentTypeComesBackExactly) {
  const Tracer tracer{{.enable = "all"}};
  SHMTRACE(types, {.size = std::uint64_t{1} << 40}, UINT64_MAX, -5, true, 0.1, nullptr, "a\"b",
           Colour::red, Colour::unnamed);
  const Json event = tool_jsonl({}).at(0);
  EXPECT_EQ(event["size"], std::uint64_t{1} << 40);
  EXPECT_EQ(event["args"],
            Json::parse(R"({"most":18446744073709551615,"negative":-5,"flag":true,"ratio":0.1,
      "where":"0x0","text":"a\"b","colour":"red","other":9})"));
}

TEST_F(Api, CAndCppShareDefinitionsAndWriteTheSame) {
  const Tracer tracer{{.enable = "from_c"}};
  write_types_from_c();
  const Owner owner{c_queue, "queue 3"};
  SHMTRACE(c_types, {.owner = owner, .size = 512}, -8, 65535, INT64_MIN, true, 0.25,
           reinterpret_cast<const void*>(0x1000), static_cast<const char*>(nullptr), C_WRITE);
  const std::vector<Json> events = tool_jsonl({});
  ASSERT_EQ(events.size(), 2U);
  for (const Json& event : events) {
    EXPECT_EQ(event["owner"], "queue 3");
    EXPECT_EQ(event["args"],
              Json::parse(R"json({"tiny":-8,"small":65535,"big":-9223372036854775808,"flag":true,
        "ratio":0.25,"where":"0x1000","text":"(null)","opcode":"write"})json"));
  }
  const Json entries = tool_json({})["entries"];
  EXPECT_EQ(entries[0]["tpoint"], entries[1]["tpoint"]);
  EXPECT_THAT(tracer.notice(), testing::Not(HasSubstr("conflict")));
}

TEST_F(Api, IntegerZeroIsAnObjectAndALeftOutOneIsNot) {
  const Tracer tracer{{.enable = "all"}};
  write_tag_zero_from_c();
  SHMTRACE(job_new, {.object = 0});
  SHMTRACE(job_done, {});
  SHMTRACE(job_done, {.object = static_cast<const void*>(nullptr)});
  SHMTRACE(job_done, {.object = 0});
  EXPECT_THAT(values_of("id"), ElementsAre("c0", "p0", "", "c0", "j0", "", "", "j0"));
  EXPECT_EQ(values_of("parent")[1], "c0");
}

TEST_F(Api, StringOfEachLengthIsReadUpToAnUnmappedPageAndFromEachAlignment) {
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* const memory = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, page, PROT_NONE), 0);
  const Tracer tracer{{.enable = "all"}};
  std::vector<std::string> expected;
  for (std::size_t after = 1; after <= 16; ++after) {
    for (std::size_t length = 0; length <= 40; ++length) {
      std::fill_n(memory, page, 0);
      char* const text = memory + page - after - length;
      std::iota(text, text + length, 'A');
      SHMTRACE(note, {}, static_cast<const char*>(text));
      expected.emplace_back(text);
    }
  }
  std::vector<std::string> shown;
  for (const Json& event : tool_jsonl({})) shown.push_back(event["args"]["text"]);
  EXPECT_EQ(shown, expected);
}

TEST_F(Api, LongStringKeeps255BytesAndSaysThatItWasCut) {
  const Tracer tracer{{.enable = "all"}};
  SHMTRACE(note, {}, std::string(255, 'x'));
  SHMTRACE(note, {}, std::string(300, 'x').c_str());
  const std::vector<Json> events = tool_jsonl({});
  EXPECT_EQ(events.at(0)["args"]["text"], std::string(255, 'x'));
  EXPECT_EQ(events.at(1)["args"], events[0]["args"]);
  EXPECT_FALSE(events[0].contains("truncated"));
  EXPECT_EQ(events[1]["truncated"], true);
}

TEST_F(Api, DisabledTracepointEvaluatesNothing) {
  int evaluations = 0;
  SHMTRACE(job_new, {.object = ++evaluations});
  {
    const Tracer tracer{{.enable = "second"}};
    SHMTRACE(job_new, {.object = ++evaluations});
    EXPECT_EQ(count_evaluations_in_c(), 0);
    EXPECT_TRUE(note.enabled());
  }
  EXPECT_FALSE(note.enabled());
  EXPECT_EQ(evaluations, 0);
}

TEST_F(Api, EventListsSelectByMaskGroupBitAndGlob) {
  const std::vector<std::pair<std::string, std::vector<bool>>> cases = {
      {"0x8", {true, true, false}},        {"10", {false, false, true}},
      {"FIRST:0x2", {true, false, false}}, {"first:job_done+TYPES,second", {false, true, true}},
      {"JOB_*", {true, true, false}},      {"all,!JOB_NEW", {false, true, true}},
      {"", {false, false, false}}};
  for (const auto& [list, expected] : cases) {
    const Tracer tracer{{.enable = list}};
    ASSERT_TRUE(tracer) << tracer.error();
    EXPECT_EQ((std::vector<bool>{job_new.enabled(), job_done.enabled(), note.enabled()}), expected)
        << list;
  }
}

TEST_F(Api, EnvironmentOverridesTheOptions) {
  setenv("SHMTRACE_ENABLE", "second", 1);
  setenv("SHMTRACE_RING_SIZE", "64k", 1);
  const Tracer tracer{{.enable = "first", .ring_size = 8 << 20}};
  const auto before = std::filesystem::file_size(tracer.path());
  ASSERT_TRUE(attach_thread(0));
  EXPECT_EQ(std::filesystem::file_size(tracer.path()) - before, 64U << 10);
  EXPECT_TRUE(note.enabled() && !job_new.enabled());
}

TEST_F(Api, MalformedSettingsAreRefusedByName) {
  EXPECT_THAT(Tracer({.enable = "first,0xZZ"}).error(), HasSubstr("\"0xZZ\""));
  EXPECT_THAT(Tracer({.max_threads = 5000}).error(), HasSubstr("max_threads is 5000"));
  EXPECT_THAT(Tracer({.group = "no such group"}).error(), HasSubstr("no group named"));
  setenv("SHMTRACE_RING_SIZE", "lots", 1);
  EXPECT_THAT(Tracer().error(), HasSubstr("SHMTRACE_RING_SIZE: \"lots\""));
  EXPECT_TRUE(std::filesystem::is_empty(segments()));
}

TEST_F(Api, NoticeSaysWhenARingIsLargerThanAskedFor) {
  {
    const Tracer tracer{{.ring_size = 64}};
    EXPECT_THAT(tracer.notice(), HasSubstr("Warning: ring_size is 64, and counts bytes"));
  }
  const Tracer tracer{{.ring_size = 16 << 10}};
  EXPECT_THAT(tracer.notice(), testing::EndsWith("analysis/debug.\n"));
}

TEST_F(Api, OptionsFromOlderAndNewerHeadersAreTakenOrRefused) {
  const shmtrace_options old = {"old", "all", 0, 0, 5000, 0, 0, nullptr, 0, 0};
  ASSERT_EQ(shmtrace_start_sized(&old, offsetof(shmtrace_options, max_threads)), 0);
  shmtrace_stop();
  struct {
    shmtrace_options known;
    std::uint64_t added;
  } newer{};
  ASSERT_EQ(shmtrace_start_sized(&newer.known, sizeof newer), 0);
  shmtrace_stop();
  newer.added = 1;
  EXPECT_EQ(shmtrace_start_sized(&newer.known, sizeof newer), -E2BIG);
}

TEST_F(Api, NoticeGivesTheMaskTheCommandTheFileAndTypos) {
  const Tracer tracer{{.name = "app", .enable = "first,secnod", .shm_id = 0}};
  EXPECT_EQ(tracer.path(), segments() + "/app_trace.0");
  EXPECT_EQ(tracer.notice(),
            "Tracepoint Group Mask 0x8 specified.\n"
            "Use 'shmtrace -s app -i 0' to capture a snapshot of events at runtime.\n"
            "Or copy " +
                tracer.path() +
                " for offline analysis/debug.\n"
                "Warning: no group or tracepoint is named \"secnod\"; did you mean \"second\"?\n");
  EXPECT_EQ(tool({"-s", "app", "-i", "0"}).status, 0);
}

TEST_F(Api, ConflictingDefinitionsAreReportedAndBothTraced) {
  const Tracer tracer{{.enable = "all"}};
  const Tracepoint twin{kSecond, "NOTE", arg<int>("number")};
  const Tracepoint unnumbered{Group{"high", 64}, "HIGH"};
  SHMTRACE(note, {}, "text");
  SHMTRACE(twin, {}, 7);
  SHMTRACE(unnumbered);
  const Result result = tool({"--jsonl"});
  EXPECT_THAT(result.lines(),
              ElementsAre(HasSubstr(R"("text":"text")"), HasSubstr(R"("number":7)")));
  EXPECT_THAT(result.err, HasSubstr("\"NOTE\" has two conflicting definitions"));
  EXPECT_THAT(result.err, HasSubstr("\"HIGH\" is never traced"));
}

TEST_F(Api, OldEventsNeverShowTheNextOwnerOfTheirSlot) {
  const Tracer tracer{{.enable = "all", .max_owners = 2}};
  for (const char* name : {"one", "two", "three"}) {
    const Owner owner{kDisk, name};
    SHMTRACE(job_new, {.owner = owner});
  }
  EXPECT_THAT(values_of("owner"), ElementsAre("b00", "two", "three"));
}

TEST_F(Api, OwnerWhoseHandleComesRoundAgainKeepsItsOwnEvents) {
  const Tracer tracer{{.enable = "all", .max_owners = 1}};
  for (std::uint32_t generation = 0; generation <= abi::kOwnerGenerations; ++generation) {
    const Owner owner{kDisk, std::to_string(generation)};
    if (generation % abi::kOwnerGenerations == 0) SHMTRACE(job_new, {.owner = owner});
  }
  EXPECT_THAT(values_of("owner"), ElementsAre("b00", "8192"));
}

TEST_F(Api, OwnersMayPrecedeTheTracerMoveAndRunOut) {
  Owner early{kDisk, "early"};
  const Tracer tracer{{.enable = "all", .max_owners = 1}};
  const Owner moved = std::move(early);
  const Owner surplus{kDisk, "surplus"};
  SHMTRACE(job_new, {.owner = moved});
  SHMTRACE(job_new, {.owner = surplus});
  EXPECT_THAT(values_of("owner"), ElementsAre("early", "b16383"));
  EXPECT_THAT(tool({}).err, HasSubstr("raise max_owners"));
}

TEST_F(Api, HeartbeatWritesOneStallPastTheThresholdAndNoneAfterAPause) {
  const Tracer tracer{{.enable = "second", .stall_threshold_ns = 1}};
  ASSERT_TRUE(attach_thread(0));
  heartbeat();
  const std::uint64_t before = system_ns();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  const std::uint64_t slept = system_ns() - before;
  heartbeat();
  heartbeat_pause();
  heartbeat();
  const std::vector<Json> events = tool_jsonl({});
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0]["name"], "STALL");
  EXPECT_GE(events[0]["duration_ns"], slept * 99 / 100);
}

TEST_F(Api, HeartbeatWritesNothingBelowTheThresholdOrWithNothingEnabled) {
  for (const Options& options :
       {Options{.enable = "all", .stall_threshold_ns = 3600 * kNsPerSecond},
        Options{.stall_threshold_ns = 1}}) {
    const Tracer tracer{options};
    for (int turn = 0; turn < 1000; ++turn) heartbeat();
    EXPECT_THAT(tool_jsonl({"-f", tracer.path()}), testing::IsEmpty());
  }
}

TEST_F(Api, TimesCountFromTheStartAndStayTheSameAfterAWrap) {
  const Tracer tracer{{.enable = "all", .ring_size = 16 << 10}};
  for (int i = 0; i < 500; ++i) SHMTRACE(job_new, {.object = i});
  const Json last = tool_jsonl({}).back();
  for (int i = 500; i < 800; ++i) SHMTRACE(job_new, {.object = i});
  const std::vector<Json> after = tool_jsonl({});
  EXPECT_GT(after.at(0)["lost"], 0);
  EXPECT_EQ(after.at(after.size() - 301)["object"], last["object"]);
  EXPECT_EQ(after.at(after.size() - 301)["ns"], last["ns"]);
}

TEST_F(Api, MonotonicClockServesWhereTheCounterDoesNot) {
  ASSERT_EQ(run({program("static_lifetimes")}, {"SHMTRACE_CLOCK=monotonic"}).status, 0);
  const Json info = tool_json({"info"});
  EXPECT_EQ(info["clock"], "monotonic");
  EXPECT_EQ(info["tsc_rate"], kNsPerSecond);
  const Json event = tool_jsonl({}).at(0);
  EXPECT_GE(event["tsc"], info["origin_tsc"]);
  EXPECT_LE(event["tsc"], system_ns());
}

}  // namespace
}  // namespace shmtrace::test
