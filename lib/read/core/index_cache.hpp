// Keeps outlines and checkpoints in a folder, from one command to the next.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/outline.hpp"

namespace shmtrace::core {

/// It never fails. A file that is missing, damaged or another trace's is as good as none, and what
/// cannot be stored is not.
class IndexCache {
 public:
  /// Past this, the files that were used longest ago are removed.
  static constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;

  /// It does nothing if either is empty.
  IndexCache(const std::string& folder, const std::string& identity) noexcept
      : folder_(folder), identity_(identity) {}

  [[nodiscard]] std::optional<model::Outline> load_outline(std::size_t lanes) const;
  [[nodiscard]] std::vector<model::Checkpoint> load_checkpoints(const std::string& rules) const;
  void store_outline(const model::Outline& outline) const noexcept;
  void store_checkpoints(const std::string& rules,
                         const std::vector<model::Checkpoint>& checkpoints) const noexcept;

 private:
  template <class Parse>
  [[nodiscard]] auto load(const std::string& part, Parse parse) const;
  template <class Encode>
  void store(const std::string& part, Encode encode) const noexcept;
  [[nodiscard]] std::string path_of(const std::string& key) const;
  void make_room() const;

  const std::string& folder_;
  const std::string& identity_;
};

}  // namespace shmtrace::core
