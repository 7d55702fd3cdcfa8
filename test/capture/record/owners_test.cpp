// Owners that come and go in great numbers.
#include <shmtrace/shmtrace.hpp>

#include <malloc.h>

#include <random>

#include "formats/recording/writer.hpp"
#include "formats/segment/segment_source.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

constexpr OwnerType kConnection{"connection", 'c'};

class OwnerChurn : public Sandbox {
 protected:
  struct Moment {
    std::uint32_t handle;
    std::uint64_t tsc;
  };

  void churn(std::size_t count) {
    for (; count > 0; --count) {
      const shmtrace_owner_type type{kConnection.name, kConnection.prefix};
      const shmtrace_owner handle =
          shmtrace_owner_create(&type, std::to_string(moments_.size()).c_str());
      moments_.push_back({handle, shmtrace_now()});
      shmtrace_owner_release(handle);
    }
  }

  /// Also checks that none has another's description.
  std::size_t described(const model::TraceInfo& info) const {
    std::size_t count = 0;
    std::size_t wrong = 0;
    for (std::size_t index = 0; index < moments_.size(); ++index) {
      const auto owner = info.owners.find(moments_[index].handle, moments_[index].tsc);
      if (owner) ++(owner->description == std::to_string(index) ? count : wrong);
    }
    EXPECT_EQ(wrong, 0U);
    return count;
  }

  std::vector<Moment> moments_;
  model::Problems problems_;
};

TEST_F(OwnerChurn, ReaderThatKeepsUpKnowsAllOfThemPastAWrap) {
  const Tracer tracer{{.max_owners = 1}};
  segment::SegmentSource source(File::open(tracer.path()), problems_);
  while (moments_.size() < abi::kOwnerGenerations + 100) {
    churn(1);
    source.refresh_metadata();
  }
  EXPECT_EQ(described(source.info()), moments_.size());
  EXPECT_THAT(source.info().notes, testing::IsEmpty());
}

TEST_F(OwnerChurn, ReaderThatIsHeldUpSaysSoAndMistakesNone) {
  const Tracer tracer{{.max_owners = 2}};
  churn(2);
  segment::SegmentSource source(File::open(tracer.path()), problems_);
  std::size_t seen = 2;
  // Whole laps, which bring each handle back, and steps that pass the known ones by.
  for (const std::size_t generations : {8192U, 5000U, 5000U, 2 * 8192U + 1}) {
    churn(2 * generations);
    source.refresh_metadata();
    EXPECT_EQ(described(source.info()), seen += 2);
    EXPECT_THAT(source.info().notes, testing::ElementsAre(testing::HasSubstr("max_owners")));
  }
}

TEST_F(OwnerChurn, ThoseLongGoneAreFoundButTakeNoMemory) {
  constexpr std::uint64_t kCount = 140'000;
  const auto handle_of = [](std::uint64_t number) {
    return abi::owner_handle(1, static_cast<std::uint32_t>(number / 4), number % 4);
  };
  const std::string padding(500, '.');
  const std::size_t before = mallinfo2().uordblks;
  model::Owners owners;
  for (std::uint64_t number = 0; number < kCount; ++number)
    owners.add({handle_of(number), 10 * number, UINT64_MAX, std::to_string(number) + padding});
  owners.add({handle_of(7), 70, 75, "ended"});
  EXPECT_LT(mallinfo2().uordblks - before, kCount * padding.size() * 3 / 4);

  for (std::uint64_t number = 8; number < kCount; number += 97) {
    const auto owner = owners.find(handle_of(number), 10 * number + 9);
    ASSERT_EQ(owner.value_or(model::Owner()).description, std::to_string(number) + padding);
  }
  EXPECT_FALSE(owners.find(handle_of(7), 76));
  EXPECT_EQ(owners.steady_range(handle_of(9), 95).second, 10 * (9 + 4 * 8192) - 1);
  std::uint64_t visits = 0;
  owners.for_each_since(0, [&](const model::Owner&) { ++visits; });
  EXPECT_EQ(visits, kCount + 1);
}

TEST_F(OwnerChurn, CircularFileHasTheOwnersOfTheEventsThatItKeeps) {
  SyntheticTrace trace;
  const std::uint32_t id = trace.define("EVENT", catalog::Role::none, 0, {{"n"}});
  recording::Writer writer(File::open("out", O_WRONLY | O_CREAT), trace.info(), 128 << 10);
  const std::uint32_t lasting = trace.add_owner("0 lasts");
  std::mt19937_64 random(1);
  for (std::uint64_t n = 1; n <= 6000; ++n) {
    std::string text = std::to_string(n);
    while (text.size() < 200) text += " " + std::to_string(random());
    const bool lasts = n % 100 == 0;
    trace.event(0, n, id, {0, {lasts ? 0 : n}, 0, lasts ? lasting : trace.add_owner(text)});
    writer.append(0, std::exchange(trace.words(0), {}));
    if (n % 150 == 0) writer.flush();
  }
  writer.finish();
  ASSERT_TRUE(writer.has_wrapped());
  const std::vector<Json> events = named(tool_jsonl({"-f", "out"}), "EVENT");
  EXPECT_GT(events.size(), 300U);
  for (const Json& event : events) {
    ASSERT_THAT(event["owner"].get<std::string>(),
                testing::StartsWith(event["args"]["n"].dump() + " "));
  }
}

}  // namespace
}  // namespace shmtrace::test
