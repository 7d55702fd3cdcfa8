#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "output/common/buffer.hpp"
#include "output/common/recent_numbers.hpp"
#include "output/text/table.hpp"
#include "support/json.hpp"

namespace shmtrace::test {
namespace {

template <class Put>
std::string placed(Put put) {
  output::Buffer buffer;
  buffer.commit(put(buffer.reserve(24)));
  return std::string(buffer.view());
}

TEST(Digits, AgreeWithFmtAroundEveryPowerAndAtRandom) {
  std::vector<std::uint64_t> values;
  for (const std::uint64_t base : {2, 10}) {
    for (__uint128_t power = 1; power <= __uint128_t{1} << 64; power *= base) {
      values.push_back(static_cast<std::uint64_t>(power));
      values.push_back(values.back() - 1);
    }
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) values.push_back(random() >> (i % 64));
  for (const std::uint64_t value : values) {
    const auto with_sign = static_cast<std::int64_t>(value);
    ASSERT_EQ(placed([&](char* at) { return output::put_unsigned(at, value); }),
              std::to_string(value));
    ASSERT_EQ(placed([&](char* at) { return output::put_signed(at, with_sign); }),
              std::to_string(with_sign));
    ASSERT_EQ(placed([&](char* at) { return output::put_hex(at, value); }),
              fmt::format("{:#x}", value));
    ASSERT_EQ(placed([&](char* at) { return output::put_microseconds(at, value); }),
              fmt::format("{}.{:03}", value / 1000, value % 1000));
  }
}

TEST(Digits, ThatAreRememberedAreNeverAnotherNumbers) {
  output::RecentNumbers recent;
  output::RisingNumber rising;
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::uint64_t round_number = (random() >> (round % 64)) / 100'000'000 * 100'000'000;
    // Back and forth over a change of the upper digits, and from the largest numbers to the least.
    for (const std::uint64_t value : {round_number, round_number, round_number - 1,
                                      round_number + 1, UINT64_MAX, std::uint64_t{0}}) {
      ASSERT_EQ(placed([&](char* at) { return recent.put(at, value); }), std::to_string(value));
      ASSERT_EQ(placed([&](char* at) { return rising.put(at, value); }), std::to_string(value));
    }
  }
}

TEST(Escaping, KeepsLettersAndNothingThatSteersATerminal) {
  EXPECT_EQ(output::escaped("caf\xc3\xa9 \xf0\x9f\x92\xbe"), "caf\xc3\xa9 \xf0\x9f\x92\xbe");
  EXPECT_EQ(output::escaped("a\n\t\x1b[2J\x7f"), R"(a\n\t\x1b[2J\x7f)");
  EXPECT_EQ(output::escaped("\xc2\x9b \xe2\x80\xa8"), R"(\xc2\x9b \xe2\x80\xa8)");
  EXPECT_EQ(output::escaped("\xff \xc0\x80 \xe2\x82"), R"(\xff \xc0\x80 \xe2\x82)");
}

TEST(Escaping, AnyBytesMakeAJsonStringInAscii) {
  const std::string valid("\"\\/\0\x1f\x7f caf\xc3\xa9 \xf0\x9f\x92\xbe", 17);
  EXPECT_EQ(Json::parse(output::json_string(valid)), valid);
  EXPECT_EQ(output::json_string("a\xff"), R"("a\ufffd")");
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(random() % 8, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string text = output::json_string(bytes);
    ASSERT_TRUE(Json::accept(text)) << text;
    ASSERT_TRUE(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) << text;
  }
}

TEST(Table, AlignsByCharactersAndEscapesCells) {
  output::Table table({"name", ">count", "note"});
  table.add({"caf\xc3\xa9s", "7"});
  table.add({"a\n", "1234567", "x"});
  EXPECT_EQ(table.text(),
            "name     count  note\n"
            "caf\xc3\xa9s        7\n"
            "a\\n    1234567  x\n");
}

}  // namespace
}  // namespace shmtrace::test
