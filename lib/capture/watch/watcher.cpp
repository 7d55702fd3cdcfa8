#include "capture/watch/watcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "capture/watch/files.hpp"
#include "model/thread_label.hpp"

namespace shmtrace::capture {
namespace {

using State = Incident::State;

/// On a core that it shares with the reader, this thread then gets about a tenth of the time.
void lower_thread_priority() noexcept {
  constexpr int kNicerBy = 10;
  [[maybe_unused]] const int niceness = nice(kNicerBy);  // On Linux it is each thread's own.
}

const char* kind_of(State state) noexcept {
  if (state == State::stall) return "stall";
  if (state == State::event) return "event";
  return state == State::ended || state == State::cut ? "slow" : "hung";
}

}  // namespace

Watcher::Watcher(core::Reader& reader, History* history, const WatchOptions& options,
                 const WatchHooks& hooks, WatchTotals& totals)
    : reader_(reader),
      history_(history),
      options_(options),
      hooks_(hooks),
      totals_(totals),
      captures_(options, reader.scale(), totals),
      matcher_(reader, options.expressions),
      detector_(
          reader, options.thresholds, matcher_,
          [this](const Incident& each) { captures_.raise(each); },
          [this](const Incident& each) { update(each); }) {
  for (const auto& complaints : {options.thresholds.complaints(reader.schema()), matcher_.bind()}) {
    for (const std::string& complaint : complaints) {
      if (!options.allows_unknown_types) throw UsageError(complaint);
      hooks.say(complaint);
    }
  }
  if (history == nullptr) detector_.foresee_abandoned();
}

std::size_t Watcher::read(std::uint64_t settled) {
  std::size_t events = 0;
  while (reader_.next(batch_)) {
    detector_.add(batch_, settled);
    events += batch_.events.size();
  }
  return events;
}

bool Watcher::read_batch() {
  if (!reader_.next(batch_)) return false;
  detector_.add(batch_, UINT64_MAX);
  save_due();
  return true;
}

void Watcher::end_round(std::uint64_t settled) {
  detector_.advance(settled);
  save_due();
  while (history_->is_strained() && !captures_.empty()) save_next(true);
  history_->trim(captures_.needed_from(), [&] { return detector_.open_begins(); });
}

void Watcher::end_reading(std::uint64_t settled) {
  detector_.advance(settled);
  totals_.events += detector_.events();
  totals_.lost += detector_.lost();
  totals_.objects += detector_.objects();
}

bool Watcher::save_rest(bool waits) {
  while (waits || !is_writing()) {
    collect();
    if (captures_.empty()) return true;
    save_next(false);
  }
  return false;
}

std::string Watcher::duration(std::uint64_t from, std::uint64_t until) const {
  return format_duration(reader_.scale().ns(until - std::min(from, until)));
}

std::string Watcher::describe(const Incident& incident) const {
  const std::string length = duration(incident.begin, incident.last);
  const std::string thread = label_of(*incident.thread);
  if (incident.state == State::stall)
    return fmt::format("stall: {} stopped for {}", thread, length);
  const model::Schema& schema = reader_.schema();
  if (incident.state == State::event) {
    const auto& [tracepoint, id, expression] = incident.match;
    const std::string of =
        id ? " of " + schema.title_of(id.type()) + " " + schema.handle_of(id, incident.begin) : "";
    return fmt::format("event: {}{} on {} matches {}", tracepoint->name, of, thread, *expression);
  }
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

Saved Watcher::summarise(const Capture& capture) const {
  const Incident& cause = capture.incidents.front();
  const model::Process& process = reader_.info().process;
  Saved saved{.app = process.name,
              .host = process.host,
              .pid = process.pid,
              .kind = kind_of(cause.state),
              .cause = describe(cause),
              .lcore = cause.thread->lcore,
              .wall_ns = reader_.info().wall_ns_of(cause.crossing),
              .more = capture.incidents.size() - 1 + capture.unlisted,
              .suppressed = capture.suppressed};
  if (const model::ObjectId id = cause.id ? cause.id : cause.match.object) {
    saved.type = reader_.schema().title_of(id.type());
    saved.handle = reader_.schema().handle_of(id, cause.begin);
  }
  if (cause.state == State::event) {
    saved.event = cause.match.tracepoint->name;
  } else {
    const std::uint64_t until =
        cause.state == State::open ? std::max(detector_.now(), cause.last) : cause.last;
    saved.duration_ns = reader_.scale().ns(until - std::min(until, cause.begin));
  }
  if (saved.more != 0) saved.cause += fmt::format(" (and {} more in this file)", saved.more);
  return saved;
}

void Watcher::update(const Incident& incident) {
  if (captures_.update(incident) || incident.state == State::open) return;
  if (saved_open_.erase(incident.id.bits()) == 0) return;
  collect();
  hooks_.say("after its file was saved: " + describe(incident));
}

std::vector<std::string> Watcher::shortfalls(Span span, bool is_early) const {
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

bool Watcher::is_writing() const {
  return saving_ && saving_->done.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
}

void Watcher::save_due() {
  if (!is_writing()) collect();
  // The history keeps a capture that has to wait for the one before.
  while (!saving_ && captures_.is_due(detector_.now())) save_next(false);
}

void Watcher::save_next(bool is_early) {
  collect();
  const Capture capture = captures_.take();
  const Incident& cause = capture.incidents.front();
  Span span = captures_.span_of(capture);
  Saving& saving = saving_.emplace();
  saving.saved = summarise(capture);
  saving.saved.remarks = shortfalls(span, is_early);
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
  for (const std::string& remark : saving.saved.remarks) window.info().add_note(remark);

  if (capture.suppressed != 0) {
    saving.saved.remarks.push_back(fmt::format("{} suppressed by {} since the file before",
                                               capture.suppressed, spelled(Setting::hold_off)));
  }
  if (cause.id && !detector_.has_seen_end(cause.id.type())) {
    saving.saved.remarks.emplace_back("no object of this type has ended yet; is its end enabled?");
  }
  // A ring holds milliseconds, so reading cannot wait for the disk.
  saving.done = std::async(history_ != nullptr ? std::launch::async : std::launch::deferred,
                           [this, &saving, tsc = cause.crossing] {
                             if (history_ != nullptr) lower_thread_priority();
                             saving.saved.path = save_in(options_.directory, *saving.window, tsc);
                             saving.saved.finding = hooks_.explain(saving.saved.path);
                           });
  if (history_ == nullptr) collect();
}

void Watcher::collect() {
  if (!saving_) return;
  try {
    saving_->done.get();
  } catch (const Error& error) {
    hooks_.say(fmt::format("{}; not saved: {}", error.what(), saving_->saved.cause));
  }
  const Saved saved = std::move(saving_->saved);
  saving_.reset();
  --totals_.unsaved;
  ++(saved.path.empty() ? totals_.failed_files : totals_.files);
  if (saved.path.empty()) return;
  hooks_.on_saved(saved);
  for (const std::string& remark : saved.remarks) hooks_.say(saved.path + ": " + remark);
  if (totals_.files == options_.max_files) {
    hooks_.say(fmt::format("that is {} {}; from now on incidents are only counted",
                           spelled(Setting::max_files), options_.max_files));
  }
}

}  // namespace shmtrace::capture
