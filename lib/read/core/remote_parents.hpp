// What the tracker needs to know to find a parent in any process.
#pragma once

#include <map>
#include <vector>

#include "model/schema.hpp"

namespace shmtrace::core {

class RemoteParents {
 public:
  explicit RemoteParents(const model::Schema& schema) : schema_(schema) {}

  /// Each type, of any process, that this tracepoint's objects may have a remote parent of.
  [[nodiscard]] const std::vector<model::Tracepoint::Parent>& types_for(
      const model::Tracepoint& tracepoint);
  /// The type of a joined parent.
  [[nodiscard]] std::uint16_t type_of(const model::JoinedParent& parent) const;

  void take_loss(const model::Event& loss);
  /// Whether a process may have begun an object at `tsc` that its trace does not show.
  [[nodiscard]] bool is_blind(std::uint32_t process, std::uint64_t tsc) const noexcept {
    return process < blind_until_.size() && tsc < blind_until_[process];
  }

  /// Counts an object that is left without a parent, since several could be it.
  void count_ambiguous(std::uint16_t type, bool is_by_loss) {
    ++ambiguous_[{schema_.pooled(type), is_by_loss}];
  }
  /// Counts one whose id was open in some process, or in none.
  void count_search(const model::Tracepoint& begin, bool is_found) {
    Searches& searches = searches_[begin.pooled_type];
    ++(is_found ? searches.found : searches.failed);
    searches.begin = &begin;
  }
  void report(model::Problems& problems) const;

 private:
  struct Searches {
    const model::Tracepoint* begin = nullptr;
    std::uint64_t found = 0;
    std::uint64_t failed = 0;
  };

  const model::Schema& schema_;
  std::size_t known_types_ = 0;
  std::vector<std::optional<std::vector<model::Tracepoint::Parent>>> types_;  ///< By tracepoint.
  std::vector<std::uint64_t> blind_until_;
  std::map<std::pair<std::uint16_t, bool>, std::uint64_t> ambiguous_;
  std::map<std::uint16_t, Searches> searches_;  ///< By pooled type.
};

}  // namespace shmtrace::core
