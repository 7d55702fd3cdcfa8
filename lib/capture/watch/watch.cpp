#include "capture/watch/watch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <set>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "capture/record/affinity.hpp"
#include "capture/record/nap.hpp"
#include "capture/watch/captures.hpp"
#include "capture/watch/files.hpp"
#include "capture/watch/window.hpp"
#include "model/thread_label.hpp"

namespace shmtrace::capture {
namespace {

using State = Incident::State;

/// On a core that it shares with the reader, this thread then gets about a tenth of the time.
void lower_thread_priority() noexcept {
  constexpr int kNicerBy = 10;
  [[maybe_unused]] const int niceness = nice(kNicerBy);  // On Linux it is each thread's own.
}

/// A file that is being written.
struct Saving {
  model::Problems problems;
  std::unique_ptr<model::Source> recalled;
  std::optional<Window> window;
  std::string cause;
  std::vector<std::string> remarks;
  std::future<std::string> path;  ///< Last, so that its thread ends before the rest goes.
};

/// Turns a reader's events into files.
class Watcher {
 public:
  /// Without a history, files are cut from the reader's source.
  Watcher(core::Reader& reader, History* history, const WatchOptions& options,
          const WatchHooks& hooks, WatchTotals& totals)
      : reader_(reader),
        history_(history),
        options_(options),
        hooks_(hooks),
        totals_(totals),
        captures_(options, reader.scale(), totals),
        detector_(
            reader, options.thresholds, [this](const Incident& each) { captures_.raise(each); },
            [this](const Incident& each) { update(each); }) {
    for (const std::string& complaint : options.thresholds.complaints(reader.schema())) {
      if (!options.allows_unknown_types) throw UsageError(complaint);
      hooks.say(complaint);
    }
    if (history == nullptr) detector_.foresee_abandoned();
  }

  /// Reads what the reader has now, and returns the number of events.
  std::size_t read(std::uint64_t settled) {
    std::size_t events = 0;
    while (reader_.next(batch_)) {
      detector_.add(batch_, settled);
      events += batch_.events.size();
    }
    return events;
  }

  /// For a source that no longer changes. Returns false at its end.
  bool read_batch() {
    if (!reader_.next(batch_)) return false;
    detector_.add(batch_, UINT64_MAX);
    save_due();
    return true;
  }

  void end_round(std::uint64_t settled) {
    detector_.advance(settled);
    save_due();
    while (history_->is_strained() && !captures_.empty()) save_next(true);
    history_->trim(captures_.needed_from(), [&] { return detector_.open_begins(); });
  }

  void finish(std::uint64_t settled) {
    detector_.advance(settled);
    while (!captures_.empty()) save_next(false);
    collect();
    totals_.events += detector_.events();
    totals_.lost += detector_.lost();
    totals_.objects += detector_.objects();
  }

 private:
  [[nodiscard]] std::string duration(std::uint64_t from, std::uint64_t until) const {
    return format_duration(reader_.scale().ns(until - std::min(from, until)));
  }

  [[nodiscard]] std::string describe(const Incident& incident) const {
    const std::string length = duration(incident.begin, incident.last);
    const std::string thread = label_of(*incident.thread);
    if (incident.state == State::stall)
      return fmt::format("stall: {} stopped for {}", thread, length);
    const model::Schema& schema = reader_.schema();
    const std::string object = fmt::format("{} {} on {}", schema.title_of(incident.id.type()),
                                           schema.handle_of(incident.id, incident.begin), thread);
    switch (incident.state) {
      case State::ended:
        return fmt::format("slow: {} took {}", object, length);
      case State::cut:
        return fmt::format("slow: {} took at least {}, and a gap hides the rest", object, length);
      case State::reused:
        return fmt::format("hung: {} began again after {} without an end", object, length);
      case State::mistaken:
        return fmt::format("{} ended in time, and its end was written late", object);
      case State::abandoned:
        return fmt::format("{} was abandoned, so it was not slow", object);
      default:
        return fmt::format("hung: {} is still open after {}", object,
                           duration(incident.begin, std::max(detector_.now(), incident.last)));
    }
  }

  void update(const Incident& incident) {
    if (captures_.update(incident) || incident.state == State::open) return;
    if (saved_open_.erase(incident.id.bits()) == 0) return;
    collect();
    hooks_.say("after its file was saved: " + describe(incident));
  }

  /// Why the file holds less than was asked for.
  [[nodiscard]] std::vector<std::string> shortfalls(Span span, bool is_early) const {
    std::vector<std::string> remarks;
    const std::string advice =
        fmt::format("raise {}, which is {}, or enable fewer events", spelled(Setting::history),
                    format_size(options_.history_bytes));
    if (history_ != nullptr && history_->forgotten_until() > span.from) {
      remarks.push_back(fmt::format("the history was too short for the first {}; {}",
                                    duration(span.from, history_->forgotten_until()), advice));
    }
    if (is_early && detector_.now() < span.until) {
      remarks.push_back(fmt::format("the history was too short for the last {}; {}",
                                    duration(detector_.now(), span.until), advice));
    }
    std::map<std::string, std::uint64_t> overrun;
    for (const auto& [thread, loss] : detector_.losses()) {
      if (loss.until <= span.from || loss.from > span.until) continue;
      if (loss.from != 0) {
        overrun[label_of(*thread)] += loss.count;
        continue;
      }
      remarks.push_back(
          fmt::format("the ring of {} was too short: it had wrapped before it was first read; "
                      "start watching earlier, or raise its size",
                      label_of(*thread)));
    }
    for (const auto& [thread, count] : overrun) {
      remarks.push_back(fmt::format(
          "the ring of {} was too short: {} events were lost before they were read; raise its size",
          thread, count));
    }
    return remarks;
  }

