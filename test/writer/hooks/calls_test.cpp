#include <filesystem>

#include "writer/hooks/programs.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kTree = R"(tree::top() {
  tree::middle<int>() {
    tree::leaf();
    tree::leaf();
  }
  tree::middle<int>() {
    tree::leaf();
    tree::leaf();
  }
  tree::Disk::flush() {
    tree::leaf();
  }
}
)";

using CallTree = EachCompiler;
INSTANTIATE_TEST_SUITE_P(Built, CallTree,
                         testing::Values("g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"));

TEST_P(CallTree, HasExactCountsAndNestingOnceTheBinaryIsGone) {
  record_calls({"./app", "tree"}, "SHMTRACE_FUNCTIONS=tree::top");
  std::filesystem::rename("out", "rooted");
  record_calls({"./app", "tree", "thread", "tree"});
  std::filesystem::remove("app");

  EXPECT_EQ(outline("-f rooted"), kTree);
  EXPECT_EQ(call_counts(), (Counts{{"main", 1},
                                   {"worker", 1},
                                   {"tree::top", 3},
                                   {"tree::middle<int>", 6},
                                   {"tree::Disk::flush", 3},
                                   {"tree::leaf", 15}}));
  EXPECT_THAT(shell("shmtrace graph -f out --folded | cut -d' ' -f1").lines(),
              testing::IsSupersetOf({"main;tree::top;tree::middle<int>;tree::leaf",
                                     "worker;tree::top;tree::Disk::flush;tree::leaf"}));
  const Result dump = tool({"-f", "out"});
  EXPECT_THAT(dump.out, HasSubstr("tree::leaf <-tree::Disk::flush\n"));
  EXPECT_EQ(dump.err, "");
}

TEST_P(CallTree, StaysTrueAcrossJumpsExceptionsSignalsAndOtherStacks) {
  for (const char* scenario : {"jumps", "throws", "signals", "switches"}) {
    SCOPED_TRACE(scenario);
    record_calls({"./app", scenario});
    std::vector<Json> entries;
    for (const Json& event : tool_jsonl({"-f", "out"})) {
      ASSERT_LE(event["depth"], 4) << event;
      if (event["function"] == "afterwards") {
        EXPECT_EQ(event["depth"], 2);
      }
      if (event["name"] == "FUNCTION_ENTRY") {
        entries.push_back(event);
        continue;
      }
      EXPECT_NE(event["function"], "jumper");
      const auto entry = std::find_if(entries.rbegin(), entries.rend(), [&](const Json& each) {
        return each["function"] == event["function"];
      });
      ASSERT_NE(entry, entries.rend());
      EXPECT_NEAR(event["duration_ns"], event["ns"].get<double>() - (*entry)["ns"].get<double>(),
                  1);
    }
    EXPECT_THAT(outline(), testing::EndsWith("    afterwards();\n  }\n}\n"));
    const Counts counts = call_counts();
    EXPECT_TRUE(std::ranges::any_of(counts, [](const auto& each) { return each.second == 100; }));
  }
}

class Functions : public Sandbox {
 protected:
  void act(const std::string& word) {
    app_.send(word + "\n");
    ASSERT_TRUE(app_.prints("done " + std::to_string(++actions_) + "\n"));
  }
  /// What one tree gives under these flags.
  std::string tree_with(const std::string& flags) {
    const Result switched = shell("shmtrace functions on " + flags + " && shmtrace clear");
    EXPECT_EQ(switched.status, 0) << switched;
    act("tree");
    const std::string cleared = "/* [CONTROL] clear */\n";
    const std::string graph = outline("");
    EXPECT_THAT(graph, testing::StartsWith(cleared));
    return graph.substr(cleared.size());
  }

 private:
  Process app_{{program("traced_calls")}};
  int actions_ = 0;
};

TEST_F(Functions, AreSwitchedAndNarrowedFromOutside) {
  act("tree");
  EXPECT_THAT(tool({"graph"}).err, HasSubstr("shmtrace functions on"));
  EXPECT_EQ(tree_with(""), kTree);
  EXPECT_EQ(tree_with("--root '*flush'"), "tree::Disk::flush() {\n  tree::leaf();\n}\n");
  EXPECT_EQ(tree_with("--only '*top,*flush'"), "tree::top() {\n  tree::Disk::flush();\n}\n");
  EXPECT_EQ(tree_with("--skip '*leaf' --skip 'tree::m*'"),
            "tree::top() {\n  tree::Disk::flush();\n}\n");
  EXPECT_EQ(tree_with("--max-depth 1"), "tree::top();\n");
  EXPECT_EQ(tool({"functions"}).out, "functions on --max-depth 1\n");
  ASSERT_EQ(tool({"functions", "off"}).status, 0);
  act("tree");
  EXPECT_EQ(call_counts({}), (Counts{{"tree::top", 1}}));
  EXPECT_THAT(tool({"dump"}).out, HasSubstr("[CONTROL] functions off"));
}

