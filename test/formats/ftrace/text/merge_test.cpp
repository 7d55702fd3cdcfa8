// ftrace text on the timeline of an application's trace.
#include "formats/spdk/spdk_writer.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// "app" and "spdk" each have events at the ticks 1,000,000 and 9,000,000 of a 1 GHz clock.
class KernelMerge : public Sandbox {
 protected:
  KernelMerge() {
    save_application(abi::Clock::x86_tsc);
    SpdkWriter writer("spdk", 'H', {{0, 16}});
    define_storage_tracepoints(writer, 'H');
    writer.write(0, {1'000'000, kIoStart, 0xb0, {0U}});
    writer.write(0, {9'000'000, kIoDone, 0xb0});
    write_file("ticks", "a-1 [008] 999000: early:\na-1 [000] 5000000: tick:\n");
    write_file("seconds", "a-1 [000] 70.002000: tick:\na-1 [000] 70.008000: tick:\n");
  }

  /// The monotonic clock is slewed by 100 ticks between its two pairings.
  static void save_application(abi::Clock clock) {
    SyntheticTrace trace;
    trace.info().process.clock = clock;
    trace.info().clock_pairs = {{0, 70'000'000'000, 0}, {10'000'100, 70'010'000'000, 0}};
    const std::uint32_t id = trace.define("APP_STEP");
    trace.event(0, 1'000'000, id);
    trace.event(0, 9'000'000, id);
    trace.save("app");
  }

  static std::vector<std::string> timeline(const Command& words) {
    std::vector<std::string> result;
    for (const Json& event : tool_jsonl(words)) {
      result.push_back(event["name"].get<std::string>() + " " + event["ns"].dump());
    }
    return result;
  }
};

TEST_F(KernelMerge, TakesWholeNumbersAsTicks) {
  const auto merged = timeline({"-f", "app", "--kernel-trace", "ticks"});
  EXPECT_THAT(merged,
              ElementsAre("early 999000", "APP_STEP 1000000", "tick 5000000", "APP_STEP 9000000"));
  ASSERT_EQ(shell("gzip <ticks | shmtrace snapshot -f app --kernel-trace - -o both").status, 0);
  EXPECT_EQ(timeline({"-f", "both"}), merged);
  EXPECT_THAT(
      timeline({"-f", "app", "--kernel-trace", "ticks", "-e", "app,tick", "--since", "2ms"}),
      ElementsAre("tick 5000000", "APP_STEP 9000000"));
}

TEST_F(KernelMerge, PlacesMonoTextByTheNearestPairing) {
  EXPECT_THAT(timeline({"-f", "app", "--kernel-trace", "seconds", "--kernel-clock", "mono"}),
              ElementsAre("APP_STEP 1000000", "tick 2000000", "tick 8000100", "APP_STEP 9000000"));
}

TEST_F(KernelMerge, AKnownOffsetMovesTheKernelOnceAndSettlesItsClock) {
  write_file("late", "a-1 [000] 3005000000: tick:\n");
  EXPECT_THAT(timeline({"-f", "app", "--kernel-trace", "late", "--clock-offset", "kernel=-3s"}),
              ElementsAre("APP_STEP 1000000", "tick 5000000", "APP_STEP 9000000"));
  write_file("local", "a-1 [000] 1.002000: tick:\n");
  EXPECT_THAT(timeline({"-f", "app", "--kernel-trace", "local", "--clock-offset", "kernel=69s"}),
              ElementsAre("APP_STEP 1000000", "tick 2000000", "APP_STEP 9000000"));
  EXPECT_THAT(tool({"-f", "app", "--kernel-trace", "late", "--clock-offset", "kernel=-4s"}).err,
              HasSubstr("check its sign and unit"));
}

TEST_F(KernelMerge, DatNeedsNoClockFlag) {
  const auto make = [](const std::string& flags) {
    ASSERT_EQ(shell("python3 " + source_path("test/formats/ftrace/text/make_dat.py") +
                    " k.dat --requests 1 " + flags)
                  .status,
              0);
  };
  const Command words = {"-f", "app", "--kernel-trace", "k.dat", "-e", "app,block_rq_insert"};
  make("--clock mono --start 70002000000");
  EXPECT_THAT(timeline(words),
              ElementsAre("APP_STEP 1000000", "block_rq_insert 2000000", "APP_STEP 9000000"));
  make("--clock x86-tsc --start 3000000");
  EXPECT_THAT(timeline(words),
              ElementsAre("APP_STEP 1000000", "block_rq_insert 3000000", "APP_STEP 9000000"));
  make("--clock local --start 70002000000");
  EXPECT_THAT(tool(words).err, HasSubstr("is on the clock \"local\", which cannot be aligned"));
}

