// Recordings read back as they were written, and what is left of damaged ones still reads.
#include <fcntl.h>

#include <cstring>
#include <filesystem>
#include <random>

#include "formats/recording/writer.hpp"
#include "model/accounts.hpp"
#include "read/input/open.hpp"
#include "support/json.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

using recording::ChunkHeader;
using recording::ChunkKind;
using testing::HasSubstr;

struct Chunk {
  std::uint64_t offset;
  ChunkHeader header;
  [[nodiscard]] std::uint64_t bytes() const { return sizeof header + header.stored_bytes; }
};

class Format : public Sandbox {
 protected:
  /// Each event's one argument is its number in its lane, and the rest is noise.
  static void fill(SyntheticTrace& trace, std::uint32_t lanes, std::uint64_t events) {
    const std::uint32_t id = trace.define("EVENT", catalog::Role::none, 0, {{"sequence"}});
    std::mt19937_64 random(1);
    for (std::uint64_t i = 0; i < events; ++i) {
      for (std::uint32_t lcore = 0; lcore < lanes; ++lcore)
        trace.event(lcore, 100 + i, id, {random() | 1, {i}});
    }
  }

  static std::vector<Chunk> chunks_of(const std::string& path) {
    const File file = File::open(path);
    std::vector<Chunk> chunks;
    for (std::uint64_t at = sizeof(recording::FileHeader);
         const auto header = recording::read_chunk_header(file, at);) {
      at += chunks.emplace_back(Chunk{at, *header}).bytes();
    }
    return chunks;
  }

  static model::Words words_of(model::Source& source, std::size_t index) {
    model::Words words;
    for (const auto lane = source.open_lane(index); lane->read(words);) continue;
    return words;
  }

  struct Outcome {
    model::Account total;
    bool is_damaged;
  };
  /// Also checks that each event is where the events and losses before it put it.
  static Outcome read(const std::string& path) {
    model::Problems problems;
    const auto source = input::open_trace(path, problems);
    for (std::size_t index = 0; index < source->lane_count(); ++index) {
      model::Ledger ledger;
      std::uint64_t misplaced = 0;
      model::for_each_record(words_of(*source, index), [&](model::Record record) {
        if (model::is_event(record[0]) && record.back() != ledger.accounted()) ++misplaced;
        ledger.follow(record);
      });
      EXPECT_EQ(misplaced, 0U);
    }
    const model::Account total = count_events(*source).total();
    return {total, problems.is_damaged()};
  }
};

TEST_F(Format, AnyRecordsComeBackWordForWord) {
  expect_property([] {
    std::mt19937_64 random(*rc::gen::arbitrary<std::uint64_t>());
    const std::uint64_t records = *rc::gen::element(0, 1, 2, 50, 3000);
    const std::uint64_t shapes = *rc::gen::element(1, 3, 1000);
    const std::uint64_t longest = *rc::gen::element(1, 6, 6, 200);
    const unsigned zero_bits = *rc::gen::inRange(0U, 64U);
    SyntheticTrace trace;
    trace.words(0);
    for (std::uint64_t i = 0; i < records; ++i) {
      model::RecordWriter record(
          trace.words(static_cast<std::uint32_t>(random() % 3)),
          static_cast<std::uint32_t>(SHMTRACE_ID_FIRST_USER + random() % shapes),
          random() >> zero_bits, static_cast<std::uint32_t>(random() >> zero_bits));
      if (random() % 2 == 0) record.object(random(), true);
      for (std::uint64_t left = random() % longest; left > 0; --left)
        record.number(random() >> zero_bits);
    }
    model::Problems problems;
    const auto source = input::open_trace(trace.save("out"), problems);
    RC_ASSERT(source->lane_count() == trace.lane_count());
    for (std::size_t lane = 0; lane < trace.lane_count(); ++lane) {
      const bool is_same = words_of(*source, lane) == words_of(trace, lane);
      RC_ASSERT(is_same);
    }
    RC_ASSERT(problems.messages().empty());
  });
}

TEST_F(Format, FileCutAtAnyLengthGivesAMessageAndAllWholeChunks) {
  SyntheticTrace trace;
  fill(trace, 2, 20);
  const std::string whole = read_file(trace.save("whole"));
  std::uint64_t kept = 0;
  for (std::size_t length = 0; length < whole.size(); ++length) {
    write_file("cut", whole.substr(0, length));
    if (length < sizeof(recording::FileHeader)) {
      EXPECT_THROW(read("cut"), Error) << length;
      continue;
    }
    const Outcome outcome = read("cut");
    EXPECT_TRUE(outcome.is_damaged) << length;
    EXPECT_GE(outcome.total.kept, std::exchange(kept, outcome.total.kept)) << length;
  }
  EXPECT_EQ(kept, 40U);
  const Result result = tool({"-f", "cut", "--jsonl"});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.lines().size(), 40U);
  EXPECT_THAT(result.err, HasSubstr("has no end mark"));
}

