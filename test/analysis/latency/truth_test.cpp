// Every latency that is reported happened, and every object that is left out is counted.
#include <gmock/gmock.h>

#include "analysis/latency/latency.hpp"
#include "analysis/stalls/stalls.hpp"
#include "output/common/latency_words.hpp"
#include "support/model_application.hpp"
#include "support/property.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

using model::Outcome;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct Fate {
  char prefix;
  std::uint64_t address;
  std::uint64_t begin_tsc;
  std::uint64_t ticks;
  Outcome outcome;
  std::string parent;
  std::string owner;
};

std::vector<Fate> fates_in(model::Source& trace) {
  std::vector<Fate> fates;
  core::Reader reader(trace, {}, {.fields = true});
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Life* life : batch.finished) {
      const model::Event owned = life->fields.first_owned();
      fates.push_back({reader.schema().prefix_of(life->type()), life->address, life->begin_tsc,
                       life->ticks(), life->outcome,
                       life->parent ? reader.schema().name_of(life->parent) : "",
                       owned.tracepoint != nullptr ? owner_name(owned) : ""});
    }
  }
  return fates;
}

std::vector<std::uint64_t> latencies_in(model::Source& trace) {
  std::vector<std::uint64_t> all;
  for (const Fate& fate : fates_in(trace)) {
    if (fate.outcome == Outcome::complete) all.push_back(fate.ticks);
  }
  return all;
}

bool happened(const Fate& fate, const ModelApplication& trace) {
  return std::ranges::any_of(trace.objects(), [&](const ModelApplication::Object& real) {
    return real.prefix == fate.prefix && real.address == fate.address &&
           real.begin_tsc == fate.begin_tsc && real.end_tsc == fate.begin_tsc + fate.ticks &&
           (fate.owner.empty() || fate.owner == real.owner);
  });
}

TEST(Truth, EveryLatencyHappenedAndEveryOtherObjectIsCounted) {
  std::uint64_t complete = 0;
  std::uint64_t left_out = 0;
  expect_property([&] {
    const Habits habits{.seed = *rc::gen::arbitrary<std::uint64_t>(),
                        .threads = *rc::gen::element(1U, 2U, 4U),
                        .hand_overs = *rc::gen::element(0U, 300U),
                        .losses = *rc::gen::element(0U, 15U),
                        .switches = *rc::gen::element(0U, 8U),
                        .leaks = *rc::gen::element(0U, 20U),
                        .owner_changes = *rc::gen::element(0U, 50U),
                        .stamps_turns = *rc::gen::element(false, true)};
    // Nothing tells which of two begins an end on the second one's tick, from another thread, is
    // for.
    RC_PRE(habits.leaks == 0 || habits.hand_overs == 0 || !habits.stamps_turns);
    ModelApplication trace(habits);
    const std::vector<Fate> fates = fates_in(trace);
    for (const Fate& fate : fates) {
      if (fate.outcome != Outcome::complete) continue;
      RC_ASSERT(happened(fate, trace));
    }
    const analysis::Latencies measured = analysis::measure_latency(trace);
    std::uint64_t others = 0;
    for (const Outcome each : {Outcome::open, Outcome::reused, Outcome::cut, Outcome::abandoned})
      others += measured.count(each);
    const auto begun =
        std::ranges::count_if(trace.objects(), &ModelApplication::Object::is_begin_kept);
    RC_ASSERT(measured.count(Outcome::complete) + others == static_cast<std::uint64_t>(begun));
    complete += measured.count(Outcome::complete);
    left_out += others;
  });
  EXPECT_GT(complete, 1000U);
  EXPECT_GT(left_out, 50U);
}

TEST(Truth, ABeginThatCannotBeOrderedDoesNotTakeItsPredecessorsEnd) {
  for (const std::uint64_t seed : {486U, 740U, 1111U}) {
    ModelApplication trace({.seed = seed,
                            .threads = seed % 2 != 0 ? 4U : 2U,
                            .hand_overs = 300,
                            .losses = seed % 3 == 0 ? 15U : 0U,
                            .switches = seed % 5 == 0 ? 8U : 0U,
                            .owner_changes = 50,
                            .stamps_turns = true});
    for (const Fate& fate : fates_in(trace))
      EXPECT_TRUE(fate.outcome != Outcome::complete || happened(fate, trace)) << seed;
  }
}

