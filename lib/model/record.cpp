#include "model/record.hpp"

#include <algorithm>
#include <cstring>

#include "shared/catalog/description.hpp"

namespace shmtrace::model {

void append(Words& out, Record words) {
  if (words.empty()) return;
  out.resize(out.size() + words.size());
  std::memcpy(out.data() + out.size() - words.size(), words.data(), words.size_bytes());
}

RecordWriter::RecordWriter(Words& out, std::uint32_t id, std::uint64_t tsc, std::uint32_t owner)
    : out_(out), start_(out.size()) {
  out_.push_back(id | 1U << SHMTRACE_RECORD_WORDS_SHIFT |
                 std::uint64_t{owner} << SHMTRACE_RECORD_OWNER_SHIFT);
  number(tsc);
}

RecordWriter& RecordWriter::object(std::uint64_t value, bool zero_is_object) {
  out_[start_] |= SHMTRACE_RECORD_OBJECT;
  if (zero_is_object) out_[start_] |= SHMTRACE_RECORD_ZERO_IS_OBJECT;
  return number(value);
}

RecordWriter& RecordWriter::size(std::uint64_t value) {
  out_[start_] |= SHMTRACE_RECORD_SIZE;
  return number(value);
}

RecordWriter& RecordWriter::number(std::uint64_t value) {
  out_.push_back(value);
  out_[start_] += 1U << SHMTRACE_RECORD_WORDS_SHIFT;
  return *this;
}

[[gnu::flatten]] RecordWriter& RecordWriter::text(std::string_view value) {
  constexpr std::size_t kMostWords = SHMTRACE_RECORD_WORDS_MASK - catalog::kMaxArguments;
  const std::size_t at = out_.size();
  const std::size_t room = (kMostWords - std::min(at - start_, kMostWords - 1)) * 8 - 2;
  if (value.size() > room) {
    value = value.substr(0, room);
    out_[start_] |= SHMTRACE_RECORD_TRUNCATED;
  }
  const std::size_t words = shmtrace_string_words(value.size());
  out_.resize(at + words);
  out_.back() = 0;
  out_[at] = value.size();
  // For a memcpy whose length it can bound, GCC emits `rep movs`, which is slow to start.
  if (!value.empty())
    std::memmove(reinterpret_cast<char*>(&out_[at]) + 2, value.data(), value.size());
  out_[start_] += words << SHMTRACE_RECORD_WORDS_SHIFT;
  return *this;
}

Thread unknown_thread() {
  return {.kind = ThreadKind::unknown,
          .lcore = 2 * abi::kMaxLcores - 1,
          .name = "(earlier threads)",
          .generation = 0};
}

void append_thread(Words& out, const Thread& thread) {
  RecordWriter(out, kThreadId, 0)
      .number(static_cast<std::uint64_t>(thread.kind))
      .number(thread.lcore)
      .number(thread.tid)
      .number(thread.cpu ? *thread.cpu + std::uint64_t{1} : 0)
      .number(thread.generation)
      .number(thread.base)
      .text(thread.name);
}

Thread read_thread(Record record) {
  ArgumentReader in(record.subspan(2));
  Thread thread;
  const std::uint64_t kind = in.number();
  const bool is_known = kind <= static_cast<std::uint64_t>(ThreadKind::changes);
  thread.kind = is_known ? static_cast<ThreadKind>(kind) : ThreadKind::named;
  thread.lcore = static_cast<std::uint32_t>(in.number());
  thread.tid = static_cast<std::uint32_t>(in.number());
  if (const std::uint64_t cpu = in.number()) thread.cpu = static_cast<std::uint32_t>(cpu - 1);
  thread.generation = in.number();
  thread.base = in.number();
  thread.name = in.text();
  return thread;
}

void append_loss(Words& out, const Loss& loss) {
  RecordWriter(out, kLossId, loss.from)
      .number(loss.until)
      .number(loss.count)
      .number(static_cast<std::uint64_t>(loss.kind));
}

Loss read_loss(std::uint64_t tsc, Record payload) noexcept {
  ArgumentReader in(payload);
  Loss loss{tsc, in.number(), in.number()};
  const std::uint64_t kind = in.number();
  if (kind <= static_cast<std::uint64_t>(LossKind::ringless))
    loss.kind = static_cast<LossKind>(kind);
  return loss;
}

void append_mark(Words& out, std::uint64_t tsc, std::string_view text) {
  RecordWriter(out, kMarkId, tsc).text(text);
}

void append_change(Words& out, std::uint64_t tsc, const Change& change) {
  RecordWriter record(out, kChangeId, tsc);
  record.number(change.scope.types);
  for (const std::uint64_t word : change.scope.lcores) record.number(word);
  record.number(change.doubtful_types).text(change.text);
  if (change.is_inferred) record.number(1);
}

Change read_change(Record payload) noexcept {
  ArgumentReader in(payload);
  Change change;
  change.scope.types = in.number();
  for (std::uint64_t& word : change.scope.lcores) word = in.number();
  change.doubtful_types = in.number();
  change.text = in.text();
  change.is_inferred = in.number() != 0;
  return change;
}

}  // namespace shmtrace::model
