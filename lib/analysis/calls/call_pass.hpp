// One pass over a trace's calls, and over the events that happened within them.
#pragma once

#include <functional>

#include "analysis/calls/calls.hpp"

namespace shmtrace::analysis {

/// Given an object, it selects what the threads of that object and its relatives did during its
/// life.
class CallPass {
 public:
  /// `stack` is null if the event's thread has made no call.
  using Other = std::function<void(const model::Event&, const CallStack* stack)>;

  /// Throws UsageError or Error for a wrong selection.
  CallPass(const core::TraceSet& traces, const core::Query& query);

  /// `other` takes the selected events that are no entry or exit. Returns the number that are.
  std::uint64_t run(CallVisitor& visitor, const Other& other = {});

  [[nodiscard]] const core::Reader& reader() const noexcept { return reader_; }

 private:
  struct ObjectSpan {
    std::uint64_t begin = UINT64_MAX;
    std::uint64_t end = UINT64_MAX;
    std::set<std::uint32_t> streams = {};
    std::set<std::uint32_t> tids = {};

    [[nodiscard]] bool holds(const model::Event& event) const;
  };
  static ObjectSpan find_span(const core::TraceSet& traces, const core::Query& query);

  std::optional<ObjectSpan> span_;
  core::Reader reader_;
};

}  // namespace shmtrace::analysis
