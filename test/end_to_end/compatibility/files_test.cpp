// Files of every released format version and architecture must read whole.
#include <filesystem>

#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;

/// Later releases may add keys.
void expect_superset(const Json& found, const Json& saved) {
  for (const auto& [key, value] : saved.items())
    EXPECT_EQ(found.value(key, Json()), value) << saved;
}

void expect_known_events(const std::vector<Json>& events) {
  const std::vector<Json> requests = named(events, "REQUEST_NEW");
  ASSERT_EQ(requests.size(), 3U);
  expect_superset(requests[2], Json::parse(R"({"owner":"Nvme0n1","size":4096,"id":"r2","args":{
    "path":"/data/volume","op":"write","sync":true,"load":0.25,"buffer":"0xabc000",
    "offset":18446744073709551615}})"));
  EXPECT_EQ(named(events, "IO_START").at(0)["parent"], "r0");
  EXPECT_EQ(named(events, "REQUEST_DONE").at(1)["args"]["status"], -5);
  EXPECT_EQ(named(events, "TICK").back()["args"]["number"], 999);
  EXPECT_EQ(named(events, "STALL").size(), 1U);
  EXPECT_EQ(named(events, "MARK").at(0)["text"], "three served");
}

/// What segments can describe since version 1.1.
void expect_sites_and_waits(const std::string& path) {
  const std::vector<Json> events = tool_jsonl({"-f", path});
  EXPECT_EQ(named(events, "LOG").at(0)["text"], "log0 has 7% left");
  EXPECT_EQ(named(events, "queued").at(0)["args"]["value"], -2);
  EXPECT_EQ(named(events, "flush_BEGIN").at(0)["parent"], "g1");
  EXPECT_EQ(named(events, "sync_BEGIN").at(0)["parent"], "_0");
  const std::vector<Json> batches = tool_jsonl({"objects", "-f", path, "--type", "batch"});
  EXPECT_EQ(batches.at(0)["waits_for"], Json::array({batches.at(1)["handle"]}));
  EXPECT_THAT(tool({"events", "--format", "-f", path}).out,
              testing::HasSubstr("remote parent request"));
}

void expect_whole(const std::string& path) {
  SCOPED_TRACE(path);
  const std::vector<Json> events = tool_jsonl({"-f", path});
  expect_known_events(events);
  const std::vector<Json> saved = parse_lines({.out = read_file("events.jsonl"), .err = ""});
  ASSERT_EQ(events.size(), saved.size());
  for (std::size_t i = 0; i < saved.size(); ++i) {
    // A segment has no names for its functions.
    if (path != "segment" || saved[i].value("group", "") != "function") {
      expect_superset(events[i], saved[i]);
    }
  }
  // 1,000 events, and the return from the call that chose the lcore.
  EXPECT_EQ(tool_json({"info", "-f", path, "-c", "129"})["threads"][0]["written"], 1001);
  EXPECT_GT(tool_json({"stack", "-f", path, "-c", "0"})["threads"][0]["max_bytes"], 0);
}

void expect_all_whole() {
  for (const char* path : {"segment", "recording", "circular"}) expect_whole(path);
  const Json summary = tool_json({"graph", "--summary", "-c", "0", "-f", "recording"});
  std::vector<std::string> calls;
  for (const Json& each : summary["functions"]) {
    calls.push_back(each["name"].get<std::string>() + " " + each["calls"].dump());
  }
  EXPECT_THAT(calls, ElementsAre("serve 3", "submit 3"));
}

class Files : public Sandbox {
 protected:
  static void expect_readable_output_of(const std::string& application) {
    const Result result =
        shell(source_path("test/end_to_end/compatibility/write-files.sh ") + application);
    ASSERT_EQ(result.status, 0) << result;
    expect_all_whole();
    expect_sites_and_waits("recording");
  }
};

TEST_F(Files, EverySavedVersionReadsWhole) {
  int archives = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_path("test/end_to_end/compatibility/files"))) {
    SCOPED_TRACE(entry.path().filename());
    ASSERT_EQ(run({"tar", "-xf", entry.path()}).status, 0);
    expect_all_whole();
    ++archives;
  }
  EXPECT_GE(archives, 2);
}

TEST_F(Files, SavedScopesWaitsGaugesAndLogsKeepTheirMeaning) {
  const std::string archive = "test/end_to_end/compatibility/files/segment-1.1-x86_64.tar.zst";
  ASSERT_EQ(run({"tar", "-xf", source_path(archive)}).status, 0);
  for (const char* path : {"segment", "recording", "circular"}) expect_sites_and_waits(path);
}

TEST_F(Files, SavedRecordingOfTwoProcessesKeepsBoth) {
  const std::string path = source_path("test/end_to_end/compatibility/processes-1.1.trace");
  const std::vector<Json> events = tool_jsonl({"-f", path});
  EXPECT_EQ(events.size(), 40U);
  expect_superset(named(events, "JOB_NEW").at(9),
                  {{"process", 1}, {"id", "1:j9"}, {"parent", "c9"}});
}

TEST_F(Files, TodaysWriterHasTheSameContent) {
  expect_readable_output_of(program("fixture_application"));
}

TEST_F(Files, TheLibraryCrossCompilesAndItsSegmentReadsHere) {
  SKIP_WITHOUT_COMMAND("aarch64-linux-gnu-g++");
  SKIP_WITHOUT_COMMAND("qemu-aarch64");
  const Result built = shell("set -e; source=" + source_path("") + R"(
    cmake -S $source -B arm -G Ninja --toolchain $source/cmake/aarch64.cmake -DCMAKE_UNITY_BUILD=ON \
      -DCMAKE_BUILD_TYPE=MinSizeRel -DSHMTRACE_BUILD_TOOLS=OFF -DSHMTRACE_WERROR=ON
    cmake --build arm
    aarch64-linux-gnu-gcc -finstrument-functions -I$source/include -o application -Wl,-rpath,$PWD/arm/lib \
      $source/test/end_to_end/compatibility/fixture_application.c -Larm/lib -lshmtrace-functions -lshmtrace)");
  ASSERT_EQ(built.status, 0) << built;
  expect_readable_output_of("qemu-aarch64 -L /usr/aarch64-linux-gnu ./application");
  EXPECT_EQ(tool_json({"info", "-f", "segment"})["clock"], "arm-counter");
}

}  // namespace
}  // namespace shmtrace::test
