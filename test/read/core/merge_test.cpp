#include <numeric>
#include <random>

#include "model/accounts.hpp"
#include "model/ledger.hpp"
#include "read/core/reading.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;

/// The argument of each tick, and 0 for a loss.
std::vector<std::uint64_t> serials_of(model::Source& source) {
  return read_all(source, {}, [](const core::Reader&, const model::Event& event) {
    return event.kind == model::Kind::loss ? 0 : event.number(0);
  });
}

TEST(Merge, EventsWithOneTimeKeepTheOrderOfLcoreAndOfWriting) {
  IoTrace trace;
  std::vector<std::uint64_t> expected(20);
  std::iota(expected.begin(), expected.end(), 1);
  for (std::uint64_t n = 1; n <= 10; ++n) {
    trace.event(7, 500, trace.tick, {.numbers = {n + 10}});
    trace.event(2, 500, trace.tick, {.numbers = {n}});
  }
  EXPECT_EQ(serials_of(trace), expected);
}

TEST(Merge, IsAStableSortWhileEventsAreBackDatedWithinTheWindow) {
  for (const unsigned lcores : {1, 2, 3, 5, 16, 40, 150, 300}) {
    std::mt19937_64 random(lcores);
    IoTrace trace;
    std::vector<std::tuple<std::uint64_t, std::uint32_t, std::uint64_t>> written;
    std::uint64_t now = 10'000;
    for (std::uint64_t serial = 1; serial <= 15'000; ++serial) {
      now += random() % 3;
      const auto lcore = static_cast<std::uint32_t>(random() % lcores);
      const std::uint64_t tsc = random() % 8 == 0 ? now - random() % 3000 : now;
      trace.event(lcore, tsc, trace.tick, {.numbers = {serial}});
      written.emplace_back(tsc, lcore, serial);
    }
    std::ranges::sort(written);
    std::vector<std::uint64_t> expected;
    expected.reserve(written.size());
    for (const auto& each : written) expected.push_back(std::get<2>(each));
    EXPECT_EQ(serials_of(trace), expected) << lcores << " lcores";
  }
}

TEST(Merge, LiveEventsWaitForTheNextPollUnlessTheyAreAnOldBacklog) {
  for (const std::uint64_t written : {1000, 50'000}) {
    IoTrace trace;
    for (std::uint64_t tsc = 1; tsc <= written; ++tsc) trace.event(tsc % 2, tsc, trace.tick);
    model::Schema schema({&trace}, {});
    core::Streams streams;
    core::Merge merge(trace, schema, streams);
    std::uint64_t given = 0;
    const auto take_all = [&] {
      for (model::Batch batch; merge.next(batch);) {
        for (const model::Event& event : batch.events) ASSERT_EQ(event.tsc, ++given);
      }
    };
    merge.poll(false, written - 10);
    take_all();
    EXPECT_EQ(given, written == 1000 ? 0 : written - 10);
    merge.poll(false, written - 10);
    take_all();
    EXPECT_EQ(given, written);
  }
}

TEST(Merge, EventThatIsTooLateForTheWindowStaysWhereItArrives) {
  for (const std::uint64_t later : {core::kReorderWindow, core::kReorderWindow + 1}) {
    IoTrace trace;
    for (std::uint64_t i = 0; i < later; ++i) trace.event(0, 100 + i, trace.tick);
    trace.event(0, 50, trace.tick);
    trace.event(0, 9000, trace.tick);
    const auto times = times_of(trace);
    ASSERT_EQ(times.size(), later + 2);
    EXPECT_EQ(times[later == core::kReorderWindow ? 0 : later], 50U);
  }
}

TEST(Merge, EventFromTheFarFutureHoldsUpNoOther) {
  IoTrace trace;
  trace.event(0, UINT64_MAX / 2, trace.tick);
  for (std::uint64_t tsc = 1; tsc <= 30'000; ++tsc) trace.event(tsc % 2, tsc, trace.tick);
  const auto times = times_of(trace);
  EXPECT_EQ(times.size(), 30'001U);
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST(Merge, BackDatedEventDoesNotCrossALoss) {
  IoTrace trace;
  trace.event(0, 100, trace.tick, {.numbers = {1}});
  trace.loss(0, {100, 200, 7});
  trace.event(0, 200, trace.tick, {.numbers = {2}});
  trace.event(0, 90, trace.tick, {.numbers = {3}});
  EXPECT_THAT(serials_of(trace), ElementsAre(1, 0, 2, 3));
}

TEST(Merge, QuietThreadKeepsWhatItWroteBeforeABusyRingBegins) {
  IoTrace trace;
  trace.loss(0, {0, 900, 5000});
  trace.event(0, 900, trace.tick, {.numbers = {2}});
  trace.event(1, 10, trace.tick, {.numbers = {1}});
  EXPECT_THAT(serials_of(trace), ElementsAre(0, 1, 2));
}

TEST(Ledger, TurnsWhatIsMissingIntoLossesOfTheRightThread) {
  model::Words words;
  model::Ledger ledger;
  const auto write = [&](const model::Thread& thread, std::uint64_t before, std::uint64_t tsc) {
    ledger.resume(thread, before, tsc, words);
    model::RecordWriter(words, SHMTRACE_ID_FIRST_USER, tsc).number(0);
    ledger.add_events(1, tsc);
  };
  write({.lcore = 1}, 10, 100);
  write({.lcore = 1}, 15, 200);
  write({.lcore = 2, .generation = 2, .base = 20}, 23, 300);
  write({.lcore = 3, .generation = 9, .base = 50}, 50, 400);
  model::clear_before(150, words, 0);

  model::Accounts accounts;
  accounts.add(0, words);
  std::vector<std::array<std::uint64_t, 3>> rows;
  for (const model::Account& each : accounts.sorted()) {
    rows.push_back({each.kept, each.lost, each.cleared});
  }
  EXPECT_THAT(rows, ElementsAre(ElementsAre(1, 8, 11), ElementsAre(1, 3, 0), ElementsAre(1, 0, 0),
                                ElementsAre(0, 26, 0)));
  EXPECT_EQ(accounts.total().written(), 51U);
}

TEST(TimeScale, AgreesWithDivisionAtAnyRate) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100'000; ++round) {
    const std::uint64_t rate = 1 + (random() >> (14 + random() % 50));
    const std::uint64_t ticks = random() >> (random() % 64);
    const __uint128_t exact = __uint128_t{ticks} * 1'000'000'000 / rate;
    if (exact > UINT64_MAX) continue;
    const model::TimeScale scale(rate);
    const auto ns = static_cast<std::uint64_t>(exact);
    ASSERT_EQ(scale.ns(ticks), ns) << ticks << " at " << rate;
    const std::uint64_t fewest = scale.ticks(ns);
    ASSERT_EQ(scale.ns(fewest), ns);
    ASSERT_TRUE(fewest == 0 || scale.ns(fewest - 1) < ns);
  }
}

}  // namespace
}  // namespace shmtrace::test
