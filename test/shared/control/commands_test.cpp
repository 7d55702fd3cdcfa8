// Each command against a running process, judged by the events that follow.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "formats/segment/controller.hpp"
#include "shared/control/application.hpp"
#include "support/json.hpp"

namespace shmtrace::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Steering = WithApplication;

Json state_of(const std::string& tracepoint, Command flags = {}) {
  flags.insert(flags.begin(), {"events", tracepoint});
  return tool_json(flags)["groups"][0]["tracepoints"][0];
}

void expect_refusal(const Command& words, int status, const std::string& message) {
  const Result result = tool(words);
  EXPECT_EQ(result.status, status) << words.front() << ": " << result;
  EXPECT_THAT(result.err, HasSubstr(message));
}

TEST_F(Steering, EnableAndDisableSwitchOnlyWhatTheyNameAndAreLogged) {
  start("");
  ask("tick 1");
  steer({"enable", "-s", "steered", "net"});
  ask("tick 2; start 1");
  steer({"enable", "-p", std::to_string(application().pid()), "io_*"});
  steer({"disable", "0x10"});
  ask("tick 3; start 2");
  EXPECT_THAT(history(), ElementsAre("CHANGE enable net", "TICK 2", "CHANGE enable io_*",
                                     "CHANGE disable 0x10", "IO_START"));
}

TEST_F(Steering, OffFreezesTheRingsAndOnKeepsWhatWasEnabledMeanwhile) {
  start("net");
  ask("tick 1");
  steer({"off"});
  steer({"enable", "bdev"});
  ask("tick 2; start 1");
  EXPECT_EQ(tool_json({"events"})["on"], false);
  steer({"on"});
  ask("tick 3; start 2");
  EXPECT_THAT(history(), ElementsAre("TICK 1", "CHANGE off", "CHANGE enable bdev", "CHANGE on",
                                     "TICK 3", "IO_START"));
  EXPECT_EQ(sum_of(tool_json({"info"})["threads"], "lost"), 0U);
}

TEST_F(Steering, CpumaskSilencesOtherLcoresIncludingThoseThatAttachLater) {
  start("net");
  ask("tick 1");
  steer({"cpumask", "[2,129]"});
  ask("tick 2; lcore 2 tick 3; lcore 1 tick 4; lcore 129 tick 5");
  EXPECT_EQ(tool_json({"events"})["cpumask"], "0x200000000000000000000000000000004");
  steer({"cpumask", "all"});
  ask("tick 6");
  EXPECT_THAT(ticks(), ElementsAre(1, 3, 5, 6));
}

TEST_F(Steering, MarkTakesItsPlaceAndClearHidesButCountsEarlierEvents) {
  start("net");
  ask("tick 1 2");
  steer({"mark", "pulled", "the cable"});
  ask("tick 3");
  EXPECT_THAT(history(), ElementsAre("TICK 1", "TICK 2", "MARK pulled the cable", "TICK 3"));
  steer({"clear"});
  ask("tick 4");
  EXPECT_THAT(history(), ElementsAre("CHANGE clear", "TICK 4"));
  const Json thread = tool_json({"info"})["threads"][0];
  EXPECT_EQ(thread["written"], 4);
  EXPECT_EQ(thread["cleared"], 3);
  expect_refusal({"mark", std::string(440, 'x')}, 2, "the limit is 439");
}

TEST_F(Steering, FilterWritesOnlyMatchesUntilItIsRemoved) {
  start("net");
  steer({"filter", "TICK", "n >= 2 && n != 3"});
  ask("tick 1 2 3 4");
  EXPECT_EQ(state_of("TICK")["filter"], "n >= 2 && n != 3");
  steer({"filter", "TICK", "0"});
  ask("tick 1");
  steer({"filter", "TICK", "n == 9"});
  ask("tick 8 9");
  steer({"filter", "TICK"});
  ask("tick 7");
  EXPECT_THAT(ticks(), ElementsAre(2, 4, 1, 9, 7));
  EXPECT_EQ(sum_of(tool_json({"info"})["threads"], "written"), 5U);
}

TEST_F(Steering, FilterOnOwnersCoversLaterOwnersAndNotTheirSuccessors) {
  start("net");
  ask("disk Nvme0n1");
  steer({"filter", "all", "owner ~ \"Nvme7*\""});
  ask("tick 1; disk Nvme7n1; tick 2; release Nvme7n1; disk Malloc0; tick 3; disk Nvme7n2; tick 4");
  EXPECT_THAT(ticks(), ElementsAre(2, 4));
}

