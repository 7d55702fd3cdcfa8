#include "formats/ftrace/live/kernel_source.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "formats/ftrace/live/cpu_lane.hpp"
#include "formats/ftrace/live/interrupts.hpp"

namespace shmtrace::tracefs {
namespace {

/// All CPUs are traced for this long, so that a starting application's threads miss nothing.
constexpr std::uint64_t kSettlingNs = kNsPerSecond;
/// Each look takes a lock that the traced CPU also needs.
constexpr std::uint64_t kLookIntervalNs = 20'000'000;
constexpr std::uint64_t kCountIntervalNs = kNsPerSecond;

using Sightings = std::shared_ptr<std::vector<Sighting>>;

/// Passes on a lane of the application, and reports each of its threads.
class WatchedLane : public model::Lane {
 public:
  WatchedLane(std::unique_ptr<model::Lane> inner, std::vector<Sighting>& sightings)
      : inner_(std::move(inner)), sightings_(sightings) {}

  /// Finds the first thread ahead of the reader, who may not refresh again.
  void look_ahead() {
    while (!has_started_ && read_inner(ahead_)) continue;
  }

  bool read(model::Words& out) override {
    if (ahead_.empty()) return read_inner(out);
    model::append(out, ahead_);
    ahead_ = {};
    return true;
  }

 private:
  bool read_inner(model::Words& out) {
    const std::size_t start = out.size();
    const bool has_more = inner_->read(out);
    model::for_each_record(model::Record(out).subspan(start), [&](model::Record record) {
      if (model::record_id(record[0]) == model::kThreadId) {
        unreported_ = model::read_thread(record);
      } else if (unreported_ && model::is_event(record[0])) {
        sightings_.push_back({*std::exchange(unreported_, std::nullopt), record[1]});
        has_started_ = true;
      }
    });
    return has_more;
  }

  std::unique_ptr<model::Lane> inner_;
  std::vector<Sighting>& sightings_;
  std::optional<model::Thread> unreported_;
  model::Words ahead_;
  bool has_started_ = false;
};

class BorrowedLane : public model::Lane {
 public:
  explicit BorrowedLane(model::Lane& lane) : lane_(lane) {}
  bool read(model::Words& out) override { return lane_.read(out); }

 private:
  model::Lane& lane_;
};

/// A further process, which only reports its threads.
class WatchedSource : public model::LiveSource {
 public:
  WatchedSource(std::unique_ptr<model::LiveSource> inner, Sightings sightings)
      : LiveSource(inner->problems(), inner->shared_info()),
        inner_(std::move(inner)),
        sightings_(std::move(sightings)) {}

  [[nodiscard]] std::size_t lane_count() const override { return inner_->lane_count(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return std::make_unique<WatchedLane>(inner_->open_lane(index), *sightings_);
  }
  bool refresh(model::Reach reach) override { return inner_->refresh(reach); }
  void refresh_metadata() override { inner_->refresh_metadata(); }
  [[nodiscard]] std::uint64_t now() const override { return inner_->now(); }

 private:
  std::unique_ptr<model::LiveSource> inner_;
  Sightings sightings_;
};

class KernelSource : public model::LiveSource {
 public:
  /// With `shared` sightings it outlasts `inner`.
  KernelSource(std::unique_ptr<model::LiveSource> inner, std::shared_ptr<Session> session,
               const Sightings& shared)
      : LiveSource(inner->problems(), inner->shared_info()),
        inner_(std::move(inner)),
        session_(std::move(session)),
        sightings_(shared ? shared : std::make_shared<std::vector<Sighting>>()),
        is_shared_(shared != nullptr) {
    // The time comes first, or the lanes would discard what the kernel wrote between the two.
    start_tsc_ = inner_->now();
    session_->start(info().process);
    count_interrupts();
    for (const auto& description : session_->decoder().descriptions()) {
      info().tracepoints.push_back(description);
    }
    for (const std::string& note : session_->notes()) info().add_note(note);
    adopt_new_lanes();
  }

  [[nodiscard]] std::size_t lane_count() const override { return lanes_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return std::make_unique<BorrowedLane>(*lanes_.at(index));
  }
  void refresh_metadata() override { inner_->refresh_metadata(); }
  [[nodiscard]] std::uint64_t now() const override {
    const std::optional<abi::Clock>& clock = info().process.clock;
    return has_inner_ended_ && is_shared_ && clock ? read_clock(*clock) : inner_->now();
  }

  bool refresh(model::Reach reach) override {
    has_inner_ended_ = has_inner_ended_ || !inner_->refresh(reach);
    const bool is_running = !has_inner_ended_ || is_shared_;
    const bool is_last = !is_running || reach == model::Reach::last;
    const std::uint64_t now_ns = system_ns();
    if (is_last || now_ns - checked_ns_ >= kLookIntervalNs) check_switch(now_ns);
    if (is_last) {
      session_->stop();
      has_stopped_ = true;
    }
    adopt_new_lanes();
    for (WatchedLane* lane : watched_) lane->look_ahead();

    choose_cpus(is_last || now_ns - start_ns_ >= kSettlingNs);
    if (is_last || now_ns - counted_ns_ >= kCountIntervalNs) count_interrupts();
    if (is_last || reach == model::Reach::all || now_ns - looked_ns_ >= kLookIntervalNs) {
      looked_ns_ = now_ns;
      const std::uint64_t tsc = is_last ? UINT64_MAX : now();
      session_->read_clocks();
      for (CpuLane* lane : cpu_lanes_) {
        lane->reach(tsc, is_last);
        if (was_switched_off_) lane->break_off();
      }
    }
    return is_running;
  }

