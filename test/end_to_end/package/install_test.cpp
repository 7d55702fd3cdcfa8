// Consumers outside the checkout build against the package, trace, record and dump.
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Install : public Sandbox {
 protected:
  static void install() {
    const Result result =
        shell("cmake --install " + build_path("") + " --prefix moved && mv moved prefix");
    ASSERT_EQ(result.status, 0) << result;
  }

  /// Runs `script` with only the installed tree on its paths.
  static Result with_prefix(const std::string& script) {
    return shell(
        R"(export PKG_CONFIG_PATH=$(dirname $(find $PWD/prefix -name shmtrace.pc)) PATH=$PWD/prefix/bin:$PATH
                    export LD_LIBRARY_PATH=$PKG_CONFIG_PATH/..; set -e; )" +
        script);
  }

  static void write_consumer(const std::string& language, const std::string& find,
                             const std::string& target) {
    const std::string source = language == "C" ? "main.c" : "main.cpp";
    write_file(source, R"(#include <shmtrace/shmtrace.h>
      SHMTRACE_GROUP(group, "g", 1);
      SHMTRACE_DEFINE(point, group, "POINT", SHMTRACE_NO_OBJECT, SHMTRACE_I32(number));
      int main(void) {
        if (shmtrace_start(NULL) < 0) return 1;
        SHMTRACE(point, {0}, 42);
        shmtrace_stop();
      })");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.22)\nproject(consumer " +
                                     language + ")\n" + find + "\nadd_executable(app " + source +
                                     ")\ntarget_link_libraries(app " + target + ")\n");
  }

  static constexpr const char* kBuildAndTrace = R"(
    rm -rf build; cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH=$PWD/prefix >&2; cmake --build build >&2
    shmtrace_record -q -f out -e all -- build/app; shmtrace -f out --jsonl)";
};

TEST_F(Install, QuickstartsCompileUnchangedAndGiveTheirSixteenEvents) {
  SKIP_WITHOUT_SHARED_FILES();
  install();
  std::vector<Json> first;
  for (const std::string compiler :
       {"g++ -std=c++20 -O2", "gcc -std=c11 -O2", "clang++ -std=c++20 -O2", "clang -std=c11 -O2",
        "g++ -std=c++20", "gcc -std=c11", "clang++ -std=c++20", "clang -std=c11"}) {
    const std::string source = shared_path(
        compiler.find("++") != std::string::npos ? "api/quickstart.cpp" : "api/quickstart.c");
    const Result result = with_prefix(
        compiler + " -Wall -Wextra -Werror " + source +
        " $(pkg-config --cflags --libs shmtrace) -o app; ./app; shmtrace --jsonl -e '!STALL'");
    ASSERT_EQ(result.status, 0) << compiler << result;
    std::vector<Json> events = parse_lines(result);
    ASSERT_EQ(events.size(), 16U) << compiler;
    for (Json& event : events) {
      for (const char* key : {"tsc", "ns", "age_ns", "object"}) event.erase(key);
      for (const char* key : {"qpair", "ctx"}) event["args"][key] = nullptr;
    }
    if (first.empty()) first = events;
    EXPECT_EQ(events, first) << compiler;
  }
  EXPECT_EQ(first[2]["parent"], "r0");
  EXPECT_EQ(first[4]["args"]["status"], -5);
}

TEST_F(Install, ServicesCompileUnchangedAndTheSlowestPutLeadsToItsSync) {
  SKIP_WITHOUT_SHARED_FILES();
  install();
  const auto serve = [](const std::string& compiler, const std::string& source) {
    const Result result =
        with_prefix("rm -f $SHMTRACE_DIR/*; " + compiler + " -O2 -Wall -Wextra -Werror " +
                    shared_path(source) + " $(pkg-config --cflags --libs shmtrace) -o app; ./app");
    EXPECT_EQ(result.status, 0) << result;
    const Json latency = tool_json({"latency", "-s", "server", "--slowest", "1"});
    std::string names;
    for (const Json& event : latency["slowest"].at(0)["events"]) {
      names += event["id"].get<std::string>() + " ";
    }
    return names;
  };
  EXPECT_THAT(serve("gcc -std=c11", "api/service.c"),
              testing::MatchesRegex("(p[0-9]+ )+g0 _0 _1 _1 _0 g0 p[0-9]+ "));
  EXPECT_THAT(serve("g++ -std=c++20", "api/service.cpp"),
              testing::MatchesRegex("(p[0-9]+ )+g2 _4 _5 _5 _4 g2 p[0-9]+ "));
}

