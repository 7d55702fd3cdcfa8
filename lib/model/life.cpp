#include "model/life.hpp"

#include <algorithm>

namespace shmtrace::model {

void Stages::fold() {
  if (!folded_) folded_ = std::make_unique<Folded>();
  Step last = base_;
  for_each_recent([&](StageKey key, std::uint64_t ns) {
    (*folded_)[key].add(ns);
    last = {last.age_ns + ns, key.to};
  });
  base_ = last;
  steps_.clear();
}

void Fields::clear() noexcept {
  firsts_.clear();
  words_.clear();
  first_owner_ = last_owner_ = {};
  size_ = 0;
}

void Fields::add(const Event& event) {
  if (size_ == 0) size_ = event.size;
  if (event.has_owner()) {
    last_owner_ = {event.tracepoint, event.tsc, event.owner};
    if (first_owner_.tracepoint == nullptr) first_owner_ = last_owner_;
  }
  if (event.payload_words == 0 || !event.has_arguments()) return;
  for (const auto& [tracepoint, words] : firsts_) {
    if (tracepoint == event.tracepoint) return;
  }
  firsts_.emplace_back(event.tracepoint, event.payload_words);
  append(words_, event.arguments());
}

Event Fields::Owned::event() const noexcept {
  Event owned{};
  owned.tsc = tsc;
  owned.tracepoint = tracepoint;
  owned.owner = owner;
  return owned;
}

}  // namespace shmtrace::model
