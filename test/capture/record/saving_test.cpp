// What every command that writes a file promises about it.
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/output/output_file.hpp"
#include "support/io_trace.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

std::set<std::string> files_here() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator("."))
    names.insert(entry.path().filename());
  return names;
}

std::string save_requests(const std::string& path, std::uint64_t duration) {
  IoTrace trace;
  for (std::uint64_t i = 1; i <= 1000; ++i)
    trace.request(0, i * 100'000 + i * i % 997, i * 100'000 + duration, i * i * i);
  return trace.save(path);
}

class Saving : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  Saving() : input_(read_file(save_requests("in.old", 5000))) {}

  static Result save(const std::string& rest, const std::string& before = "") {
    return shell(before + "shmtrace " + GetParam() + " " + rest);
  }

  std::string input_;
};
INSTANTIATE_TEST_SUITE_P(Commands, Saving, testing::Values("snapshot", "export", "report"),
                         [](const auto& each) { return each.param; });

TEST_P(Saving, FailedWriteLeavesTheEarlierFileOrNone) {
  EXPECT_EQ(save("-f in.old -o out", "ulimit -f 1; ").status, 1);
  EXPECT_THAT(files_here(), testing::ElementsAre("in.old"));
  write_file("out", "earlier");
  EXPECT_THAT(save("-f in.old -o out", "ulimit -f 1; ").err,
              testing::HasSubstr("cannot write out: File too large"));
  EXPECT_THAT(files_here(), testing::ElementsAre("in.old", "out"));
  EXPECT_EQ(read_file("out"), "earlier");
}

TEST_P(Saving, KeepsTheOldFileAndTakesItsMode) {
  for (const mode_t mode : {0600, 0666}) {
    write_file("out", "earlier");
    chmod("out", mode);
    ASSERT_EQ(save("-f in.old -o out", "umask 022; ").status, 0);
    EXPECT_EQ(File::open("out").status().st_mode & 0777, mode);
    EXPECT_GT(File::open("out").size(), 1000U);
    EXPECT_EQ(read_file("out.old"), "earlier");
  }
}

TEST_P(Saving, NeverReplacesAnInputByAnyName) {
  const std::string kernel = " t-1 [000] d... 100000: irq_handler_entry: irq=1 name=disk\n";
  write_file("kernel", kernel);
  write_file("in", "earlier");
  std::filesystem::create_symlink("in.old", "soft");
  std::filesystem::create_hard_link("in.old", "hard");
  ASSERT_EQ(shell("gzip -c in.old > packed").status, 0);
  for (const char* rest : {"-f in.old -o ./in.old", "-f in.old -o in", "-f soft -o in",
                           "-f in.old -o soft", "-f in.old -o hard", "-f - -o in.old < in.old",
                           "-f in.old -o - >> in.old", "-f in.old -o /dev/stdout >> in.old",
                           "-f packed -o packed", "-f in.old --kernel-trace kernel -o kernel"}) {
    const Result result = save(rest);
    EXPECT_EQ(result.status, 2) << rest << result;
    EXPECT_THAT(result.err, testing::HasSubstr("being read")) << rest;
  }
  EXPECT_EQ(read_file("in.old"), input_);
  EXPECT_EQ(read_file("kernel"), kernel);
}

TEST_P(Saving, ClosedPipeEndsItQuietly) {
  const Result result = save("-f in.old -o - >&3", "exec 3> >(:); wait $!; ");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
}

using Output = Sandbox;

TEST_F(Output, KilledWriterLeavesNothingUnderTheName) {
  Process writer([] {
    write_output("out", [](const File& file) {
      file.write("half");
      static_cast<void>(std::raise(SIGKILL));
    });
    return 0;
  });
  EXPECT_EQ(writer.wait().status, 128 + SIGKILL);
  EXPECT_FALSE(std::filesystem::exists("out"));
}

TEST_F(Output, TakesTheNextFreeNameIfAsked) {
  for (const std::string expected : {"a.b.trace", "a.b_2.trace", "a.b_3.trace"}) {
    const auto fill = [&](const File& file) { file.write(expected); };
    EXPECT_EQ(write_output("a.b.trace", fill, Appears::beside), expected);
  }
  EXPECT_EQ(read_file("a.b.trace"), "a.b.trace");
  EXPECT_EQ(files_here().size(), 3U);
}

TEST_F(Output, ClosedPipeDoesNotPassAFailedComparison) {
  save_requests("fast", 5000);
  save_requests("slow", 50'000);
  const std::string closed = "exec 3> >(:); wait $!; shmtrace diff --fail-on-change >&3 fast ";
  EXPECT_EQ(shell(closed + "slow").status, 1);
  EXPECT_EQ(shell(closed + "fast").status, 0);
}

}  // namespace
}  // namespace shmtrace::test
