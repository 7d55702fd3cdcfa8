#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace shmtrace {

/// A longer line is cut there.
inline constexpr std::size_t kMaxLineBytes = 64 << 10;

/// The lines of a text file however it was saved: with any line ends, with a byte-order mark, or
/// as UTF-16.
class LineReader {
 public:
  explicit LineReader(const File& file);

  /// Without the blanks at its end, and valid until the next call.
  [[nodiscard]] std::optional<std::string_view> next();
  /// Of the line last given, from 1.
  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }
  [[nodiscard]] std::uint64_t bytes_read() const noexcept { return offset_; }
  /// The lines that it holds, given or not. They change only with bytes_read().
  [[nodiscard]] std::string_view held() const noexcept { return text_; }

 private:
  enum class Encoding : std::uint8_t { bytes, little_utf16, big_utf16 };

  bool read_more();
  void append_utf16(std::string_view bytes);

  const File& file_;
  Encoding encoding_ = Encoding::bytes;
  char line_end_ = '\n';
  std::uint32_t high_surrogate_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t number_ = 0;
  std::string text_;
  std::size_t at_ = 0;
};

}  // namespace shmtrace
