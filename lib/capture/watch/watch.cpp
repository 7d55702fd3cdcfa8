#include "capture/watch/watch.hpp"

#include <algorithm>
#include <list>

#include "capture/record/affinity.hpp"
#include "capture/record/nap.hpp"
#include "capture/watch/watcher.hpp"

namespace shmtrace::capture {
namespace {

/// What one look at all processes found.
struct Round {
  std::size_t events = 0;
  bool is_idle = true;
  std::uint64_t look_ns = 0;
};

/// Sleeps between rounds.
class Pace {
 public:
  void rest_after(const Round& round) {
    constexpr std::size_t kBusyEvents = 4096;
    constexpr std::uint64_t kNapsPerLook = 100;
    constexpr std::uint64_t kLongestIdleNapNs = 50'000'000;
    nap_ns_ = next_nap_ns(nap_ns_, round.is_idle);
    // A look at hundreds of quiet rings takes a while, and should not take most of a core.
    const std::uint64_t look_ns = round.is_idle ? round.look_ns : 0;
    if (round.events < kBusyEvents)
      sleep_ns(std::max(nap_ns_, std::min(kNapsPerLook * look_ns, kLongestIdleNapNs)));
  }

 private:
  std::uint64_t nap_ns_ = kShortestNapNs;
};

/// One running process.
class LiveWatch {
 public:
  LiveWatch(model::LiveSource& source, const WatchOptions& options, const WatchHooks& hooks,
            WatchTotals& totals)
      : source_(source),
        history_(source, options.history_bytes),
        reader_(history_, options.query, core::Reader::Follow()),
        watcher_(reader_, &history_, options, hooks, totals) {}

  /// Does nothing once the reading has ended, which an Error does too.
  void read(bool is_last, Round& round, CoreAvoider& avoider) {
    if (has_ended_) return;
    try {
      const std::uint64_t start = source_.now();
      if (!reader_.poll(is_last)) {
        const bool is_running = source_.info().state == model::RunState::running;
        watcher_.read(is_running ? start : source_.now());
        return end(is_running ? start : settled_);
      }
      round.events += watcher_.read(settled_);
      watcher_.end_round(std::exchange(settled_, start));
      for (; threads_ < reader_.streams().size(); ++threads_)
        avoider.avoid(reader_.streams()[threads_]);
      forget_old_clock_pairs(source_.info());
      round.is_idle = round.is_idle && reader_.is_idle();
      if (round.is_idle) round.look_ns += reader_.scale().ns(source_.now() - start);
    } catch (const Error&) {
      end(0);
      throw;
    }
  }

  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }
  /// As Watcher::save_rest().
  bool save_rest(bool waits) { return watcher_.save_rest(waits); }
  void limit_history(std::uint64_t bytes) noexcept { history_.set_limit(bytes); }

 private:
  void end(std::uint64_t settled) {
    has_ended_ = true;
    watcher_.end_reading(settled);
  }

  model::LiveSource& source_;
  History history_;
  core::Reader reader_;
  Watcher watcher_;
  std::size_t threads_ = 0;
  // A poll releases what the one before it read, so that one's start is as far as all is known.
  std::uint64_t settled_ = 0;
  bool has_ended_ = false;
};

struct Watched {
  Watched(const std::string& path, const LiveOpener& open, const WatchOptions& options,
          const WatchHooks& hooks, WatchTotals& totals)
      : source(open(path)), watch(*source, options, hooks, totals) {}

  std::unique_ptr<model::LiveSource> source;
  LiveWatch watch;
};

}  // namespace

void watch(model::LiveSource& source, const WatchOptions& options, const WatchHooks& hooks,
           WatchTotals& totals) {
  LiveWatch live(source, options, hooks, totals);
  CoreAvoider avoider;
  try {
    for (Pace pace;;) {
      Round round;
      live.read(hooks.should_stop(), round, avoider);
      if (live.has_ended()) break;
      pace.rest_after(round);
    }
  } catch (const Error&) {
    live.save_rest(true);
    throw;
  }
  live.save_rest(true);
}

void watch_all(Roster& roster, const LiveOpener& open, const WatchOptions& options,
               const WatchHooks& hooks, WatchTotals& totals, model::Problems& problems) {
  std::list<Watched> all;
  CoreAvoider avoider;
  Pace pace;
  for (bool is_last = false; !is_last || roster.has_waiting();) {
    if (!is_last && hooks.should_stop()) {
      is_last = true;
      roster.look_next_time();
    }
    if (const std::optional<input::Segment> segment = roster.next()) {
      try {
        all.emplace_back(segment->path, open, options, hooks, totals);
      } catch (const Error& error) {
        if (const auto trouble = trouble_with(*segment, error)) problems.damage(*trouble);
        roster.release();
      }
    }
    Round round;
    for (Watched& each : all) {
      each.watch.limit_history(std::max(options.history_bytes / all.size(), kLeastHistoryBytes));
      try {
        each.watch.read(is_last, round, avoider);
      } catch (const Error& error) {
        problems.damage(error.what());
      }
    }
    all.remove_if([&](Watched& each) {
      if (!each.watch.has_ended() || !each.watch.save_rest(is_last)) return false;
      roster.release();
      return true;
    });
    if (!is_last && !roster.has_waiting()) pace.rest_after(round);
  }
}

void watch_still(model::Source& source, const WatchOptions& options, const WatchHooks& hooks,
                 WatchTotals& totals) {
  core::Reader reader(source, options.query);
  Watcher watcher(reader, nullptr, options, hooks, totals);
  while (!hooks.should_stop() && watcher.read_batch()) continue;
  watcher.end_reading(0);
  watcher.save_rest(true);
}

}  // namespace shmtrace::capture
