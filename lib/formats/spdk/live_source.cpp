#include "formats/spdk/live_source.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>

#include "base/clock.hpp"
#include "formats/spdk/liveness.hpp"
#include "formats/spdk/still_source.hpp"
#include "formats/spdk/tables.hpp"
#include "model/ledger.hpp"

namespace shmtrace::spdk {
namespace {

constexpr std::size_t kSlotsPerDecode = 4096;
constexpr std::uint64_t kLookIntervalNs = 20'000'000;
#if defined(__aarch64__)
constexpr abi::Clock kClock = abi::Clock::arm_counter;
#else
constexpr abi::Clock kClock = abi::Clock::x86_tsc;
#endif

}  // namespace

/// Each round copies all that is new at once, so that its events can be counted against the calls.
class LiveSource::Cursor : public model::Lane {
 public:
  Cursor(LiveSource& source, const History& history) : source_(source), history_(history) {}

  bool read(model::Words& out) override {
    const std::size_t start = out.size();
    if (decoded_ == slots_.size() && std::exchange(round_, source_.round_) != source_.round_)
      copy(out);
    if (decoded_ < slots_.size()) {
      const auto rest = std::span(slots_).subspan(decoded_);
      const std::size_t heads = std::min(kSlotsPerDecode, rest.size());
      const Decoder::Result result = source_.decoder_.decode(
          rest.first(std::min(heads + kLongestChain, rest.size())), heads, out);
      report_broken_chains(source_, history_, result);
      if (result.events != 0) ledger_.add_events(result.events, result.last_tsc);
      decoded_ += heads;
    }
    if (decoded_ == slots_.size() && source_.reach_ == model::Reach::last) {
      // A call that is under way is lost only if the writer is gone.
      const bool is_running = source_.info().state == model::RunState::running;
      ledger_.resume(thread_of(history_), is_running ? calls_ : all_calls_, UINT64_MAX, out);
    }
    const bool has_more = out.size() > start || decoded_ < slots_.size();
    model::clear_before(source_.geometry_.clear_tsc, out, start);
    return has_more;
  }

 private:
  [[nodiscard]] std::uint64_t read_written() const {
    std::atomic_thread_fence(std::memory_order_acquire);
    const auto written = load<std::uint64_t>(source_.file_, history_.written_at);
    std::atomic_thread_fence(std::memory_order_acquire);
    return written;
  }

  /// Returns the write counter, and sets `calls_` to the number of events before it. Under a writer
  /// that never pauses this may be a few short, never too many, and a later loss makes up for them.
  std::uint64_t count_calls() {
    constexpr int kAttempts = 16;
    for (int attempt = 1;; ++attempt) {
      const std::uint64_t before = read_written();
      const std::vector<std::uint64_t> counters = read_counters(source_.file_, history_);
      const std::uint64_t written = read_written();
      std::uint64_t slots = 0;
      calls_ = 0;
      for (std::uint32_t id = 0; id < counters.size(); ++id) {
        if (counters[id] == 0) continue;
        if (!source_.decoder_.knows(id)) source_.learn_tracepoints();
        calls_ += counters[id];
        slots += counters[id] * source_.decoder_.slots_of(id);
      }
      all_calls_ = calls_;
      if (before == written && slots == written) return written;
      const bool matters =
          written - next_ > history_.slot_count / 2 || source_.reach_ == model::Reach::last;
      if (matters && attempt < kAttempts) continue;
      // A call is counted before its slots are, so one of these may be past the counter, for as
      // long as the writer is held up.
      const std::uint64_t longest = source_.decoder_.longest_chain();
      calls_ += (written - std::min(written, slots)) / longest;
      if (calls_ != 0 && (longest != 1 || slots > written)) --calls_;
      return written;
    }
  }

  /// The first slot that the writer cannot have touched during the copy.
  [[nodiscard]] std::uint64_t first_intact(std::uint64_t copied_from) const {
    const std::uint64_t size = history_.slot_count;
    const std::uint64_t written = read_written();
    // The counter moves only after a whole chain, which may be under way past it.
    const std::uint64_t cautious =
        std::max(written + source_.decoder_.longest_chain(), size) - size;
    if (cautious <= copied_from) return copied_from;
    const auto time_at = [&](std::uint64_t slot) {
      return load<std::uint64_t>(source_.file_, history_.slots_at + slot % size * sizeof(Slot));
    };
    const std::uint64_t oldest = time_at(written);
    const bool is_resting = oldest < time_at(written + size - 1) &&
                            oldest <= time_at(written + size / 2) && read_written() == written;
    return std::max(copied_from, is_resting ? std::max(written, size) - size : cautious);
  }