TEST_F(KernelMerge, BlockRequestsAreALayerBesideTheApplications) {
  write_file("block",
             "a-1 [000] 2000000: block_rq_issue: 8,0 R 512 () 8 + 1 [a]\n"
             "a-1 [001] 7000000: block_rq_complete: 8,0 R () 8 + 1 [0]\n");
  const Json document =
      tool_json({"latency", "-f", "spdk", "--kernel-trace", "block", "--ends", "BDEV_IO_DONE"});
  std::map<std::string, std::uint64_t> longest;
  for (const Json& layer : document["layers"]) longest[layer["prefix"]] = layer["total"]["max_ns"];
  EXPECT_THAT(longest, ElementsAre(testing::Pair("B", 5'000'000), testing::Pair("i", 8'000'000)));
}

TEST_F(KernelMerge, LeavesAnSpdkFilesTimesAndAgesAsTheyWere) {
  EXPECT_THAT(
      timeline({"-f", "spdk", "--kernel-trace", "ticks"}),
      ElementsAre("early -1000", "BDEV_IO_START 0", "tick 4000000", "BDEV_IO_DONE 8000000"));
  write_file("lossy", read_file("ticks") + "CPU:0 [LOST 4 EVENTS]\n");
  EXPECT_EQ(tool_jsonl({"-f", "spdk", "--kernel-trace", "lossy"}).back()["age_ns"], 8'000'000);
  EXPECT_EQ(tool_json({"-f", "spdk", "--kernel-trace", "ticks"})["entries"],
            tool_json({"-f", "spdk"})["entries"]);
}

TEST_F(KernelMerge, LcoreSelectsTheCpuThatItIsMappedTo) {
  Command words = {"-f", "spdk", "--kernel-trace", "ticks", "-c", "0", "-e", "kernel"};
  EXPECT_THAT(timeline(words), ElementsAre("tick 4000000"));
  words.insert(words.end(), {"--cpu-map", "0:8"});
  EXPECT_THAT(timeline(words), ElementsAre("early -1000"));
}

TEST_F(KernelMerge, RefusesWhatItCannotAlignAndNamesTheFix) {
  write_file("before", "a-1 [000] 400000: tick:\n");
  write_file("after", "a-1 [000] 2009000000: tick:\n");
  write_file("graph", " 0)   1.000 us    |  f();\n");
  write_file("relative", "a-1 0d.h1. 12us : tick:\n");
  ASSERT_EQ(shell("shmtrace snapshot -f app --kernel-trace ticks -o both").status, 0);
  const auto expect = [](const std::string& flags, int status, const std::string& message) {
    const Result result = shell("shmtrace " + flags + " </dev/null");
    EXPECT_EQ(result.status, status) << flags;
    EXPECT_EQ(result.out, "") << flags;
    EXPECT_THAT(result.err, HasSubstr(message));
  };
  expect("-f app --kernel-trace seconds", 2, "add --kernel-clock mono");
  expect("-f spdk --kernel-trace seconds --kernel-clock mono", 1, "`echo x86-tsc > ");
  expect("-f spdk --kernel-trace before", 1, "before ends 600 us before spdk begins");
  expect("-f app --kernel-trace after", 1, "after begins 2 s after app ends");
  expect("-f app --kernel-trace after", 1, "`shmtrace_record --kernel`");
  expect("-f app --kernel-trace graph", 1, "`echo funcgraph-abstime > ");
  expect("-f app --kernel-trace relative --kernel-clock mono", 1, "`echo nolatency-format > ");
  expect("-f app --kernel-trace spdk", 1, "spdk is not ftrace text");
  expect("-f app --kernel-trace missing", 1, "No such file");
  expect("-f ticks --kernel-trace app", 2, "ticks is ftrace text; name an application's trace");
  expect("-f both --kernel-trace ticks", 2, "would count twice");
  expect("-f - --kernel-trace -", 2, "cannot both read standard input");
  save_application(abi::Clock::monotonic);
  expect("-f app --kernel-trace ticks", 1, "`echo mono > ");
}

}  // namespace
}  // namespace shmtrace::test
