// Turns a reader's events into files.
#pragma once

#include <future>
#include <set>

#include "capture/watch/captures.hpp"
#include "capture/watch/window.hpp"

namespace shmtrace::capture {

class Watcher {
 public:
  /// Without a history, files are cut from the reader's source. Throws UsageError.
  Watcher(core::Reader& reader, History* history, const WatchOptions& options,
          const WatchHooks& hooks, WatchTotals& totals);

  /// Reads what the reader has now, and returns the number of events.
  std::size_t read(std::uint64_t settled);
  /// For a source that no longer changes. Returns false at its end.
  bool read_batch();
  void end_round(std::uint64_t settled);

  /// Nothing more is read after this.
  void end_reading(std::uint64_t settled);
  /// Then goes on with what is pending. Returns true once all is saved, which is at once if it
  /// `waits` for the disk.
  bool save_rest(bool waits);

 private:
  /// A file that is being written.
  struct Saving {
    model::Problems problems;
    std::unique_ptr<model::Source> recalled;
    std::optional<Window> window;
    Saved saved;
    std::future<void> done;  ///< Last, so that its thread ends before the rest goes.
  };

  [[nodiscard]] std::string duration(std::uint64_t from, std::uint64_t until) const;
  [[nodiscard]] std::string describe(const Incident& incident) const;
  [[nodiscard]] Saved summarise(const Capture& capture) const;
  /// Why the file holds less than was asked for.
  [[nodiscard]] std::vector<std::string> shortfalls(Span span, bool is_early) const;
  [[nodiscard]] bool is_writing() const;
  void update(const Incident& incident);
  void save_due();
  void save_next(bool is_early);
  /// Waits for the file that is being written, and reports it.
  void collect();

  core::Reader& reader_;
  History* history_;
  const WatchOptions& options_;
  const WatchHooks& hooks_;
  WatchTotals& totals_;
  Captures captures_;
  EventMatcher matcher_;
  Detector detector_;
  model::Batch batch_;
  std::set<std::uint64_t> saved_open_;
  std::optional<Saving> saving_;
};

}  // namespace shmtrace::capture
