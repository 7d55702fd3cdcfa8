#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "model/owner.hpp"

namespace shmtrace::model {

class OwnerArchive;

/// Every owner of a trace. Memory holds the newest of each slot and the latest few thousand; the
/// others move to a temporary file. Several threads may look owners up while none adds one.
class Owners {
 public:
  /// Adds an owner, or replaces the one with its handle and `since`.
  void add(Owner owner);

  /// Nothing if the trace does not say what the handle meant at that time.
  [[nodiscard]] std::optional<Owner> find(std::uint32_t handle, std::uint64_t tsc) const;

  /// The first and last time around `tsc` for which find() gives the same.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> steady_range(std::uint32_t handle,
                                                                     std::uint64_t tsc) const;

  [[nodiscard]] bool empty() const noexcept { return table_.empty(); }
  /// Rises with every change, for those who keep what find() gave.
  [[nodiscard]] std::uint64_t version() const noexcept { return version_; }
  /// Visits at least those added or replaced since version() was `version`; so all of them for 0.
  /// Of two visits with one handle and `since`, the later holds.
  void for_each_since(std::uint64_t version, const OwnerVisitor& visit) const;

  /// For a reader that runs for days: drops the old owners instead of filing them.
  void forget_old();

 private:
  using Key = std::pair<std::uint32_t, std::uint64_t>;
  struct Entry {
    Owner owner;
    std::uint64_t version = 0;
  };
  using Table = std::map<Key, Entry>;

  [[nodiscard]] OwnerAround around(std::uint32_t handle, std::uint64_t tsc) const;
  Table take_old();

  Table table_;
  std::map<std::uint64_t, Key> by_version_;
  std::shared_ptr<OwnerArchive> archive_;
  std::uint64_t version_ = 0;
};

}  // namespace shmtrace::model
