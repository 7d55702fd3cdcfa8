#include "support/checked/checked_events.hpp"

#include <shmtrace/shmtrace.hpp>

#include <map>

#include "read/core/reader.hpp"
#include "read/input/open.hpp"

namespace shmtrace::test {
namespace {

constexpr Group kGroup{"checked", 7};
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

Tracepoint checked{kGroup, "CHECKED", arg<std::uint64_t>("sequence"), arg<std::string_view>("text"),
                   arg<std::uint64_t>("check")};

std::uint64_t check_of(std::uint64_t sequence) { return (sequence + 1) * 0xd1342543de82ef95; }

std::string_view text_of(std::uint64_t sequence) {
  return kLetters.substr(sequence % 13, (check_of(sequence) >> 40) % 39);
}

bool is_whole(const model::Event& event) {
  const std::uint64_t sequence = event.number(0);
  return event.tracepoint->name == "CHECKED" && event.size == sequence + 1 &&
         event.object == ~sequence && event.text(1) == text_of(sequence) &&
         event.number(2) == check_of(sequence);
}

}  // namespace

void write_checked(std::uint64_t sequence) {
  SHMTRACE(checked, {.size = sequence + 1, .object = ~sequence}, sequence, text_of(sequence),
           check_of(sequence));
}

void write_checked_range(std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t sequence = first; sequence - first < count; ++sequence)
    write_checked(sequence);
}

Audit audit(const std::string& path) {
  model::Problems problems;
  const auto source = input::open_trace(path, problems);
  core::Reader reader(*source);
  Audit result;
  std::map<std::uint32_t, std::uint64_t> counts;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.thread->is_log()) continue;
      std::uint64_t& count = counts[event.thread->index];
      if (event.kind == model::Kind::loss) {
        ++result.losses;
        result.lost += event.loss().count;
        count += event.loss().count;
        continue;
      }
      ++result.kept;
      result.torn += is_whole(event) ? 0 : 1;
      result.misplaced += event.number(0) == count++ ? 0 : 1;
    }
  }
  result.is_damaged = problems.is_damaged();
  return result;
}

}  // namespace shmtrace::test
