// What an analysis is, and the pass that feeds several of them at once.
#pragma once

#include <memory>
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
  /// `later` came from fresh(), and has consumed what follows this one's last batch.
  virtual void merge(Analysis&& later) = 0;
};

/// Reads to the end.
inline void run_pass(Reader& reader, const std::vector<Analysis*>& analyses) {
  for (model::Batch batch; reader.next(batch);) {
    for (Analysis* analysis : analyses) analysis->consume(reader, batch);
  }
}

}  // namespace shmtrace::core
