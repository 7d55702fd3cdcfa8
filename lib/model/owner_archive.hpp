#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "base/file.hpp"
#include "model/owner.hpp"

namespace shmtrace::model {

/// Owners in temporary files, so that those long gone take no memory.
///
/// Invariant: each file is sorted and under half as long as the one before, so a search reads few.
class OwnerArchive {
 public:
  /// `owners` are sorted by handle and `since`, and none changed after `version`.
  void add(std::span<const Owner* const> owners, std::uint64_t version);
  /// Adds to what newer owners say of that moment. Any thread may call.
  void complete(OwnerAround& around, std::uint32_t handle, std::uint64_t tsc) const;
  /// As Owners::for_each_since().
  void for_each_since(std::uint64_t version, const OwnerVisitor& visit) const;

 private:
  using Key = std::pair<std::uint32_t, std::uint64_t>;
  struct Row {
    std::uint32_t handle;
    std::uint32_t text_bytes;
    std::uint64_t since;
    std::uint64_t until;
    std::uint64_t text_offset;
    [[nodiscard]] Key key() const noexcept { return {handle, since}; }
  };

  /// Rows in a file, read and written a page at a time.
  class Sorted {
   public:
    explicit Sorted(std::uint64_t newest_version) : version(newest_version) {}
    void push(const Row& row);
    void finish();
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] Row at(std::size_t index) const;
    [[nodiscard]] std::size_t upper_bound(const Key& key) const;

    std::uint64_t version;

   private:
    File file_ = File::temporary("a temporary list of owners in $TMPDIR");
    std::size_t size_ = 0;
    std::vector<Key> first_keys_;  ///< Of each page.
    mutable std::vector<Row> page_;
    mutable std::size_t page_number_ = SIZE_MAX;
  };

  void merge_last_two();
  [[nodiscard]] Owner owner_of(const Row& row) const;

  File texts_ = File::temporary("a temporary list of owners in $TMPDIR");
  std::uint64_t text_bytes_ = 0;
  std::vector<Sorted> files_;  ///< Oldest first.
  mutable std::recursive_mutex mutex_;
};

}  // namespace shmtrace::model