TEST(Truth, AnEndOnTheTickOfItsBeginFollowsItWhateverTheThread) {
  IoTrace trace;
  for (const std::uint64_t begin : {1000U, 2000U, 3000U}) {
    trace.event(0, begin + (begin == 3000 ? 7 : 0), trace.req_done, {1});
    trace.event(1, begin, trace.req_new, {1});
  }
  EXPECT_THAT(latencies_in(trace), ElementsAre(0, 0, 7));
}

TEST(Truth, AnEndBeforeItsBeginDoesNotEndTheNextLife) {
  IoTrace trace;
  for (const auto& [begin, end] :
       {std::pair(1000U, 1050U), {5000U, 4990U}, {9000U, 8995U}, {13'000U, 13'060U}}) {
    trace.event(0, end, trace.req_done, {1});
    trace.event(1, begin, trace.req_new, {1});
  }
  EXPECT_THAT(latencies_in(trace), ElementsAre(50, 60));
  EXPECT_THAT(trace.problems().messages(), Contains(HasSubstr("seem to precede their begins")));
}

TEST(Truth, AThreadWithoutARingMayHaveEndedAnyObject) {
  IoTrace trace;
  trace.request(0, 10, 20);
  trace.request(0, 100, 900);
  trace.loss(1, {.from = 110, .until = 890, .count = 2});
  trace.request(0, 1000, 1030);
  EXPECT_THAT(latencies_in(trace), ElementsAre(10, 30));
}

TEST(Truth, AnIdThatTwoOwnersShareTakesOnlyItsOwnersEnd) {
  IoTrace trace;
  const std::uint32_t first = trace.add_owner("first");
  const std::uint32_t second = trace.add_owner("second");
  trace.event(0, 100, trace.req_new, {.object = 1, .owner = first});
  trace.event(0, 190, trace.req_new, {.object = 1, .owner = second});
  trace.event(0, 200, trace.req_done, {.object = 1, .owner = first});
  trace.event(0, 290, trace.req_done, {.object = 1, .owner = second});
  EXPECT_THAT(latencies_in(trace), ElementsAre(100));
  EXPECT_THAT(trace.problems().messages(), Contains(HasSubstr("key(owner, id)")));
}

TEST(Truth, ALossIsMentionedEvenIfItCutNothing) {
  IoTrace trace;
  trace.loss(0, {.until = 10, .count = 77});
  trace.request(0, 10, 20);
  EXPECT_THAT(output::latency_remarks(analysis::measure_latency(trace), trace),
              ElementsAre(HasSubstr("lost 77 events")));
  EXPECT_EQ(analysis::find_stalls(trace).lost_events, 77U);
}