TEST_F(Format, AnyDamagedByteIsReportedAndCostsAtMostItsChunk) {
  SyntheticTrace trace;
  fill(trace, 2, 20);
  const std::string whole = read_file(trace.save("whole"));
  for (std::size_t at = offsetof(recording::FileHeader, minor); at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    write_file("damaged", damaged);
    const Outcome outcome = read("damaged");
    EXPECT_TRUE(outcome.is_damaged) << at;
    EXPECT_GE(outcome.total.kept, 20U) << at;
    EXPECT_EQ(outcome.total.written(), 40U) << at;
  }
}

TEST_F(Format, ChunkThatIsDamagedOrCutOutBecomesAnExactLoss) {
  SyntheticTrace trace;
  fill(trace, 1, 40'000);
  const std::string whole = read_file(trace.save("whole"));
  std::vector<Chunk> events = chunks_of("whole");
  std::erase_if(events, [](const Chunk& each) { return each.header.kind != ChunkKind::events; });
  const Chunk victim = events.at(1);
  const auto events_before = [](const Chunk& chunk) {
    return ByteReader(
               recording::ChunkCodec().unpack(File::open("whole"), chunk.offset, chunk.header).head)
        .number();
  };
  write_file("flipped", std::string(whole).replace(victim.offset + 1000, 4, "oops"));
  write_file("shortened", std::string(whole).erase(victim.offset + 1000, 333));
  write_file("removed", std::string(whole).erase(victim.offset, victim.bytes()));
  for (const char* path : {"flipped", "shortened", "removed"}) {
    const Outcome outcome = read(path);
    EXPECT_TRUE(outcome.is_damaged) << path;
    EXPECT_EQ(outcome.total.lost, events_before(events.at(2)) - events_before(victim)) << path;
    EXPECT_EQ(outcome.total.written(), 40'000U) << path;
  }
  EXPECT_THAT(tool({"info", "-f", "flipped"}).err,
              HasSubstr("chunk at byte " + std::to_string(victim.offset) + " fails its checksum"));
}

TEST_F(Format, DamagedDescriptionsAreTakenFromTheirSecondCopy) {
  SyntheticTrace trace;
  fill(trace, 1, 3);
  write_file("damaged",
             read_file(trace.save("whole")).replace(chunks_of("whole")[0].offset + 50, 4, "oops"));
  EXPECT_EQ(named(tool_jsonl({"-f", "damaged"}, 3), "EVENT").size(), 3U);
}

TEST_F(Format, NewerMajorVersionIsRefusedByNumber) {
  SyntheticTrace trace;
  write_file(
      "newer",
      read_file(trace.save("whole")).replace(offsetof(recording::FileHeader, major), 1, "\x02"));
  const Result result = tool({"-f", "newer"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("format version 2, and this shmtrace reads 1"));
}

TEST_F(Format, UnknownChunksAreSkippedEvenPastFourGibibytes) {
  SyntheticTrace trace;
  fill(trace, 1, 20'000);
  trace.loss(0, {30'000, 40'000, 77});
  const File whole = File::open(trace.save("whole"));
  const File sparse = File::open("sparse", O_WRONLY | O_CREAT);
  sparse.write_at(0, whole.read_string(0, sizeof(recording::FileHeader)));

  // Chunks of a kind that no reader knows, whose payloads are holes, come between the real ones.
  std::uint64_t at = sizeof(recording::FileHeader);
  std::uint64_t sequence = 0;
  std::uint64_t last_indexed = 0;
  ByteWriter index;
  index.number(0);
  const auto put = [&](std::string chunk, std::uint64_t hole = 0) {
    recording::ChunkCodec::stamp(chunk, sequence++);
    sparse.write_at(at, chunk);
    at += chunk.size() + hole;
  };
  const ChunkHeader unknown{
      recording::kChunkMagic, 0, ChunkKind{99}, 0, 0, recording::kMaxChunkBytes, 0, 0, 0};
  for (const Chunk& chunk : chunks_of("whole")) {
    if (chunk.header.kind >= ChunkKind::index) continue;
    for (int i = 0; i < 150; ++i)
      put({reinterpret_cast<const char*>(&unknown), sizeof unknown}, unknown.stored_bytes);
    index.number(static_cast<std::uint64_t>(chunk.header.kind)).number(chunk.header.lane);
    index.number(at - std::exchange(last_indexed, at));
    put(whole.read_string(chunk.offset, chunk.bytes()));
  }
  ASSERT_GT(at, std::uint64_t{8} << 30);
  EXPECT_EQ(read("sparse").total.written(), 20'077U) << "without an index";

  recording::ChunkCodec codec;
  const std::uint64_t index_offset = at;
  put(codec.pack(ChunkKind::index, 0, index.bytes()));
  put(codec.pack(ChunkKind::end, 0, {reinterpret_cast<const char*>(&index_offset), 8}));
  const Outcome outcome = read("sparse");
  EXPECT_FALSE(outcome.is_damaged);
  EXPECT_EQ(outcome.total.kept, 20'000U);
  EXPECT_EQ(outcome.total.lost, 77U);
}

TEST_F(Format, IndexOfManyPiecesFindsEveryChunk) {
  SyntheticTrace trace;
  const std::uint32_t id = trace.define("EVENT");
  recording::Writer writer(File::open("out", O_WRONLY | O_CREAT), trace.info());
  writer.append(0, trace.words(0));
  for (std::uint64_t i = 0; i < 12'000; ++i) {
    model::Words words;
    model::RecordWriter(words, id, i + 1).number(i);
    writer.append(0, words);
    writer.flush();
  }
  writer.finish();
  EXPECT_GT(std::ranges::count(chunks_of("out"), ChunkKind::index,
                               [](const Chunk& each) { return each.header.kind; }),
            2);
  EXPECT_EQ(read("out").total.kept, 12'000U);
}

TEST_F(Format, RotationKeepsTheNewestEventsTheirLossMarksAndTheCount) {
  for (const std::uint64_t max_bytes : {recording::kLeastMaxSize, std::uint64_t{1} << 20}) {
    SyntheticTrace trace;
    const std::uint32_t id = trace.define("EVENT", catalog::Role::none, 0, {{"sequence"}});
    const std::uint32_t owner = trace.add_owner("Nvme0n1");
    std::mt19937_64 random(1);
    trace.event(0, 1, id, {0, {0}});  // A quiet thread, whose one event is rotated out.
    for (std::uint64_t i = 0; i < 400'000; ++i) {
      if (i == 399'900) trace.loss(1, {i, i + 50, 50}), i += 50;
      trace.event(1, i + 1, id, {random() | 1, {i}, 0, owner});
    }
    recording::Writer writer(File::open("out", O_WRONLY | O_CREAT | O_TRUNC), trace.info(),
                             max_bytes);
    writer.append(0, trace.words(0));
    writer.flush();
    writer.append(1, trace.words(1));
    writer.finish();

    EXPECT_LE(std::filesystem::file_size("out"), max_bytes);
    const Outcome outcome = read("out");
    EXPECT_FALSE(outcome.is_damaged);
    EXPECT_EQ(outcome.total.written(), 400'001U);
    EXPECT_GT(outcome.total.kept * 9, max_bytes / 3) << "most of the space holds events";
    const std::vector<Json> tail = tool_jsonl({"-f", "out", "--since", "399900ns"});
    ASSERT_EQ(tail.size(), 52U);
    EXPECT_EQ(tail[1]["lost"], 50);
    EXPECT_EQ(tail.back()["owner"], "Nvme0n1");
  }
}

TEST_F(Format, JoinedRecordingIsNamedAndTheFirstReadsWhole) {
  SyntheticTrace first;
  fill(first, 1, 300);
  SyntheticTrace second;
  fill(second, 2, 5000);
  const std::string start = read_file(first.save("first"));
  const std::string other = read_file(second.save("second"));
  for (const std::string& rest : {start, other, other.substr(0, other.size() / 2)}) {
    write_file("both", start + rest);
    const Result result = tool({"-f", "both", "--jsonl"});
    EXPECT_EQ(result.status, 3);
    EXPECT_EQ(result.lines().size(), 300U);
    EXPECT_THAT(result.err, HasSubstr("another recording is joined to it at byte " +
                                      std::to_string(start.size())));
  }
}

TEST_F(Format, WhatARecorderOverwritesUnderAReaderIsALossAndNoDamage) {
  SyntheticTrace trace;
  fill(trace, 1, 20'000);
  File file = File::open("out", O_WRONLY | O_CREAT);
  ASSERT_TRUE(try_lock_byte(file.fd(), recording::kRecorderLockByte));
  recording::Writer writer(std::move(file), trace.info(), recording::kLeastMaxSize);
  writer.append(0, trace.words(0));
  model::Problems problems;
  const auto source = input::open_trace("out", problems);
  ASSERT_GT(count_events(*source).total().kept, 1000U);

  writer.append(0, trace.words(0));
  const model::Account total = count_events(*source).total();
  EXPECT_EQ(total.kept, 0U);
  EXPECT_TRUE(total.has_uncounted_loss);
  EXPECT_FALSE(problems.is_damaged());
}

TEST_F(Format, HoleOfATebibyteIsNotReadThrough) {
  SyntheticTrace trace;
  fill(trace, 1, 3);
  std::filesystem::resize_file(trace.save("out"), std::uint64_t{1} << 40);
  EXPECT_EQ(shell("ulimit -t 20; shmtrace -f out --jsonl").lines().size(), 3U);
}

TEST(Metadata, MalformedEntrySparesThoseAfterIt) {
  using catalog::EntryKind;
  model::TraceInfo info;
  model::MetadataDecoder decoder(info);
  const std::string entries = catalog::make_entry(EntryKind::owner, ByteWriter().number(1)) +
                              catalog::make_entry(EntryKind::note, ByteWriter().text("kept"));
  EXPECT_THROW(catalog::for_each_entry(entries, std::ref(decoder)), Error);
  EXPECT_THAT(info.notes, testing::ElementsAre("kept"));
}

}  // namespace
}  // namespace shmtrace::test
