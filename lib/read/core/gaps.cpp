#include "read/core/gaps.hpp"

#include <algorithm>

namespace shmtrace::core {

void Gaps::Ends::extend(const Ends& other) noexcept {
  any = std::max(any, other.any);
  but_wraps = std::max(but_wraps, other.but_wraps);
}

Gaps::OfThread& Gaps::of(const model::Stream& stream) {
  if (stream.index >= threads_.size()) threads_.resize(stream.index + 1);
  threads_[stream.index].lcore = stream.lcore;
  return threads_[stream.index];
}

void Gaps::introduce(std::uint16_t type, const model::Stream& stream) {
  types_.resize(schema_.types().size());
  OfThread& thread = of(stream);
  thread.types |= bit(type);
  for (std::size_t alike = type % 64; alike < types_.size(); alike += 64) {
    types_[alike].ends.extend(thread.ends);
  }
}

void Gaps::add(const model::Event& event) {
  if (event.kind == model::Kind::loss) {
    add_loss(*event.thread, event.loss());
  } else {
    add_change(event.tsc, event.change());
  }
}

void Gaps::add_thread_gap(OfThread& thread, const Ends& ends) {
  thread.epoch = ++epoch_;
  thread.ends.extend(ends);
  for (std::size_t type = 0; type < types_.size(); ++type) {
    if ((thread.types & bit(type)) != 0) types_[type].ends.extend(ends);
  }
}

void Gaps::add_loss(const model::Stream& stream, const model::Loss& loss) {
  if (stream.kind == model::ThreadKind::kernel || stream.kind == model::ThreadKind::marks) return;
  const Ends ends{loss.until, loss.from == 0 ? 0 : loss.until};
  add_thread_gap(of(stream), ends);
  // Nothing says which types these threads had, or what these changes switched.
  if (stream.kind == model::ThreadKind::unknown) of_unknown_threads_.extend(ends);
  if (stream.kind == model::ThreadKind::changes) {
    unknown_changes_until_ = std::max(unknown_changes_until_, loss.until);
  }
}

void Gaps::add_change(std::uint64_t tsc, const model::Change& change) {
  doubtful_types_ |= change.doubtful_types;
  const auto& lcores = change.scope.lcores;
  if (lcores == abi::kEverything.lcores) {
    for (std::size_t type = 0; type < types_.size(); ++type) {
      if ((change.scope.types & abi::type_bit(schema_.types()[type].prefix)) != 0) {
        types_[type].epoch = ++epoch_;
      }
    }
    return;
  }
  for (OfThread& thread : threads_) {
    const bool is_in_scope =
        ((lcores[thread.lcore / 64 % lcores.size()] >> (thread.lcore % 64)) & 1) != 0;
    if (is_in_scope && thread.lcore < abi::kMaxLcores) add_thread_gap(thread, {tsc, tsc});
  }
}

Cut Gaps::judge_slowly(std::uint16_t type, const Birth& birth) const noexcept {
  const OfType& of_type = types_[type];
  if (threads_[birth.stream].epoch > birth.epoch || of_type.epoch > birth.epoch ||
      birth.tsc < unknown_changes_until_) {
    return Cut::yes;
  }
  if (!of_type.migrates) return Cut::no;
  Ends ends = of_type.ends;
  ends.extend(of_unknown_threads_);
  if (birth.tsc < ends.but_wraps) return Cut::yes;
  return birth.tsc < ends.any ? Cut::by_wrap : Cut::no;
}

}  // namespace shmtrace::core
