#include "model/ledger.hpp"

#include <algorithm>
#include <utility>

namespace shmtrace::model {

void Ledger::resume(const Thread& thread, std::uint64_t before, std::uint64_t tsc, Words& out) {
  if (!thread_ || thread_->generation != thread.generation) {
    const std::uint64_t earlier = std::min(thread.base, before);
    if (earlier > accounted_) {
      if (!thread_ || thread_->generation + 1 != thread.generation)
        switch_to(unknown_thread(), out);
      lose_up_to(earlier, tsc, out);
    }
    switch_to(thread, out);
  }
  lose_up_to(before, tsc, out);
}

void Ledger::switch_to(const Thread& thread, Words& out) {
  thread_ = thread;
  append_thread(out, thread);
}

void Ledger::lose_up_to(std::uint64_t before, std::uint64_t tsc, Words& out) {
  if (before <= accounted_) return;
  append_loss(out, {last_tsc_, tsc, before - accounted_});
  accounted_ = before;
}

void Ledger::follow(const Run& run) {
  if (run.events != 0) {
    add_events(run.events, run.last_tsc);
  } else if (record_id(run.records[0]) == kThreadId) {
    thread_ = read_thread(run.records);
  } else {
    accounted_ += read_loss(run.records).count;
  }
}

void Ledger::follow(Record records) {
  for_each_run(records, [&](const Run& run) { follow(run); });
}

void clear_before(std::uint64_t tsc, Words& words, std::size_t start) {
  if (tsc == 0) return;
  Words kept;
  std::uint64_t cleared = 0;
  const auto flush = [&] {
    if (cleared != 0) append_loss(kept, {0, tsc, std::exchange(cleared, 0), LossKind::cleared});
  };
  for_each_record(Record(words).subspan(start), [&](Record record) {
    if (is_event(record[0]) && record[1] < tsc) {
      ++cleared;
    } else if (record_id(record[0]) == kLossId && read_loss(record).until <= tsc) {
      cleared += read_loss(record).count;
    } else {
      flush();
      append(kept, record);
    }
  });
  flush();
  words.resize(start);
  append(words, kept);
}

}  // namespace shmtrace::model
