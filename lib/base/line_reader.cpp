#include "base/line_reader.hpp"

#include <algorithm>

namespace shmtrace {

LineReader::LineReader(const File& file) : file_(file) {
  const std::string start = file.read_string(0, 3);
  if (start == "\xef\xbb\xbf") offset_ = 3;
  if (start.starts_with("\xff\xfe")) encoding_ = Encoding::little_utf16;
  if (start.starts_with("\xfe\xff")) encoding_ = Encoding::big_utf16;
  if (encoding_ != Encoding::bytes) offset_ = 2;
  read_more();
  const std::size_t first_end = text_.find('\n');
  const bool has_inner_newline = first_end != std::string::npos && first_end + 1 < text_.size();
  if (!has_inner_newline && text_.find('\r') != std::string::npos) line_end_ = '\r';
}

void LineReader::append_utf16(std::string_view bytes) {
  const std::size_t high = encoding_ == Encoding::big_utf16 ? 0 : 1;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    std::uint32_t code = static_cast<std::uint8_t>(bytes[i + high]) * 256U +
                         static_cast<std::uint8_t>(bytes[i + 1 - high]);
    if (code >> 10 == 0x36) {
      high_surrogate_ = code & 0x3ff;
      continue;
    }
    if (code >> 10 == 0x37) code = 0x10000 + (high_surrogate_ << 10 | (code & 0x3ff));
    if (code < 0x80) {
      text_ += static_cast<char>(code);
      continue;
    }
    unsigned following = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
    text_ += static_cast<char>(0xff80U >> following | code >> (6 * following));
    while (following-- > 0) text_ += static_cast<char>(0x80 | (code >> (6 * following) & 0x3f));
  }
}

bool LineReader::read_more() {
  // Most of a full block would be wasted on a short file. A size of 0 says nothing in /proc.
  const std::uint64_t size = file_.size();
  const std::size_t block = std::min<std::uint64_t>(128 << 10, size != 0 ? size + 4096 : SIZE_MAX);
  text_.erase(0, std::exchange(at_, 0));
  const std::size_t kept = std::min(text_.size(), kMaxLineBytes);
  text_.resize(kept + block);
  const std::size_t got = file_.read_at(offset_, &text_[kept], block);
  offset_ += got;
  text_.resize(kept + got);
  if (encoding_ != Encoding::bytes) {
    const std::string raw = text_.substr(kept);
    text_.resize(kept);
    append_utf16(raw);
  }
  return got != 0;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t end = 0;
  while ((end = std::string_view(text_).find(line_end_, at_)) == std::string_view::npos) {
    if (read_more()) continue;
    if (text_.empty()) return std::nullopt;
    text_ += line_end_;
  }
  std::string_view line(&text_[at_], std::min(end - at_, kMaxLineBytes));
  at_ = end + 1;
  ++number_;
  // Control characters too: DOS ends a file with ^Z, and a crash can pad one with NULs.
  while (!line.empty() && static_cast<std::uint8_t>(line.back()) <= ' ') line.remove_suffix(1);
  return line;
}

}  // namespace shmtrace