  void copy(model::Words& out) {
    slots_.clear();
    decoded_ = 0;
    if (!ledger_.thread()) ledger_.resume(thread_of(history_), 0, 0, out);
    if (read_written() == next_ && source_.reach_ != model::Reach::last) return;
    const std::uint64_t written = count_calls();
    const std::uint64_t size = history_.slot_count;
    const std::uint64_t first = std::clamp(next_, std::max(written, size) - size, written);
    read_slots(source_.file_, history_, first, written - first, slots_);
    const std::uint64_t intact = std::min(first_intact(first), written);
    decoded_ = intact - first;
    has_gap_ = has_gap_ || intact != next_;
    next_ = written;

    const auto kept = std::span(slots_).subspan(decoded_);
    std::uint64_t first_tsc = 0;
    std::uint64_t events = 0;
    for (const Slot& slot : kept) {
      if (!source_.decoder_.is_head(slot)) continue;
      if (events++ == 0) first_tsc = slot.tsc;
      if (!source_.decoder_.knows(slot.id)) source_.learn_tracepoints();
      source_.note_owner(slot.owner, slot.tsc);
    }
    if (events == 0 || !std::exchange(has_gap_, false)) return;
    // Slots were missed, so at least one event was.
    const std::uint64_t before =
        std::max(calls_ - std::min(calls_, events), ledger_.accounted() + 1);
    ledger_.resume(thread_of(history_), before, first_tsc, out);
  }

  LiveSource& source_;
  const History& history_;
  model::Ledger ledger_;
  Slots slots_;
  std::size_t decoded_ = 0;
  std::uint64_t round_ = UINT64_MAX;
  std::uint64_t next_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t all_calls_ = 0;  ///< With one that may be under way.
  bool has_gap_ = false;
};

LiveSource::LiveSource(File file, Geometry geometry, std::uint32_t pid, model::Problems& problems)
    : model::LiveSource(problems),
      file_(std::move(file)),
      geometry_(std::move(geometry)),
      pid_(pid),
      size_(file_.size()),
      decoder_(geometry_.tables.tracepoint_count),
      owner_uses_(geometry_.owner_count) {
  if (geometry_.is_cut)
    throw Error(file_.name() + " is shorter than its tables say; it has been truncated");
  describe(file_, geometry_, info(), decoder_);
  info().state = model::RunState::running;
  info().process.clock = kClock;
  info().clock_pairs.push_back(pair_clocks(kClock));
  find_used_histories();
}

std::uint64_t LiveSource::now() const { return read_clock(kClock); }

bool LiveSource::is_running() const {
  const Liveness liveness = probe_liveness(file_);
  if (liveness != Liveness::unknown) return liveness == Liveness::live;
  // SPDK removes the name when it exits without events to keep.
  return file_.status().st_nlink != 0 &&
         (pid_ == 0 || kill(static_cast<pid_t>(pid_), 0) == 0 || errno != ESRCH);
}

void LiveSource::find_used_histories() {
  for (std::size_t index = 0; index < geometry_.histories.size(); ++index) {
    const History& history = geometry_.histories[index];
    if (history.slot_count == 0 || std::ranges::count(used_, index) != 0 ||
        load<std::uint64_t>(file_, history.written_at) == 0) {
      continue;
    }
    // A user thread is named when it takes its history.
    if (const auto fresh = recognise(file_); fresh && index < fresh->histories.size()) {
      geometry_.histories[index].name = fresh->histories[index].name;
    }
    used_.push_back(index);
  }
}

bool LiveSource::refresh(model::Reach reach) {
  ++round_;
  bool runs = true;
  // Old layouts have 128 histories, which are too many to look at every millisecond.
  const bool is_due = system_ns() >= next_look_ns_ || reach != model::Reach::sealed;
  if (is_due) runs = is_running();
  if (file_.size() < size_) throw Error(file_.name() + " was truncated while it was being read");
  if (is_due || geometry_.layout->letter >= 'E') find_used_histories();
  if (is_due) next_look_ns_ = system_ns() + kLookIntervalNs;
  reach_ = runs ? reach : model::Reach::last;
  if (!runs) info().state = model::RunState::unknown;  // SPDK does not say whether it crashed.
  if (system_ns() - info().clock_pairs.back().monotonic_ns > kNsPerSecond) {
    info().clock_pairs.push_back(pair_clocks(kClock));
  }
  return runs;
}

void LiveSource::learn_tracepoints() {
  if (std::exchange(learned_round_, round_) == round_) return;
  for (catalog::Description& tracepoint : read_tracepoints(file_, geometry_)) {
    if (decoder_.knows(tracepoint.id - SHMTRACE_ID_FIRST_USER)) continue;
    decoder_.add(tracepoint);
    info().tracepoints.push_back(std::move(tracepoint));
  }
}

void LiveSource::note_owner(std::uint16_t id, std::uint64_t tsc) {
  if (id >= owner_uses_.size()) return;
  OwnerUse& use = owner_uses_[id];
  if (tsc <= use.latest_tsc) return;
  if (use.latest_tsc == use.checked_tsc) owners_to_check_.push_back(id);
  use.latest_tsc = tsc;
}

void LiveSource::refresh_metadata() {
  for (const std::uint16_t id : std::exchange(owners_to_check_, {})) {
    OwnerUse& use = owner_uses_[id];
    for (model::Owner& owner : read_owners(file_, geometry_, id, 1)) {
      // Others may have had the id in between, so the old one holds only as far as it was seen to.
      const auto old = info().owners.find(id, UINT64_MAX);
      if (old && old->since != owner.since) {
        info().owners.add({id, old->since, use.checked_tsc, old->description});
      }
      info().owners.add(std::move(owner));
    }
    use.checked_tsc = use.latest_tsc;
  }
}

std::unique_ptr<model::Lane> LiveSource::open_lane(std::size_t index) {
  return std::make_unique<Cursor>(*this, geometry_.histories[used_.at(index)]);
}

}  // namespace shmtrace::spdk
