// Several processes of one host, read as one.
#include <deque>
#include <filesystem>

#include "read/input/service.hpp"
#include "support/io_trace.hpp"

namespace shmtrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Sets : public Sandbox {
 protected:
  Sets() {
    client_.handle(7, 1000, 9000);
    server_.handle(7, 3000, 8500);
  }
  Command files() { return {"-f", client_.save("c.trace"), "-f", server_.save("s.trace")}; }
  Command with_files(Command words) {
    for (const std::string& word : files()) words.push_back(word);
    return words;
  }

  Party client_{Party::client, 100};
  Party server_{Party::server, 200};
};

TEST_F(Sets, EventsHaveTheirOwnProcessOwnerAndId) {
  const auto lines = tool_jsonl(files());
  ASSERT_EQ(lines.size(), 4U);
  EXPECT_EQ(lines[0]["process"], 0);
  EXPECT_EQ(lines[0]["owner"], "disk of 100");
  EXPECT_EQ(lines[1]["process"], 1);
  EXPECT_EQ(lines[1]["owner"], "disk of 200");
  EXPECT_EQ(lines[1]["id"], "1:p0");
  EXPECT_EQ(lines[1]["parent"], "c0");
  EXPECT_THAT(tool(files()).out, HasSubstr("1:server  0:      3.000 disk of 200 PUT_NEW"));
  EXPECT_FALSE(tool_jsonl({"-f", "s.trace"})[0].contains("process"));

  const Json document = tool_json(files());
  EXPECT_EQ(document["entries"][1]["tpoint"], document["tpoints"][2]["id"]);
  EXPECT_NE(document["tpoints"][0]["id"], document["tpoints"][2]["id"]);
}

TEST_F(Sets, SelectsByProcessAndByAnIdOfAnyProcess) {
  client_.handle(8, 10'000, 11'000);
  EXPECT_EQ(tool_jsonl(with_files({"--filter", "process == 1"})).size(), 2U);
  EXPECT_EQ(tool_jsonl(with_files({"--filter", "owner == \"disk of 200\""})).size(), 1U);
  for (const char* id : {"c0", "0:c0", "1:p0", "1:p@5000003000"})
    EXPECT_EQ(tool_jsonl(with_files({"--id", id})).size(), 4U) << id;
  EXPECT_EQ(tool(with_files({"--id", "p0"})).status, 1);
}

TEST_F(Sets, CallSplitsIntoThreePartsThatAddUp) {
  client_.handle(8, 10'000, 11'000);
  const Json latency = tool_json(with_files({"latency", "--slowest", "1"}));
  const Json& call = latency["calls"][0];
  EXPECT_EQ(call["outbound"]["max_ns"], 2000);
  EXPECT_EQ(call["remote"]["max_ns"], 5500);
  EXPECT_EQ(call["return"]["max_ns"], 500);
  EXPECT_EQ(call["error_ns"], 0);
  EXPECT_EQ(latency["matching"][0]["unmatched"], 1);
  EXPECT_EQ(latency["slowest"][0]["events"][1]["name"], "PUT_NEW");
  EXPECT_THAT(tool(with_files({"latency"})).out,
              HasSubstr("1:server p_type (p) under 0:client c_type (c): 1 complete"));
}

TEST_F(Sets, EveryReadingCommandTakesAFolder) {
  std::filesystem::create_directory("run");
  client_.save("run/w9.trace");
  server_.save("run/w10.trace");
  server_.save("run/w10.trace.old");
  write_file("run/notes.txt", "not a trace\n");
  const Json info = tool_json({"info", "-f", "run"});
  ASSERT_EQ(info["processes"].size(), 2U);
  EXPECT_EQ(info["processes"][1]["pid"], 200);
  EXPECT_EQ(info["processes"][1]["alignment"], "same_counter");
  EXPECT_EQ(info["threads"][1]["process"], 1);
  for (const std::string command :
       {"dump", "info", "events", "latency", "objects", "stalls", "graph", "stack", "why",
        "timeline", "report -o out.html", "export -o out.pftrace"}) {
    const Result result = shell("shmtrace " + command + " -f run");
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, HasSubstr("notes.txt is not a trace, and is left out"));
  }
  EXPECT_THAT(read_file("out.pftrace"), AllOf(HasSubstr("0:client"), HasSubstr("1:server")));
  EXPECT_EQ(tool({"diff", "run", "run"}).status, 0);
}

