#include <protozero/pbf_reader.hpp>

#include "base/strings.hpp"
#include "support/commit_trace.hpp"
#include "support/io_trace.hpp"
#include "support/json.hpp"
#include "support/spdk_files.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;
using Export = Sandbox;

/// The length of each slice, by nesting begins and ends on their tracks as a viewer does.
std::multiset<std::uint64_t> slice_lengths(const std::string& bytes) {
  enum : std::uint32_t { kPacket = 1, kTimestamp = 8, kTrackEvent = 11, kType = 9, kTrack = 11 };
  std::map<std::uint64_t, std::multimap<std::uint64_t, int>> tracks;
  for (protozero::pbf_reader trace(bytes); trace.next(kPacket);) {
    std::uint64_t time = 0;
    std::uint64_t track = 0;
    int type = 0;
    const protozero::data_view packet = trace.get_view();
    if (protozero::pbf_reader in(packet); in.next(kTimestamp)) time = in.get_uint64();
    if (protozero::pbf_reader in(packet); in.next(kTrackEvent)) {
      const protozero::data_view event = in.get_view();
      if (protozero::pbf_reader field(event); field.next(kType)) type = field.get_enum();
      if (protozero::pbf_reader field(event); field.next(kTrack)) track = field.get_uint64();
    }
    if (type == 1 || type == 2) tracks[track].emplace(time, type);
  }
  std::multiset<std::uint64_t> lengths;
  for (const auto& [track, events] : tracks) {
    std::vector<std::uint64_t> open;
    for (const auto& [time, type] : events) {
      if (type == 1) {
        open.push_back(time);
      } else {
        lengths.insert(time - open.at(open.size() - 1));
        open.pop_back();
      }
    }
  }
  return lengths;
}

TEST_F(Export, OverlappingObjectsKeepTheirOwnDurations) {
  IoTrace trace;
  std::multiset<std::uint64_t> expected;
  for (std::uint64_t i = 1; i <= 128; ++i) trace.event(0, i, trace.req_new, {i});
  for (std::uint64_t i = 1; i <= 128; ++i) {
    trace.event(0, 1000 + 3 * i, trace.req_done, {i});
    expected.insert({1000 + 2 * i, 1000 + 2 * i});  // The object and its one stage.
  }
  expected.insert(1003 - 128);  // The silence between the last begin and the first end.
  ASSERT_EQ(tool({"export", "-f", trace.save("trace"), "--top", "1", "-o", "out"}).status, 0);
  EXPECT_EQ(slice_lengths(read_file("out")), expected);
}

/// Asks Perfetto's own trace processor.
class Perfetto : public Sandbox {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SHARED_FILES();
    SKIP_WITHOUT_COMMAND("node");
    if (!directory_)
      GTEST_SKIP() << "SHMTRACE_PERFETTO_DIR does not name trace_processor.wasm's directory";
  }

  void export_from(const std::string& path) {
    ASSERT_EQ(tool({"export", "-f", path, "-o", "out"}).status, 0);
  }

  [[nodiscard]] std::vector<std::string> rows(const std::string& sql) const {
    const Result result = run({"node", shared_path("perfetto/query.js"), *directory_, "out", sql});
    if (result.status != 0) throw std::runtime_error(result.err);
    const std::vector<std::string> lines = result.lines();
    return {lines.begin() + 1, lines.end()};
  }

 private:
  std::optional<std::string> directory_ = environment("SHMTRACE_PERFETTO_DIR");
};

TEST_F(Perfetto, FindsExactlyOurObjectsDurationsAndParentsAtQueueDepth128) {
  ASSERT_EQ(run({program("shmtrace_record"), "-q", "-e", "all", "-f", "trace", "--",
                 program("storage_target"), "-q", "128", "-n", "1000", "--file-size", "1M",
                 "--slow", "device", "--slow-by", "1ms"})
                .status,
            0);
  std::multiset<std::string> objects;
  std::multiset<std::string> links;
  for (const Json& event : tool_jsonl({"-f", "trace"})) {
    const std::string name = event["name"];
    if (name == "REQ_COMPLETED" || name == "BDEV_IO_DONE" || name == "URING_COMPLETE") {
      objects.insert(event["id"].get<std::string>() + "\t" + event["age_ns"].dump());
    } else if (name == "BDEV_IO_START" || name == "URING_SUBMIT") {
      links.insert(event["parent"].get<std::string>() + "\t" + event["id"].get<std::string>());
    }
  }
  ASSERT_EQ(objects.size(), 3000U);
  export_from("trace");
  const auto sorted = [&](const std::string& sql) {
    const std::vector<std::string> found = rows(sql);
    return std::multiset(found.begin(), found.end());
  };
  EXPECT_EQ(sorted("select extract_arg(arg_set_id, 'debug.id'), dur from slice "
                   "where name in ('request', 'bdev_io', 'uring_io')"),
            objects);
  EXPECT_EQ(
      sorted("select extract_arg(a.arg_set_id, 'debug.id'), extract_arg(b.arg_set_id, 'debug.id') "
             "from flow join slice a on a.id = slice_out join slice b on b.id = slice_in"),
      links);
  EXPECT_THAT(rows("select name from stats where value > 0 and severity != 'info'"), ElementsAre());
}

