// trace-cmd's own files.
#include <random>

#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

/// Each file has 200 requests of six events.
class KernelDat : public Sandbox {
 protected:
  static std::string make(const std::string& flags = "") {
    const Result result =
        shell("python3 " + source_path("test/formats/ftrace/text/make_dat.py") + " k.dat " + flags);
    EXPECT_EQ(result.status, 0) << result;
    return read_file("k.dat");
  }
  static std::string as_version_7(const std::string& compression) {
    const Result result =
        shell("trace-cmd convert -i k.dat -o 7.dat --file-version 7 --compression " + compression);
    EXPECT_EQ(result.status, 0) << result;
    return read_file("7.dat");
  }
  static std::vector<Json> events_of(const std::string& bytes, int status = 0) {
    write_file("input", bytes);
    std::vector<Json> events = tool_jsonl({"-f", "input"}, status);
    std::erase_if(events, [](const Json& line) { return !line.contains("name"); });
    return events;
  }
};

TEST_F(KernelDat, GivesTheEventsOfItsText) {
  for (const std::string flags : {"", "--instance"}) {
    const std::vector<Json> events = events_of(make(flags));
    ASSERT_EQ(events.size(), 1200U) << flags;
    EXPECT_TRUE(events == tool_jsonl({"-f", "k.dat.txt"})) << flags << events[2] << events[3];
  }
  // libtraceevent does not find the strings of a file in the other byte order.
  make("--big-endian");
  EXPECT_TRUE(tool_jsonl({"-f", "k.dat", "-e", "block*,sched*"}) ==
              tool_jsonl({"-f", "k.dat.txt", "-e", "block*,sched*"}));
  EXPECT_EQ(tool_json({"info", "-f", "k.dat"})["format"], "trace.dat");
  const Json total =
      Json::parse(shell("gzip <k.dat | shmtrace latency -j -f -").out)["layers"][0]["total"];
  EXPECT_EQ(std::tuple(total["count"], total["max_ns"]), std::tuple(200, 60'000));
}

TEST_F(KernelDat, Version7GivesTheSame) {
  SKIP_WITHOUT_COMMAND("trace-cmd");
  const std::vector<Json> expected = events_of(make());
  for (const std::string compression : {"none", "zstd"})
    EXPECT_TRUE(events_of(as_version_7(compression)) == expected) << compression;
}

TEST_F(KernelDat, ExplainsGapsAndShowsLosses) {
  make("--lost 41");
  write_file("gaps", "2 88 5000040000 5000080000\n");
  EXPECT_EQ(sum_of(tool_jsonl({"-f", "k.dat"}), "lost"), 41U);
  EXPECT_EQ(tool_json({"stalls", "-f", "k.dat", "--gaps", "gaps"})["stalls"][0]["causes"],
            Json::parse(R"([{"kind":"irq","name":"Function call interrupts","ns":20000}])"));
  EXPECT_THAT(tool({"latency", "-f", "k.dat"}).err, HasSubstr("41 events"));
}

TEST_F(KernelDat, TakesItsClockFromTheFile) {
  make("--clock x86-tsc --requests 1");
  EXPECT_THAT(tool({"-f", "k.dat"}).err, HasSubstr("add --tsc-rate HZ"));
  EXPECT_EQ(tool_jsonl({"-f", "k.dat", "--tsc-rate", "2G"}).at(1)["ns"], 1000);
  make("--clock uptime --requests 1");
  EXPECT_THAT(tool({"-f", "k.dat"}).err, HasSubstr("only the order is real"));
  EXPECT_EQ(
      tool_jsonl({"-f", "k.dat", "--kernel-clock", "x86-tsc", "--tsc-rate", "2G"}).at(1)["ns"],
      1000);
}

TEST_F(KernelDat, ACutFileGivesWhatIsLeft) {
  const auto check = [](const std::string& whole, std::size_t cut, std::size_t least) {
    const std::vector<Json> events = events_of(whole.substr(0, whole.size() - cut), 3);
    EXPECT_GE(events.size(), least) << cut;
    EXPECT_LT(events.size(), 1200U) << cut;
    EXPECT_EQ(named(events, "sched_switch").size(), least != 0 ? 200U : 0U) << cut;
    EXPECT_THAT(tool({"-f", "input"}).err, HasSubstr("input is cut short"));
  };
  const std::string whole = make();
  check(whole, 5000, 900);
  EXPECT_EQ(tool_jsonl({"-f", "input", "-c", "2"}, 3).back()["uncounted"], true);
  check(whole, whole.size() - 300, 0);
  SKIP_WITHOUT_COMMAND("trace-cmd");
  check(as_version_7("none"), 5000, 900);
  check(as_version_7("zstd"), 1000, 600);
}

TEST_F(KernelDat, ABadPageCostsOnlyItsOwnEvents) {
  const std::string whole = make();
  // The file has a page of headers, and then CPU 0's, each with 89 events or 90.
  for (const std::size_t page : {1U, 3U}) {
    std::string bytes = whole;
    bytes[4096 * page + 10] = '\x7f';
    EXPECT_THAT(events_of(bytes, 3).size(), testing::AllOf(testing::Gt(1100U), testing::Lt(1200U)));
  }
}

TEST_F(KernelDat, NoDamageEndsTheToolWithASignal) {
  const std::string whole = make("--requests 20");
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
  for (int round = 0; round < 24; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 4; ++i)
      bytes[12 + random() % (bytes.size() - 12)] = static_cast<char>(random());
    write_file("input", bytes);
    const Result result = tool({"-f", "input", "--jsonl"});
    EXPECT_THAT(result.status, testing::AnyOf(0, 3)) << round << result.err;
    EXPECT_NO_THROW(static_cast<void>(parse_lines({0, result.out, ""}))) << round;
  }
}

TEST_F(KernelDat, RealFilesHaveTheEventsOfTraceCmdsReport) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const auto& [name, count] : {std::pair("arm32-v6.dat.xz", 525U),
                                    {"arm32-v7.dat.xz", 525U},
                                    {"arm64-idle-v6.dat.xz", 43U},
                                    {"arm64-v7.dat", 3724U}}) {
    EXPECT_EQ(tool_jsonl({"-f", shared_path("ftrace/dat/") + name}).size(), count) << name;
  }
  const std::string guest = shared_path("ftrace/guest/stalls-tsc");
  EXPECT_TRUE(tool_jsonl({"-f", guest + ".dat", "--tsc-rate", "2G"}) ==
              tool_jsonl({"-f", guest + ".txt", "--tsc-rate", "2G"}));
}

}  // namespace
}  // namespace shmtrace::test