TEST_F(Sets, TraceThatIsGivenTwiceCountsOnce) {
  files();
  ASSERT_EQ(tool({"snapshot", "-f", "c.trace", "--since", "5us", "-o", "part"}).status, 0);
  for (const char* again : {"c.trace", "part"}) {
    const Result result = tool({"-f", "c.trace", "-f", "s.trace", "-f", again, "--jsonl"});
    EXPECT_EQ(result.out, tool({"-f", "c.trace", "-f", "s.trace", "--jsonl"}).out);
    EXPECT_THAT(result.err, HasSubstr(std::string(again) + " holds the same events as c.trace"));
  }
  EXPECT_EQ(tool({"-f", "part", "-f", "s.trace", "-f", "c.trace"}).out, tool(files()).out);
}

TEST_F(Sets, DamagedFileCostsOnlyItsOwnEventsAndAMissingOneFails) {
  write_file("broken", "\x01\x02 nothing that we know");
  const Result result = tool(with_files({"--jsonl", "-f", "broken"}));
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(parse_lines(result).size(), 4U);
  EXPECT_THAT(result.err, HasSubstr("broken is not a trace"));
  EXPECT_EQ(tool(with_files({"-f", "absent"})).status, 1);
}

TEST_F(Sets, IdThatTwoClientsHaveOpenGivesNoParent) {
  Party other(Party::client, 300);
  other.handle(7, 2000, 9500);
  other.handle(8, 20'000, 29'000);
  server_.handle(8, 21'000, 22'000);
  const Command words = with_files({"-f", other.save("o.trace")});
  EXPECT_EQ(count_linked(words), 1U);
  EXPECT_THAT(tool(words).err, HasSubstr("several processes had an object open with the id"));
}

TEST_F(Sets, ClientThatIsLosingEventsMayHaveHadTheId) {
  Party other(Party::client, 300);
  other.handle(1, 100, 200);
  other.loss(0, {Host().tsc(200), Host().tsc(9500), 1});
  other.end(7, 9500);
  const Command words = with_files({"-f", other.save("o.trace")});
  EXPECT_EQ(count_linked(words), 0U);
  EXPECT_THAT(tool(words).err, HasSubstr("was losing events"));
}

TEST_F(Sets, GapInOneProcessCutsNothingInAnother) {
  model::append_change(server_.words({.kind = model::ThreadKind::changes}), Host().tsc(5000),
                       {abi::kEverything, 0, "off"});
  const auto rows = tool_jsonl(with_files({"objects"}));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["outcome"], "cut");
  EXPECT_EQ(rows[1]["outcome"], "complete");
  EXPECT_EQ(tool_json(with_files({"latency"}))["calls"][0]["unsplit"], 1);
}

TEST_F(Sets, ServerThatRestartsKeepsEachCallWithItsOwnParent) {
  Party restarted(Party::server, 201);
  client_.handle(7, 20'000, 30'000);
  restarted.handle(7, 21'000, 22'000);
  Command words = with_files({"objects", "--type", "p"});
  words.insert(words.end(), {"-f", restarted.save("r.trace")});
  const auto rows = tool_jsonl(words);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["parent"], "c0");
  EXPECT_EQ(rows[1]["parent"], "c1");
  EXPECT_EQ(rows[1]["id"], "2:p0");
}

TEST_F(Sets, RunsOfOneBootThatAreUnrelatedSaySo) {
  Party later(Party::server, 300);
  later.handle(7, 15'000, 16'000);
  const Result result = tool({"latency", "-f", client_.save("c"), "-f", later.save("s")});
  EXPECT_THAT(result.err, HasSubstr("the traces are of unrelated runs"));
  EXPECT_EQ(count_linked({"-f", "c", "-f", "s"}), 0U);
}

