// Builds and runs traced_calls.cpp.
#pragma once

#include <map>

#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {

using Counts = std::map<std::string, int>;

/// The parameter is a compiler with its flags.
class EachCompiler : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    const std::string compiler = GetParam();
    SKIP_WITHOUT_COMMAND(compiler.substr(0, compiler.find(' ')));
    const Result built = shell(compiler + " -finstrument-functions -fstack-usage -c -o app.o " +
                               source_path("test/writer/hooks/traced_calls.cpp") + " && " +
                               compiler + " app.o -o app -lshmtrace-functions -L" +
                               build_path("lib") + " -Wl,-rpath," + build_path("lib"));
    ASSERT_EQ(built.status, 0) << built;
  }
};

/// Records the command into the file "out".
inline void record_calls(Command command, const std::string& setting = "SHMTRACE_FUNCTIONS=1") {
  command.insert(command.begin(), {program("shmtrace_record"), "-q", "-f", "out", "--"});
  const Result result = run(command, {setting, "SHMTRACE_RING_SIZE=16M"});
  ASSERT_EQ(result.status, 0) << result;
}

inline Counts call_counts(Command trace = {"-f", "out"}) {
  trace.insert(trace.end(), {"graph", "--summary"});
  Counts counts;
  const Json summary = tool_json(trace);
  for (const Json& function : summary["functions"]) counts[function["name"]] = function["calls"];
  return counts;
}

/// The graph without its heading, cores and durations.
inline std::string outline(const std::string& flags = "-f out") {
  return shell("shmtrace graph " + flags + " | sed -n 's/^[^#|]*|  //p; s/^ *[0-9]*) #[^|]*|  //p'")
      .out;
}

}  // namespace shmtrace::test