TEST(Truth, AStallThatIsReportedLongAfterAnObjectEndedStillDelayedIt) {
  IoTrace trace;
  trace.request(0, 100, 50'000);
  for (std::uint64_t i = 0; i < 1000; ++i) trace.event(0, 50'001 + i, trace.tick, {.numbers = {i}});
  trace.stall(0, 90, 52'000);
  EXPECT_EQ(analysis::find_stalls(trace, Selection{.id = "r0"}).stalls.size(), 1U);
}

TEST(Truth, AStallOutsideTheLongestWaitIsNotPutDownToIt) {
  IoTrace trace;
  trace.event(0, 100, trace.req_new, {1});
  trace.stall(0, 200, 700);
  trace.event(0, 800, trace.req_step, {1});
  trace.event(0, 9000, trace.req_done, {1});
  const analysis::Latencies found = analysis::measure_latency(trace, {}, {.slowest = 1});
  EXPECT_THAT(output::findings(found.slowest.at(0), found.scale),
              Contains(HasSubstr("none of that during this wait")));
}

TEST(Truth, AllOfALongChainOfAncestorsIsSelected) {
  constexpr std::uint64_t kDepth = 300;
  SyntheticTrace trace;
  const std::uint32_t begin = trace.define_child("RETRY_START", 'r', 'r');
  for (std::uint64_t n = 1; n <= kDepth; ++n) trace.event(0, n, begin, {n, {n - 1}});
  core::Reader reader(trace, Selection{.id = "r" + std::to_string(kDepth - 1)});
  std::ptrdiff_t selected = 0;
  for (model::Batch batch; reader.next(batch);)
    selected += std::ranges::count_if(batch.events, &model::Event::is_selected);
  EXPECT_EQ(selected, kDepth);
}

struct SpdkTrace : SyntheticTrace {
  SpdkTrace() { follow_spdk_rules(); }

  const std::uint32_t arrive = define("TCP_REQ_NEW", catalog::Role::begins, 'r');
  const std::uint32_t executed = define("TCP_REQ_EXECUTED", catalog::Role::step, 'r');
  const std::uint32_t completed = define("TCP_REQ_COMPLETED", catalog::Role::ends, 'r');
  const std::uint32_t io =
      define("BDEV_IO_START", catalog::Role::begins, 'i', {{"type"}, {"offset"}});
  const std::uint32_t carrier = define("BDEV_NVME_IO_START", catalog::Role::begins, 'N', {{"ctx"}});
  const std::uint32_t submit = define("NVME_TCP_SUBMIT", catalog::Role::begins, 'p',
                                      {{"opc"}, {"dw10"}, {"dw11"}, {"dw12"}});
  const std::uint32_t complete = define("NVME_TCP_COMPLETE", catalog::Role::ends, 'p');
};

TEST(Truth, ARequestThatWasNeverExecutedIsAbandonedIfAnyOtherWas) {
  SpdkTrace trace;
  trace.event(0, 10, trace.arrive, {1});
  trace.event(0, 900, trace.completed, {1});
  EXPECT_THAT(latencies_in(trace), ElementsAre(890));
  trace.event(0, 1000, trace.arrive, {1});
  trace.event(0, 1010, trace.executed, {1});
  trace.event(0, 1020, trace.completed, {1});
  EXPECT_THAT(latencies_in(trace), ElementsAre(20));
}

TEST(Truth, ARequestForEventsIsNoSlowCommand) {
  SpdkTrace trace;
  for (const std::uint32_t queue : {0U, 1U}) {
    trace.event(0, 10 + 1000 * queue, trace.submit,
                {.object = 1, .numbers = {0x0c, 0, 0, 0}, .owner = queue});
    trace.event(0, 900 + 200 * queue, trace.complete, {.object = 1, .owner = queue});
  }
  EXPECT_THAT(latencies_in(trace), ElementsAre(90));
}

TEST(Truth, PartsOfASplitCommandBelongToTheIoThatCoversThem) {
  SpdkTrace trace;
  std::uint64_t now = 0;
  for (const std::uint64_t n : {0U, 1U}) {
    trace.event(0, ++now, trace.io, {.object = 10 + n, .numbers = {1, 100 * n}, .size = 16});
    trace.event(0, ++now, trace.carrier, {20 + n, {10 + n}});
  }
  for (const auto& [opcode, block] :
       {std::pair(2U, 108U), {2U, 0U}, {2U, 100U}, {1U, 8U}, {2U, 12U}}) {
    ++now;
    trace.event(0, now, trace.submit,
                {.object = 30 + now, .numbers = {opcode, block, 0, 7}, .owner = 1});
  }
  std::vector<std::string> parents;
  for (const Fate& fate : fates_in(trace)) {
    if (fate.prefix == 'p') parents.push_back(fate.parent);
  }
  EXPECT_THAT(parents, ElementsAre("N1", "N0", "N1", "", ""));
}

TEST(Truth, APauseBetweenTwoBusyTimesIsASilenceThoughNoObjectSpansIt) {
  SpdkTrace trace;
  std::uint64_t now = 0;
  for (const auto& [pause, commands] : {std::pair(0U, 150), {50'000U, 150}, {90'000U, 20}}) {
    now += pause;
    for (int i = 0; i < commands; ++i) {
      trace.event(0, now += 10, trace.submit, {.object = 1, .numbers = {2, 0, 0, 0}, .owner = 1});
      trace.event(0, now += 10, trace.complete, {.object = 1, .owner = 1});
    }
  }
  const analysis::Stall longest = analysis::find_stalls(trace).stalls.at(0);
  EXPECT_EQ(longest.duration_ns, 50'010U);
  EXPECT_EQ(longest.delayed_count, 0U);
}

}  // namespace
}  // namespace shmtrace::test
