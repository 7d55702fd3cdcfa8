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
  const auto compiles = [](const std::string& call) {
    write_file("call.cpp", R"(#include <shmtrace/shmtrace.hpp>
      enum class Op { read };
      shmtrace::Tracepoint point{{"g", 1}, "POINT", shmtrace::arg<std::uint16_t>("small"),
                                 shmtrace::arg<std::string_view>("text"), shmtrace::arg<Op>("op")};
      void call([[maybe_unused]] int wide, [[maybe_unused]] std::uint8_t narrow) { SHMTRACE(point, {.size = wide}, )" +
                               call + "); }");
    return compile("-w -fsyntax-only -std=c++20 call.cpp").status == 0;
  };
  EXPECT_TRUE(compiles(R"(65535, "text", Op::read)"));
  EXPECT_TRUE(compiles(R"(narrow, std::string("text"), Op::read)"));
  for (const char* call : {R"(1, "text")", R"(1, "text", Op::read, 4)", R"(wide, "text", Op::read)",
                           R"(65536, "text", Op::read)", R"(-1, "text", Op::read)",
                           R"(1.0, "text", Op::read)", "1, 2, Op::read", R"(1, "text", 0)"}) {
    EXPECT_FALSE(compiles(call)) << call;
  }
}

TEST_P(Headers, DisabledBuildNeedsNoLibraryAndEvaluatesNothing) {
  write_file("off.c", R"(#include <shmtrace/shmtrace.h>
    SHMTRACE_GROUP(group, "g", 1);
    SHMTRACE_DEFINE(point, group, "POINT", SHMTRACE_NO_OBJECT, SHMTRACE_I32(number));
    int main(void) {
      int evaluations = 0;
      const int started = shmtrace_start(NULL);
      shmtrace_heartbeat();
      SHMTRACE(point, {0}, ++evaluations);
      shmtrace_stop();
      return evaluations + (started == 0);
    }
)");
  for (const char* language : {"-std=c11 -x c", "-std=c++20 -x c++"}) {
    const Result result = compile(std::string("-DSHMTRACE_DISABLE -O2 ") + language +
                                  " off.c -o off && SHMTRACE_ENABLE=all ./off && nm off");
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.out, testing::Not(HasSubstr("shmtrace_write")));
  }
  EXPECT_TRUE(std::filesystem::is_empty(segments()));
}

INSTANTIATE_TEST_SUITE_P(Compilers, Headers, testing::Values("gcc", "clang"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace shmtrace::test
