// The ring's protocol: as fixed steps first, then under load.
#include <sys/mman.h>
#include <shmtrace/abi/segment.hpp>
#include <shmtrace/shmtrace.hpp>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "base/clock.hpp"
#include "formats/segment/segment_file.hpp"
#include "read/core/reader.hpp"
#include "read/input/open.hpp"
#include "support/checked/checked_events.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

constexpr Group kGroup{"ring", 2};
constexpr std::size_t kSmallRing = 4 * sizeof(abi::Block);
using TextArg = detail::Arg<std::string_view>;
Tracepoint shortest{kGroup, "SHORTEST"};
Tracepoint one_number{kGroup, "ONE_NUMBER", arg<std::uint64_t>("number")};
Tracepoint strings{kGroup,       "STRINGS",    TextArg{"a"}, TextArg{"b"}, TextArg{"c"},
                   TextArg{"d"}, TextArg{"e"}, TextArg{"f"}, TextArg{"g"}, TextArg{"h"}};

class Ring : public Sandbox {
 protected:
  static std::uint64_t block_offset(const File& file, std::uint64_t index) {
    return abi::rings_offset(segment::read_header(file).identity) + index * sizeof(abi::Block);
  }
  static abi::Block block(const std::string& path, std::uint64_t index) {
    const File file = File::open(path);
    abi::Block copy{};
    EXPECT_TRUE(file.read_value(block_offset(file, index), copy));
    return copy;
  }
  static void replace_block(const std::string& path, std::uint64_t index, const abi::Block& with) {
    const File file = File::open(path, O_RDWR);
    file.write_at(block_offset(file, index), {reinterpret_cast<const char*>(&with), sizeof with});
  }