/// A client and eight servers of one name, of which the sixth is sometimes slow.
class Replicas : public Sandbox {
 protected:
  Replicas() {
    std::filesystem::create_directory("run");
    Party client(Party::client, 100);
    std::deque<Party> servers;
    for (std::uint32_t pid = 200; pid < 208; ++pid) servers.emplace_back(Party::server, pid);
    std::mt19937_64 random(1);
    for (std::uint64_t call = 1, now = 0; call <= 4000; ++call) {
      const std::size_t server = random() % servers.size();
      const bool is_slow = server == 5 && random() % 4 == 0;
      const std::uint64_t work = (is_slow ? 900'000 : 50'000) + random() % 10'000;
      servers[server].handle(call, now + 10'000, now + 10'000 + work);
      client.handle(call, now, now + 20'000 + work);
      now += 30'000 + work;
    }
    client.save("run/a");
    for (Party& each : servers) each.save("run/s" + std::to_string(each.info().process.pid));
  }
};

TEST_F(Replicas, ShareTheirLayersUnlessSplitByProcess) {
  const Json pooled = tool_json({"latency", "-f", "run"});
  ASSERT_EQ(pooled["layers"].size(), 2U);
  EXPECT_EQ(pooled["layers"][1]["process"], nullptr);
  ASSERT_EQ(pooled["layers"][1]["stages"].size(), 1U);
  EXPECT_EQ(pooled["layers"][1]["stages"][0]["count"], 4000);
  ASSERT_EQ(pooled["calls"].size(), 1U);
  EXPECT_EQ(pooled["calls"][0]["outbound"]["max_ns"], 10'000);
  EXPECT_EQ(tool_json({"timeline", "-f", "run"})["layers"].size(), 2U);

  const Json apart = tool_json({"latency", "-f", "run", "--by", "process"});
  EXPECT_EQ(apart["layers"][1]["groups"].size(), 8U);
  ASSERT_EQ(apart["calls"].size(), 8U);
  for (const Json& call : apart["calls"])
    EXPECT_EQ(call["remote"]["max_ns"] > 900'000, call["callee"]["process"] == 6) << call;
}

TEST_F(Replicas, WhyFollowsTheCallToTheSlowOne) {
  const Json finding = tool_json({"why", "-f", "run"})["findings"].at(0);
  EXPECT_EQ(finding["from"], "PUT_NEW") << finding;
  EXPECT_THAT(tool({"why", "-f", "run"}).out, testing::ContainsRegex("process 6|disk of 205"));
}

TEST_F(Replicas, AreComparedByNameWhateverTheirOrderAndNumber) {
  ASSERT_EQ(shell("mkdir other && cp run/s* other && cp run/a other/z").status, 0);
  const Json changes = tool_json({"diff", "run", "other"});
  for (const char* key : {"changed", "added", "removed"}) EXPECT_EQ(changes[key].size(), 0U) << key;
  EXPECT_EQ(tool({"check", "-f", "run", "--baseline", "other"}).status, 0);
}

TEST_F(Sets, KernelEventsOfOneProcessExplainTheStallOfAnother) {
  IoTrace first;
  IoTrace second;
  first.info().process = client_.info().process;
  second.info().process = server_.info().process;
  first.info().clock_pairs = second.info().clock_pairs = client_.info().clock_pairs;
  const std::uint64_t start = Host().tsc(1000);
  second.pin(0, 3);
  second.stall(0, start, start + 90'000);
  for (const std::uint64_t ns : {0, 80'000, 200'000}) {
    first.kernel_event(
        3, start - 10 + ns, {1000, "poller"}, "nmi_handler",
        {{"handler", "watchdog"}, {"delta_ns", std::uint64_t{ns == 80'000 ? 70'000U : 1U}}});
  }
  const Json stall =
      tool_json({"stalls", "-f", first.save("a"), "-f", second.save("b")})["stalls"].at(0);
  EXPECT_EQ(stall["process"], 1);
  EXPECT_EQ(stall["causes"].at(0)["ns"], 70'000) << stall;
}

TEST_F(Sets, WrongUsageNamesItsCause) {
  for (const auto& [words, cause] : std::map<Command, std::string>{
           {{"--clock-offset", "2=1ms"}, "there is no process 2"},
           {{"--clock-offset", "1=5"}, "a time with its unit"},
           {{"--clock-offset", "kernel=1us"}, "no kernel events"},
           {{"--clock-offset", "1=1s", "--clock-offset", "1=2s"}, "twice"},
           {{"--all"}, "give one or the other"}}) {
    const Result result = tool(with_files(words));
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace shmtrace::test
