// Names owners so that those which a format knows to be different never share a name.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "read/core/connections.hpp"
#include "read/core/trace_set.hpp"

namespace shmtrace::analysis {

/// Any thread may ask.
class OwnerLabels {
 public:
  explicit OwnerLabels(const core::TraceSet& traces);

  /// As model::owner_name(), with a numbered owner's id if another has the same description.
  [[nodiscard]] std::string of(const model::Event& event) const;

  /// Whether this tracepoint's owner is only a queue's number, which connection_of() improves on.
  [[nodiscard]] static bool names_queue(const model::Tracepoint& tracepoint) noexcept {
    return tracepoint.rules->wire != nullptr && tracepoint.name == tracepoint.rules->wire->submit;
  }
  /// "q01 connection 3". The first call for a process reads its trace.
  [[nodiscard]] std::string connection_of(const model::Event& event) const;

 private:
  struct OfProcess {
    model::Source* source = nullptr;
    std::map<std::string, std::uint32_t> handles;  ///< By description; 0 if several have it.
    mutable std::once_flag is_read;
    mutable std::optional<core::Connections> connections;
  };

  std::vector<OfProcess> processes_;
};

}  // namespace shmtrace::analysis
