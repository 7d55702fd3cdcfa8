// Drains live sources into a recording.
#pragma once

#include <deque>
#include <exception>
#include <functional>

#include "formats/recording/writer.hpp"
#include "model/source.hpp"

namespace shmtrace::capture {

struct RecordHooks {
  /// Asked between rounds, and may add processes. After a yes, the rest is drained.
  std::function<bool()> should_stop;
  /// Called a few times a second, when all that has been read is in the file.
  std::function<void()> on_flush = [] {};
};

/// Any number of processes, which come and go. One that has ended holds no file or ring any more.
class Recorder {
 public:
  Recorder(File file, std::uint64_t max_bytes, std::unique_ptr<model::LiveSource> first);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  void add(std::unique_ptr<model::LiveSource> source);
  /// Records until a hook says so, and finishes the recording. A process that cannot be read ends
  /// there, and its Error is passed on when the recording is finished.
  void run(const RecordHooks& hooks);

  /// Whether any process may still write.
  [[nodiscard]] bool is_running() const noexcept;
  /// One for each process, as they were added.
  [[nodiscard]] const std::deque<recording::Writer>& writers() const noexcept { return writers_; }

 private:
  class Drain;

  std::size_t run_round(model::Reach reach);

  std::vector<std::shared_ptr<model::TraceInfo>> infos_;
  std::deque<recording::Writer> writers_;
  std::vector<std::unique_ptr<Drain>> drains_;
  model::Words words_;
  bool has_new_lanes_ = false;
  std::exception_ptr failure_;
};

}  // namespace shmtrace::capture
