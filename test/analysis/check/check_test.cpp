#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Gate : public Sandbox {
 protected:
  /// Each request takes 10 us to its step, and then `ns`; every fiftieth takes `tail_ns` instead.
  static std::string write_run(const std::string& path, std::uint64_t ns, std::uint64_t tail_ns = 0,
                               std::uint64_t count = 1000, std::uint64_t lost = 0) {
    IoTrace trace;
    for (std::uint64_t number = 1; number <= count; ++number) {
      const std::uint64_t now = number * 10'000'000;
      trace.event(0, now, trace.req_new, {1});
      trace.event(0, now + 10'000, trace.req_step, {1});
      trace.event(0, now + 10'000 + std::max(ns, number % 50 == 0 ? tail_ns : 0), trace.req_done,
                  {1});
      if (number == 1 && lost != 0) trace.loss(0, {now + 1'000'000, now + 2'000'000, lost});
    }
    return trace.save(path);
  }

  static Result against_baselines(const std::string& path, Command more = {}) {
    more.insert(more.begin(), {"check", "-f", path, "--baseline", "a", "--baseline", "b"});
    return tool(more);
  }
};

TEST_F(Gate, HoldsARunToItsLimits) {
  write_run("run", 40'000, 90'000);
  EXPECT_EQ(tool_json({"check", "-f", "run", "--limit", "r:p50=50us", "--limit",
                       " R_TYPE : P99 <= 99 us", "--limit", "r:req_step -> REQ_DONE:max=90us"},
                      1),
            R"({"ok":false,"checks":[
    {"what":"r:p50","ok":true,"value_ns":50000,"limit_ns":50000,"baselines_ns":[],"cannot_tell":null},
    {"what":"R_TYPE:p99","ok":false,"value_ns":100000,"limit_ns":99000,"baselines_ns":[],"cannot_tell":null},
    {"what":"r:REQ_STEP->REQ_DONE:max","ok":true,"value_ns":90000,"limit_ns":90000,"baselines_ns":[],
     "cannot_tell":null}]})"_json);
  EXPECT_EQ(tool({"check", "-f", "run", "--limit", "r:p99=1ms"}).status, 0);
}

TEST_F(Gate, TakesAMistypedLimitAsWrongUsage) {
  write_run("run", 40'000);
  for (const char* limit :
       {"", "r", "r:p99", "p99=1s", ":p99=1s", "r:p98=1s", "r:p99=2", "r:p99=", "r:p99>=1s",
        "r:p99=-1s", "request:p99=1s", "r:REQ_NEW->BDEV_DONE:p99=1s", "r:->REQ_DONE:p99=1s"}) {
    EXPECT_EQ(tool({"check", "-f", "run", "--limit", limit}).status, 2) << limit;
  }
  for (const char* tolerance : {"20", "-5%", "%", "nan%", "a lot"}) {
    EXPECT_EQ(against_baselines("run", {"--tolerance", tolerance}).status, 2) << tolerance;
  }
  EXPECT_EQ(tool({"check", "-f", "run"}).status, 2);
}

TEST_F(Gate, FailsOnlyOnWhatIsWorseThanTheBaselinesAllow) {
  write_run("a", 40'000);
  write_run("b", 44'000);
  EXPECT_EQ(against_baselines(write_run("faster", 4000)).status, 0);
  EXPECT_EQ(against_baselines(write_run("noisy", 50'000)).status, 0);
  EXPECT_EQ(against_baselines("noisy", {"--tolerance", "0%"}).status, 1);
  const Result slower = against_baselines(write_run("slower", 60'000));
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(slower.out, HasSubstr("WORSE  r_type:REQ_STEP->REQ_DONE:p50"));
  EXPECT_THAT(slower.out, HasSubstr("ok     r_type:REQ_NEW->REQ_STEP:p50"));
  EXPECT_THAT(against_baselines(write_run("tail", 40'000, 400'000)).out,
              HasSubstr("WORSE  r_type:p99"));
}

TEST_F(Gate, FailsWhenItCannotTell) {
  write_run("a", 40'000);
  write_run("b", 40'000);
  for (const auto& [path, advice] : {std::pair(write_run("few", 1000, 0, 10), "record for longer"),
                                     {write_run("none", 1000, 0, 0), "with their tracepoints on"},
                                     {write_run("lossy", 1000, 0, 1000, 5000), "larger rings"}}) {
    for (const Result& result :
         {tool({"check", "-f", path, "--limit", "r:p99=1s"}), against_baselines(path)}) {
      EXPECT_EQ(result.status, 1) << result;
      EXPECT_THAT(result.out, HasSubstr("Cannot tell"));
      EXPECT_THAT(result.out, HasSubstr(advice));
    }
  }
  EXPECT_EQ(tool({"check", "-f", "a", "--baseline", "few"}).status, 1);
}

}  // namespace
}  // namespace shmtrace::test
