// Input past a limit of docs/limits.md gets a clear answer, within a cap on memory and CPU time.
#include <shmtrace/shmtrace.hpp>

#include <cstring>
#include <deque>

#include "formats/recording/format.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Limits : public Sandbox {
 protected:
  /// `prepare` writes the input, and `words` go to shmtrace.
  static Result expect_answer(const std::string& prepare, const std::string& words, int status,
                              const std::string& message) {
    Result result = shell("echo 'a-1 [000] 1.000000: good: n=1' >text; " + prepare +
                          "; ulimit -d 131072 -t 20; shmtrace " + words);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
    return result;
  }
};

TEST_F(Limits, EndlessLineCostsOnlyItself) {
  const Result result = expect_answer(
      "head -c 200M /dev/zero | tr '\\0' x >>text; printf '\\na-1 [000] 2.000000: after: n=2' "
      ">>text",
      "-f text", 3, "line 2");
  EXPECT_THAT(result.out, HasSubstr("after"));
}

TEST_F(Limits, KernelCpusAndEventNames) {
  expect_answer("echo 'a-1 [8192] 2.000000: good: n=1' >>text", "-f text", 3, "line 2");
  expect_answer("seq -f 'a-1 [000] 2.000000: event_%g: n=1' 5000 >>text", "-f text", 3,
                "line 4097");
}

TEST_F(Limits, RowsOfAGapLog) {
  expect_answer("yes '0 1 5 6' | head -1048577 >gaps", "stalls -f text --gaps gaps", 1,
                "more than 1048576 gaps");
}

TEST_F(Limits, SavedKernelStack) {
  expect_answer(
      "{ echo 'Depth Size Location (1 entries)'; yes '0) 8 8 f+0x1/0x2' | head -c 2M; } >stack",
      "stack -f stack", 1, "over 1 MiB");
}

TEST_F(Limits, UnpackedSize) {
  expect_answer("head -c 1G /dev/zero | zstd -q >bomb; export SHMTRACE_MAX_UNPACKED=300M",
                "-f bomb", 1, "more than 300 MiB");
}

TEST_F(Limits, ChunkThatClaimsGigabytes) {
  IoTrace trace;
  trace.request(0, 10, 20);
  std::string bytes = read_file(trace.save("whole"));
  std::string chunk = bytes.substr(sizeof(recording::FileHeader), sizeof(recording::ChunkHeader));
  std::memset(&chunk[offsetof(recording::ChunkHeader, raw_bytes)], 0xff, 4);
  recording::ChunkCodec::stamp(chunk, 0);
  write_file("claims", bytes.replace(sizeof(recording::FileHeader), chunk.size(), chunk));
  EXPECT_THAT(expect_answer("true", "-f claims", 3, "byte 32").out, HasSubstr("REQ_DONE"));
}

TEST_F(Limits, TracepointPastTheLastStaysOffAndIsNamed) {
  const Tracer tracer{{.name = "app", .enable = "all"}};
  static constexpr Group kGroup{"many", 1};
  std::deque<Tracepoint<>> tracepoints;
  for (int i = 0; i <= 4080; ++i)
    tracepoints.emplace_back(kGroup, ("T" + std::to_string(i)).c_str());
  SHMTRACE(tracepoints[4079], {});
  SHMTRACE(tracepoints[4080], {});
  EXPECT_THAT(tracer.notice(), HasSubstr("\"T4080\" is never traced: the process has 4080"));
  const std::vector<Json> events = tool_jsonl({"-s", "app"});
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0]["name"], "T4079");
}

TEST_F(Limits, OwnerTypePastTheLastIsRefused) {
  const Tracer tracer{{.name = "app"}};
  for (int i = 1; i <= 32; ++i) {
    const std::string name = "type" + std::to_string(i);
    const Owner owner({name.c_str(), 'o'}, "one");
    EXPECT_EQ(owner != 0U, i <= 31) << i;
  }
  EXPECT_THAT(shmtrace_error(), HasSubstr("31 owner types"));
}

}  // namespace
}  // namespace shmtrace::test
