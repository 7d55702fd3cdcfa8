#include "capture/live/monitor.hpp"

#include <algorithm>

#include "analysis/live/live_tally.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/output/output_file.hpp"
#include "capture/record/nap.hpp"

namespace shmtrace::capture {

// A round should find enough to be worth its system calls, and far less than a small ring holds.
constexpr std::size_t kFewEvents = 2048;
constexpr std::size_t kManyEvents = 8192;

struct Monitor::Followed {
  Followed(input::Segment found, const MonitorOptions& options)
      : segment(std::move(found)),
        problems(options.say),
        source(options.open(segment.path, problems)),
        reader(*source, options.query, core::Reader::Follow(),
               analysis::LiveTally::parts_for(options.wants_detail)),
        tally(reader, options.wants_detail) {}

  input::Segment segment;
  model::Problems problems;  ///< Its own, so that the millionth run still gets its warnings.
  std::unique_ptr<model::LiveSource> source;
  core::Reader reader;
  analysis::LiveTally tally;
  model::Batch batch;
  std::size_t threads = 0;
  // A poll releases what the one before it read, so that one's start is as far as all is known.
  std::uint64_t polled = 0;
  std::uint64_t settled = 0;
};

Monitor::Monitor(Roster& roster, MonitorOptions options)
    : roster_(roster), options_(std::move(options)), nap_ns_(kShortestNapNs) {
  do {
    admit(true);
  } while (roster_.has_waiting());
  settle();
}

Monitor::~Monitor() = default;

void Monitor::fail(const input::Segment& segment, const std::string& cause) {
  options_.say(cause + "; that process is not counted from here on");
  ++ended_[roster_.name_of(segment)].failures;
}

bool Monitor::read(Followed& process, std::size_t& events) {
  try {
    process.settled = std::exchange(process.polled, process.source->now());
    const bool is_running = process.reader.poll();
    while (process.reader.next(process.batch)) {
      process.tally.consume(process.batch);
      events += process.batch.events.size();
    }
    for (const auto& threads = process.reader.streams(); process.threads < threads.size();)
      avoider_.avoid(threads[process.threads++]);
    if (is_running) return true;
  } catch (const Error& error) {
    fail(process.segment, error.what());
  }
  process.tally.take(ended_[roster_.name_of(process.segment)], process.polled, false);
  roster_.release();
  release_input(process.segment.inode);
  return false;
}

std::size_t Monitor::admit(bool was_running) {
  constexpr int kMostAtOnce = 8;  // The rings of the others fill meanwhile.
  std::size_t events = 0;
  for (int count = 0; count < kMostAtOnce; ++count) {
    const std::optional<input::Segment> segment = roster_.next();
    if (!segment) break;
    std::unique_ptr<Followed> process;
    try {
      process = std::make_unique<Followed>(*segment, options_);
    } catch (const Error& error) {
      const bool is_usage = dynamic_cast<const UsageError*>(&error) != nullptr;
      if (!roster_.wants_all() && (was_running || is_usage)) throw;
      if (const auto trouble = trouble_with(*segment, error)) fail(*segment, *trouble);
      roster_.release();
      continue;
    }
    if (was_running) process->tally.forgive_until(process->source->now());
    if (read(*process, events)) followed_.push_back(std::move(process));
  }
  return events;
}

std::size_t Monitor::read_all() {
  settled_ns_ = std::exchange(polled_ns_, system_ns());
  std::size_t events = 0;
  followed_.remove_if([&](const auto& process) { return !read(*process, events); });
  return events;
}

void Monitor::settle() {
  constexpr int kMostRounds = 8;
  read_all();
  // Each round releases what the one before has read, and more comes during a long one.
  for (int round = 0; round < kMostRounds && read_all() > kManyEvents;) ++round;
}

void Monitor::step(std::uint64_t until_ns) {
  constexpr std::uint64_t kLongestNapNs = 10'000'000;
  // A look at hundreds of quiet rings takes a while, and should not take a percent of a core.
  constexpr std::uint64_t kNapsPerLook = 300;
  constexpr std::uint64_t kLongestIdleNapNs = 100'000'000;
  const std::size_t of_new = admit(false);
  const bool may_rest = nap_ns_ == kLongestNapNs;
  const std::uint64_t start_ns = may_rest ? system_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
  const std::size_t events = of_new + read_all();
  const std::uint64_t look_ns =
      may_rest && events == 0 ? system_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns : 0;
  const std::uint64_t now_ns = system_ns();
  if (events < kFewEvents) nap_ns_ = std::min(nap_ns_ + nap_ns_ / 4, kLongestNapNs);
  if (events > kManyEvents) nap_ns_ = std::max(nap_ns_ * kFewEvents / events, kShortestNapNs);
  if (events > kManyEvents || roster_.has_waiting() || now_ns >= until_ns) return;
  const std::uint64_t rest_ns = std::min(kNapsPerLook * look_ns, kLongestIdleNapNs);
  sleep_ns(std::min(std::max(nap_ns_, rest_ns), until_ns - now_ns));
}

void Monitor::catch_up() {
  roster_.look_next_time();
  do {
    admit(false);
  } while (roster_.has_waiting());
  settle();
}

analysis::Readings Monitor::take() {
  analysis::Readings readings = std::exchange(ended_, {});
  for (const auto& process : followed_) {
    process->tally.take(readings[roster_.name_of(process->segment)], process->settled, true);
    forget_old_clock_pairs(process->source->info());
  }
  return readings;
}

}  // namespace shmtrace::capture
