#include "analysis/causes/sweep.hpp"

#include <algorithm>
#include <queue>

#include "analysis/causes/tally.hpp"
#include "read/core/merge.hpp"

namespace shmtrace::analysis {
namespace {

using model::Event;

/// Only the kernel's lanes of another source.
class KernelLanes : public model::Source {
 public:
  explicit KernelLanes(model::Source& all) : Source(all.problems(), all.shared_info()), all_(all) {
    if (!has_kernel_events(all.info())) return;
    for (std::size_t index = 0; index < all.lane_count(); ++index) {
      model::Words words;
      for (const auto lane = all.open_lane(index); words.empty() && lane->read(words);) continue;
      if (words.empty() || model::record_id(words[0]) != model::kThreadId) continue;
      const model::Record first(words.data(), abi::record_words(words[0]));
      if (model::read_thread(first).kind == model::ThreadKind::kernel) lanes_.push_back(index);
    }
  }

  [[nodiscard]] std::size_t lane_count() const override { return lanes_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return all_.open_lane(lanes_[index]);
  }

 private:
  model::Source& all_;
  std::vector<std::size_t> lanes_;
};

struct Waiting {
  std::uint64_t start;
  std::uint64_t end;
  std::size_t tag;
  auto operator<=>(const Waiting&) const = default;
};

struct Cpu;

/// A thread whose intervals are wanted.
struct Subject {
  std::size_t index = 0;
  TaskIdentity identity;
  Cpu* cpu = nullptr;  ///< Unless it is pinned: where it last ran.
  std::uint64_t credited_until = 0;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting;
  std::vector<std::pair<CauseTally, std::size_t>> active;

  void activate_next() {
    active.emplace_back(CauseTally(waiting.top().start, waiting.top().end), waiting.top().tag);
    waiting.pop();
  }
};

struct Cpu {
  CpuTimeline timeline;
  std::vector<Subject*> subjects = {};
};

}  // namespace

class CauseSweep::Pass {
 public:
  Pass(model::Source& source, Done done)
      : lanes_(source),
        schema_({&lanes_}, ""),
        merge_(lanes_, schema_, streams_),
        scale_(source.info().process.tsc_rate),
        done_(std::move(done)) {
    merge_.start();
  }

  std::size_t watch(const model::Thread& thread) {
    constexpr std::size_t kKernelNameBytes = 15;
    Subject& subject = subjects_.emplace_back();
    subject.index = subjects_.size() - 1;
    const std::optional<std::uint32_t> number = lanes_.info().cpu_of(thread);
    subject.identity = {thread.tid != 0 ? thread.tid : kNoTask,
                        thread.name.substr(0, kKernelNameBytes), number.has_value()};
    if (number) {
      subject.cpu = &cpu(*number);
      subject.cpu->subjects.push_back(&subject);
    } else if (thread.tid != 0) {
      unpinned_[thread.tid].push_back(&subject);
    }
    return subject.index;
  }

  void add(std::size_t thread, const Waiting& interval) {
    if (lanes_.lane_count() != 0) return subjects_[thread].waiting.push(interval);
    const std::uint64_t ns = scale_.ns(interval.end - interval.start);
    done_(thread, interval.tag, {.duration_ns = ns, .unexplained_ns = ns});
  }

  void advance(std::uint64_t tsc) {
    // Behind this many intervals, a CPU without events is taken to have had none.
    constexpr std::size_t kMostWaiting = 16'384;
    read_until(tsc);
    for (Subject& subject : subjects_) {
      while (subject.waiting.size() > kMostWaiting && subject.waiting.top().end < tsc) {
        settle_next(subject);
      }
    }
  }

  void finish() {
    read_until(UINT64_MAX);
    has_ended_ = true;
    for (Subject& subject : subjects_) {
      spans_.clear();
      if (subject.cpu != nullptr) subject.cpu->timeline.look_ahead(UINT64_MAX, false, spans_);
      for (const Span& span : spans_) credit(subject, span);
      for (const auto& [tally, tag] : subject.active) conclude(subject, tally, tag);
      subject.active.clear();
      while (!subject.waiting.empty()) settle_next(subject);
    }
  }

  [[nodiscard]] std::optional<std::pair<std::uint64_t, std::uint64_t>> traced_span() const {
    return first_tsc_ <= last_tsc_ ? std::optional(std::pair(first_tsc_, last_tsc_)) : std::nullopt;
  }

 private:
  Cpu& cpu(std::uint32_t number) {
    const auto found = cpus_.find(number);
    if (found != cpus_.end()) return found->second;
    return cpus_.emplace(number, Cpu{{labels_, scale_.rate()}}).first->second;
  }

  const KernelShape& shape_of(const model::Tracepoint& tracepoint) {
    if (tracepoint.index >= shapes_.size()) shapes_.resize(tracepoint.index + 1);
    std::optional<KernelShape>& shape = shapes_[tracepoint.index];
    return shape ? *shape : shape.emplace(tracepoint, lanes_.info().tracepoints, labels_);
  }

  void read_until(std::uint64_t tsc) {
    while (!has_ended_) {
      for (; next_ < batch_.events.size(); ++next_) {
        if (batch_.events[next_].tsc >= tsc) return;
        take(batch_.events[next_]);
      }
      next_ = 0;
      has_ended_ = !merge_.next(batch_);
    }
  }

