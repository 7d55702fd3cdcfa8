// Every way of encoding a chunk gives the same records back, on every instruction set.
#include <random>

#include "formats/recording/bit_slices.hpp"
#include "formats/recording/decoder.hpp"
#include "formats/recording/recording_source.hpp"
#include "formats/recording/writer.hpp"
#include "support/json.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

/// I/Os at random addresses among a few, or with `noise_bits` 0 in a fixed round.
model::Words ios(std::uint64_t count, unsigned noise_bits) {
  std::mt19937_64 random(count);
  const auto noise = [&] { return random() & ((std::uint64_t{1} << noise_bits) - 1); };
  model::Words words;
  for (std::uint64_t i = 0, tsc = 0; i < count; ++i) {
    const bool is_start = (i + noise()) % 2 == 0;
    model::RecordWriter record(words, is_start ? 16 : 17, tsc += 40 + noise(), 1 + noise() % 4);
    record.object(0x7f0000000000 + (i * 7 + noise()) % 32 * 256, false).number(i);
    for (int argument = 0; argument < (is_start ? 7 : 0); ++argument) record.number(noise() << 12);
  }
  return words;
}

class Encoding : public Sandbox {
 protected:
  ~Encoding() override { recording::limit_to_baseline(false); }

  struct Way {
    bool is_hurried = false;
    std::size_t helpers = 0;
  };
  static std::size_t save(const model::Words& words, const Way& way) {
    const SyntheticTrace trace;
    recording::Writer writer(File::open("out", O_WRONLY | O_CREAT | O_TRUNC), trace.info());
    writer.set_hurried(way.is_hurried);
    writer.set_helpers(way.helpers);
    for (std::size_t lane = 0; lane < 2; ++lane) writer.append(lane, words);
    writer.finish();
    return writer.file_bytes();
  }

  static bool reads_back(const model::Words& words) {
    model::Problems problems;
    const auto processes = recording::open_recording(File::open("out"), problems);
    model::Source& source = *processes[0];
    model::Words found;
    for (const auto lane = source.open_lane(1); lane->read(found);) continue;
    return found == words && !problems.is_damaged();
  }
};

TEST_F(Encoding, VectorCodeAndPlainCodeWriteAndReadTheSameBytes) {
  const model::Words words = ios(6000, 5);
  save(words, {});
  const std::string by_vectors = read_file("out");
  EXPECT_TRUE(reads_back(words));
  recording::limit_to_baseline(true);
  EXPECT_TRUE(reads_back(words));
  save(words, {});
  EXPECT_TRUE(read_file("out") == by_vectors);
}

TEST_F(Encoding, HelpersAndHurryChangeNoRecord) {
  const model::Words words = ios(40'000, 3);
  for (const Way& way : {Way{true, 0}, Way{false, 1}, Way{true, 4}}) {
    save(words, way);
    EXPECT_TRUE(reads_back(words)) << way.helpers;
  }
}

TEST_F(Encoding, PlanSlicesNoiseAndLeavesPatternsToZstd) {
  for (const unsigned noise_bits : {0U, 2U, 5U, 20U}) {
    const model::Words words = ios(4000, noise_bits);
    recording::Rows rows;
    rows.add(words, words.size());
    recording::Encoder encoder;
    std::string plain;
    std::string planned;
    encoder.encode(0, {}, rows, nullptr, false, plain);
    encoder.encode(0, {}, rows, encoder.make_plan(rows).get(), false, planned);
    EXPECT_LE(planned.size(), plain.size() + plain.size() / 50 + 8) << noise_bits;
    const std::size_t sliced =
        ByteReader(std::string_view(planned).substr(sizeof(recording::ChunkHeader))).number();
    EXPECT_EQ(sliced > planned.size() / 2, noise_bits != 0) << noise_bits;
  }
}

/// The release before slices printed `sliced.jsonl` from the segment that `sliced` was made of.
TEST_F(Encoding, SavedFileWithSlicesReadsWhole) {
  const std::string archive = "test/end_to_end/compatibility/files/recording-1.1-x86_64.tar.zst";
  ASSERT_EQ(run({"tar", "-xf", source_path(archive)}).status, 0);
  const std::vector<Json> saved = parse_lines({.out = read_file("sliced.jsonl"), .err = ""});
  const std::vector<Json> events = tool_jsonl({"-f", "sliced"});
  ASSERT_EQ(events.size(), 2000U);
  for (std::size_t i = 0; i < events.size(); ++i) {
    for (const char* key : {"tsc", "name", "owner", "size", "object", "args"})
      ASSERT_EQ(events[i][key], saved.at(i)[key]) << i;
  }
  model::Problems problems;
  const auto processes = recording::open_recording(File::open("sliced"), problems);
  model::Source& source = *processes[0];
  ASSERT_NE(source.outline(), nullptr);
  EXPECT_EQ(source.outline()->back().begins.at(0).count, named(saved, "BDEV_IO_START").size());
}

TEST_F(Encoding, AnyPlaneSurvivesSlicing) {
  expect_property([] {
    std::mt19937_64 random(*rc::gen::arbitrary<std::uint64_t>());
    const auto bits = *rc::gen::element<std::uint8_t>(0, 1, 0x80, 0x5a, 0x7f, 0xff);
    std::vector<std::uint8_t> plane(random() % 300);
    for (std::uint8_t& byte : plane) byte = static_cast<std::uint8_t>(random() & bits);
    std::string slices(recording::slice_room(plane.size()), '\0');
    slices.resize(recording::slice_bits(plane, reinterpret_cast<std::uint8_t*>(slices.data())));
    std::vector<std::uint8_t> back(recording::slice_room(plane.size()));
    ByteReader in(slices);
    recording::unslice_bits(in, back.data(), plane.size());
    back.resize(plane.size());
    RC_ASSERT(in.at_end() && back == plane);
  });
}

TEST_F(Encoding, MalformedChunkGivesWholeRecordsOrNothing) {
  const model::Words words = ios(400, 5);
  recording::Rows rows;
  rows.add(words, words.size());
  recording::Encoder encoder;
  std::string chunk;
  encoder.encode(0, {}, rows, encoder.make_plan(rows).get(), false, chunk);
  recording::ChunkCodec::stamp(chunk, 0);
  write_file("chunk", chunk);
  const File file = File::open("chunk");
  recording::ChunkCodec codec;
  const recording::Payload whole =
      codec.unpack(file, 0, recording::read_chunk_header(file, 0).value());

  recording::Decoder decoder;
  std::mt19937_64 random(1);
  int refused = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    std::string head(whole.head);
    std::string slices(whole.slices.value_or(""));
    std::string& victim = attempt % 2 == 0 ? head : slices;
    victim.at(random() % std::min<std::size_t>(victim.size(), 200)) = static_cast<char>(random());
    model::Words out;
    model::Ledger ledger;
    try {
      decoder.decode(ByteReader(head), slices, out, ledger);
      std::size_t length = 0;
      model::for_each_record(out, [&](model::Record record) { length += record.size(); });
      EXPECT_EQ(length, out.size());
    } catch (const Error&) {
      ++refused;
      EXPECT_TRUE(out.empty());
    }
  }
  EXPECT_GT(refused, 10);
}

}  // namespace
}  // namespace shmtrace::test
