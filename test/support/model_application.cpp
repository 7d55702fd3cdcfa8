#include "support/model_application.hpp"

#include <utility>

namespace shmtrace::test {

ModelApplication::ModelApplication(const Habits& habits)
    : habits_(habits), random_(habits.seed), threads_(habits.threads) {
  replace_owner();
  for (unsigned i = 0; i < habits.parked; ++i, ++now_) begin('r', 1'000'000 + i, 0);
  for (unsigned turn = 0; turn < habits.turns; ++turn) take_turn();
  for (std::uint32_t lcore = 0; lcore < threads_.size(); ++lcore) {
    const Loser& thread = threads_[lcore];
    if (thread.lost != 0) loss(lcore, {thread.last_kept_tsc, UINT64_MAX, thread.lost});
  }
}

void ModelApplication::replace_owner() {
  owner_name_ = "owner " + std::to_string(now_);
  owner_ = add_owner(owner_name_);
}

void ModelApplication::toggle_writing() {
  is_writing_ = !is_writing_;
  append_change(words({.kind = model::ThreadKind::changes}), now_++,
                {abi::kEverything, 0, is_writing_ ? "on" : "off"});
}

/// Returns whether the event is kept.
bool ModelApplication::emit(std::uint32_t lcore, std::uint32_t id, const Fields& fields) {
  Loser& thread = threads_[lcore];
  if (!is_writing_) return false;
  if (thread.to_lose > 0) {
    --thread.to_lose;
    ++thread.lost;
    return false;
  }
  if (thread.lost != 0) loss(lcore, {thread.last_kept_tsc, now_, std::exchange(thread.lost, 0)});
  event(lcore, thread.last_kept_tsc = now_, id, fields);
  return true;
}

void ModelApplication::begin(char prefix, std::uint64_t address, std::uint32_t lcore) {
  Fields fields{.object = address, .size = 512 * (1 + random_() % 4), .owner = owner_};
  if (prefix == 'i') fields.numbers = {1 + random_() % habits_.addresses};
  in_flight_[{prefix, address}] = {objects_.size(), lcore};
  objects_.push_back({prefix, address, now_, owner_name_});
  objects_.back().is_begin_kept = emit(lcore, prefix == 'r' ? req_new : io_start, fields);
}

void ModelApplication::take_turn() {
  if (!habits_.stamps_turns || happens(400)) now_ += 1 + random_() % 100;
  auto lcore = static_cast<std::uint32_t>(random_() % habits_.threads);
  // Until a type has been seen to change threads, another thread's loss does not cut it.
  const bool may_lose = habits_.hand_overs == 0 || objects_.size() > 60;
  if (may_lose && happens(habits_.losses))
    threads_[lcore].to_lose += 1 + static_cast<unsigned>(random_() % 12);
  if (may_lose && happens(is_writing_ ? habits_.switches : 100)) ++now_, toggle_writing();
  if (happens(habits_.owner_changes)) ++now_, replace_owner();
  if (happens(habits_.stalls)) {
    const std::uint64_t length = 2000 + random_() % 5000;
    now_ += length;
    if (lcore == 0) emit(0, SHMTRACE_ID_STALL, {.numbers = {length}});
  }
  const char prefix = happens(600) ? 'r' : 'i';
  const std::uint64_t address = 1 + random_() % habits_.addresses;
  const auto found = in_flight_.find({prefix, address});
  if (found == in_flight_.end() || happens(habits_.leaks)) {
    // Without hand-overs an address belongs to one thread, as in a pool for each core.
    if (habits_.hand_overs == 0) lcore = static_cast<std::uint32_t>(address % habits_.threads);
    return begin(prefix, address, lcore);
  }
  if (happens(habits_.hand_overs)) found->second.lcore = lcore;
  lcore = found->second.lcore;
  if (prefix == 'r' && happens(500)) {
    emit(lcore, req_step, {address});
    return;
  }
  emit(lcore, prefix == 'r' ? req_done : io_done, {address});
  objects_[found->second.object].end_tsc = now_;
  in_flight_.erase(found);
}

}  // namespace shmtrace::test
