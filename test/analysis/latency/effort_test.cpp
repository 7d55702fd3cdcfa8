// No result depends on an index, a cache or the number of threads.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "analysis/latency/analysis.hpp"
#include "analysis/stalls/pauses.hpp"
#include "output/dump/dump.hpp"
#include "output/dump/objects.hpp"
#include "output/json/latency.hpp"
#include "output/json/stalls.hpp"
#include "support/chopped.hpp"
#include "support/model_application.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

constexpr std::size_t kSmallGrain = 16;

const core::Effort kNoIndex{.grain = 1 << 24};

core::Query with(core::Query query, const core::Effort& effort) {
  query.effort = effort;
  return query;
}

std::uint64_t read_whole(model::Source& trace, const core::Effort& effort) {
  core::Reader reader(trace, with({}, effort));
  run_pass(reader, {});
  return reader.events_tracked();
}

/// Sets `tracked` to how many events the dump had to follow.
std::string dump_of(model::Source& trace, const core::Query& query, std::uint64_t& tracked) {
  std::string text;
  core::Reader reader(trace, query, {}, core::Coverage::selected_events);
  output::dump(reader, {.form = output::Form::jsonl},
               [&](std::string_view piece) { text += piece; });
  tracked = reader.events_tracked();
  return text;
}

std::string analyses_of(model::Source& trace, const core::Query& query, std::size_t slowest) {
  std::string text =
      output::latency_json(analysis::measure_latency(trace, query, {.slowest = slowest, .open = 3}),
                           {.shows_histogram = true, .shows_slowest = true, .shows_open = true});
  const auto append = [&](std::string_view piece) { text += piece; };
  output::write_stalls_json(analysis::find_stalls(trace, query, 3), append);
  if (!query.is_everything())
    output::write_objects(trace, query, {}, output::RowForm::jsonl, append);
  return text;
}

Habits long_habits(unsigned turns) {
  return {.seed = *rc::gen::arbitrary<std::uint64_t>(),
          .threads = *rc::gen::element(1U, 2U, 3U),
          .turns = turns,
          .hand_overs = *rc::gen::element(0U, 200U),
          .losses = *rc::gen::element(0U, 0U, 1U),
          .switches = *rc::gen::element(0U, 0U, 0U, 1U),
          .leaks = *rc::gen::element(0U, 0U, 10U),
          .stalls = *rc::gen::element(0U, 5U),
          .parked = *rc::gen::element(0U, 2U),
          .stamps_turns = *rc::gen::element(false, true)};
}

TEST(Effort, ASeekGivesWhatAWholePassDoes) {
  unsigned short_reads = 0;
  expect_property(
      [&] {
        ModelApplication application(long_habits(12'000));
        Chopped plain(application);
        Chopped indexed(application);
        const core::Effort effort{.grain = kSmallGrain};
        const std::uint64_t events = read_whole(indexed, effort);
        const auto& objects = application.objects();
        auto chosen = objects.begin() +
                      *rc::gen::inRange(std::ssize(objects) / 4, std::ssize(objects)).as("object");
        chosen = std::find_if(chosen, objects.end(),
                              [](const auto& each) { return each.is_begin_kept; });
        RC_PRE(chosen != objects.end());
        core::Query window;
        window.since = core::TimeBound::at_tick(chosen->begin_tsc);
        window.until = core::TimeBound::at_tick(chosen->begin_tsc + 2000);
        const core::Query by_handle =
            Selection{.id = chosen->prefix + ("@" + std::to_string(chosen->begin_tsc))};
        const core::Query by_id =
            Selection{.id = "r" + std::to_string((chosen - objects.begin()) / 4)};
        for (const core::Query& query : {window, by_handle, by_id}) {
          std::uint64_t tracked = 0;
          const std::string expected = dump_of(plain, with(query, kNoIndex), tracked);
          RC_ASSERT(dump_of(indexed, with(query, effort), tracked) == expected);
          short_reads += tracked < events / 4 ? 1 : 0;
        }
        RC_ASSERT(analyses_of(indexed, with(window, effort), 0) ==
                  analyses_of(plain, with(window, kNoIndex), 0));
      },
      8);
  EXPECT_GT(short_reads, 10U);
}

TEST(ConcurrentEffort, AnyNumberOfThreadsGivesTheSame) {
  std::size_t slices = 0;
  expect_property(
      [&] {
        ModelApplication application(long_habits(8000));
        Chopped plain(application);
        Chopped indexed(application);
        read_whole(indexed, {.grain = kSmallGrain});
        const std::string expected = analyses_of(plain, with({}, kNoIndex), 2);
        for (const std::size_t threads : {1U, 2U, 8U}) {
          const core::Query query = with({}, {.threads = threads, .grain = 2 * kSmallGrain});
          RC_ASSERT(analyses_of(indexed, query, 2) == expected);
          if (threads == 1) continue;
          core::Reader reader(indexed, query);
          analysis::PauseAnalysis pauses(3);
          run_pass(reader, {&pauses});
          slices += reader.slices_taken();
        }
      },
      6);
  EXPECT_GT(slices, 4U);
}

using Cache = Sandbox;

TEST_F(Cache, ABadOneChangesOnlyTheTime) {
  namespace fs = std::filesystem;
  ModelApplication application({.turns = 20'000});
  const core::Effort effort{.cache = "indexes", .grain = kSmallGrain};
  core::Query window;
  window.since = core::TimeBound::at_tick(application.objects().back().begin_tsc - 5000);
  std::uint64_t events = 0;
  const std::string expected = dump_of(application, with(window, kNoIndex), events);
  const auto seeks = [&](const std::string& identity, const core::Effort& used) {
    Chopped trace(application);
    trace.identity = identity;
    std::uint64_t tracked = 0;
    EXPECT_EQ(dump_of(trace, with(window, used), tracked), expected);
    return tracked < events / 4;
  };
  EXPECT_FALSE(seeks("one", effort));
  EXPECT_TRUE(seeks("one", effort));

  for (const fs::directory_entry& file : fs::directory_iterator("indexes"))
    fs::resize_file(file, fs::file_size(file) / 2);
  EXPECT_FALSE(seeks("one", effort));
  for (const fs::directory_entry& file : fs::directory_iterator("indexes")) {
    std::fstream(file.path()).seekp(static_cast<std::streamoff>(fs::file_size(file) / 2))
        << "damage";
  }
  EXPECT_FALSE(seeks("one", effort));
  EXPECT_TRUE(seeks("one", effort));
  EXPECT_FALSE(seeks("another", effort));
  for (int run = 0; run < 2; ++run)
    EXPECT_FALSE(seeks("one", {.cache = "/dev/null/indexes", .grain = kSmallGrain}));
}

}  // namespace
}  // namespace shmtrace::test
