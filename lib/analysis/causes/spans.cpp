#include "analysis/causes/spans.hpp"

namespace shmtrace::analysis {

std::uint32_t CauseLabels::of(CauseKind kind, std::string_view name) {
  constexpr std::size_t kMostNames = 16'384;
  auto found = labels_.find({kind, name});
  if (found == labels_.end() && causes_.size() >= kMostNames) {
    name = "(others)";
    found = labels_.find({kind, name});
  }
  if (found != labels_.end()) return found->second;
  const Cause& cause = causes_.emplace_back(Cause{kind, std::string(name)});
  return labels_[{kind, cause.name}] = static_cast<std::uint32_t>(causes_.size() - 1);
}

}  // namespace shmtrace::analysis
