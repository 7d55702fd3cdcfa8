// What the public headers accept and refuse, under both compilers.
#include <filesystem>

#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kStrict =
    " -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wundef -Werror ";

class Headers : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_COMMAND(GetParam()); }

  static Result compile(const std::string& flags) {
    return shell("LC_ALL=C " + GetParam() + std::string(kStrict) + "-I" + source_path("include") +
                 " " + flags);
  }

  /// Gives each statement a function and a line of its own, and sees which lines draw an error.
  static void expect_only_wrong_lines_fail(const std::string& flags, const std::string& prelude,
                                           const std::vector<std::string>& right,
                                           const std::vector<std::string>& wrong) {
    std::string source = prelude + "\n";
    int functions = 0;
    const auto add = [&](const std::string& statement) {
      const std::string name = "case" + std::to_string(functions++);
      source += "#line 1 \"" + name + "\"\nvoid " + name + "(void) { " + statement + "; }\n";
      return name + ":1:";
    };
    const auto check = [&] {
      write_file("lines", source);
      return shell("LC_ALL=C " + GetParam() + (GetParam() == "clang" ? " -ferror-limit=0" : "") +
                   " -fsyntax-only -I" + source_path("include") + " " + flags + " lines");
    };
    for (const std::string& statement : right) add(statement);
    const Result accepted = check();
    ASSERT_EQ(accepted.status, 0) << accepted;
    std::vector<std::string> places;
    for (const std::string& statement : wrong) places.push_back(add(statement));
    const Result refused = check();
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, testing::Not(HasSubstr("warning:")));
    for (std::size_t i = 0; i < wrong.size(); ++i) {
      EXPECT_TRUE(refused.err.find(places[i]) != std::string::npos) << flags << ": " << wrong[i];
    }
  }
};

TEST_P(Headers, EachCompilesAlone) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("include"))) {
    if (!entry.is_regular_file()) continue;
    ++count;
    write_file("alone", "#include \"" + entry.path().string() + "\"\nextern int not_empty;\n");
    const Result as_cpp =
        compile("-fsyntax-only -std=c++20 -fno-exceptions -fno-rtti -x c++ alone");
    EXPECT_EQ(as_cpp.status, 0) << as_cpp;
    if (entry.path().extension() != ".h") continue;
    const Result as_c = compile("-fsyntax-only -std=c11 -x c alone");
    EXPECT_EQ(as_c.status, 0) << as_c;
  }
  EXPECT_GT(count, 10);
}

TEST_P(Headers, WrongCountsTypesAndNarrowingDoNotCompile) {
  expect_only_wrong_lines_fail(
      "-w -std=c++20 -x c++", R"(#include <shmtrace/shmtrace.hpp>
      enum class Op { read };
      shmtrace::Tracepoint point{{"g", 1}, "POINT", shmtrace::arg<std::uint16_t>("small"),
                                 shmtrace::arg<std::string_view>("text"), shmtrace::arg<Op>("op")};
      #define CALL(...) SHMTRACE(point, {.size = wide}, __VA_ARGS__)
      int wide;
      std::uint8_t narrow;)",
      {R"(CALL(65535, "text", Op::read))", R"(CALL(narrow, std::string("text"), Op::read))"},
      {R"(CALL(1, "text"))", R"(CALL(1, "text", Op::read, 4))", R"(CALL(wide, "text", Op::read))",
       R"(CALL(65536, "text", Op::read))", R"(CALL(-1, "text", Op::read))",
       R"(CALL(1.0, "text", Op::read))", "CALL(1, 2, Op::read)", R"(CALL(1, "text", 0))"});
}

constexpr const char* kCDefinitions = R"(#include <shmtrace/shmtrace.h>
  SHMTRACE_GROUP(g, "g", 1);
  SHMTRACE_DEFINE(none, g, "NONE", SHMTRACE_NO_OBJECT);
  SHMTRACE_DEFINE(two, g, "TWO", SHMTRACE_NO_OBJECT, SHMTRACE_I32(a), SHMTRACE_STR(b));
  long wide;)";

