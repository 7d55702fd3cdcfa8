#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace shmtrace::model {

/// What a handle in an event's owner field meant from `since` to `until`, both included.
struct Owner {
  std::uint32_t handle = 0;
  std::uint64_t since = 0;
  std::uint64_t until = UINT64_MAX;
  std::string description;
  bool operator==(const Owner&) const = default;
};

class Owners {
 public:
  using Table = std::map<std::pair<std::uint32_t, std::uint64_t>, Owner>;

  /// Adds an owner, or replaces the one with its handle and `since`.
  void add(Owner owner);

  /// Null if the trace does not say what the handle meant at that time.
  [[nodiscard]] const Owner* find(std::uint32_t handle, std::uint64_t tsc) const;

  /// The first and last time around `tsc` for which find() gives the same.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> steady_range(std::uint32_t handle,
                                                                     std::uint64_t tsc) const;

  [[nodiscard]] const Table& all() const noexcept { return table_; }
  /// Rises with every change, for those who keep what find() gave.
  [[nodiscard]] std::uint64_t version() const noexcept { return version_; }
  /// Those added or replaced since version() was `version`.
  [[nodiscard]] std::vector<const Owner*> changed_since(std::uint64_t version) const;

  /// Bounds the memory of a reader that runs for days: once there are very many owners, this keeps
  /// the newest of each slot and the latest few thousand.
  void forget_old();

 private:
  Table table_;
  std::map<std::uint64_t, Table::key_type> changes_;
  std::uint64_t version_ = 0;
};

}  // namespace shmtrace::model
