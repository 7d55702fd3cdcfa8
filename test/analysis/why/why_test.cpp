#include "analysis/why/why.hpp"

#include "output/json/why.hpp"
#include "output/text/why.hpp"
#include "service.hpp"
#include "support/chopped.hpp"
#include "support/commit_trace.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Why : public Sandbox {
 protected:
  using Request = Service::Request;
  static constexpr std::uint64_t kMs = Service::kMs;

  static Json document_of(model::Source& trace, const analysis::WhyRequest& request = {}) {
    return Json::parse(output::why_json(analysis::diagnose(trace, {}, request), "shmtrace"));
  }

  static Json only_finding(model::Source& trace, const std::string& kind,
                           const std::string& stage) {
    const Json document = document_of(trace);
    EXPECT_EQ(document["findings"].size(), 1U) << document;
    const Json& finding = document["findings"].at(0);
    EXPECT_EQ(finding["kind"], kind) << finding;
    EXPECT_EQ(finding["from"].get<std::string>() + " " + finding["to"].get<std::string>(), stage);
    return finding;
  }

  Service service_;
};

TEST_F(Why, NamesTheOwnerThatOnlyAChildKnows) {
  service_.run([&](Request& r) { r.device_ns += r.disk == 2 && service_.below(4) == 0 ? kMs : 0; });
  const Json finding = only_finding(service_, "field", "IO_START IO_DONE");
  EXPECT_EQ(finding["where"],
            R"([{"field":"owner","type":"i_type","parent_type":"r_type","equals":"disk2"}])"_json);
  EXPECT_EQ(finding["text"],
            "Requests whose i_type has owner disk2 are slow in IO_START -> IO_DONE.");
  EXPECT_GT(finding["share"], 0.95);
  EXPECT_EQ(finding["evidence"]["tail"], 1.0);
  EXPECT_NEAR(finding["evidence"]["rest"].get<double>(), 0.24, 0.02);
  EXPECT_NEAR(finding["evidence"]["unmarked_ns"].get<double>(), 80'000, 1000);
}

TEST_F(Why, NamesARangeWithAnOpenEnd) {
  service_.run([](Request& r) { r.device_ns += r.offset >= 950'000 ? kMs : 0; });
  const Json where = only_finding(service_, "field", "IO_START IO_DONE")["where"];
  ASSERT_EQ(where.size(), 1U);
  EXPECT_EQ(where[0]["field"], "offset");
  EXPECT_NEAR(where[0]["min"].get<double>(), 950'000, 2000);
  EXPECT_FALSE(where[0].contains("max"));
}

TEST_F(Why, FindsTheEndsOfANarrowRangeAmongManyLesserDelays) {
  service_.run([&](Request& r) {
    r.device_ns += service_.below(10) == 0 ? kMs : 0;
    r.device_ns += r.offset >= 500'000 && r.offset < 508'000 ? 3 * kMs : 0;
  });
  const Json range = only_finding(service_, "field", "IO_START IO_DONE")["where"][0];
  EXPECT_NEAR(range["min"].get<double>(), 500'000, 700);
  EXPECT_NEAR(range["max"].get<double>(), 508'000, 700);
}

TEST_F(Why, NamesTwoFieldsThatOnlyMatterTogether) {
  service_.run([](Request& r) { r.device_ns += r.op == 3 && r.disk == 1 ? kMs : 0; });
  EXPECT_EQ(only_finding(service_, "field", "IO_START IO_DONE")["text"],
            "Requests with op 3 and whose i_type has owner disk1 are slow in IO_START -> IO_DONE.");
}

TEST_F(Why, NamesAThread) {
  service_.run([&](Request& r) {
    r.reactor = 1 + service_.below(4);
    r.device_ns += r.reactor == 3 && service_.below(8) == 0 ? kMs : 0;
  });
  EXPECT_EQ(only_finding(service_, "thread", "IO_START IO_DONE")["where"],
            R"([{"field":"lcore","equals":3}])"_json);
}

TEST_F(Why, NamesAPeriodAndNotTheCounterThatEchoesIt) {
  service_.run([](Request& r) { r.device_ns += r.begin / (50 * kMs) == 2 ? kMs : 0; });
  const Json finding = only_finding(service_, "period", "IO_START IO_DONE");
  EXPECT_NEAR(finding["where"][0]["min"].get<double>(), 100e6, 1e6);
  EXPECT_NEAR(finding["episodes"][0]["duration_ns"].get<double>(), 50e6, 1e6);
  EXPECT_EQ(finding["also"], Json::array());
}

TEST_F(Why, NamesRetries) {
  service_.run([&](Request& r) { r.retries = service_.below(50) == 0 ? 4 : 0; });
  EXPECT_EQ(only_finding(service_, "repeat", "IO_RETRY IO_RETRY")["where"],
            R"([{"field":"times","event":"IO_RETRY","min":4}])"_json);
}

TEST_F(Why, BlamesTheLargeRequestAndNotThoseBehindIt) {
  service_.run([](Request& r) {
    if (r.number % 500 != 0) return;
    r.size = 1 << 20;
    r.parse_ns = 3 * kMs;
  });
  const Json finding = only_finding(service_, "blocking", "REQ_NEW REQ_START");
  EXPECT_EQ(finding["where"][0]["equals"], 1 << 20);
  EXPECT_EQ(finding["leader"]["to"], "REQ_PARSED");
}

TEST_F(Why, NamesBursts) {
  service_.run([](Request& r) { r.has_company = r.number % 1000 < 800; });
  EXPECT_EQ(only_finding(service_, "burst", "REQ_NEW REQ_START")["episode_count"], 6);
}

TEST_F(Why, CallsItAStallOnlyWithAHeartbeat) {
  for (const bool has_heartbeat : {true, false}) {
    Service service;
    for (std::uint64_t at = 20; at < 290; at += 40)
      service.stop(2, at * kMs, 3 * kMs, has_heartbeat);
    const Json finding =
        only_finding(service.run(), has_heartbeat ? "stall" : "silence", "REQ_NEW REQ_START");
    EXPECT_THAT(finding["text"].get<std::string>(),
                HasSubstr(has_heartbeat ? "Lcore 2 stalled 7 times, every 40"
                                        : "Lcore 2 was silent 7 times"));
    EXPECT_NEAR(finding["every_ns"].get<double>(), 40e6, 1e6);
  }
}

TEST_F(Why, GivesAStallItsCauseInTheKernel) {
  IoTrace trace;
  trace.pin(0, 3);
  const IoTrace::Task poller{1000, "poller"};
  const IoTrace::Task flusher{7, "flusher"};
  trace.kernel_event(3, 1, poller, "sched_wakeup");
  std::uint64_t now = kMs;
  for (int number = 0; number < 300; ++number, now += 20'000) {
    trace.event(0, now, trace.req_new, {1});
    if (number == 150) {
      trace.task_switch(3, now + 1000, poller, flusher);
      trace.task_switch(3, now + 1000 + 5 * kMs, flusher, poller);
      trace.stall(0, now, now + 5 * kMs + 2000);
      now += 5 * kMs;
    }
    trace.event(0, now + 10'000, trace.req_done, {1});
  }
  trace.kernel_event(3, now, poller, "sched_wakeup");
  EXPECT_EQ(only_finding(trace, "stall", "REQ_NEW REQ_DONE")["causes"],
            R"([{"kind":"task","name":"flusher","ns":5000000}])"_json);
}

TEST_F(Why, FindsNothingInHealthOrInChance) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Service service(seed);
    // The end's argument `took` tells the slow ones exactly, and is no cause.
    service.run(
        [&](Request& r) { r.device_ns += seed % 2 == 0 && service.below(50) == 0 ? kMs : 0; },
        3000);
    const Json document = document_of(service);
    EXPECT_EQ(document["findings"], Json::array());
    EXPECT_EQ(document["remarks"][0]["kind"], seed % 2 == 0 ? "unexplained" : "spread");
  }
}

TEST_F(Why, CountsOnlyTheLastOfParallelChildren) {
  IoTrace trace;
  for (std::uint64_t number = 0, now = 1000; number < 300; ++number, now += 10'000) {
    trace.event(0, now, trace.req_new, {1});
    trace.event(0, now + 10, trace.io_start, {1, {1}});
    trace.event(0, now + 10, trace.io_start, {2, {1}});
    const std::uint64_t extra = number % 15 == 0 ? 5000 : 0;
    trace.event(0, now + 90 + extra, trace.io_done, {1});
    trace.event(0, now + 100 + extra, trace.io_done, {2});
    trace.event(0, now + 110 + extra, trace.req_done, {1});
  }
  const Json document = document_of(trace);
  EXPECT_EQ(document["tails"][0], R"({"type":"r_type","prefix":"r","count":300,"tail_count":20,
      "p50_ns":110,"threshold_ns":110,"excess_ns":100000})"_json);
  EXPECT_EQ(document["remarks"][0]["from"], "BDEV_START");
  EXPECT_EQ(document["remarks"][0]["share"], 1.0);
  EXPECT_EQ(document_of(trace, {.types = {"i"}, .above_ns = 1000})["tails"][0]["tail_count"], 40);
}

TEST_F(Why, KeepsAllTheTimeOfAVeryLongLife) {
  IoTrace trace;
  std::uint64_t now = 1000;
  for (int number = 0; number < 300; ++number, now += 100) trace.request(0, now, now + 50);
  trace.event(0, now, trace.req_new, {1});
  for (int step = 0; step < 10'000; ++step, now += 10) {
    trace.event(0, now, trace.req_step, {1});
    trace.event(0, now + 1, trace.io_start, {1, {1}});
    trace.event(0, now + 2, trace.io_done, {1});
  }
  trace.event(0, now, trace.req_done, {1});
  const Json document = document_of(trace);
  EXPECT_EQ(document["tails"][0]["excess_ns"], 100'000);
  EXPECT_EQ(document["remarks"][0]["kind"], "left_out");
  EXPECT_EQ(document["remarks"][1]["to"], "REQ_STEP");
}

TEST_F(Why, FollowsWaitsToTheSlowSyncOfTheLog) {
  const Result recorded = shell(
      "shmtrace_record -q -f wal.trace -- wal_engine -n 100 --slow-sync 50 --delay 500ms "
      "$SHMTRACE_DIR/log");
  ASSERT_EQ(recorded.status, 0) << recorded;
  const Json document = tool_json({"why", "-f", "wal.trace", "--type", "write"});
  // A loaded machine may add pauses that hold one write, which makes the finding a remark.
  const Json& first = document[document["findings"].empty() ? "remarks" : "findings"].at(0);
  EXPECT_EQ(first["root"], "w");
  EXPECT_EQ(first["type"], "sync") << document;
}

TEST_F(Why, FollowsTheWaitsOfAWriteThatWakesAfterLaterCommits) {
  CommitTrace trace;
  for (std::uint64_t round = 0; round < 4000; ++round) {
    const std::uint64_t at = round * 2 * kMs;
    const std::uint64_t done = at + (round % 200 == 7 ? kMs : 100);
    const std::uint64_t first = 3 * round + 1;
    const auto commit = [&](std::uint64_t tsc, std::uint32_t id, std::uint64_t number) {
      trace.event(1, tsc, id, {number});
    };
    commit(at + 1, trace.commit_new, first);
    trace.event(1, at + 2, trace.sync_new, {1, {first}});
    commit(at + 3, trace.commit_new, first + 1);
    trace.event(1, at + 4, trace.commit_waits, {first + 1, {first}});
    commit(done, trace.sync_done, 1);
    commit(done + 1, trace.commit_done, first);
    commit(done + 2, trace.commit_new, first + 2);
    trace.event(1, done + 3, trace.commit_waits, {first + 2, {first + 1}});
    commit(done + 4, trace.commit_done, first + 1);
    commit(done + 7, trace.commit_done, first + 2);
    trace.write(at + 5, done + 8, first + 1);
    trace.event(2, done + 5, trace.write_new, {2});
    trace.event(2, done + 6, trace.write_waits, {2, {first + 2}});
    trace.event(2, done + 9, trace.write_done, {2});
  }
  const Json document = document_of(trace);
  const Json& first = document[document["findings"].empty() ? "remarks" : "findings"].at(0);
  EXPECT_EQ(first["root"], "w");
  EXPECT_EQ(first["from"], "SYNC_NEW") << document;
  EXPECT_GT(first["share"], 0.99);
}

TEST_F(Why, GivesTheSameAnswerOnAnyNumberOfThreads) {
  for (std::uint64_t at = 20; at < 590; at += 40) service_.stop(2, at * kMs, 2 * kMs, false);
  service_.run([](Request& r) { r.device_ns += r.offset < 10'000 ? kMs : 0; }, 12'000);
  Chopped trace(service_);  // The first answer leaves the outline that slices need.
  const auto answer = [&](std::size_t threads) {
    return output::why_json(
        analysis::diagnose(trace, {.effort = {.threads = threads, .grain = 256}}), "");
  };
  const std::string alone = answer(1);
  EXPECT_FALSE(Json::parse(alone)["findings"].empty());
  EXPECT_EQ(answer(3), alone);
}

TEST_F(Why, SaysThatItCannotTell) {
  IoTrace empty;
  const Result none = tool({"why", "-f", empty.save("empty")});
  EXPECT_EQ(none.status, 0);
  EXPECT_THAT(none.out, HasSubstr("Cannot tell: no request is complete"));
  EXPECT_THAT(none.err, HasSubstr("probably off"));
  EXPECT_THAT(tool({"why", "-f", service_.run([](Request&) {}, 199).save("few")}).out,
              HasSubstr("it takes 200 complete requests, and there are 199. Record for longer"));

  IoTrace lossy;
  for (std::uint64_t now = 1000; now < 400'000; now += 1000) {
    lossy.request(0, now, now + 100);
    if (now % 50'000 == 0) lossy.loss(0, {now + 100, now + 1000, 500});
  }
  const std::string text = output::why_text(analysis::diagnose(lossy), "");
  EXPECT_THAT(text, HasSubstr("Cannot tell all for r_type (r): the trace lost 3500 events"));
  EXPECT_THAT(text, Not(HasSubstr("No cause found.")));
}

TEST_F(Why, OffersACommandThatRunsWhateverTheFileIsCalled) {
  service_.run([](Request& r) { r.device_ns += r.op == 1 ? kMs : 0; }, 2000);
  for (const char* name : {"it's $(a) b", "tab\t\x1b[m"}) {
    const Json example = tool_json({"why", "-f", service_.save(name)})["findings"][0]["example"];
    EXPECT_THAT(shell(example["command"]).out, HasSubstr(example["id"].get<std::string>()));
  }
  for (const char* wrong : {"p100", "p", "fast", "99"}) {
    EXPECT_EQ(tool({"why", "-f", "x", "--above", wrong}).status, 2) << wrong;
  }
}

TEST_F(Why, NamesWhatWasPlantedInRealTraces) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto findings = [](const std::string& name) {
    return tool_json({"why", "-f", shared_path("spdk/real/" + name + ".trace.zst")})["findings"];
  };
  for (const auto& [name, culprit] : {std::pair<std::string, Json>("tail-disk", "bdev_Delay2"),
                                      {"tail-size", 2048},
                                      {"tail-stop", 0}}) {
    const Json first = findings(name).at(0);
    EXPECT_EQ(first["where"][0]["equals"], culprit) << first;
    EXPECT_GT(first["share"], 0.8);
  }
  EXPECT_EQ(findings("stop-qd1"), Json::array());
}

}  // namespace
}  // namespace shmtrace::test
