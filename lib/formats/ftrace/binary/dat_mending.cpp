#include "formats/ftrace/binary/dat_mending.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::ftrace {
namespace {

// Options and sections share their numbers; see trace-cmd.dat.v7(5).
constexpr std::uint64_t kOptions = 0;
constexpr std::uint64_t kBuffer = 3;
constexpr std::uint64_t kCpuCount = 8;
constexpr std::uint64_t kFirstHeader = 16;
constexpr std::uint64_t kLastHeader = 21;
constexpr std::uint64_t kLastSection = 22;
constexpr std::uint64_t kSectionHeadBytes = 16;
constexpr std::uint64_t kLengthMask = (1 << 27) - 1;  ///< In the second word of a page.

struct PastTheEnd {};

class Mender {
 public:
  explicit Mender(const File& file) : file_(file), size_(file.size()), at_(kDatMagic.size()) {}

  MendedDat run() {
    try {
      const std::string version = text();
      if (version != "6" && version != "7") {
        throw Error(file_.name() + " is a trace.dat of version " + in_quotes(version) +
                    ", and only 6 and 7 are known; try `trace-cmd convert --file-version 7`");
      }
      is_big_endian_ = number(1) != 0;
      number(1);
      page_ = number(4);
      if (!std::has_single_bit(page_) || page_ < kSectionHeadBytes) throw PastTheEnd{};
      version == "6" ? mend_version_6() : mend_version_7();
    } catch (const PastTheEnd&) {
      return {.damage = "is cut short or damaged in its headers, so no event can be read",
              .is_hopeless = true};
    }
    return std::move(result_);
  }

 private:
  struct Section {
    std::uint64_t start;
    std::uint64_t end;
    bool is_compressed;
  };
  /// Where each CPU's pages or chunks start, and their bytes.
  using Extents = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

  std::uint64_t number(std::size_t bytes) {
    std::uint64_t value = 0;
    if (at_ > size_ || file_.read_at(at_, &value, bytes) != bytes) throw PastTheEnd{};
    at_ += bytes;
    return is_big_endian_ ? __builtin_bswap64(value) >> (64 - 8 * bytes) : value;
  }
  std::uint64_t number_at(std::uint64_t offset, std::size_t bytes) {
    at_ = offset;
    return number(bytes);
  }
  std::string text() {
    constexpr std::size_t kLongest = 256;
    std::string found = at_ < size_ ? file_.read_string(at_, kLongest) : "";
    if (found.find('\0') == std::string::npos) throw PastTheEnd{};
    found.resize(found.find('\0'));
    at_ += found.size() + 1;
    return found;
  }
  /// Passes over a length of that many bytes, and what it measures.
  void skip_sized(std::size_t bytes) {
    const std::uint64_t length = number(bytes);
    if (length > size_ - at_) throw PastTheEnd{};
    at_ += length;
  }
  [[nodiscard]] std::string encoded(std::uint64_t value, std::size_t bytes) const {
    if (is_big_endian_) value = __builtin_bswap64(value << (64 - 8 * bytes));
    return {reinterpret_cast<const char*>(&value), bytes};
  }
  [[nodiscard]] std::uint64_t next_page(std::uint64_t offset) const {
    return (offset + page_ - 1) & ~(page_ - 1);
  }

  void patch(std::uint64_t offset, std::string_view bytes) {
    constexpr std::size_t kPieceBytes = 1 << 20;
    if (!result_.copy) {
      result_.copy = File::temporary(file_.name());
      for (std::uint64_t done = 0; done < size_; done += kPieceBytes)
        result_.copy->write_at(done, file_.read_string(done, kPieceBytes));
    }
    result_.copy->write_at(offset, bytes);
  }

  void mend_version_6() {
    const auto skip_formats = [&] {
      for (std::uint64_t left = number(4); left > 0; --left) skip_sized(8);
    };
    for (int header = 0; header < 2; ++header) {
      text();
      skip_sized(8);
    }
    skip_formats();
    for (std::uint64_t systems = number(4); systems > 0; --systems) {
      text();
      skip_formats();
    }
    for (const std::size_t bytes : {4U, 4U, 8U}) skip_sized(bytes);  // Symbols, strings and tasks.
    cpus_ = number(4);
    std::vector<std::uint64_t> buffers = {at_};
    if (text().starts_with("options")) {
      for (std::uint64_t id = 0; (id = number(2)) != 0;) {
        const std::uint64_t start = at_;
        if (id == kBuffer) buffers.push_back(number_at(start + 4, 8));
        if (id == kCpuCount) cpus_ = number_at(start + 4, 4);
        at_ = start;
        skip_sized(4);
      }
      buffers[0] = at_;
    }
    if (cpus_ > model::kMaxCpus) throw PastTheEnd{};
    for (const std::uint64_t buffer : buffers) {
      at_ = buffer;
      // The library does without an instance that is gone altogether.
      if (buffer != buffers[0] && (buffer >= size_ || size_ - buffer < 10 + 16 * cpus_)) continue;
      if (text() == "flyrecord") mend_table(at_);
    }
  }

