// Long numbers that come again or nearly so, whose digits are quicker to copy than to work out.
#pragma once

#include "output/common/buffer.hpp"

namespace shmtrace::output {

/// For addresses, which applications reuse.
class RecentNumbers {
 public:
  RecentNumbers() noexcept { entries_.fill({0, {'0'}, 1}); }

  [[nodiscard]] char* put(char* at, std::uint64_t value) noexcept {
    Entry& entry = entries_[(value * 0x9e3779b97f4a7c15) >> (64 - kBits)];
    if (entry.value != value) [[unlikely]] {
      return learn(at, value, entry);
    }
    std::memcpy(at, entry.digits.data(), entry.digits.size());
    return at + entry.count;
  }

 private:
  static constexpr unsigned kBits = 10;
  struct Entry {
    std::uint64_t value;
    std::array<char, 20> digits;
    std::uint32_t count;
  };

  [[gnu::noinline]] static char* learn(char* at, std::uint64_t value, Entry& entry) noexcept {
    char* end = put_unsigned(at, value);
    entry.value = value;
    entry.count = static_cast<std::uint32_t>(end - at);
    std::memcpy(entry.digits.data(), at, entry.digits.size());
    return end;
  }

  std::array<Entry, 1 << kBits> entries_;
};

/// For times, of which only the last digits change from one event to the next.
class RisingNumber {
 public:
  [[nodiscard]] char* put(char* at, std::uint64_t value) noexcept {
    using namespace detail;
    if (value < kEightDigits) [[unlikely]] {
      return put_leading(at, value);
    }
    if (value - base_ >= kEightDigits || value < base_) [[unlikely]] {
      base_ = value - value % kEightDigits;
      count_ = put_unsigned(digits_.data(), value / kEightDigits) - digits_.data();
    }
    std::memcpy(at, digits_.data(), digits_.size());
    return put_word(at + count_, spread_decimal(value - base_) | kZeros);
  }

 private:
  std::uint64_t base_ = 0;  ///< A multiple of 10^8, and `digits_` are those before its eight zeros.
  std::array<char, 16> digits_{};
  std::ptrdiff_t count_ = 0;
};

}  // namespace shmtrace::output