TEST_F(Install, PythonTracesThroughCtypes) {
  SKIP_WITHOUT_COMMAND("python3");
  install();
  const Result result = with_prefix("python3 " + source_path("examples/minimal/minimal.py"));
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(tool_jsonl({"objects"}).at(1)["args"].dump(), R"({"key":"user:18","status":-2})");
}

TEST_F(Install, FindPackageServesCAndCppSharedAndStatic) {
  install();
  for (const auto& [language, target] :
       {std::pair("C", "shmtrace::static"), std::pair("C", "shmtrace::shmtrace"),
        std::pair("CXX", "shmtrace::shmtrace")}) {
    write_consumer(language, "find_package(shmtrace 1.0 REQUIRED)", target);
    const Result result = with_prefix(kBuildAndTrace);
    EXPECT_THAT(result.out, HasSubstr(R"("args":{"number":42})")) << result;
  }
}

TEST_F(Install, HooksSurviveLinkTimeOptimisationWithAsNeeded) {
  install();
  write_file("main.c",
             "__attribute__((noinline)) int leaf(void) { return 0; }\n"
             "int main(void) { return leaf(); }");
  write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(consumer C)
    find_package(shmtrace REQUIRED)
    add_executable(app main.c)
    target_link_libraries(app shmtrace::functions))");
  const Result result = with_prefix(R"(
    export CC=gcc CFLAGS='-O2 -flto -finstrument-functions' LDFLAGS=-Wl,--as-needed
    cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH=$PWD/prefix >&2; cmake --build build >&2
    gcc $CFLAGS $LDFLAGS main.c $(pkg-config --libs shmtrace-functions) -o app
    for app in build/app ./app; do
      SHMTRACE_FUNCTIONS=1 shmtrace_record -q -f out -- $app; shmtrace -f out | grep -c 'leaf <-main'
    done)");
  EXPECT_EQ(result.out, "1\n1\n") << result;
}

TEST_F(Install, FetchContentFromAGitUrlBuildsOnlyTheLibrary) {
  SKIP_WITHOUT_COMMAND("git");
  install();
  const Result cloned = shell("set -e; mkdir upstream; cp -r " +
                              source_path("{CMakeLists.txt,LICENSE,cmake,include,lib}") +
                              " upstream; cd upstream; git init -qb main; git add .; git -c "
                              "user.name=test -c user.email=test@example.com commit -qm all");
  ASSERT_EQ(cloned.status, 0) << cloned;
  write_consumer("CXX",
                 "include(FetchContent)\nFetchContent_Declare(shmtrace GIT_REPOSITORY "
                 "file://${CMAKE_SOURCE_DIR}/upstream GIT_TAG main)\n"
                 "FetchContent_MakeAvailable(shmtrace)",
                 "shmtrace::shmtrace");
  const Result result = with_prefix(kBuildAndTrace);
  EXPECT_THAT(result.out, HasSubstr(R"("args":{"number":42})")) << result;
  EXPECT_THAT(read_file("build/CMakeCache.txt"), testing::Not(HasSubstr("fmt_DIR")));
}