  /// The library also refuses all if one CPU's first page is bad.
  void mend_table(std::uint64_t table) {
    for (std::uint32_t cpu = 0; cpu < cpus_; ++cpu, table += 16) {
      const std::uint64_t start = number_at(table, 8);
      const std::uint64_t bytes = number(8);
      const std::uint64_t room = size_ - std::min(start, size_);
      std::uint64_t left = bytes > room ? room & ~(page_ - 1) : bytes;
      if (left != bytes) result_.cut_cpus.push_back(cpu);
      std::uint64_t first = start;
      for (; left >= page_ && !is_big_endian_ && (number_at(first + 8, 4) & kLengthMask) > page_;
           left -= page_) {
        first += page_;
      }
      if (left == bytes) continue;
      patch(table, encoded(left != 0 ? first : 0, 8) + encoded(left, 8));
      result_.damage = result_.cut_cpus.empty()
                           ? "is damaged: skipped the first pages of cpu " + std::to_string(cpu)
                           : "is cut short, so the later events of cpu " +
                                 std::to_string(result_.cut_cpus[0]) + " and above are missing";
    }
  }

  void mend_version_7() {
    text();
    text();
    const std::uint64_t link = at_;
    wanted_end_ = number(8) + 1;
    std::multimap<std::uint64_t, Section> sections;
    std::uint64_t start = at_;
    while (start < size_) {
      wanted_end_ = std::max(wanted_end_, start + kSectionHeadBytes);
      if (size_ - start < kSectionHeadBytes) break;
      const std::uint64_t id = number_at(start, 2);
      const bool is_compressed = (number(2) & 1) != 0;
      const std::uint64_t bytes = number_at(start + 8, 8);
      if (id > kLastSection) return;  // It is not laid out as trace-cmd does it.
      // A writer that was killed has not yet filled in the length.
      const bool is_cut = bytes > size_ - at_ || (bytes == 0 && id == kBuffer && is_page_next());
      if (is_cut) wanted_end_ = UINT64_MAX;
      const Section section{start, is_cut ? size_ : start + kSectionHeadBytes + bytes,
                            is_compressed};
      if (!is_cut || id == kBuffer) sections.emplace(id, section);
      if (!is_cut && id == kOptions && !is_compressed) read_options(section);
      start = section.end;
    }
    if (wanted_end_ <= size_) return;
    result_.damage = "is cut short, though after its last event";
    add_missing_options(sections);
    options_ += encoded(kOptions, 2) + encoded(8, 4) + encoded(0, 8);
    patch(size_, std::string(8, '\0') + encoded(options_.size(), 8) + options_);
    patch(link, encoded(size_, 8));
  }

  /// After an empty buffer comes another section, and before a buffer's pages comes padding.
  bool is_page_next() {
    const std::uint64_t start = at_;
    const bool is_padding = size_ - at_ >= kSectionHeadBytes && number(8) == 0 && number(8) == 0;
    at_ = start;
    return is_padding;
  }

  void read_options(const Section& section) {
    for (at_ = section.start + kSectionHeadBytes; at_ < section.end;) {
      const std::uint64_t start = at_;
      const std::uint64_t id = number(2);
      skip_sized(4);
      const std::uint64_t end = at_;
      at_ = start + 6;
      if (id == kOptions) {
        wanted_end_ = std::max(wanted_end_, number(8) + 1);
        return;
      }
      if (id == kCpuCount) cpus_ = std::min<std::uint64_t>(number(4), model::kMaxCpus);
      if (id == kBuffer || (id >= kFirstHeader && id <= kLastHeader)) listed_.insert(number(8));
      if (id == kBuffer && text().empty()) has_top_buffer_ = true;
      options_ += file_.read_string(start, end - start);
      at_ = end;
    }
  }

  /// The options that say where each CPU's events lie are written last.
  void add_missing_options(const std::multimap<std::uint64_t, Section>& sections) {
    if (!sections.contains(kBuffer)) throw PastTheEnd{};
    for (const auto& [id, section] : sections) {
      const bool is_header = id >= kFirstHeader && id <= kLastHeader;
      if (listed_.contains(section.start) || (id != kBuffer && !is_header)) continue;
      std::string content = encoded(section.start, 8);
      if (id == kBuffer) content += describe_buffer(section);
      options_ += encoded(id, 2) + encoded(content.size(), 4) + content;
    }
  }

