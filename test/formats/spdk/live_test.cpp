// A segment of SPDK's layout that this process is writing.
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "formats/spdk/liveness.hpp"
#include "formats/spdk/spdk_writer.hpp"
#include "read/core/reader.hpp"
#include "read/input/open.hpp"
#include "support/json.hpp"
#include "support/leases.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

std::string text_of(std::uint64_t seq) { return std::string(20 + seq % 19, char('a' + seq % 26)); }

/// Four slots and one in turn, so that chains meet the ring's end at every offset.
SpdkWriter::Event event_of(std::uint64_t seq) {
  if (seq % 2 == 1) return {seq + 1, kRequestNew, ~seq, {seq}};
  return {seq + 1, kIoNote, ~seq, {seq, text_of(seq), ~seq}};
}

struct Tally {
  std::uint64_t kept = 0;
  std::uint64_t lost = 0;
  std::uint64_t torn = 0;
  std::uint64_t unmarked_gaps = 0;
};

Tally check(const std::string& path) {
  model::Problems problems;
  const auto source = input::open_trace(path, problems);
  core::Reader reader(*source, {});
  Tally tally;
  std::uint64_t expected = 0;
  bool is_after_loss = false;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.kind == model::Kind::loss) {
        tally.lost += event.loss().count;
        is_after_loss = true;
        continue;
      }
      const std::uint64_t seq = event.number(0);
      const bool is_whole =
          event.tsc == seq + 1 && event.object == ~seq && seq >= expected &&
          (seq % 2 == 1 || (event.text(1) == text_of(seq) && event.number(2) == ~seq));
      ++tally.kept;
      if (!is_whole) ++tally.torn;
      if (!std::exchange(is_after_loss, false) && seq != expected) ++tally.unmarked_gaps;
      expected = seq + 1;
    }
  }
  EXPECT_FALSE(problems.is_damaged());
  return tally;
}

class LiveSpdk : public Sandbox, public testing::WithParamInterface<char> {
 protected:
  void SetUp() override {
    writer_.emplace(path_, GetParam(), std::map<std::uint32_t, std::uint64_t>{{0, 256}, {1, 256}});
    define_storage_tracepoints(*writer_, GetParam());
    if (!grants_leases(segments())) GTEST_SKIP() << "this file system has no leases";
  }

  void write(std::uint64_t count) {
    for (; count > 0; --count) writer_->write(0, event_of(written_++));
  }
  [[nodiscard]] Command recorder() const {
    return {program("shmtrace_record"), "-s", "spdk_tgt", "-p", pid_, "-f", "out"};
  }
  [[nodiscard]] static bool has_recorded(std::uint64_t seq) {
    const std::string filter = "object == " + std::to_string(~seq);
    return wait_until([&] {
      return tool({"-f", "out", "--jsonl", "--filter", filter}).out.find("\"tsc\"") !=
             std::string::npos;
    });
  }

  std::string pid_ = std::to_string(getpid());
  std::string path_ = segments() + "/spdk_tgt_trace.pid" + pid_;
  std::optional<SpdkWriter> writer_;
  std::uint64_t written_ = 0;
};
INSTANTIATE_TEST_SUITE_P(Layouts, LiveSpdk, testing::Values('D', 'G', 'H'),
                         [](const auto& each) { return std::string{each.param}; });

TEST_P(LiveSpdk, OverrunRecorderKeepsNoTornEventAndAccountsForAll) {
  write(50);
  Process process(recorder());
  ASSERT_TRUE(has_recorded(written_ - 1));
  process.pause();
  write(10'000);
  process.signal(SIGCONT);
  write(1'000'000);
  writer_.reset();
  ASSERT_EQ(process.wait().status, 0);

  const Tally tally = check("out");
  EXPECT_EQ(tally.torn, 0U);
  EXPECT_EQ(tally.unmarked_gaps, 0U);
  EXPECT_GT(tally.kept, 150U);
  EXPECT_GT(tally.lost, 9'000U);
  EXPECT_EQ(tally.kept + tally.lost, written_);
}

TEST_P(LiveSpdk, WriterHeldUpInAChainIsNeitherTornNorCountedTwice) {
  write(1000);
  writer_->start(0, event_of(written_), 2);
  const Tally held = check(path_);
  EXPECT_EQ(held.torn, 0U);
  EXPECT_EQ(held.kept + held.lost, written_);

  Process process(recorder());
  ASSERT_TRUE(has_recorded(written_ - 1));
  writer_->finish(0, event_of(written_++));
  write(10);
  ASSERT_EQ(process.stop(SIGINT).status, 0);
  const Tally tally = check("out");
  EXPECT_EQ(tally.torn, 0U);
  EXPECT_EQ(tally.kept + tally.lost, written_);
}

TEST_P(LiveSpdk, EventThatTheWriterDiedInIsLost) {
  write(10);
  Process process(recorder());
  ASSERT_TRUE(has_recorded(written_ - 1));
  writer_->start(0, event_of(written_), 2);
  writer_.reset();
  ASSERT_EQ(process.wait().status, 0);
  const Tally tally = check("out");
  EXPECT_EQ(tally.kept, 10U);
  EXPECT_EQ(tally.lost, 1U);
}

TEST_P(LiveSpdk, DumpOfARestingRingKeepsEverySlot) {
  write(1000);
  const Tally tally = check(path_);
  EXPECT_EQ(tally.kept, 256U / 5 * 2 + 1);
  EXPECT_EQ(tally.kept + tally.lost, written_);
}

TEST_P(LiveSpdk, FollowShowsLaterLcoresAndTracepointsAndEndsWithTheWriter) {
  write(1);
  Process follower({program("shmtrace"), "--follow", "-s", "spdk_tgt"});
  ASSERT_TRUE(follower.prints("BDEV_NOTE"));
  writer_->define({10 * 64, "THREAD_LATE"});
  if (GetParam() >= 'F') writer_->describe_owner(300, 5, "Malloc7");
  writer_->write(1, {10, 10 * 64, 0, {}, 300});
  ASSERT_TRUE(follower.prints("THREAD_LATE"));
  writer_.reset();
  const Result result = follower.wait();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.out.find("Malloc7") != std::string::npos, GetParam() >= 'F');
}

TEST_P(LiveSpdk, TruncationEndsTheRecordingWithAMessage) {
  write(10);
  Process process(recorder());
  ASSERT_TRUE(has_recorded(written_ - 1));
  std::filesystem::resize_file(path_, 100);
  const Result result = process.wait();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("truncated"));
  EXPECT_EQ(check("out").kept, 10U);
}

TEST_P(LiveSpdk, IsListedAndIsCleanedOnlyOnceItsWriterIsGone) {
  const Json live = tool_json({"list"})["segments"].at(0);
  EXPECT_EQ(live["name"], "spdk_tgt");
  EXPECT_EQ(live["pid"], getpid());
  EXPECT_EQ(live["live"], true);
  EXPECT_EQ(tool({"clean"}).status, 0);
  ASSERT_TRUE(std::filesystem::exists(path_));

  writer_.reset();
  EXPECT_EQ(tool_json({"list"})["segments"].at(0)["live"], false);
  EXPECT_THAT(tool({"clean"}).out, HasSubstr("removed"));
  EXPECT_FALSE(std::filesystem::exists(path_));
}

}  // namespace
}  // namespace shmtrace::test
