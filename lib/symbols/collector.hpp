// Attaches to a trace the names that its records and stacks need, so that a recording of it reads
// without the binaries.
#pragma once

#include <memory>

#include "model/record.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::symbols {

class Collector {
 public:
  explicit Collector(model::TraceInfo& info);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  /// Notes the locations in whole records. It costs nothing for a trace without the hooks.
  void add(model::Record records);
  /// Attaches the names that are new, with those of the stacks. Call it before the writer flushes.
  void attach();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shmtrace::symbols