TEST_F(Steering, FilterLeavesAloneAndNamesTracepointsWithoutItsField) {
  start("bdev");
  const Result result = tool({"filter", "bdev", "status < 0"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("IO_START"));
  ask("start 1; done 1 0; start 2; done 2 -5");
  EXPECT_THAT(history(),
              ElementsAre("CHANGE filter bdev status < 0", "IO_START", "IO_START", "IO_DONE"));
}

TEST_F(Steering, EveryChangeThatCouldHideAnEventCutsTheObjectsInFlight) {
  start("all");
  const std::vector<std::pair<Command, Command>> interruptions = {
      {{"off"}, {"on"}},
      {{"disable", "bdev"}, {"enable", "bdev"}},
      {{"cpumask", "0x2"}, {"cpumask", "all"}},
      {{"filter", "bdev", "size == 1"}, {"filter", "bdev"}}};
  for (const auto& [stop, resume] : interruptions) {
    ask("start 1");
    steer(stop);
    ask("done 1 0; start 1");  // Unseen, so an age from the first start would be false.
    steer(resume);
    ask("done 1 0");
    EXPECT_FALSE(named(tool_jsonl({}), "IO_DONE").back().contains("age_ns")) << stop.front();
  }
  steer({"trigger", "TICK", "traceoff if n == 1"});
  steer({"trigger", "TICK", "traceon if n == 2"});
  ask("start 1; tick 1; done 1 0; start 1; tick 2; done 1 0");
  EXPECT_FALSE(named(tool_jsonl({}), "IO_DONE").back().contains("age_ns"));
}

TEST_F(Steering, ChangesThatHideNothingOfAnObjectLeaveItWhole) {
  start("all");
  ask("lcore 1 tick 1; start 1");
  for (const Command& words : std::vector<Command>{{"disable", "net"},
                                                   {"enable", "bdev"},
                                                   {"on"},
                                                   {"cpumask", "0x1"},
                                                   {"filter", "net", "n == 1"},
                                                   {"trigger", "bdev", "traceoff if size == 1"},
                                                   {"mark", "note"}}) {
    steer(words);
  }
  ask("done 1 0");
  EXPECT_TRUE(named(tool_jsonl({}), "IO_DONE").back().contains("age_ns"));
}

TEST_F(Steering, TraceoffMakesTheTriggeringEventTheLastAndCountsDown) {
  start("all");
  steer({"trigger", "IO_DONE", "traceoff:2 if status < 0"});
  ask("done 1 0; tick 1; done 2 -5; done 3 -5; tick 2; lcore 1 tick 3");
  EXPECT_THAT(history(), ElementsAre("CHANGE trigger IO_DONE traceoff:2 if status < 0", "IO_DONE",
                                     "TICK 1", "IO_DONE", "CHANGE traceoff triggered on lcore 0"));
  EXPECT_EQ(state_of("IO_DONE")["triggers"][0], "traceoff:count=1 if status < 0");
  steer({"on"});
  ask("tick 4; done 4 -5; tick 5");
  steer({"on"});
  ask("done 5 -5; tick 6");
  EXPECT_THAT(ticks(), ElementsAre(1, 4, 6));
}

TEST_F(Steering, TraceonMakesTheTriggeringEventTheFirst) {
  start("all");
  steer({"off"});
  steer({"trigger", "TICK", "traceon:1 if n == 3"});
  ask("tick 1 2; start 1; tick 3 4");
  steer({"off"});
  ask("tick 3 5");
  EXPECT_THAT(ticks(), ElementsAre(3, 4));
  EXPECT_THAT(named(tool_jsonl({}), "IO_START"), IsEmpty());
}

TEST_F(Steering, TriggerFiresOnADisabledTracepointWithoutWritingIt) {
  start("net");
  steer({"trigger", "IO_START", "traceoff"});
  ask("tick 1; start 1; tick 2");
  steer({"trigger", "IO_START", "!traceoff"});
  steer({"on"});
  ask("start 2; tick 3");
  EXPECT_THAT(ticks(), ElementsAre(1, 3));
  EXPECT_THAT(named(tool_jsonl({}), "IO_START"), IsEmpty());
  expect_refusal({"trigger", "IO_START", "!traceoff"}, 1, "has no traceoff trigger");
}

TEST_F(Steering, FutureRulesAndAllCoverAPluginThatRegistersLater) {
  start("");
  expect_refusal({"enable", "plugin"}, 2, "--future");
  steer({"enable", "--future", "plugin"});
  ask("plugin; tick 1");
  EXPECT_THAT(history(), ElementsAre("CHANGE enable plugin", "PLUGGED"));
}

TEST_F(Steering, LaterRulesWinForAPluginThatRegistersLater) {
  start("all");
  steer({"disable", "--future", "PLUG*"});
  ask("plugin; tick 1");
  EXPECT_THAT(history(), ElementsAre("CHANGE disable PLUG*", "TICK 1"));
}

TEST_F(Steering, WrongWordsAreRefusedAndChangeNothing) {
  start("net");
  const Json before = tool_json({"events"});
  expect_refusal({"enable", "bdev,nett"}, 2, "did you mean \"net\"?");
  expect_refusal({"disable", "net,bdev:IO_STRAT"}, 2, "did you mean \"IO_START\"?");
  expect_refusal({"filter", "bdev", "staus < 0"}, 2, "did you mean \"status\"?");
  expect_refusal({"filter", "net", "age > 1ms"}, 2, "only when reading");
  expect_refusal({"filter", "all", "n == 1 && status == 1"}, 2, "has all of");
  expect_refusal({"trigger", "net", "stacktrace"}, 2, "neither traceon nor traceoff");
  expect_refusal({"trigger", "net", "traceoff:x"}, 2, "count");
  expect_refusal({"trigger", "net", "traceoff n == 1"}, 2, "\"if\"");
  expect_refusal({"cpumask", "0xg"}, 2, "is not a mask");
  EXPECT_EQ(tool_json({"events"}), before);
  ask("tick 1");
  EXPECT_THAT(history(), ElementsAre("TICK 1"));
}

TEST_F(Steering, EventsListsMasksFieldsAndEverySwitch) {
  start("bdev");
  steer({"filter", "IO_DONE", "status != 0"});
  steer({"trigger", "IO_DONE", "traceoff"});
  const Json groups = tool_json({"events"})["groups"];
  EXPECT_EQ(groups[0]["mask"], "0x8");
  EXPECT_EQ(groups[1]["tracepoints"][0]["enabled"], false);
  EXPECT_EQ(groups[0]["tracepoints"][1]["fields"].back(),
            Json({{"name", "status"}, {"type", "i32"}, {"size", 4}, {"signed", true}}));
  const std::string text = tool({"events", "--format"}).out;
  EXPECT_THAT(text, HasSubstr("filter: status != 0; trigger: traceoff:unlimited"));
  EXPECT_THAT(text, testing::ContainsRegex("field:i32 status; +size:4; +signed:1;"));
}

TEST_F(Steering, RecordingsKeepTheChangesTheCutsAndTheLastSwitches) {
  start("all");
  Process recorder({program("shmtrace_record"), "-s", "steered", "-f", "run.trace"});
  ASSERT_TRUE(recorder.prints("recording"));
  ask("start 1");
  steer({"off"});
  steer({"mark", "paused"});
  steer({"on"});
  steer({"filter", "net", "n == 2"});
  ask("done 1 0; tick 1 2");
  application().wait();
  ASSERT_EQ(recorder.wait().status, 0);
  EXPECT_THAT(history({"-f", "run.trace"}),
              ElementsAre("IO_START", "CHANGE off", "MARK paused", "CHANGE on",
                          "CHANGE filter net n == 2", "IO_DONE", "TICK 2"));
  EXPECT_FALSE(named(tool_jsonl({"-f", "run.trace"}), "IO_DONE").at(0).contains("age_ns"));
  EXPECT_EQ(state_of("TICK", {"-f", "run.trace"})["filter"], "n == 2");
  expect_refusal({"off", "-f", "run.trace"}, 1, "no process to steer");
}

TEST_F(Steering, DeadAndCopiedSegmentsAreRefusedAndLeftAsTheyAre) {
  start("net");
  std::filesystem::copy_file(path(), "copy");
  expect_refusal({"off", "-f", "copy"}, 1, "this is a copy");
  application().stop(SIGKILL);
  const std::string before = read_file(path());
  for (const Command& words : std::vector<Command>{{"off"}, {"clear"}, {"enable", "all"}}) {
    expect_refusal(words, 1, "it has ended");
  }
  EXPECT_TRUE(read_file(path()) == before);
}

TEST_F(Steering, ReadOnlySegmentIsReadButNotSteered) {
  start("net");
  ask("tick 1");
  ASSERT_EQ(chmod(path().c_str(), 0444), 0);
  // Root may write anything, and another user may be unable to reach the build directory.
  const File binary = File::open(program("shmtrace"));
  const auto as_reader = [&](const char* command) {
    return Process([&] {
             constexpr uid_t kNobody = 65534;
             if (geteuid() == 0 && setuid(kNobody) != 0) return 126;
             const char* words[] = {"shmtrace", command, "-f", path().c_str(), nullptr};
             return fexecve(binary.fd(), const_cast<char**>(words), environ);
           })
        .wait();
  };
  EXPECT_THAT(as_reader("dump").out, HasSubstr("TICK"));
  const Result refused = as_reader("off");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("needs write access"));
}

