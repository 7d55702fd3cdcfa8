#include "read/core/reading.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

/// For each event that has an object: "ends r0 +25", "begins i3 (r0)", "begins r1 after cut".
Lines story_of(model::Source& source, const test::Selection& selection = {}) {
  constexpr std::array kLinks = {"none", "begins", "step", "ends", "cut", "no_begin"};
  core::Reader reader(source, selection);
  Lines lines;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (!event.has_object || !event.is_selected) continue;
      std::string& line = lines.emplace_back(kLinks[static_cast<std::size_t>(event.link)]);
      if (event.id) line += " " + reader.schema().name_of(event.id);
      if (event.parent) line += " (" + reader.schema().name_of(event.parent) + ")";
      if (event.has_age()) line += " +" + std::to_string(event.age_ticks());
      for (const model::Life* life : batch.finished) {
        if (&batch.events[life->closed_at] != &event || life == event.life) continue;
        line.append(" after ").append(name_of(life->outcome));
      }
    }
  }
  return lines;
}

class Objects : public testing::Test, protected IoTrace {
 protected:
  void change(std::uint64_t tsc, const abi::Scope& scope) {
    append_change(words({.kind = model::ThreadKind::changes}), tsc, {scope, 0, "disable"});
  }
  Lines story(const test::Selection& selection = {}) { return story_of(*this, selection); }
};

TEST_F(Objects, AreNumberedByTypeWhenTheyBeginAndAgeFromThen) {
  event(0, 10, req_new, {7});
  event(0, 11, req_new, {8});
  event(0, 12, io_start, {7, {8}});
  event(0, 20, req_step, {7});
  event(0, 30, io_done, {7});
  event(0, 35, req_done, {7});
  event(0, 40, req_new, {7});
  EXPECT_THAT(story(), ElementsAre("begins r0", "begins r1", "begins i0 (r1)", "step r0 +10",
                                   "ends i0 +18", "ends r0 +25", "begins r2"));
}

TEST_F(Objects, KernelEventWithARoleBeginsOneLikeAnyOther) {
  info().tracepoints.front().id = model::kFirstKernelId;
  event(0, 10, model::kFirstKernelId, {7});
  event(0, 20, req_done, {7});
  EXPECT_THAT(story(), ElementsAre("begins r0", "ends r0 +10"));
}

TEST_F(Objects, OpenOnesOutlastAnyNumberOfAddressesThatAreUsedOnce) {
  constexpr std::uint64_t kShortLived = 20'000;
  event(0, 1, req_new, {1});
  for (std::uint64_t i = 1; i <= kShortLived; ++i) request(0, 10 * i, 10 * i + 5, 1 + i);
  event(0, 1'000'001, req_done, {1});
  const Lines lines = story();
  EXPECT_EQ(lines.back(), "ends r0 +1000000");
  EXPECT_THAT(lines, Contains(testing::EndsWith(" +5")).Times(kShortLived));
}

TEST_F(Objects, EventsAfterAnEndBelongToNoObject) {
  request(0, 10, 20);
  event(0, 30, req_step, {1});
  event(0, 40, req_done, {1});
  EXPECT_THAT(story(), ElementsAre("begins r0", "ends r0 +10", "no_begin", "none"));
}

TEST_F(Objects, SpdkDumpsKeepTheIdAfterAnEndThatAnalysesRespect) {
  follow_spdk_rules();
  request(0, 10, 20);
  event(0, 30, req_step, {1});
  EXPECT_THAT(story(), ElementsAre("begins r0", "ends r0 +10", "none r0 +20"));
  EXPECT_THAT(story({.ends = "REQ_STEP"}), ElementsAre("begins r0", "step r0 +10", "ends r0 +20"));
}

TEST_F(Objects, BeginOnAnOpenAddressStartsANewObject) {
  event(0, 10, req_new, {1});
  request(0, 50, 55);
  EXPECT_THAT(story(), ElementsAre("begins r0", "begins r1 after reused", "ends r1 +5"));
}

TEST_F(Objects, EventWithoutItsObjectJoinsNone) {
  event(0, 10, req_new, {1});
  event(0, 20, req_done);
  event(0, 30, req_done, {1});
  EXPECT_THAT(story(), ElementsAre("begins r0", "ends r0 +20"));
}

TEST_F(Objects, ParentMustBeOpenWhenTheChildBegins) {
  event(0, 5, io_start, {2, {1}});
  request(0, 10, 20);
  event(0, 30, io_start, {3, {1}});
  event(0, 40, req_new, {1});
  loss(0, {40, 50, 1});
  event(0, 50, io_start, {4, {1}});
  EXPECT_THAT(story(), ElementsAre("begins i0", "begins r0", "ends r0 +10", "begins i1",
                                   "begins r1", "begins i2"));
}

TEST_F(Objects, ParentIsTheFirstListedTypeThatHasTheAddressOpen) {
  const std::uint32_t tcp_new = define("TCP_NEW", catalog::Role::begins, 't');
  const std::uint32_t either = define_child("NVME_START", 'n', 'r');
  info().tracepoints.back().relations.push_back({0, {"t_type", 't'}});
  event(0, 10, tcp_new, {1});
  event(0, 20, either, {5, {1}});
  event(0, 30, req_new, {1});
  event(0, 40, either, {6, {1}});
  EXPECT_THAT(story(), ElementsAre("begins t0", "begins n0 (t0)", "begins r0", "begins n1 (r0)"));
}

