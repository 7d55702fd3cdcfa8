// What an analysis is, and the pass that feeds several of them at once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "read/core/reader.hpp"

namespace shmtrace::core {

/// A value that consumes batches and merges with the same analysis of a later part of the trace.
/// Each kind also has a snapshot(), which gives what it has so far as plain data. So the same code
/// serves a file, a slice of one, and a live process.
class Analysis {
 public:
  virtual ~Analysis() = default;

  /// Takes the batch that `reader` gave last.
  virtual void consume(const Reader& reader, const model::Batch& batch) = 0;
  /// One of the same kind and settings that has consumed nothing.
  [[nodiscard]] virtual std::unique_ptr<Analysis> fresh() const = 0;
  /// `later` came from fresh(), and has consumed what follows this one's last batch. This one then
  /// goes on from where `later` stood.
  virtual void merge(Analysis&& later) = 0;

  // For slices of time on other threads. They share the schema and the streams.

  /// Whether a fresh() one may start now. It may be asked again.
  [[nodiscard]] virtual bool can_split() const { return false; }
  /// Takes the batches before a slice, which an earlier part counts. They hold the whole past of
  /// every object that has an event in the slice, and the first of them have no objects at all.
  virtual void warm_up(const Reader& /*reader*/, const model::Batch& /*batch*/) {}
  /// If not, the slice is read again by this one.
  [[nodiscard]] virtual bool can_merge(const Analysis& /*later*/) const { return true; }
  /// Before merge(), for tables by Life::slot: the objects in flight that `later` never met get
  /// these slots among its own.
  virtual void hand_over(Analysis& /*later*/, std::span<const SlotMove> /*moves*/) {}

  // For processes that have nothing to do with each other, and so need no common order.

  /// Whether each fresh() one may take some processes alone, on any thread.
  [[nodiscard]] virtual bool can_take_processes_apart() const { return false; }
  /// `others` came from fresh(), and has consumed all of some later processes.
  virtual void merge_processes(Analysis&& /*others*/) {}
};

/// Reads to the end, on several threads where the query allows it and the trace is long. The
/// results are the same on any number.
void run_pass(Reader& reader, const std::vector<Analysis*>& analyses);

}  // namespace shmtrace::core