  /// Runs until it is killed, and keeps the number of events that it has finished in `finished`.
  static int write_for_ever(std::uint64_t& finished) {
    const Tracer tracer{{.name = "writer",
                         .enable = "all",
                         .shm_id = 1,
                         .ring_size = 16 * sizeof(abi::Block),
                         .max_threads = 1,
                         .max_owners = 1}};
    for (std::uint64_t sequence = 0;;
         abi::shared(finished).store(++sequence, std::memory_order_release)) {
      write_checked(sequence);
    }
  }
  static std::uint64_t& shared_counter() {
    return *static_cast<std::uint64_t*>(
        mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  }
};
using ConcurrentRing = Ring;

TEST_F(Ring, BlockThatMixesTwoLapsAtAnyWordIsRejected) {
  const Tracer tracer{{.enable = "all", .ring_size = kSmallRing}};
  constexpr std::uint64_t kPerBlock = SHMTRACE_BLOCK_PAYLOAD_WORDS / 3;
  // Equal lengths and one timestamp, so that only the checksum can tell the laps apart.
  const auto write_lap = [](std::uint64_t number) {
    for (std::uint64_t i = 0; i < 4 * kPerBlock; ++i) SHMTRACE(one_number, {.tsc = 5}, number);
  };
  write_lap(1);
  const abi::Block first = block(tracer.path(), 1);
  write_lap(std::uint64_t{1} << 63 | 1);
  const abi::Block second = block(tracer.path(), 1);
  ASSERT_TRUE(abi::verify(first) && abi::verify(second));
  for (const auto& [front, back] : {std::pair(first, second), std::pair(second, first)}) {
    for (std::size_t bytes = 8; bytes < sizeof(abi::Block); bytes += 8) {
      abi::Block mixed = back;
      std::memcpy(&mixed, &front, bytes);
      EXPECT_FALSE(abi::verify(mixed)) << bytes;
    }
  }
}

TEST_F(Ring, TornBlockOfACopyIsALossAndOfAFinishedSegmentIsDamage) {
  std::string path;
  {
    const Tracer tracer{{.enable = "all", .ring_size = kSmallRing}};
    write_checked_range(0, 150);
    std::filesystem::copy_file(path = tracer.path(), "copy");
  }
  for (const std::string& file : {path, std::string("copy")}) {
    abi::Block torn = block(file, 1);
    ++torn.payload[100];
    replace_block(file, 1, torn);
    const Audit result = audit(file);
    EXPECT_EQ(result.lost, abi::committed_records(torn.header.commit));
    EXPECT_EQ(result.written(), 150U);
    EXPECT_EQ(result.torn + result.misplaced, 0U);
    EXPECT_EQ(result.is_damaged, file == path);
  }
}

TEST_F(Ring, CopyWhoseBlocksAreOfDifferentLapsShowsThemAllInOrder) {
  const Tracer tracer{{.enable = "all", .ring_size = kSmallRing}};
  write_checked_range(0, 150);
  const abi::Block old = block(tracer.path(), 1);
  write_checked_range(150, 1000);
  std::filesystem::copy_file(tracer.path(), "copy");
  replace_block("copy", 1, old);
  const Audit result = audit("copy");
  EXPECT_GE(result.losses, 2U);
  EXPECT_EQ(result.torn + result.misplaced, 0U);
}

TEST_F(Ring, EveryRecordSizeFitsOrMovesOnAtEveryOffsetNearTheEnd) {
  const Tracer tracer{{.enable = "all", .ring_size = kSmallRing}};
  ASSERT_TRUE(attach_thread(0));
  const std::string letters(255, 'z');
  const auto used = [] { return abi::committed_words(*shmtrace_this_thread.block); };
  const auto write_of_size = [&](std::uint64_t words) {
    const auto text = [&](std::uint64_t i) {
      return std::string_view(letters).substr(
          0, std::min<std::uint64_t>(words - std::min(words, 10 + 32 * i), 32) * 8 + 6);
    };
    if (words < 10) {
      words == 2 ? shortest.write(shortest.state()) : one_number.write(one_number.state(), {}, 0);
    } else {
      SHMTRACE(strings, {}, text(0), text(1), text(2), text(3), text(4), text(5), text(6), text(7));
    }
  };
  for (std::uint64_t words = 2; words <= 266; words = words == 3 ? 10 : words + 1) {
    for (std::uint64_t room = words - 2; room <= words + 2; ++room) {
      const std::uint64_t wanted = SHMTRACE_BLOCK_PAYLOAD_WORDS - room;
      while (used() != wanted) write_of_size(used() < wanted && (wanted - used()) % 2 == 1 ? 3 : 2);
      const std::uint64_t* before = shmtrace_this_thread.block;
      write_of_size(words);
      ASSERT_EQ(shmtrace_this_thread.block == before, words <= room) << words << " in " << room;
      ASSERT_EQ(used(), words <= room ? wanted + words : words);
    }
    // A store past a block's end would land in the next block's header.
    for (std::uint64_t index = 0; index < 4 && words > 3; ++index) {
      ASSERT_TRUE(abi::verify(block(tracer.path(), index))) << words;
    }
  }
}

TEST_F(Ring, FollowerAccountsForEveryEventUnderAnyScheduleOfWritesAndLooks) {
  expect_property([] {
    const auto bursts =
        *rc::gen::container<std::vector<std::uint64_t>>(rc::gen::inRange<std::uint64_t>(0, 400));
    const Tracer tracer{
        {.enable = "all", .ring_size = kSmallRing, .max_owners = 1, .keep_dead = 0}};
    model::Problems problems;
    const auto source = input::open_live(tracer.path(), problems);
    core::Reader reader(*source, {}, core::Reader::Follow());
    std::uint64_t written = 0;
    std::uint64_t accounted = 0;
    bool may_have_lost = false;
    const auto look = [&](bool is_last) {
      reader.poll(is_last);
      for (model::Batch batch; reader.next(batch);) {
        for (const model::Event& event : batch.events) {
          const bool is_right =
              event.kind == model::Kind::loss ? may_have_lost : event.number(0) == accounted;
          RC_ASSERT(is_right);
          accounted += event.kind == model::Kind::loss ? event.loss().count : 1;
        }
      }
    };
    for (const std::uint64_t burst : bursts) {
      write_checked_range(std::exchange(written, written + burst), burst);
      may_have_lost = may_have_lost || burst > 3 * (SHMTRACE_BLOCK_PAYLOAD_WORDS / 11);
      look(false);
    }
    look(true);
    RC_ASSERT(accounted == written);
  });
}

TEST_F(Ring, ThousandPlainCopiesOfAFastWrappingSegmentHoldNoTornEvent) {
  std::uint64_t& finished = shared_counter();
  const Process writer([&] { return write_for_ever(finished); });
  ASSERT_TRUE(wait_until([&] { return abi::shared(finished) > 10'000; }));
  std::uint64_t kept = 0;
  std::uint64_t losses = 0;
  for (int copy = 0; copy < 1000; ++copy) {
    ASSERT_EQ(run({"cp", segments() + "/writer_trace.1", "copy"}).status, 0);
    const Audit result = audit("copy");
    ASSERT_EQ(result.torn + result.misplaced, 0U);
    ASSERT_FALSE(result.is_damaged);
    ASSERT_LE(result.written(), abi::shared(finished) + 1);
    kept += result.kept;
    losses += result.losses;
  }
  EXPECT_GT(kept, 100'000U);
  EXPECT_GE(losses, 1000U);
}

TEST_F(Ring, WriterKilledAtAThousandMomentsLeavesEveryFinishedEventAndNoPartialOne) {
  ASSERT_TRUE(Tracer());  // Measures the clock once, for all the children.
  std::uint64_t& finished = shared_counter();
  std::mt19937 random(1);
  const std::string path = segments() + "/writer_trace.1";
  for (int kill = 0; kill < 1000; ++kill) {
    finished = 0;
    Process writer([&] { return write_for_ever(finished); });
    while (abi::shared(finished) == 0) std::this_thread::yield();
    sleep_ns(random() % 100'000);
    writer.stop(SIGKILL);
    const Audit result = audit(path);
    ASSERT_EQ(result.torn + result.misplaced, 0U);
    // One more if it was killed between the commit and its own count.
    ASSERT_THAT(result.written(), testing::AnyOf(finished, finished + 1));
    ASSERT_LE(result.losses, 1U) << "only the wrap may lose events";
    std::filesystem::remove(path);
  }
}

TEST_F(ConcurrentRing, LiveDumpsOfFastWrappingRingsHoldNoTornEvent) {
  const Tracer tracer{{.enable = "all", .ring_size = 64 * sizeof(abi::Block)}};
  std::array<std::jthread, 2> writers;
  for (std::jthread& writer : writers) {
    writer = std::jthread([](const std::stop_token& stop) {
      for (std::uint64_t next = 0; !stop.stop_requested(); next += 1000)
        write_checked_range(next, 1000);
    });
  }
  std::uint64_t kept = 0;
  ASSERT_TRUE(wait_until([&] {
    const Audit result = audit(tracer.path());
    EXPECT_EQ(result.torn + result.misplaced, 0U);
    return (kept += result.kept) > 300'000;
  }));
}

}  // namespace
}  // namespace shmtrace::test