TEST_F(Objects, OnlyInSpdkFilesDoesCtxNameAParentOfAnyType) {
  event(0, 10, io_start, {1, {0}});
  event(0, 20, io_start, {2, {1}});
  EXPECT_THAT(story(), ElementsAre("begins i0", "begins i1"));
  follow_spdk_rules();
  EXPECT_THAT(story(), ElementsAre("begins i0", "begins i1 (i0)"));
}

TEST_F(Objects, LossCutsOnlyTheObjectsOfItsOwnThread) {
  event(0, 10, req_new, {1});
  event(0, 11, req_new, {2});
  loss(0, {11, 50, 3});
  event(0, 50, req_step, {1});
  event(0, 51, req_done, {1});
  request(0, 60, 65, 2);
  request(1, 5, 90, 3);
  EXPECT_THAT(story(), ElementsAre("begins r0", "begins r1", "begins r2", "cut", "none",
                                   "begins r3 after cut", "ends r3 +5", "ends r0 +85"));
}

TEST_F(Objects, InferredLossTakesTheIdsEvenInSpdkFiles) {
  follow_spdk_rules();
  event(0, 10, req_new, {1});
  request(0, 11, 12, 2);
  loss(0, {12, 50, 3, model::LossKind::inferred});
  event(0, 50, req_done, {1});
  event(0, 51, req_step, {2});
  EXPECT_THAT(story(), ElementsAre("begins r0", "begins r1", "ends r1 +1", "cut", "no_begin"));
}

TEST_F(Objects, TypeThatChangesThreadsIsCutByALossOnAnyOfItsThreads) {
  event(0, 10, req_new, {1});
  event(1, 20, req_done, {1});
  event(0, 30, req_new, {1});
  loss(1, {40, 60, 2});
  event(0, 45, req_done, {1});
  request(0, 50, 55);
  request(0, 70, 95);
  event(2, 75, tick);
  loss(2, {80, 90, 2});
  EXPECT_THAT(story(), ElementsAre("begins r0", "ends r0 +10", "begins r1", "cut", "begins r2",
                                   "cut", "begins r3", "ends r3 +25"));
}

TEST_F(Objects, FirstObjectToChangeThreadsIsCutByTheLossThatItMeets) {
  event(0, 10, req_new, {1});
  loss(1, {0, 60, 2});
  event(1, 60, req_done, {1});
  EXPECT_THAT(story(), ElementsAre("begins r0", "cut"));
  follow_spdk_rules();
  EXPECT_THAT(story(), ElementsAre("begins r0", "cut r0 +50"));
}

TEST_F(Objects, ChangeCutsTheTypesAndLcoresInItsScope) {
  event(0, 10, req_new, {1});
  event(0, 11, io_start, {1, {0}});
  change(20, {abi::type_bit('i'), abi::kEverything.lcores});
  event(0, 30, io_done, {1});
  event(0, 31, req_done, {1});
  request(0, 40, 60);
  request(1, 41, 61, 2);
  change(50, {abi::kEverything.types, {0b10, 0, 0, 0}});
  EXPECT_THAT(story(), ElementsAre("begins r0", "begins i0", "cut", "ends r0 +21", "begins r1",
                                   "begins r2", "ends r1 +20", "cut"));
}

TEST_F(Objects, ClearedEventsAndLostKernelEventsAreNoGap) {
  event(0, 10, req_new, {1});
  loss(0, {10, 20, 4, model::LossKind::cleared});
  append_loss(kernel_words(0), {12, 18, 4});
  event(0, 20, req_done, {1});
  EXPECT_THAT(story(), ElementsAre("begins r0", "ends r0 +10"));
}

TEST_F(Objects, EndThatIsStampedBeforeItsBeginHasNoAge) {
  for (std::uint64_t i = 0; i <= core::kReorderWindow; ++i) event(0, 100 + i, tick);
  request(0, 9000, 50);
  EXPECT_THAT(story(), ElementsAre("begins r0", "cut"));
}

TEST_F(Objects, PastTheCapTheOldestIsCutWithAWarning) {
  for (std::uint64_t address = 1; address <= 3; ++address) event(0, address, req_new, {address});
  event(0, 10, req_done, {3});
  event(0, 11, req_done, {1});
  EXPECT_THAT(
      story({.max_objects = 2}),
      ElementsAre("begins r0", "begins r1", "begins r2 after cut", "ends r2 +7", "no_begin"));
  EXPECT_THAT(problems().messages(), Contains(HasSubstr("raise --max-objects")));
}

TEST_F(Objects, HaveTheSameIdsAndAgesUnderASelection) {
  request(0, 10, 20);
  request(1, 30, 47);
  EXPECT_THAT(story({.lcores = "1", .events = "REQ_DONE", .since = "40ns"}),
              ElementsAre("ends r1 +17"));
}

}  // namespace
}  // namespace shmtrace::test
