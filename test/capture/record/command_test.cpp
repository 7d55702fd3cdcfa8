// shmtrace_record -f OUT -- COMMAND
#include <filesystem>

#include "formats/spdk/spdk_writer.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

class RecordedCommand : public Sandbox {
 protected:
  static Command recording(const std::string& script) {
    return {program("shmtrace_record"), "-f", "out", "--", "sh", "-c", script};
  }

  std::string program_ = program("recorded_program");
};

TEST_F(RecordedCommand, MayBeSpdksAndIsNotTakenForAnother) {
  for (const std::string name : {"nvmf_trace.pid1", "nvmf_trace.3", "spdk_fio_tracepoints"}) {
    Process recorder(recording("echo started; read line; " + program_ + " spdk " + name + "; :"));
    ASSERT_TRUE(recorder.prints("started"));
    SpdkWriter stranger(segments() + "/other_trace." + std::to_string(name.size()), 'G', {{0, 64}});
    define_storage_tracepoints(stranger, 'G');
    recorder.send("\n");
    ASSERT_TRUE(recorder.prints("recording " + segments() + "/" + name));
    EXPECT_EQ(recorder.wait().status, 0);
    EXPECT_EQ(named(tool_jsonl({"-f", "out"}), "BDEV_IO_DONE").size(), 5U);
  }
}

TEST_F(RecordedCommand, IsFollowedIntoTheBackground) {
  for (const std::string way : {" daemon-before", " daemon-after"}) {
    write_file("out", "earlier");
    Process recorder(recording(program_ + way));
    ASSERT_TRUE(recorder.prints("left a process in the background"));
    recorder.send("\n");
    EXPECT_EQ(recorder.wait().status, 0);
    EXPECT_EQ(named(tool_jsonl({"-f", "out"}), "STEP").size(), 5U) << way;
    EXPECT_EQ(read_file("out.old"), "earlier");
  }
}

TEST_F(RecordedCommand, DaemonJoinsTheProcessThatWentBeforeIt) {
  Process recorder(recording(program_ + " plain; " + program_ + " daemon-before"));
  ASSERT_TRUE(recorder.prints("left a process in the background"));
  recorder.send("\n");
  EXPECT_EQ(recorder.wait().status, 0);
  const auto steps = named(tool_jsonl({"-f", "out"}), "STEP");
  ASSERT_EQ(steps.size(), 10U);
  EXPECT_EQ(steps[4]["process"], 0);
  EXPECT_EQ(steps[5]["process"], 1);
}

TEST_F(RecordedCommand, HelperThatCannotTraceIsNotWaitedFor) {
  const Process recorder(recording(program_ + " plain; exec 3<&0; cat <&3 &"));
  EXPECT_TRUE(recorder.prints("left a process running"));
}

TEST_F(RecordedCommand, PrintsElsewhereWhileTheRecordingTakesStandardOutput) {
  const std::string command = " -- sh -c 'echo hello; " + program_ + " plain'";
  for (const std::string name : {"-", "/dev/stdout"}) {
    const std::string recorder = "shmtrace_record -q -f " + name + command;
    EXPECT_EQ(shell(recorder + " | cat > out").err, "hello\n");
    EXPECT_EQ(named(tool_jsonl({"-f", "out"}), "STEP").size(), 5U);
    EXPECT_EQ(shell(recorder + " 2>&1 | cat").status, 2);
  }
}

}  // namespace
}  // namespace shmtrace::test