TEST_F(Perfetto, ShowsStallsMarksLossesCallsAndInstants) {
  IoTrace trace;
  trace.event(0, 100, trace.req_new, {1});
  trace.stall(0, 200, 900);
  trace.event(0, 950, trace.req_step, {1});
  trace.event(0, 1000, trace.req_done, {1});
  trace.event(0, 1100, trace.req_new, {1});
  trace.loss(0, {1100, 2000, 5});
  trace.event(0, 2000, trace.tick, {0, {7}});
  model::RecordWriter(trace.words(0), SHMTRACE_ID_FUNCTION_ENTRY, 2100).number(0xa).number(0xb);
  model::RecordWriter(trace.words(0), SHMTRACE_ID_FUNCTION_EXIT, 2140).number(0xa).number(40);
  model::RecordWriter(trace.words({.kind = model::ThreadKind::marks}), model::kMarkId, 1500)
      .text("cable");
  export_from(trace.save("trace"));
  EXPECT_THAT(rows("select name, dur, depth from slice"),
              UnorderedElementsAreArray({"r_type\t900\t0", "REQ_NEW -> REQ_STEP\t850\t1",
                                         "REQ_STEP -> REQ_DONE\t50\t1", "stall\t700\t0",
                                         "r_type (cut)\t0\t0", "LOST 5 EVENTS\t900\t0",
                                         "POLL_TICK\t0\t0", "0xa\t40\t0", "cable\t0\t0"}));
}

TEST_F(Perfetto, ShowsWaitsAsFlowsGaugesAsCountersAndLogsAsTheirText) {
  CommitTrace trace;
  const std::uint32_t gauge =
      trace.define("queued", {}, 0, {{"value", catalog::Type::signed_integer}});
  trace.info().tracepoints.back().form = catalog::Form::gauge;
  const std::uint32_t log = trace.define("LOG", {}, 0, {{"arg1"}});
  trace.info().tracepoints.back().form = catalog::Form::log;
  trace.info().tracepoints.back().log.format = "%d left";
  const std::uint32_t disk = trace.add_owner("disk");
  trace.write(100, 300, 7, 1);  // The commit begins later than this, and earlier than the next.
  trace.write(210, 310, 7, 2);
  trace.commit(200, 290, 7);
  trace.event(2, 400, gauge, {.numbers = {3}, .owner = disk});
  trace.event(2, 410, gauge, {.numbers = {UINT64_MAX}, .owner = disk});
  trace.event(2, 420, gauge, {.numbers = {5}});
  trace.event(2, 430, log, {.numbers = {4}});
  export_from(trace.save("trace"));
  EXPECT_THAT(
      rows("select extract_arg(a.arg_set_id, 'debug.id'), extract_arg(b.arg_set_id, 'debug.id') "
           "from flow join slice a on a.id = slice_out join slice b on b.id = slice_in"),
      UnorderedElementsAreArray({"w0\tc0", "w1\tc0", "c0\ts0"}));
  EXPECT_THAT(rows("select name, ts, value from counter join counter_track t on t.id = track_id"),
              ElementsAre("queued (disk)\t400\t3", "queued (disk)\t410\t-1", "queued\t420\t5"));
  EXPECT_THAT(rows("select name from slice where ts = 430"), ElementsAre("4 left"));
  EXPECT_THAT(rows("select name from stats where value > 0 and severity != 'info'"), ElementsAre());
}

TEST_F(Perfetto, FindsTheRequestsOfARealSpdkFile) {
  export_from(spdk_file("v26.05"));
  EXPECT_THAT(rows("select count(*), max(dur) from slice where name = 'TCP_REQ'"),
              ElementsAre("633\t16468620"));
}

}  // namespace
}  // namespace shmtrace::test