TEST_F(Install, DebianPackageTracesRecordsAndDumps) {
  SKIP_WITHOUT_COMMAND("dpkg-shlibdeps");
  const Result packed = shell(
      "set -e; cpack --config " + build_path("CPackConfig.cmake") +
      " >&2; dpkg -x shmtrace_*.deb root; mv root/usr prefix; dpkg -f shmtrace_*.deb Depends");
  ASSERT_EQ(packed.status, 0) << packed;
  EXPECT_THAT(packed.out, HasSubstr("libzstd1"));
  write_consumer("C", "find_package(shmtrace REQUIRED)", "shmtrace::shmtrace");
  const Result result = with_prefix(kBuildAndTrace);
  EXPECT_THAT(result.out, HasSubstr(R"("args":{"number":42})")) << result;
}

TEST_F(Install, UnitsAreValidAndTheirCommandsRun) {
  SKIP_WITHOUT_COMMAND("systemd-analyze");
  install();
  const Result result = with_prefix(R"sh(test -s prefix/share/shmtrace/alerts.yml
    for name in metrics watch; do
      sed "s|^ExecStart=|&$PWD/prefix/bin/|; s|%S|$PWD|; s|%i|app|g" \
        prefix/lib/systemd/system/shmtrace-$name@.service > $name.service
      systemd-analyze verify --man=no ./$name.service
      OPTIONS=$(sed -n 's/^Environment="OPTIONS=\(.*\)"/\1/; T; s/9464/0/; p' $name.service)
      eval "$(sed -n 's/^ExecStart=//p' $name.service) -t 10ms"
    done)sh");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("serving http://127.0.0.1:"));
  EXPECT_THAT(result.err, HasSubstr("saved 0 files"));
}

TEST_F(Install, EachCommandHasAnExampleAManualPageAndCompletion) {
  install();
  const auto complete = [](const std::string& words) {
    return with_prefix(
               "set +e; source prefix/share/bash-completion/completions/shmtrace; COMP_WORDS=(" +
               words + R"()
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _shmtrace "$COMP_WORDS" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\n' "${COMPREPLY[@]}")")
        .lines();
  };
  const std::vector<std::string> commands = complete("shmtrace ''");
  EXPECT_THAT(commands, testing::IsSupersetOf({"dump", "enable", "snapshot"}));
  for (const std::string& command : commands) {
    EXPECT_THAT(tool({command, "--help"}).out, testing::ContainsRegex("Example:\n  .*shmtrace"))
        << command;
    EXPECT_THAT(read_file("prefix/share/man/man1/shmtrace-" + command + ".1"),
                HasSubstr(".SH OPTIONS"));
  }
  EXPECT_THAT(complete("shmtrace snapshot --out"), testing::ElementsAre("--output"));
  EXPECT_THAT(complete("shmtrace_record --max"), testing::ElementsAre("--max-size"));
  EXPECT_THAT(
      shell("shmtrace --version; shmtrace_record --version").lines(),
      testing::AllOf(testing::SizeIs(2), testing::Each(testing::MatchesRegex("shmtrace [0-9.]+"))));
}

TEST_F(Install, RuntimeNeedsOnlyTheCAndCppRuntimesAndSixtyFourBytesOfTls) {
  const std::string library = build_path("lib/libshmtrace.so");
  const std::vector<std::string> needed =
      shell("readelf -d " + library + " | grep -o 'Shared library.*'").lines();
  EXPECT_THAT(needed, testing::Contains(HasSubstr("[libc.so")));
  EXPECT_THAT(needed, testing::Each(testing::ContainsRegex(
                          R"(\[(libstdc\+\+|libgcc_s|libc|libm|ld-linux.*)\.so)")));
  EXPECT_THAT(shell("readelf -d " + library).out, HasSubstr("NODELETE"));
  // It is slow, and may allocate inside a signal handler.
  EXPECT_THAT(
      shell("nm -D " + build_path("lib/libshmtrace*.so")).out,
      testing::AllOf(HasSubstr("shmtrace_this_thread"), testing::Not(HasSubstr("__tls_get_addr"))));
  EXPECT_EQ(shell("readelf -lW " + library + " | awk '$1 == \"TLS\" { print $6 }'").out,
            "0x000040\n");
}

}  // namespace
}  // namespace shmtrace::test
