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
  threads_[stream.index].process = stream.process;
  threads_[stream.index].is_met = true;
  return threads_[stream.index];
}

void Gaps::introduce(std::uint16_t type, const model::Stream& stream) {
  types_.resize(schema_.types().size());
  OfThread& thread = of(stream);
  thread.types |= bit(type);
  for (std::size_t alike = type % 64; alike < types_.size(); alike += 64) {
    if (is_of(alike, stream.process)) types_[alike].ends.extend(thread.ends);
  }
}

void Gaps::add(const model::Event& event) {
  if (event.kind == model::Kind::loss) {
    add_loss(*event.thread, event.loss());
  } else {
    add_change(event.thread->process, event.tsc, event.change());
  }
}

void Gaps::add_thread_gap(OfThread& thread, const Ends& ends) {
  thread.epoch = ++epoch_;
  thread.ends.extend(ends);
  spread(thread);
}

void Gaps::spread(const OfThread& thread) {
  for (std::size_t type = 0; type < types_.size(); ++type) {
    if ((thread.types & bit(type)) != 0 && is_of(type, thread.process))
      types_[type].ends.extend(thread.ends);
  }
}

void Gaps::add_loss(const model::Stream& stream, const model::Loss& loss) {
  if (stream.kind == model::ThreadKind::marks) return;
  if (stream.kind == model::ThreadKind::kernel && !schema_.may_have_objects(stream)) return;
  const Ends ends{loss.until, loss.from == 0 ? 0 : loss.until};
  latest_end_ = std::max(latest_end_, loss.until);
  add_thread_gap(of(stream), ends);
  // Nothing says which types these threads had, or what these changes switched.
  OfProcess& process = processes_[stream.process];
  if (stream.kind == model::ThreadKind::unknown) process.of_unknown_threads.extend(ends);
  if (stream.kind == model::ThreadKind::changes || loss.kind == model::LossKind::ringless) {
    process.all_cut_until = std::max(process.all_cut_until, loss.until);
  }
}

void Gaps::add_change(std::uint32_t process, std::uint64_t tsc, const model::Change& change) {
  doubtful_types_ |= change.doubtful_types;
  latest_end_ = std::max(latest_end_, tsc);
  has_changes_ = true;
  const auto& lcores = change.scope.lcores;
  if (lcores == abi::kEverything.lcores) {
    for (std::size_t type = 0; type < types_.size(); ++type) {
      if (is_of(type, process) &&
          (change.scope.types & abi::type_bit(schema_.types()[type].prefix)) != 0) {
        types_[type].epoch = ++epoch_;
      }
    }
    return;
  }
  for (OfThread& thread : threads_) {
    const bool is_in_scope =
        ((lcores[thread.lcore / 64 % lcores.size()] >> (thread.lcore % 64)) & 1) != 0;
    if (is_in_scope && thread.process == process && thread.is_met && thread.lcore < abi::kMaxLcores)
      add_thread_gap(thread, {tsc, tsc});
  }
}

Cut Gaps::judge_slowly(std::uint16_t type, const Birth& birth) const noexcept {
  const OfType& of_type = types_[type];
  const OfProcess& process = processes_[schema_.process_of(type)];
  if (threads_[birth.stream].epoch > birth.epoch || of_type.epoch > birth.epoch ||
      birth.tsc < process.all_cut_until) {
    return Cut::yes;
  }
  if (!of_type.migrates) return Cut::no;
  Ends ends = of_type.ends;
  ends.extend(process.of_unknown_threads);
  if (birth.tsc < ends.but_wraps) return Cut::yes;
  return birth.tsc < ends.any ? Cut::by_wrap : Cut::no;
}

std::vector<std::uint64_t> Gaps::facts() const {
  std::vector<std::uint64_t> facts;
  for (std::size_t index = 0; index < threads_.size(); ++index) {
    if (threads_[index].types != 0) facts.insert(facts.end(), {index, threads_[index].types});
  }
  for (std::size_t type = 0; type < types_.size(); ++type) {
    if (types_[type].migrates) facts.insert(facts.end(), {UINT64_MAX, type});
  }
  return facts;
}

void Gaps::learn(const Gaps& other) {
  types_.resize(schema_.types().size());
  threads_.resize(std::max(threads_.size(), other.threads_.size()));
  for (std::size_t type = 0; type < other.types_.size(); ++type)
    types_[type].migrates |= other.types_[type].migrates;
  for (std::size_t index = 0; index < other.threads_.size(); ++index) {
    if (!other.threads_[index].is_met) continue;
    OfThread& thread = threads_[index];
    thread.is_met = true;
    thread.lcore = other.threads_[index].lcore;
    thread.types |= other.threads_[index].types;
    spread(thread);
  }
}

void Gaps::save(ByteWriter& out, const Streams& streams) const {
  out.number(epoch_).number(types_.size());
  for (const OfType& type : types_) {
    out.number(type.epoch)
        .number(type.migrates ? 1 : 0)
        .number(type.ends.any)
        .number(type.ends.but_wraps);
  }
  out.number(static_cast<std::uint64_t>(std::ranges::count_if(threads_, &OfThread::is_met)));
  for (std::size_t index = 0; index < threads_.size(); ++index) {
    const OfThread& thread = threads_[index];
    if (!thread.is_met) continue;
    Streams::save(out, streams.all()[index]);
    out.number(thread.epoch)
        .number(thread.types)
        .number(thread.ends.any)
        .number(thread.ends.but_wraps);
  }
}

/// The other members come from the gaps themselves, which every pass is given.
void Gaps::restore(ByteReader& in, const Streams& streams) {
  recently_met_ = {};
  epoch_ = in.number32();
  types_.assign(in.number(schema_.types().size()), {});
  for (OfType& type : types_) type = {in.number32(), in.number() != 0, {in.number(), in.number()}};
  types_.resize(schema_.types().size());
  threads_.assign(streams.all().size(), {});
  for (std::uint64_t left = in.number(); left > 0; --left) {
    OfThread& thread = of(streams.restore(in));
    thread = {in.number32(), thread.lcore, in.number(), {in.number(), in.number()}, true};
  }
}

}  // namespace shmtrace::core