  std::string describe_buffer(const Section& section) {
    const Extents extents = section.is_compressed ? find_chunks(section) : find_pages(section);
    const auto count = static_cast<std::uint32_t>(extents.size());
    if (section.end == size_) {
      for (std::uint32_t cpu = std::max(count, 1U) - 1; cpu < std::max<std::uint64_t>(cpus_, count);
           ++cpu) {
        result_.cut_cpus.push_back(cpu);
      }
    }
    if (section.end == size_ || count != cpus_) {
      result_.damage =
          "is cut short, so events may be missing, and so is its table of CPUs; they are numbered "
          "in "
          "order, which is wrong above any that had no events";
    }
    std::string content = std::exchange(has_top_buffer_, true) ? "unnamed" : "";
    content += std::string(2, '\0') + encoded(page_, 4) + encoded(count, 4);
    for (std::uint32_t cpu = 0; cpu < count; ++cpu)
      content += encoded(cpu, 4) + encoded(extents[cpu].first, 8) + encoded(extents[cpu].second, 8);
    return content;
  }

  /// Each CPU has a count and that many chunks, which start with their two lengths.
  Extents find_chunks(const Section& section) {
    Extents extents;
    std::uint64_t start = next_page(section.start + kSectionHeadBytes);
    while (start + 4 <= section.end && extents.size() < model::kMaxCpus) {
      const std::uint64_t count = number_at(start, 4);
      std::uint64_t end = start + 4;
      std::uint64_t whole = 0;
      for (; whole < count && end + 8 <= section.end; ++whole) {
        const std::uint64_t next = end + 8 + number_at(end, 4);
        if (next > section.end) break;
        end = next;
      }
      extents.emplace_back(start, whole != 0 ? end - start - 4 : 0);
      if (whole != count) patch(start, encoded(whole, 4));
      if (whole != count || count == 0) break;
      start = next_page(end);
    }
    return extents;
  }

  /// Or an earlier one. A page has a time, its length in a `long`, and then events, each of which
  /// starts with 5 bits of length or kind and 27 of time since the one before.
  std::uint64_t last_time_in(std::uint64_t page) {
    constexpr std::uint64_t kLongestSmall = 28;
    constexpr std::uint64_t kMoreTime = 30;
    std::uint64_t time = number_at(page, 8);
    const std::uint64_t length = number(4) & kLengthMask;
    if (is_big_endian_ || page_ > kLengthMask) return time;
    const std::string bytes = file_.read_string(at_, page_ - 12);
    const auto word_at = [&](std::uint64_t offset) {
      std::uint32_t word = 0;
      if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&word), sizeof word, offset);
      return std::uint64_t{word};
    };
    const std::uint64_t start = word_at(0) == 0 || word_at(0) == UINT32_MAX ? 4 : 0;
    for (std::uint64_t at = start; at < std::min<std::uint64_t>(start + length, bytes.size());) {
      const std::uint64_t kind = word_at(at) & 31;
      if (kind > kLongestSmall && kind != kMoreTime) break;
      time += (word_at(at) >> 5) + (kind == kMoreTime ? word_at(at + 4) << 27 : 0);
      at += 4 + (kind == kMoreTime ? 4 : (kind != 0 ? 4 * kind : word_at(at + 4)));
    }
    return time;
  }

  /// Nothing lies between two CPUs' pages, but time goes back there.
  Extents find_pages(const Section& section) {
    Extents extents;
    std::uint64_t latest = 0;
    for (std::uint64_t page = next_page(section.start + kSectionHeadBytes);
         page + page_ <= section.end && extents.size() < model::kMaxCpus; page += page_) {
      if (number_at(page, 8) < latest || extents.empty()) extents.emplace_back(page, 0);
      latest = last_time_in(page);
      extents.back().second += page_;
    }
    return extents;
  }

  const File& file_;
  std::uint64_t size_;
  std::uint64_t at_;
  bool is_big_endian_ = false;
  std::uint64_t page_ = 0;
  std::uint64_t cpus_ = 0;
  MendedDat result_;

  // For version 7.
  std::uint64_t wanted_end_ = 0;  ///< The least size that the file has claimed so far.
  std::string options_;
  std::set<std::uint64_t> listed_;  ///< The sections that `options_` points at.
  bool has_top_buffer_ = false;
};

}  // namespace

MendedDat mend_dat(const File& file) { return Mender(file).run(); }

}  // namespace shmtrace::ftrace
