// `shmtrace metrics` beside running processes.
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/strings.hpp"
#include "capture/watch/target.hpp"
#include "formats/spdk/spdk_writer.hpp"
#include "output/prometheus/metrics.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

/// The values of the series whose line starts with "shmtrace_" and `start`, and holds `part`.
std::vector<double> values_in(const std::string& page, const std::string& start,
                              const std::string& part = "") {
  std::vector<double> values;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("shmtrace_" + start) && line.find(part) != std::string_view::npos)
      values.push_back(std::stod(std::string(line.substr(line.rfind(' ')))));
  }
  return values;
}

class Exporter : public Process {
 public:
  explicit Exporter(Command words) : Process(with_defaults(std::move(words))) {
    EXPECT_TRUE(prints("writing m.prom"));
  }

  /// Waits until just one series fits, and has that value.
  [[nodiscard]] static bool reaches(const std::string& start, double value,
                                    const std::string& part = "") {
    return wait_until([&] { return values_in(page(), start, part) == std::vector{value}; });
  }
  [[nodiscard]] static double value(const std::string& start, const std::string& part = "") {
    return values_in(page(), start, part).at(0);
  }
  [[nodiscard]] static std::string page() { return read_file("m.prom"); }
  [[nodiscard]] std::string port() const {
    const std::string text = err();
    const std::size_t start = text.find("http://127.0.0.1:") + 17;
    return text.substr(start, text.find('/', start) - start);
  }

 private:
  static Command with_defaults(Command words) {
    words.insert(words.begin(),
                 {program("shmtrace"), "metrics", "--textfile", "m.prom", "-d", "10ms"});
    return words;
  }
};

using Metrics = Sandbox;
constexpr const char* kCompleted = "object_duration_seconds_count";

TEST_F(Metrics, CountsGoOnThroughRestartsAndCrashes) {
  Exporter exporter({"-s", "watched"});
  EXPECT_EQ(Exporter::value("events_lost_total"), 0);
  for (int run = 1; run <= 3; ++run) {
    Target target;
    target.obey("fast 100");
    target.obey("begin 7");
    ASSERT_TRUE(Exporter::reaches("objects_open", 1));
    EXPECT_EQ(Exporter::value(kCompleted), 100 * run);
    EXPECT_EQ(Exporter::value("processes"), 1);
    target.stop(SIGKILL);
    ASSERT_TRUE(Exporter::reaches("objects_incomplete_total", run, "outcome=\"open\""));
    EXPECT_EQ(Exporter::value("objects_open"), 0);
    EXPECT_EQ(Exporter::value("processes"), 0);
  }
  EXPECT_EQ(exporter.stop(SIGTERM).status, 0);
  EXPECT_EQ(Exporter::value("events_total"), 603);
  EXPECT_FALSE(std::filesystem::exists("m.prom.old"));
}

TEST_F(Metrics, AllAddsUpEveryProcessAndRunsThatCameAndWent) {
  Target first;
  Target second;
  const Result ambiguous = tool({"metrics", "-s", "watched", "--textfile", "m.prom"});
  EXPECT_EQ(ambiguous.status, 1) << ambiguous;

  Exporter exporter({"-s", "watched", "--all"});
  first.obey("fast 1");
  second.obey("fast 20");
  exporter.pause();
  for (int run = 0; run < 10; ++run) {
    Target brief;
    brief.obey("fast 300");
    brief.wait();
  }
  exporter.signal(SIGCONT);
  EXPECT_TRUE(Exporter::reaches(kCompleted, 3021));
  EXPECT_TRUE(Exporter::reaches("processes", 2));
}