TEST_F(Steering, SpdkSegmentIsRefusedWithTheWayToSteerIt) {
  SKIP_WITHOUT_SHARED_FILES();
  ASSERT_EQ(run({"zstd", "-d", shared_path("spdk/corpus/v26.05/unwrapped.trace.zst"), "-o", "spdk"})
                .status,
            0);
  expect_refusal({"enable", "-f", "spdk", "all"}, 1, "SPDK's own RPCs");
}

TEST_F(Steering, StoppedControllerHoldsUpOtherControllersButNotTheApplication) {
  start("net");
  {
    const segment::Controller holder(path());
    ask("tick 1; plugin");
    expect_refusal({"off"}, 1, "another command has been changing");
  }
  steer({"off"});
  EXPECT_THAT(history(), ElementsAre("TICK 1", "CHANGE off"));
}

TEST_F(Steering, MoreChangesThanTheLogHoldsAreCountedAndStillCut) {
  start("all");
  ask("start 1");
  {
    segment::Controller controller(path());
    controller.panel().set_writing(false);
    ask("done 1 0; start 1");
    controller.panel().set_writing(true);
    for (int i = 0; i < 300; ++i) controller.panel().set_filter("net", "");
  }
  ask("done 1 0");
  const std::vector<Json> events = tool_jsonl({});
  EXPECT_EQ(sum_of(events, "lost_changes"), 302U - 256U);
  EXPECT_FALSE(named(events, "IO_DONE").at(0).contains("age_ns"));
}

