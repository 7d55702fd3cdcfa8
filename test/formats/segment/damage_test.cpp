// A damaged segment gives a message or a partial decode, and never a signal or a wrong event.
#include <shmtrace/abi/segment.hpp>
#include <shmtrace/shmtrace.hpp>

#include <cstring>
#include <filesystem>
#include <random>

#include "base/error.hpp"
#include "formats/segment/segment_source.hpp"
#include "support/checked/checked_events.hpp"
#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class SegmentDamage : public Sandbox {
 protected:
  static constexpr std::uint64_t kEvents = 300;

  SegmentDamage() {
    std::string path;
    {
      const Tracer tracer{
          {.enable = "all", .ring_size = 32 << 10, .max_threads = 2, .max_owners = 2}};
      write_checked_range(0, kEvents);
      path = tracer.path();
    }
    bytes_ = read_file(path);
    std::memcpy(&header_, bytes_.data(), sizeof header_);
  }

  template <class T>
  void save_with(std::size_t offset, const T& value) const {
    write_file("damaged",
               std::string(bytes_).replace(offset, sizeof value,
                                           reinterpret_cast<const char*>(&value), sizeof value));
  }

  std::string bytes_;
  abi::Header header_{};
};

TEST_F(SegmentDamage, HolesOfAHugeRingAreNotRead) {
  abi::RingSlot slot{};
  std::memcpy(&slot, &bytes_[abi::kSlotsOffset], sizeof slot);
  slot.head = slot.blocks = std::uint64_t{1} << 28;
  const std::uint64_t end = slot.offset + slot.blocks * sizeof(abi::Block);
  save_with(abi::kSlotsOffset, slot);
  const File file = File::open("damaged", O_WRONLY);
  abi::Block last{};
  last.header.position = slot.head;
  file.write_at(end - sizeof last, {reinterpret_cast<const char*>(&last), sizeof last});
  const Result result = shell("ulimit -t 20; shmtrace -f damaged --jsonl");
  EXPECT_EQ(result.status, 3);
  EXPECT_GE(result.lines().size(), kEvents);
}

TEST_F(SegmentDamage, LongRingThatIsCutUnderItsMappingIsAnErrorAndNoSignal) {
  std::string path;
  {
    const Tracer tracer{{.name = "long", .enable = "all", .ring_size = 8 << 20}};
    write_checked_range(0, 150'000);
    path = tracer.path();
  }
  const Audit whole = audit(path);
  EXPECT_EQ(whole.written(), 150'000U);
  EXPECT_EQ(whole.torn + whole.misplaced, 0U);

  model::Problems problems;
  segment::SegmentSource source(File::open(path), problems);
  const auto lane = source.open_lane(source.lane_count() - 1);
  model::Words words;
  while (words.size() * 8 < 3 << 20) ASSERT_TRUE(lane->read(words));
  ASSERT_THAT(run({"cat", "/proc/" + std::to_string(getpid()) + "/maps"}).out,
              testing::ContainsRegex("r--s [^\n]*long_trace"));
  std::filesystem::resize_file(path, 100);
  EXPECT_THROW(lane->read(words), Error);
}

TEST_F(SegmentDamage, CutAtAnyLengthKeepsTheWholeBlocks) {
  write_file("cut", bytes_);
  std::uint64_t kept = kEvents;
  const std::uint64_t rings = abi::rings_offset(header_.identity);
  for (std::size_t length = bytes_.size() - 1; length > 0;
       length -= length > rings || length < 900 ? 1 + length / 4000 : length / 16) {
    std::filesystem::resize_file("cut", length);
    if (length < sizeof(abi::Header)) {
      EXPECT_THROW(static_cast<void>(audit("cut")), Error) << length;
      continue;
    }
    const Audit result = audit("cut");
    EXPECT_TRUE(result.is_damaged) << length;
    EXPECT_EQ(result.torn + result.misplaced, 0U);
    EXPECT_LE(result.kept, std::exchange(kept, result.kept));
    EXPECT_EQ(result.kept != 0, length >= rings + sizeof(abi::Block)) << length;
  }
}

TEST_F(SegmentDamage, ClockRateOfZeroIsNamed) {
  abi::Identity identity = header_.identity;
  identity.tsc_rate = 0;
  identity.checksum = abi::checksum_of(identity);
  save_with(offsetof(abi::Header, identity), identity);
  const Result result = tool({"-f", "damaged"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("clock rate of 0 Hz"));
}

TEST_F(SegmentDamage, NewerMajorVersionIsRefusedByNumber) {
  save_with(offsetof(abi::Header, major), std::uint16_t{2});
  EXPECT_THAT(tool({"-f", "damaged"}).err,
              HasSubstr("format version 2, and this shmtrace reads 1"));
}

TEST_F(SegmentDamage, StringWithoutItsEndStopsAtItsField) {
  abi::Identity identity = header_.identity;
  identity.name.fill('n');
  identity.checksum = abi::checksum_of(identity);
  save_with(offsetof(abi::Header, identity), identity);
  EXPECT_EQ(tool_json({"info", "-f", "damaged"})["name"], std::string(identity.name.size(), 'n'));
}

TEST_F(SegmentDamage, EventsWithoutTheirDescriptionStillPrint) {
  save_with(offsetof(abi::Head, catalog), std::uint64_t{12345});
  const std::vector<Json> events = tool_jsonl({"-f", "damaged"}, 3);
  ASSERT_EQ(events.size(), kEvents);
  EXPECT_THAT(events[0]["name"].get<std::string>(), testing::StartsWith("UNKNOWN_"));
}

TEST_F(SegmentDamage, WrongHeadHidesNoBlock) {
  abi::RingSlot slot{};
  std::memcpy(&slot, &bytes_[abi::kSlotsOffset], sizeof slot);
  ASSERT_GT(slot.head, 1U);
  for (const std::uint64_t head :
       {std::uint64_t{0}, slot.head - 1, slot.head + 1, slot.head + slot.blocks, UINT64_MAX}) {
    save_with(abi::kSlotsOffset + offsetof(abi::RingSlot, head), head);
    EXPECT_EQ(audit("damaged").kept, kEvents) << head;
  }
}

TEST_F(SegmentDamage, AnyWordOfItsTablesMayBeWrong) {
  write_file("damaged", bytes_);
  const File file = File::open("damaged", O_RDWR);
  std::mt19937_64 random(1);
  int refused = 0;
  for (const std::size_t start : {offsetof(abi::Header, identity), offsetof(abi::Header, progress),
                                  abi::kSlotsOffset, abi::rings_offset(header_.identity)}) {
    for (std::size_t offset = start; offset < start + 128; offset += 8) {
      for (const std::uint64_t word :
           {std::uint64_t{0}, std::uint64_t{1}, UINT64_MAX, random(), random() >> 44}) {
        file.write_at(offset, {reinterpret_cast<const char*>(&word), sizeof word});
        try {
          EXPECT_EQ(audit("damaged").torn, 0U) << offset;
        } catch (const Error&) {
          ++refused;
        }
      }
      file.write_at(offset, std::string_view(bytes_).substr(offset, 8));
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_F(SegmentDamage, MissingEmptyAndForeignFilesAreNamed) {
  write_file("empty", "");
  write_file("foreign", std::string(5000, '\x7f'));
  for (const auto& [path, message] :
       {std::pair("missing", "cannot open missing: No such file"), std::pair("empty", "is empty"),
        std::pair("foreign", "is not a trace"), std::pair(".", "none of the files is a trace")}) {
    const Result result = tool({"-f", path});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace shmtrace::test
