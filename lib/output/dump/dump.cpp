#include "output/dump/dump.hpp"

#include <atomic>
#include <thread>

#include "base/file.hpp"
#include "model/accounts.hpp"
#include "output/json/events.hpp"
#include "output/text/events.hpp"

namespace shmtrace::output {
namespace {

constexpr std::size_t kEventsPerWrite = 1024;

std::unique_ptr<Formatter> make_formatter(const core::Reader& reader, const DumpOptions& options) {
  if (options.form == Form::text) return make_text_formatter(reader, options);
  return options.form == Form::json ? make_json_formatter(reader) : make_jsonl_formatter(reader);
}

/// What the batches so far leave for the next one, and their totals.
struct Progress {
  Carry carry;
  std::uint64_t events = 0;
  std::uint64_t lost = 0;

  void add(const model::Batch& batch) noexcept {
    Progress sum = *this;  // A copy stays in registers.
    for (const model::Event& event : batch.events) {
      if (!event.is_selected) continue;
      if (event.kind == model::Kind::loss) [[unlikely]] {
        if (!event.thread->is_log()) sum.lost += event.loss().count;
        continue;
      }
      sum.events += event.kind != model::Kind::change ? 1 : 0;
      sum.carry.previous_tsc = event.tsc;
      sum.carry.has_entries = sum.carry.has_entries || is_json_entry(event);
    }
    *this = sum;
  }
};

/// Lets threads through in the order of their numbers. A turn lasts microseconds, less than a
/// sleep and a wake-up would, so a thread spins for a while first.
class TurnTaking {
 public:
  void wait_for(std::uint64_t turn) const noexcept {
    constexpr int kSpins = 1 << 15;
    for (int spin = 0; spin < kSpins; ++spin) {
      if (current_.load(std::memory_order_acquire) == static_cast<std::uint32_t>(turn)) return;
      if (spin % 256 == 255) sched_yield();
    }
    for (std::uint32_t seen = 0; (seen = current_.load()) != static_cast<std::uint32_t>(turn);) {
      current_.wait(seen);
    }
  }
  void pass() noexcept {
    current_.fetch_add(1);
    current_.notify_all();
  }

 private:
  alignas(64) std::atomic<std::uint32_t> current_ = 0;
};

/// Two threads take turns to read a batch, and each formats and writes its own. The work is then
/// shared evenly whichever stage is the slower, and a batch stays in one core's cache.
class Pipeline {
 public:
  Pipeline(core::Reader& reader, const DumpOptions& options, const Sink& sink)
      : reader_(reader), options_(options), sink_(sink) {
    progress_.carry.previous_tsc = reader.scale().origin();
  }

  void run() {
    workers_ = reader_.query().effort.threads > 1 ? 2 : 1;
    {
      std::optional<std::jthread> second;
      if (workers_ == 2) second.emplace([this] { work(1); });
      work(0);
    }
    if (read_failure_) std::rethrow_exception(read_failure_);
    if (write_failure_) std::rethrow_exception(write_failure_);
  }

  [[nodiscard]] const Progress& progress() const noexcept { return progress_; }

  /// The objects that were set aside, as the items of a JSON array.
  void write_aside() const {
    constexpr std::size_t kPieceBytes = 1 << 20;
    if (!aside_) return;
    for (std::uint64_t at = 1; at < aside_->size(); at += kPieceBytes)
      sink_(aside_->read_string(at, kPieceBytes));
  }

 private:
  void work(std::uint64_t turn) noexcept {
    model::Batch batch;
    // Sources decode thousands of events at once, which would make shorter turns uneven.
    batch.most_events = workers_ > 1 ? 4096 : kEventsPerWrite;
    batch.needs_lives = false;
    Buffer text;
    Buffer aside;
    std::unique_ptr<Formatter> formatter;
    for (;; turn += workers_) {
      reading_.wait_for(turn);
      const Carry carry = progress_.carry;
      attempt(read_failure_, [&] {
        is_done_ = is_done_ || has_failed_ || !reader_.next(batch);
        if (!is_done_) progress_.add(batch);
      });
      const bool is_done = is_done_ = is_done_ || read_failure_;
      reading_.pass();
      if (is_done) return;

      std::exception_ptr failure;
      attempt(failure, [&] {
        if (!formatter) formatter = make_formatter(reader_, options_);
        text.clear();
        aside.clear();
        formatter->format(batch, carry, text, aside);
      });
      writing_.wait_for(turn);
      if (!write_failure_) write_failure_ = failure;
      if (!write_failure_) attempt(write_failure_, [&] { write(text, aside); });
      if (write_failure_) has_failed_ = true;
      writing_.pass();
    }
  }

  template <class Step>
  static void attempt(std::exception_ptr& failure, Step step) noexcept {
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
  }

  void write(const Buffer& text, const Buffer& aside) {
    sink_(text.view());
    if (aside.view().empty()) return;
    if (!aside_) aside_ = File::temporary("a temporary file in $TMPDIR");
    aside_->write(aside.view());
  }

  core::Reader& reader_;
  const DumpOptions& options_;
  const Sink& sink_;
  unsigned workers_ = 1;
  std::atomic<bool> has_failed_ = false;

  TurnTaking reading_;  ///< Guards the reader and the three members after it.
  Progress progress_;
  bool is_done_ = false;
  std::exception_ptr read_failure_;

  TurnTaking writing_;  ///< Guards the sink and the two members after it.
  std::optional<File> aside_;
  std::exception_ptr write_failure_;
};

}  // namespace

std::uint64_t dump(core::Reader& reader, const DumpOptions& options, const Sink& sink) {
  if (options.form == Form::text) {
    const model::Outline* outline = reader.query().is_everything() ? nullptr : reader.outline();
    for (std::uint32_t process = 0; process < reader.schema().process_count(); ++process) {
      model::Source& source = *reader.traces().sources()[process];
      const auto& sizes = source.info().sizes;
      sink(text_header(reader, process, sizes ? *sizes : count_events(source, outline).sizes()));
    }
  } else if (options.form == Form::json) {
    sink(json_header(reader));
  }
  Pipeline pipeline(reader, options, sink);
  pipeline.run();
  if (options.form == Form::json) {
    sink("],\"lost\":" + std::to_string(pipeline.progress().lost) + ",\"others\":[");
    pipeline.write_aside();
    sink("]}\n");
  }
  return pipeline.progress().events;
}

void follow(core::Reader& reader, const DumpOptions& options, const Sink& sink,
            const std::function<bool()>& should_stop) {
  // An event waits for two looks, so this keeps it well under a quarter of a second.
  constexpr std::uint64_t kIdleNapNs = 25'000'000;
  constexpr std::uint64_t kBusyNapNs = 1'000'000;
  for (std::uint32_t process = 0; process < reader.schema().process_count(); ++process) {
    if (options.form == Form::text) sink(text_header(reader, process, {}));
  }
  const std::unique_ptr<Formatter> formatter = make_formatter(reader, options);
  Progress progress;
  model::Batch batch;
  batch.most_events = kEventsPerWrite;
  Buffer text;
  for (bool is_running = true; is_running;) {
    is_running = reader.poll(should_stop());
    if (progress.carry.previous_tsc == 0) progress.carry.previous_tsc = reader.scale().origin();
    while (reader.next(batch)) {
      text.clear();
      formatter->format(batch, progress.carry, text, text);
      progress.add(batch);
      sink(text.view());
    }
    if (is_running) sleep_ns(reader.is_idle() ? kIdleNapNs : kBusyNapNs);
  }
}

}  // namespace shmtrace::output