  void take(const Event& event) {
    Cpu& here = cpu(event.thread->lcore);
    spans_.clear();
    if (event.kind == model::Kind::loss) {
      here.timeline.lose(event.loss(), spans_);
      return credit_all(here);
    }
    if (event.kind != model::Kind::kernel) return;
    first_tsc_ = std::min(first_tsc_, event.tsc);
    last_tsc_ = std::max(last_tsc_, event.tsc);
    const KernelShape& shape = shape_of(*event.tracepoint);
    const std::uint32_t before = here.timeline.task();
    here.timeline.take(event, shape, spans_);
    if (event.owner != before && (!spans_.empty() || here.timeline.is_holding()))
      bring(event.owner, here, spans_.empty() ? event.tsc : spans_.front().from);
    credit_all(here);
    if (shape.role != KernelShape::Role::task_switch) return;
    const std::uint32_t next = here.timeline.task();
    bring(next, here, event.tsc);
    const bool sleeps = goes_to_sleep(event, shape);
    for (Subject* subject : here.subjects) {
      for (auto& [tally, tag] : subject->active) {
        if (sleeps) tally.note_sleep(event.owner, event.tsc);
        tally.note_run(next, event.tsc);
      }
    }
  }

  /// A thread that is not pinned waits on the CPU where it last ran, until it runs on another.
  void bring(std::uint32_t task, Cpu& to, std::uint64_t tsc) {
    const auto found = unpinned_.find(task);
    if (found == unpinned_.end()) return;
    for (Subject* subject : found->second) {
      if (subject->cpu == &to) continue;
      if (subject->cpu != nullptr) {
        std::vector<Span> rest;
        subject->cpu->timeline.look_ahead(tsc, true, rest);
        for (const Span& span : rest) credit(*subject, span);
        std::erase(subject->cpu->subjects, subject);
      }
      subject->credited_until = std::max(subject->credited_until, tsc);
      subject->cpu = &to;
      to.subjects.push_back(subject);
    }
  }

  void credit_all(const Cpu& here) {
    for (Subject* subject : here.subjects) {
      for (const Span& span : spans_) credit(*subject, span);
    }
  }

  void credit(Subject& subject, Span span) {
    if (span.to < subject.credited_until) return;
    span.from = std::max(span.from, std::exchange(subject.credited_until, span.to));
    const auto is_passed = [&](std::pair<CauseTally, std::size_t>& entry) {
      entry.first.add(span, labels_);
      if (entry.first.end() >= span.to) return false;
      conclude(subject, entry.first, entry.second);
      return true;
    };
    auto& active = subject.active;
    for (std::size_t i = 0; i < active.size();) {
      if (!is_passed(active[i])) {
        ++i;
        continue;
      }
      std::swap(active[i], active.back());
      active.pop_back();
    }
    while (!subject.waiting.empty() && subject.waiting.top().start <= span.to) {
      subject.activate_next();
      if (is_passed(active.back())) active.pop_back();
    }
  }

  /// Explains the earliest waiting interval by what is known now.
  void settle_next(Subject& subject) {
    subject.activate_next();
    auto& [tally, tag] = subject.active.back();
    spans_.clear();
    if (subject.cpu != nullptr) subject.cpu->timeline.look_ahead(tally.end(), false, spans_);
    for (const Span& span : spans_) tally.add(span, labels_);
    conclude(subject, tally, tag);
    subject.active.pop_back();
  }

  void conclude(Subject& subject, const CauseTally& tally, std::size_t tag) {
    Explanation result = tally.explain(subject.identity, labels_, scale_);
    const std::uint64_t from = std::max(tally.start(), first_tsc_);
    const std::uint64_t to = has_ended_ ? std::min(tally.end(), last_tsc_) : tally.end();
    const bool is_cpu_traced = !subject.identity.is_pinned || subject.cpu->timeline.has_events();
    const std::uint64_t covered = is_cpu_traced && from < to ? to - from : 0;
    result.lost_ns = std::min(result.lost_ns, result.unexplained_ns);
    result.uncovered_ns = std::min(scale_.ns(tally.end() - tally.start() - covered),
                                   result.unexplained_ns - result.lost_ns);
    done_(subject.index, tag, std::move(result));
  }

  KernelLanes lanes_;
  model::Schema schema_;
  core::Streams streams_;
  core::Merge merge_;
  model::TimeScale scale_;
  Done done_;
  model::Batch batch_;
  std::size_t next_ = 0;
  bool has_ended_ = false;
  std::uint64_t first_tsc_ = UINT64_MAX;
  std::uint64_t last_tsc_ = 0;

  CauseLabels labels_;
  std::vector<std::optional<KernelShape>> shapes_;  ///< By Tracepoint::index.
  std::map<std::uint32_t, Cpu> cpus_;
  std::deque<Subject> subjects_;
  std::map<std::uint32_t, std::vector<Subject*>> unpinned_;  ///< By thread id.
  std::vector<Span> spans_;
};

CauseSweep::CauseSweep(model::Source& source, Done done)
    : pass_(std::make_unique<Pass>(source, std::move(done))) {}

CauseSweep::~CauseSweep() = default;

std::size_t CauseSweep::watch(const model::Thread& thread) { return pass_->watch(thread); }

void CauseSweep::add(std::size_t thread, std::uint64_t start_tsc, std::uint64_t end_tsc,
                     std::size_t tag) {
  pass_->add(thread, {start_tsc, std::max(start_tsc, end_tsc), tag});
}

void CauseSweep::advance(std::uint64_t tsc) { pass_->advance(tsc); }

void CauseSweep::finish() { pass_->finish(); }

std::optional<std::pair<std::uint64_t, std::uint64_t>> CauseSweep::traced_span() const {
  return pass_->traced_span();
}

}  // namespace shmtrace::analysis