  void save_due() {
    if (saving_ && saving_->path.wait_for(std::chrono::seconds(0)) != std::future_status::timeout) {
      collect();
    }
    // The history keeps a capture that has to wait for the one before.
    while (!saving_ && captures_.is_due(detector_.now())) save_next(false);
  }

  void save_next(bool is_early) {
    collect();
    const Capture capture = captures_.take();
    const Incident& cause = capture.incidents.front();
    Span span = captures_.span_of(capture);
    Saving& saving = saving_.emplace();
    saving.remarks = shortfalls(span, is_early);
    // Past this, some lanes may have been read further than others.
    span.until = std::min(span.until, std::max(detector_.now(), cause.last));

    std::vector<Mark> marks;
    for (const Incident& incident : capture.incidents) {
      marks.push_back({std::min(incident.last, span.until), "watch: " + describe(incident)});
      if (incident.state == State::open) saved_open_.insert(incident.id.bits());
    }
    if (history_ != nullptr) saving.recalled = history_->recall(span.from, saving.problems);
    Window& window =
        saving.window.emplace(saving.recalled ? *saving.recalled : reader_.source(), span, marks);
    window.info().process.origin = reader_.scale().origin();  // The same in all its files.
    for (const std::string& remark : saving.remarks) window.info().add_note(remark);

    saving.cause = describe(cause);
    if (const std::uint64_t more = capture.incidents.size() - 1 + capture.unlisted) {
      saving.cause += fmt::format(" (and {} more in this file)", more);
    }
    if (capture.suppressed != 0) {
      saving.remarks.push_back(fmt::format("{} suppressed by {} since the file before",
                                           capture.suppressed, spelled(Setting::hold_off)));
    }
    if (cause.id && !detector_.has_seen_end(cause.id.type())) {
      saving.remarks.emplace_back("no object of this type has ended yet; is its end enabled?");
    }
    // A ring holds milliseconds, so reading cannot wait for the disk.
    saving.path = std::async(history_ != nullptr ? std::launch::async : std::launch::deferred,
                             [this, &window, tsc = cause.crossing] {
                               if (history_ != nullptr) lower_thread_priority();
                               return save_in(options_.directory, window, tsc);
                             });
    if (history_ == nullptr) collect();
  }

  /// Waits for the file that is being written, and reports it.
  void collect() {
    if (!saving_) return;
    const std::string cause = saving_->cause;
    const std::vector<std::string> remarks = saving_->remarks;
    std::string path;
    try {
      path = saving_->path.get();
    } catch (const Error& error) {
      hooks_.say(fmt::format("{}; not saved: {}", error.what(), cause));
    }
    saving_.reset();
    captures_.done();
    ++(path.empty() ? totals_.failed_files : totals_.files);
    if (path.empty()) return;
    hooks_.on_saved(path, cause);
    for (const std::string& remark : remarks) hooks_.say(path + ": " + remark);
    if (totals_.files == options_.max_files) {
      hooks_.say(fmt::format("that is {} {}; from now on incidents are only counted",
                             spelled(Setting::max_files), options_.max_files));
    }
  }

  core::Reader& reader_;
  History* history_;
  const WatchOptions& options_;
  const WatchHooks& hooks_;
  WatchTotals& totals_;
  Captures captures_;
  Detector detector_;
  model::Batch batch_;
  std::set<std::uint64_t> saved_open_;
  std::optional<Saving> saving_;
};

}  // namespace

void watch(model::LiveSource& source, const WatchOptions& options, const WatchHooks& hooks,
           WatchTotals& totals) {
  constexpr std::size_t kBusyEvents = 4096;
  constexpr std::uint64_t kNapsPerLook = 100;
  constexpr std::uint64_t kLongestIdleNapNs = 50'000'000;
  History history(source, options.history_bytes);
  core::Reader reader(history, options.query, core::Reader::Follow());
  Watcher watcher(reader, &history, options, hooks, totals);
  CoreAvoider avoider;
  std::size_t threads = 0;
  std::uint64_t nap_ns = kShortestNapNs;
  // A poll releases what the one before it read, so that one's start is as far as all is known.
  std::uint64_t settled = 0;
  try {
    for (;;) {
      const bool stops = hooks.should_stop();
      const std::uint64_t start = source.now();
      if (!reader.poll(stops)) {
        const bool is_running = source.info().state == model::RunState::running;
        watcher.read(is_running ? start : source.now());
        if (is_running) settled = start;
        break;
      }
      const std::size_t events = watcher.read(settled);
      watcher.end_round(std::exchange(settled, start));
      for (; threads < reader.streams().size(); ++threads) avoider.avoid(reader.streams()[threads]);
      nap_ns = next_nap_ns(nap_ns, reader.is_idle());
      // A look at hundreds of quiet rings takes a while, and should not take most of a core.
      const std::uint64_t look_ns = reader.is_idle() ? reader.scale().ns(source.now() - start) : 0;
      if (events < kBusyEvents)
        sleep_ns(std::max(nap_ns, std::min(kNapsPerLook * look_ns, kLongestIdleNapNs)));
    }
  } catch (const Error&) {
    watcher.finish(0);
    throw;
  }
  watcher.finish(settled);
}

void watch_still(model::Source& source, const WatchOptions& options, const WatchHooks& hooks,
                 WatchTotals& totals) {
  core::Reader reader(source, options.query);
  Watcher watcher(reader, nullptr, options, hooks, totals);
  while (!hooks.should_stop() && watcher.read_batch()) continue;
  watcher.finish(0);
}

}  // namespace shmtrace::capture