TEST_P(Headers, WrongCountsDoNotCompileWithTheCMacrosEither) {
  for (const std::string language : {"-std=c11 -x c", "-std=c++17 -x c++"}) {
    expect_only_wrong_lines_fail(
        "-w " + language, kCDefinitions,
        {"SHMTRACE(none)", "SHMTRACE(none, {0})",
         R"(SHMTRACE(two, {.size = 1, .tsc = 2}, 1, "b"))"},
        {"SHMTRACE(two)", "SHMTRACE(two, {0})", "SHMTRACE(two, {.size = 1, .tsc = 2}, 1)",
         R"(SHMTRACE(two, {0}, 1, "b", 3))", "SHMTRACE(none, {0}, 1)", R"(SHMTRACE(two, 1, "b"))"});
  }
}

TEST_P(Headers, FormatThatDoesNotMatchItsArgumentsDoesNotCompile) {
  const std::vector<std::string> right = {R"(SHMTRACE_LOG(g, "100%% of %ld %s", wide, "text"))",
                                          R"(SHMTRACE_GAUGE(g, "level", {0}, wide))"};
  std::vector<std::string> wrong = {
      R"(SHMTRACE_LOG(g, "%d"))",       R"(SHMTRACE_LOG(g, "%d", 1, 2))",
      R"(SHMTRACE_LOG(g, "%d", wide))", R"(SHMTRACE_LOG(g, "%s", 1))",
      R"(SHMTRACE_LOG(g, "%f", 1))",    R"(SHMTRACE_LOG(g, "%.*s", wide, "text"))",
      R"(SHMTRACE_LOG(g, "%y"))"};
  expect_only_wrong_lines_fail("-std=c11 -x c", kCDefinitions, right, wrong);
  wrong.emplace_back(R"(SHMTRACE_LOG(g, "%ln", &wide))");
  expect_only_wrong_lines_fail("-w -std=c++17 -x c++", kCDefinitions, right, wrong);
}

TEST_P(Headers, CMacrosDrawNoWarningInCOrCpp) {
  const std::string common =
      "-O2 -c -Wcast-qual -Wvla -Wwrite-strings -Wformat=2 -Wredundant-decls ";
  const std::string in_cpp = "-x c++ -Wold-style-cast -Wzero-as-null-pointer-constant";
  for (const std::string& language :
       {std::string("-std=c11 -Wstrict-prototypes -Wmissing-prototypes -Wbad-function-cast "
                    "-Wdeclaration-after-statement"),
        "-std=c++17 " + in_cpp, "-std=c++20 " + in_cpp}) {
    const Result result =
        compile(common + language + " " + source_path("test/end_to_end/package/every_macro.c"));
    EXPECT_EQ(result.status, 0) << language << result;
  }
}

TEST_P(Headers, DisabledBuildNeedsNoLibraryAndEvaluatesNothing) {
  write_file("off.c", R"(#include <shmtrace/shmtrace.h>
    SHMTRACE_GROUP(group, "g", 1);
    SHMTRACE_OBJECT_TYPE(type, "type", 't');
    SHMTRACE_DEFINE(point, group, "POINT", SHMTRACE_NO_OBJECT, SHMTRACE_I32(number));
    int main(void) {
      int evaluations = 0;
      const int started = shmtrace_start(NULL);
      shmtrace_heartbeat();
      SHMTRACE(point, {0}, ++evaluations);
      SHMTRACE_SCOPE_IN(group, "scope", type, ++evaluations);
      SHMTRACE_GAUGE(group, "gauge", {0}, ++evaluations);
      SHMTRACE_LOG(group, "left out %d", ++evaluations);
      shmtrace_stop();
      return evaluations + (started == 0);
    }
)");
  for (const char* language : {"-std=c11 -x c", "-std=c++17 -x c++", "-std=c++20 -x c++"}) {
    const Result result = compile(std::string("-DSHMTRACE_DISABLE -O2 ") + language +
                                  " off.c -o off && SHMTRACE_ENABLE=all ./off && nm off");
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.out, testing::Not(HasSubstr("shmtrace_write")));
    EXPECT_EQ(read_file("off").find("left out"), std::string::npos);
  }
  EXPECT_TRUE(std::filesystem::is_empty(segments()));
}

INSTANTIATE_TEST_SUITE_P(Compilers, Headers, testing::Values("gcc", "clang"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace shmtrace::test
