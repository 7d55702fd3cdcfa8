// Encodes event chunks, on the caller's thread or on others.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "formats/recording/encoder.hpp"
#include "model/ledger.hpp"
#include "model/outline.hpp"

namespace shmtrace::recording {

class Writer;

/// One event chunk on its way to the file.
struct Job {
  Writer* writer = nullptr;
  std::uint32_t lane = 0;  ///< As file_lane() gives it.
  model::Ledger before;    ///< Where its lane stands without it.
  model::Ledger after;
  Rows rows;
  model::Stretch stretch;
  bool is_hurried = false;
  bool renews_plan = false;
  std::shared_ptr<const PlanePlan> plan;

  // What packing gives.
  std::string chunk;
  std::vector<model::BeginCount> objects;  ///< The events that have one, by tracepoint.
};

/// What an event chunk starts with, so that it reads without those before it.
[[nodiscard]] std::string encode_position(const model::Ledger& ledger);

/// Jobs come out in the order in which they went in. One thread makes all the calls.
class Packer {
 public:
  Packer() = default;
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  ~Packer() { set_helpers(0); }

  /// Replaces the other threads by that many, which inherit the caller's choice of CPUs.
  void set_helpers(std::size_t count);

  void add(std::unique_ptr<Job> job);
  /// The oldest job, if it is packed. If too many are waiting, or with `finishes`, this sees to it
  /// that it is. Null otherwise.
  [[nodiscard]] std::unique_ptr<Job> take(bool finishes);

 private:
  struct Entry {
    std::unique_ptr<Job> job;
    bool is_packed = false;
    std::exception_ptr failure = nullptr;
  };

  void help();
  void pack_next(std::unique_lock<std::mutex>& lock, Encoder& encoder);

  Encoder encoder_;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_packed_;
  std::deque<Entry> entries_;
  std::size_t started_ = 0;  ///< That many of the first entries.
  bool is_stopping_ = false;
};

}  // namespace shmtrace::recording