TEST_F(Functions, AreListedAndAWrongGlobChangesNothing) {
  act("tree");
  const Result list = tool({"functions", "list"});
  EXPECT_THAT(list.lines(),
              testing::IsSupersetOf({"tree::leaf [traced_calls]", "main [traced_calls]"}));
  EXPECT_THAT(list.out, Not(HasSubstr("shmtrace")));
  const Result wrong = tool({"functions", "on", "--root", "tree::tpo"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("did you mean \"tree::top\""));
  EXPECT_EQ(tool({"functions", "off", "--root", "main"}).status, 2);
  EXPECT_EQ(tool({"functions", "of"}).status, 2);
  EXPECT_EQ(tool_json({"functions"})["enabled"], false);
}

TEST_F(Functions, OfAPluginThatComesAndGoesHaveTheirNames) {
  act("tree");
  ASSERT_EQ(tool({"functions", "on", "--root", "plugin_entry", "--future"}).status, 0);
  for (int i = 0; i < 3; ++i) act("plugin=" + build_path("lib/libtraced_plugin.so"));
  EXPECT_EQ(call_counts({}), (Counts{{"plugin_entry", 3}, {"plugin_inner", 3}}));
}

using Calls = Sandbox;

TEST_F(Calls, PreloadedHooksTraceAProgramThatLinksNothing) {
  ASSERT_EQ(shell("g++ -finstrument-functions -o app " +
                  source_path("test/writer/hooks/traced_calls.cpp"))
                .status,
            0);
  record_calls({"env", "LD_PRELOAD=" + build_path("lib/libshmtrace-functions.so"), "./app", "tree"},
               "SHMTRACE_FUNCTIONS=tree::top");
  EXPECT_EQ(outline(), kTree);
}

TEST_F(Calls, AreListedWhateverStubsTheLinkerWrote) {
  write_file("app.c", "int traced(void) { return 0; } int main(void) { return traced(); }");
  std::vector<std::string> variants = {"", "-fno-plt"};
#if defined(__x86_64__)
  variants.emplace_back("-fcf-protection -Wl,-z,ibtplt");
#endif
  for (const std::string linker : {"gold", "mold"}) {
    if (is_installed("ld." + linker)) variants.push_back("-fuse-ld=" + linker);
  }
  for (const std::string& flags : variants) {
    const Result built = shell("gcc -finstrument-functions app.c -o app " + flags);
    ASSERT_EQ(built.status, 0) << flags << built;
    ASSERT_EQ(run({"./app"}, {"LD_PRELOAD=" + build_path("lib/libshmtrace-functions.so")}).status,
              0);
    EXPECT_THAT(tool({"functions", "list"}).lines(),
                testing::UnorderedElementsAre("main [app]", "traced [app]"))
        << flags;
    ASSERT_EQ(tool({"clean"}).status, 0);
  }
}

TEST_F(Calls, InlinedFunctionHasTheOneAroundItAsItsCaller) {
  write_file("app.c", R"(
    __attribute__((always_inline)) static inline void inlined(void) {}
    __attribute__((noinline)) void around(void) { inlined(); }
    int main(void) { around(); around(); })");
  ASSERT_EQ(shell("gcc -O2 -finstrument-functions app.c -o app").status, 0);
  record_calls({"env", "LD_PRELOAD=" + build_path("lib/libshmtrace-functions.so"), "./app"});
  EXPECT_EQ(shell("shmtrace -f out | grep -c 'inlined <-around$'").out, "2\n");
}

TEST_F(Calls, DeepRecursionInAWrappedRingKeepsDurationsAndBoundedLines) {
  ASSERT_EQ(run({program("traced_calls"), "recurse=50000"},
                {"SHMTRACE_FUNCTIONS=1", "SHMTRACE_RING_SIZE=256k"})
                .status,
            0);
  const Result graph = tool({"graph"});
  EXPECT_THAT(graph.out, HasSubstr("[LOST "));
  EXPECT_THAT(graph.out, testing::EndsWith("|  } /* main */\n"));
  EXPECT_LT(std::stoi(shell("shmtrace graph | wc -L").out), 200);
  const Json totals = tool_json({"graph", "--summary"})["functions"];
  ASSERT_EQ(totals[1]["name"], "recurse");
  EXPECT_EQ(totals[1]["total_ns"], totals[1]["max_ns"]);
  EXPECT_EQ(totals[1]["incomplete"], totals[1]["calls"]);
}

TEST_F(Calls, SegmentTakesNamesOnlyFromTheTracedBuild) {
  const std::string source = source_path("test/writer/hooks/traced_calls.cpp");
  const std::string build = "g++ -g -finstrument-functions " + source + " -lshmtrace-functions -L" +
                            build_path("lib") + " -Wl,-rpath," + build_path("lib") + " -o app ";
  ASSERT_EQ(shell(build + "&& SHMTRACE_FUNCTIONS=1 ./app tree && mkdir saved split && mv app saved")
                .status,
            0);
  const Result missing = tool({"graph"});
  EXPECT_THAT(missing.err, HasSubstr("app is missing"));
  EXPECT_THAT(missing.out, testing::ContainsRegex(R"(app\+0x[0-9a-f]+\(\);)"));

  ASSERT_EQ(shell(build + "-O1").status, 0);
  const Result other = tool({"graph"});
  EXPECT_THAT(other.err, HasSubstr("is another build"));
  EXPECT_EQ(other.out, missing.out);

  EXPECT_EQ(call_counts({"--symbols", "saved"})["tree::leaf"], 5);
  ASSERT_EQ(shell("objcopy --only-keep-debug saved/app split/app.debug").status, 0);
  EXPECT_EQ(call_counts({"--symbols", "split"})["tree::leaf"], 5);
}

TEST_F(Calls, ProcessWithoutTheHooksSaysHowToGetThem) {
  Process target({program("storage_target"), "-t", "0", "--file-size", "1M"});
  ASSERT_TRUE(wait_until([] { return tool({"info"}).status == 0; }));
  for (const Command& words :
       {Command{"functions", "on"}, {"functions", "list"}, {"stack", "on"}}) {
    const Result result = tool(words);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("-finstrument-functions"));
  }
  const Result graph = tool({"graph"});
  EXPECT_THAT(graph.out, IsEmpty());
  EXPECT_THAT(graph.err, HasSubstr("function"));
}

}  // namespace
}  // namespace shmtrace::test
