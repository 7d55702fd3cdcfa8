#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace shmtrace::runtime {

/// Builds text in a fixed buffer, for signal handlers. What does not fit is left off.
template <std::size_t N>
class FixedText {
 public:
  explicit FixedText(std::array<char, N>& buffer) noexcept : buffer_(buffer) { buffer_[0] = '\0'; }

  FixedText& operator<<(std::string_view text) noexcept {
    length_ += text.copy(buffer_.data() + length_, N - 1 - length_);
    buffer_[length_] = '\0';
    return *this;
  }
  FixedText& operator<<(std::uint64_t number) noexcept {
    std::array<char, 20> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
    return *this << std::string_view(digits.data(), static_cast<std::size_t>(end - digits.data()));
  }

 private:
  std::array<char, N>& buffer_;
  std::size_t length_ = 0;
};

}  // namespace shmtrace::runtime