 private:
  void check_switch(std::uint64_t now_ns) {
    checked_ns_ = now_ns;
    if (has_stopped_ || was_switched_off_ || !session_->is_switched_off()) return;
    was_switched_off_ = true;
    const std::string note =
        "something else set the kernel's tracing_on to 0, so later kernel events are missing";
    info().add_note(note);
    problems().warn(note);
  }

  void adopt_new_lanes() {
    while (watched_.size() < inner_->lane_count()) {
      auto lane = std::make_unique<WatchedLane>(inner_->open_lane(watched_.size()), *sightings_);
      watched_.push_back(lane.get());
      lanes_.push_back(std::move(lane));
    }
  }

  /// A thread that is not pinned may run anywhere. That matters for an lcore, but the unpinned
  /// helpers of an application with pinned pollers are not worth tracing every CPU for.
  void choose_cpus(bool has_settled) {
    if (session_->needs_all_cpus() && cpus_.empty()) add_all_cpus(start_tsc_);
    for (const auto& [thread, first_tsc] : std::exchange(*sightings_, {})) {
      if (!thread.is_application()) continue;
      if (const auto cpu = info().cpu_of(thread)) {
        add_cpu(*cpu, first_tsc);
      } else if (thread.kind == model::ThreadKind::lcore) {
        add_all_cpus(first_tsc);
      } else {
        first_unpinned_tsc_ = std::min(first_unpinned_tsc_, first_tsc);
      }
    }
    if (!has_settled) return;
    if (cpus_.empty() && first_unpinned_tsc_ != UINT64_MAX) add_all_cpus(first_unpinned_tsc_);
    if (!cpus_.empty() && !std::exchange(is_limited_, true)) session_->limit_to(cpus_);
  }

  void add_all_cpus(std::uint64_t first_tsc) {
    for (const std::uint32_t cpu : session_->cpus()) add_cpu(cpu, first_tsc);
  }

  void add_cpu(std::uint32_t cpu, std::uint64_t first_tsc) {
    if (!std::ranges::binary_search(session_->cpus(), cpu) || !cpus_.insert(cpu).second) return;
    if (is_limited_) session_->limit_to(cpus_);
    const std::uint64_t since = is_limited_ ? now() : start_tsc_;
    // What precedes the whole capture is not lost, only outside it.
    std::optional<std::uint64_t> missed_from;
    if (is_limited_ && first_tsc < since) missed_from = start_tsc_;
    auto lane = std::make_unique<CpuLane>(cpu, session_->open_buffers(cpu), session_->decoder(),
                                          since, missed_from);
    cpu_lanes_.push_back(lane.get());
    lanes_.push_back(std::move(lane));
  }

  void count_interrupts() {
    counted_ns_ = system_ns();
    interrupts_.add_reading(read_text(session_->proc() + "/interrupts"), counted_ns_);
    interrupts_.attach(cpus_, info());
    session_->decoder().task_names().age();
  }

  std::unique_ptr<model::LiveSource> inner_;
  std::shared_ptr<Session> session_;  ///< Before the lanes, whose files must close first.
  Sightings sightings_;
  bool is_shared_;
  bool has_inner_ended_ = false;
  std::vector<std::unique_ptr<model::Lane>> lanes_;  ///< Both kinds, as they appeared.
  std::vector<WatchedLane*> watched_;                ///< By the inner source's index.
  std::vector<CpuLane*> cpu_lanes_;
  std::set<std::uint32_t> cpus_;
  InterruptCounter interrupts_;
  std::uint64_t first_unpinned_tsc_ = UINT64_MAX;
  std::uint64_t start_tsc_ = 0;
  std::uint64_t start_ns_ = system_ns();
  std::uint64_t looked_ns_ = 0;
  std::uint64_t counted_ns_ = 0;
  std::uint64_t checked_ns_ = 0;
  bool is_limited_ = false;
  bool has_stopped_ = false;
  bool was_switched_off_ = false;
};

}  // namespace

std::unique_ptr<model::LiveSource> add_kernel_lanes(std::unique_ptr<model::LiveSource> inner,
                                                    std::shared_ptr<Session> session) {
  return std::make_unique<KernelSource>(std::move(inner), std::move(session), nullptr);
}

std::unique_ptr<model::LiveSource> SharedKernel::add_to(std::unique_ptr<model::LiveSource> inner) {
  if (!session_) return std::make_unique<WatchedSource>(std::move(inner), sightings_);
  return std::make_unique<KernelSource>(std::move(inner), std::exchange(session_, {}), sightings_);
}

}  // namespace shmtrace::tracefs
