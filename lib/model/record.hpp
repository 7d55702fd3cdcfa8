// Every format reaches the model as lanes of records, in the layout of <shmtrace/abi/record.h>.
//
// A lane holds the events of one thread at a time, in written order. Beside them it has records
// that say whose events follow and what is missing. A recording stores lanes as they are.
#pragma once

#include <shmtrace/abi/control.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmtrace::model {

/// Lets a vector grow without zeroing what is about to be overwritten.
template <class T>
struct Uninitialized : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = Uninitialized<U>;
  };
  template <class U, class... Args>
  void construct(U* at, Args&&... args) {
    if constexpr (sizeof...(Args) == 0) {
      ::new (at) U;
    } else {
      ::new (at) U(std::forward<Args>(args)...);
    }
  }
};
template <class T>
using RawVector = std::vector<T, Uninitialized<T>>;

using Words = RawVector<std::uint64_t>;
using Record = std::span<const std::uint64_t>;

void append(Words& out, Record words);

/// Record numbers that no application writes.
inline constexpr std::uint32_t kThreadId = 8;
inline constexpr std::uint32_t kLossId = 9;
inline constexpr std::uint32_t kMarkId = 10;
inline constexpr std::uint32_t kChangeId = 11;
/// From here on are kernel events. Their owner field is a task id, and their first argument is the
/// task's name.
inline constexpr std::uint32_t kFirstKernelId = 0x8000;

[[nodiscard]] constexpr std::uint32_t record_id(std::uint64_t header) noexcept {
  return header & UINT16_MAX;
}
/// Whether the record counts in written = kept + lost + cleared.
[[nodiscard]] constexpr bool is_event(std::uint64_t header) noexcept {
  return record_id(header) != kThreadId && record_id(header) != kLossId;
}

/// Every lane's records have at least a header and a time, and end within their run of words.
template <class Visit>
void for_each_record(Record words, Visit visit) {
  for (std::size_t at = 0; at < words.size();) {
    const std::size_t length = abi::record_words(words[at]);
    visit(words.subspan(at, length));
    at += length;
  }
}

/// Appends one record. Give the object, then the size, then the arguments.
class RecordWriter {
 public:
  RecordWriter(Words& out, std::uint32_t id, std::uint64_t tsc, std::uint32_t owner = 0);

  RecordWriter& object(std::uint64_t value, bool zero_is_object);
  RecordWriter& size(std::uint64_t value);
  RecordWriter& number(std::uint64_t value);
  /// Cuts the text, and flags that, if the record would have no room left for other arguments.
  RecordWriter& text(std::string_view value);

 private:
  Words& out_;
  std::size_t start_;
};

/// Reads a record's arguments in order. Past their end it gives zeros and empty strings.
class ArgumentReader {
 public:
  explicit ArgumentReader(Record words) noexcept
      : at_(words.data()), end_(words.data() + words.size()) {}

  std::uint64_t number() noexcept { return at_ < end_ ? *at_++ : 0; }
  std::string_view text() noexcept {
    if (at_ == end_) return {};
    const std::size_t room = static_cast<std::size_t>(end_ - at_) * 8 - 2;
    const std::string_view value(reinterpret_cast<const char*>(at_) + 2,
                                 std::min<std::size_t>(*at_ & UINT16_MAX, room));
    at_ += shmtrace_string_words(value.size());
    return value;
  }

 private:
  const std::uint64_t* at_;
  const std::uint64_t* end_;
};

enum class ThreadKind : std::uint8_t {
  lcore,
  named,    ///< A thread that is no lcore.
  unknown,  ///< Stands for threads of which only a count of losses is left.
  kernel,   ///< One CPU's kernel events; `lcore` is the CPU.
  marks,
  changes,
};

/// Whose events follow in a lane.
struct Thread {
  ThreadKind kind = ThreadKind::lcore;
  std::uint32_t lcore = 0;
  std::uint32_t tid = 0;
  std::optional<std::uint32_t> cpu = {};  ///< If it is known to stay on one.
  std::string name = {};
  std::uint64_t generation = 1;  ///< Rises by one for each thread of the lane.
  std::uint64_t base = 0;        ///< Events that the lane had accounted for before this thread.

  // No lane holds these two. Whoever reads several processes sets them.
  std::uint32_t process = 0;
  std::string process_label = {};  ///< As "1:server"; empty for a trace that is read alone.

  [[nodiscard]] bool is_application() const noexcept { return kind < ThreadKind::kernel; }
  [[nodiscard]] bool is_log() const noexcept { return kind > ThreadKind::kernel; }
  bool operator==(const Thread&) const = default;
};
/// For a lane that does not say whose it is.
[[nodiscard]] Thread unknown_thread();

enum class LossKind : std::uint8_t {
  lost,
  cleared,   ///< Hidden on request. It is no gap.
  inferred,  ///< Its place was worked out from the objects, as in SPDK's recordings.
  ringless,  ///< The thread kept nothing, so the events may be those of any object.
};

/// Events of the lane's current thread that are not in the trace.
struct Loss {
  std::uint64_t from = 0;   ///< The time of the event before; 0 if the lane starts with this.
  std::uint64_t until = 0;  ///< The time of the event after; UINT64_MAX if there is none.
  std::uint64_t count = 0;  ///< 0 if it is not known.
  LossKind kind = LossKind::lost;
};

/// A change of the switches, from a segment's log.
struct Change {
  abi::Scope scope{};
  std::uint64_t doubtful_types = 0;
  std::string_view text;
  bool is_inferred = false;  ///< No log has it: it was worked out from the objects.
};

void append_thread(Words& out, const Thread& thread);
void append_loss(Words& out, const Loss& loss);
void append_mark(Words& out, std::uint64_t tsc, std::string_view text);
void append_change(Words& out, std::uint64_t tsc, const Change& change);

[[nodiscard]] Thread read_thread(Record record);
/// `payload` is what follows the record's time.
[[nodiscard]] Loss read_loss(std::uint64_t tsc, Record payload) noexcept;
[[nodiscard]] inline Loss read_loss(Record record) noexcept {
  return read_loss(record[1], record.subspan(2));
}
[[nodiscard]] Change read_change(Record payload) noexcept;

}  // namespace shmtrace::model