TEST_F(Metrics, LossIsCountedAndNoLatencySpansIt) {
  Target target(64 << 10);
  target.obey("fast 50000");
  Exporter exporter({"-s", "watched"});
  EXPECT_EQ(Exporter::value("events_lost_total"), 0);
  const double before = Exporter::value("events_total");

  target.obey("begin 7");
  ASSERT_TRUE(Exporter::reaches("objects_open", 1));
  exporter.pause();
  target.obey("fast 50000");
  target.obey("end 7");
  exporter.signal(SIGCONT);
  exporter.stop(SIGTERM);
  EXPECT_GT(Exporter::value("events_lost_total"), 0);
  EXPECT_EQ(Exporter::value("events_lost_total") + Exporter::value("events_total") - before,
            100'002);
  EXPECT_EQ(Exporter::value("objects_incomplete_total", "outcome=\"cut\""), 1);
  EXPECT_EQ(Exporter::value("object_duration_seconds_sum"), 0);
}

TEST_F(Metrics, ShowsStallsAndAHungObject) {
  Target target;
  const Exporter exporter({"-s", "watched"});
  target.obey("begin 7");
  target.obey("stall 20");
  ASSERT_TRUE(Exporter::reaches("stalls_total", 1));
  EXPECT_GE(Exporter::value("stall_seconds_total"), 0.019);
  EXPECT_TRUE(wait_until([] { return Exporter::value("oldest_open_seconds") > 0.05; }));
}

TEST_F(Metrics, NamesStayTextAndLabelsAreBounded) {
  Target target;
  const Exporter exporter({"-s", "watched"});
  target.obey("disks 1");
  ASSERT_TRUE(Exporter::reaches("gauge", 1));
  EXPECT_THAT(Exporter::page(), HasSubstr(R"x(owner="d0 \"\\\\n\\x1b[31m\\xff$(touch ran)"})x"));

  exporter.pause();
  target.obey("disks 3000");
  exporter.signal(SIGCONT);
  ASSERT_TRUE(Exporter::reaches(kCompleted, 3001));
  EXPECT_LE(values_in(Exporter::page(), "gauge").size(), 1025U);
  EXPECT_GT(Exporter::value("label_overflows_total"), 0);
  target.wait();
  EXPECT_TRUE(wait_until([] { return values_in(Exporter::page(), "gauge").empty(); }));
}

TEST(MetricsPage, BucketsAreExactAndTypesPastTheLimitShareASeries) {
  analysis::Readings readings;
  for (int type = 1000; type < 1200; ++type) {
    auto& layer = readings["app"].layers[{std::to_string(type), ""}];
    for (const std::uint64_t ns : {0ULL, 1023ULL, 1024ULL, ~0ULL}) layer.total.add(ns);
  }
  output::Metrics metrics;
  metrics.add(readings);
  const std::string page = metrics.text();
  EXPECT_EQ(values_in(page, kCompleted).size(), 129U);
  EXPECT_EQ(values_in(page, kCompleted, "(other)"), std::vector{4.0 * 72});
  const auto buckets = values_in(page, "object_duration_seconds_bucket", "type=\"1000\"");
  // They end at 127, 191, 255, 383, 511, 767, 1023 and 1535 ns.
  EXPECT_THAT(std::span(buckets).first(8), testing::ElementsAre(1, 1, 1, 1, 1, 1, 2, 3));
  EXPECT_THAT(std::span(buckets).last(2), testing::ElementsAre(3, 4));
}

TEST_F(Metrics, ReadsSpdksRings) {
  SpdkWriter writer(segments() + "/nvmf_trace.pid" + std::to_string(getpid()), 'H', {{0, 1024}});
  define_storage_tracepoints(writer, 'H');
  const Exporter exporter({"-s", "nvmf"});
  for (std::uint64_t tsc = 10'000; tsc <= 100'000; tsc += 10'000) {
    writer.write(0, {tsc, kRequestNew, 0x10, {std::uint64_t{1}}});
    writer.write(0, {tsc + 1000, kIoStart, 0x20, {std::uint64_t{0x10}}});
    writer.write(0, {tsc + 3000, kIoDone, 0x20});
    writer.write(0, {tsc + 4000, kRequestCompleted, 0x10});
  }
  const std::string child = R"(app="nvmf",parent_type="TCP_REQ",type="BDEV_IO")";
  ASSERT_TRUE(Exporter::reaches(kCompleted, 10, child)) << Exporter::page();
  EXPECT_NEAR(Exporter::value("object_duration_seconds_sum", child), 20e-6, 1e-12);
}

TEST_F(Metrics, ASegmentThatShrinksCostsOnlyItsOwnCounts) {
  Target healthy;
  Target cut;
  const Exporter exporter({"-s", "watched", "--all"});
  cut.obey("fast 1");
  ASSERT_TRUE(Exporter::reaches(kCompleted, 1));
  std::filesystem::resize_file(segments() + "/watched_trace.pid" + std::to_string(cut.pid()), 4096);
  ASSERT_TRUE(Exporter::reaches("read_failures_total", 1));
  healthy.obey("fast 10");
  EXPECT_TRUE(Exporter::reaches(kCompleted, 11));
  EXPECT_THAT(exporter.err(), HasSubstr("truncated"));
}

TEST_F(Metrics, ServesBesideAClientThatHangsAndSaysThatItsPortIsTaken) {
  Target target;
  Exporter exporter({"-s", "watched", "--listen", "0"});
  const std::string connect = "exec 3<>/dev/tcp/127.0.0.1/" + exporter.port() + "; ";
  Process hanging({"bash", "-c", connect + "printf 'GET /met' >&3; echo hangs; read -r"});
  ASSERT_TRUE(hanging.prints("hangs"));
  target.obey("fast 42");
  ASSERT_TRUE(Exporter::reaches(kCompleted, 42));
  const Result page = shell(connect + R"(printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3)");
  EXPECT_EQ(values_in(page.out, kCompleted), std::vector{42.0}) << page;

  const Result second = tool({"metrics", "-s", "watched", "--listen", exporter.port()});
  EXPECT_EQ(second.status, 1);
  EXPECT_EQ(second.err, "shmtrace: cannot listen on 127.0.0.1:" + exporter.port() +
                            ": Address already in use\n");
  EXPECT_EQ(exporter.stop(SIGTERM).status, 0);
}

TEST_F(Metrics, RefusesWrongPlaces) {
  for (const char* address : {"65536", "http://127.0.0.1:1", "127.0.0.1", "1,2", "::1:1", "80s"})
    EXPECT_EQ(tool({"metrics", "--listen", address}).status, 2) << address;
  EXPECT_EQ(tool({"metrics"}).status, 2);
  EXPECT_THAT(tool({"metrics", "--textfile", "no/m.prom"}).err,
              HasSubstr("cannot create no/m.prom"));
}

}  // namespace
}  // namespace shmtrace::test
