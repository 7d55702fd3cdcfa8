// One object with its ancestors and descendants, and what those waited for.
#pragma once

#include <memory>
#include <unordered_set>

#include "read/core/awaited.hpp"
#include "read/core/query.hpp"

namespace shmtrace::core {

class Reader;

/// Knows the ancestors beforehand, and learns the descendants as they begin.
class Family {
 public:
  explicit Family(const ObjectKey& key) : key_(key) {}

  /// Takes every event, in order.
  [[nodiscard]] bool includes(const model::Event& event, const model::Schema& schema);
  /// Among those that have begun so far.
  [[nodiscard]] bool includes(model::ObjectId id) const {
    return descendants_.contains(id.bits()) || ancestors_.contains(id.bits());
  }

  /// When its outermost ancestor began, and when the object did.
  [[nodiscard]] std::uint64_t first_tsc() const noexcept { return first_tsc_; }
  [[nodiscard]] std::uint64_t begin_tsc() const noexcept { return begin_tsc_; }

 private:
  friend class FamilySearch;

  ObjectKey key_;
  std::uint64_t first_tsc_ = UINT64_MAX;
  std::uint64_t begin_tsc_ = 0;
  std::unordered_set<std::uint64_t> ancestors_;
  std::unordered_set<std::uint64_t> awaited_;
  std::unordered_set<std::uint64_t> descendants_;  ///< With the object itself.
};

/// Finds the relatives that may begin before the object, in a pass of its own.
class FamilySearch {
 public:
  /// A chain of retries may be as long as the trace. At least this many ancestors are kept.
  static constexpr std::size_t kSureAncestors = 1024;

  /// `schema` must outlive it.
  FamilySearch(const ObjectKey& key, const model::Schema& schema);

  void take(const Reader& reader, const model::Batch& batch);
  [[nodiscard]] bool has_found() const noexcept { return family_.first_tsc_ != UINT64_MAX; }
  /// Throws Error unless it has, and warns if there were too many ancestors.
  [[nodiscard]] Family finish(const Reader& reader) &&;

 private:
  /// An object that has had a child. Children share it.
  struct Ancestor {
    model::ObjectId id;
    std::shared_ptr<const Ancestor> parent;
    std::size_t depth;
    bool lacks_ancestors;
  };
  using Lineage = std::shared_ptr<const Ancestor>;
  struct Kin {
    Lineage above;
    Lineage own;
  };

  [[nodiscard]] static Lineage extend(Lineage above, model::ObjectId id);

  Family family_;
  AwaitedSearch awaited_;
  std::vector<Kin> kin_;  ///< By Life::slot.
  bool lacks_ancestors_ = false;
};

}  // namespace shmtrace::core