TEST_F(Steering, CallsInCSteerTheirOwnProcess) {
  const Result result = run({program("steered_from_c")});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(ticks(), ElementsAre(1, 2, 3));
  EXPECT_THAT(history(), Contains("MARK from C"));
}

using Follow = WithApplication;

TEST_F(Follow, PrintsOldThenNewEventsInOrderAndEndsWithTheApplication) {
  start("all");
  ask("tick 1");
  Process follower({program("shmtrace"), "--follow", "--jsonl"});
  ASSERT_TRUE(follower.prints("\"n\":1"));
  ask("lcore 3 tick 2; disk Nvme0n1; start 1; plugin");
  ASSERT_TRUE(follower.prints("PLUGGED"));
  steer({"mark", "note"});
  ask("done 1 0");
  application().wait();
  const Result result = follower.wait();
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.lines().size(), 6U);
  EXPECT_EQ(result.out, tool({"--jsonl"}).out);
}

TEST_F(Follow, SelectsAndEndsCleanlyOnInterrupt) {
  start("all");
  Process follower({program("shmtrace"), "--follow", "--jsonl", "-e", "net", "--filter", "n > 1"});
  ask("tick 1; start 1; tick 2");
  ASSERT_TRUE(follower.prints("\"n\":2"));
  ask("tick 3");
  const Result result = follower.stop(SIGINT);
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.lines().size(), 2U) << result;
}

TEST_F(Follow, AccountsForEveryEventThatOverranIt) {
  start("all");
  ask("tick 1");
  Process follower({program("shmtrace"), "--follow", "--jsonl"});
  ASSERT_TRUE(follower.prints("\"n\":1"));
  follower.pause();
  ask("flood 30000");
  follower.signal(SIGCONT);
  application().wait();
  const std::vector<Json> events = parse_lines(follower.wait());
  EXPECT_GT(sum_of(events, "lost"), 0U);
  EXPECT_EQ(sum_of(events, "lost") + named(events, "TICK").size(), 30001U);
}

TEST_F(Follow, EndsQuietlyWhenItsReaderLeavesAnIdleTrace) {
  start("all");
  ask("tick 1");
  const Result result = shell("shmtrace --follow -s steered | grep -m1 TICK");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.err, "");
}

}  // namespace
}  // namespace shmtrace::test
