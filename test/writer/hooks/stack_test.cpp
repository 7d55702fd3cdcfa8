#include <csignal>
#include <filesystem>

#include "writer/hooks/programs.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

using FrameSizes = EachCompiler;
INSTANTIATE_TEST_SUITE_P(Built, FrameSizes,
                         testing::Values("g++ -O0", "g++ -O2 -fomit-frame-pointer", "clang++ -O2"));

TEST_P(FrameSizes, AgreeWithTheCompilersAndAddUpToTheDepth) {
  record_calls({"./app", "frames"}, "SHMTRACE_STACK=1");
  std::filesystem::remove("app");
  const Json thread = tool_json({"stack", "-f", "out"})["threads"][0];
  const Json& frames = thread["frames"];
  std::size_t index = 0;
  for (const std::string name : {"small_frame", "untraced_frame", "large_frame"}) {
    const Json& frame = frames[index++];
    EXPECT_EQ(frame["function"], name);
    EXPECT_NEAR(frame["size"], std::stod(shell("grep " + name + " app.su | cut -f2").out), 16)
        << name;
  }
  EXPECT_EQ(thread["max_bytes"], sum_of(frames, "size"));
  EXPECT_EQ(frames[1]["depth"], frames[0]["depth"].get<int>() - frames[0]["size"].get<int>());
  EXPECT_THAT(tool({"stack", "-f", "out"}).out,
              testing::ContainsRegex(
                  "% of its .* stack\n +Depth +Size +Location.*\n.*\n"
                  R"(  0\) +[0-9]+ +[0-9]+   small_frame\+0x[0-9a-f]+/0x[0-9a-f]+ \[app\])"));
}

using StackTracer = Sandbox;

TEST_F(StackTracer, NamesTheRecursionThatOverflowedTheStack) {
  const Result died =
      shell("ulimit -c 0 -s 8192; SHMTRACE_STACK=1 exec " + program("traced_calls") + " recurse=0");
  ASSERT_EQ(died.status, 128 + SIGSEGV) << died;
  const Json thread = tool_json({"stack"})["threads"][0];
  EXPECT_EQ(thread["frames"][0]["function"], "recurse");
  EXPECT_GT(thread["max_bytes"], 8'000'000);
  EXPECT_EQ(thread["max_bytes"], sum_of(thread["frames"], "size"));
  EXPECT_THAT(tool({"stack"}).out,
              testing::AllOf(HasSubstr("frames left out"), HasSubstr(" main+0x")));
}

TEST_F(StackTracer, WorkGrowsInStepWithTheDepth) {
  SKIP_WITHOUT_COMMAND("valgrind");
  const auto instructions = [](int levels) {
    return std::stod(
        shell("SHMTRACE_STACK=1 valgrind --tool=callgrind --callgrind-out-file=/dev/null " +
              program("traced_calls") + " recurse=" + std::to_string(levels) +
              " 2>&1 | awk '/Collected/ { print $NF }'")
            .out);
  };
  const double first = instructions(1000);
  const double second = instructions(3000);
  EXPECT_GT(second, 1.5 * first);
  EXPECT_LT(instructions(5000) - second, 1.1 * (second - first));
}

TEST_F(StackTracer, IsSwitchedAndResetFromOutsideAndKeptBySnapshots) {
  Process app({program("traced_calls")});
  int actions = 0;
  const auto innermost_after = [&](const std::string& word) {
    app.send(word + "\n");
    EXPECT_TRUE(app.prints("done " + std::to_string(++actions) + "\n"));
    const Json threads = tool_json({"stack"})["threads"];
    return threads.empty() ? Json() : threads[0]["frames"][0]["function"];
  };
  EXPECT_EQ(innermost_after("frames"), Json());
  EXPECT_THAT(tool({"stack"}).err, HasSubstr("`shmtrace stack on`"));
  ASSERT_EQ(tool({"stack", "on"}).status, 0);
  EXPECT_EQ(innermost_after("frames"), "small_frame");
  EXPECT_EQ(innermost_after("tree"), "small_frame");
  ASSERT_EQ(tool({"stack", "reset"}).status, 0);
  EXPECT_EQ(innermost_after("tree"), "tree::leaf");
  innermost_after("thread");
  ASSERT_EQ(tool({"stack", "off"}).status, 0);
  EXPECT_EQ(innermost_after("frames"), "tree::leaf");
  ASSERT_EQ(tool({"snapshot", "-o", "saved"}).status, 0);
  EXPECT_EQ(tool_json({"stack", "-f", "saved"}), tool_json({"stack"}));
  EXPECT_EQ(tool_json({"stack"})["threads"].size(), 2U);
}

}  // namespace
}  // namespace shmtrace::test
