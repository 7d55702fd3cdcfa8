// Finds the parent of a command that is one part of a larger I/O, and so does not name it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/life.hpp"

namespace shmtrace::core {

/// Follows Rules::Splitting. A part belongs to its thread's oldest open carrier that has no command
/// at that block yet, and whose I/O goes the same way and covers it.
class SplitParents {
 public:
  /// For a begin that has no parent. The result may have been cut since.
  [[nodiscard]] const model::Life* parent_of(const model::Event& begin);
  /// After the tracker has given a begin its life.
  void note(const model::Event& begin);

  /// Whether it holds anything that a later event may need.
  [[nodiscard]] bool is_in_use() const noexcept { return !carriers_.empty(); }

 private:
  struct Extent {
    bool is_write;
    std::uint64_t first;
    std::uint64_t count;
  };
  enum class Part : std::uint8_t { none, io, carrier, command };
  struct Shape {
    Part part = Part::none;
    std::array<std::optional<std::size_t>, 4> arguments = {};
  };
  /// Of an I/O or its carrier.
  struct Known {
    model::ObjectId id{};
    Extent extent{};
    std::vector<std::uint64_t> taken = {};  ///< The first blocks of its commands.
  };
  struct Carrier {
    const model::Life* life;
    model::ObjectId id;  ///< The life is another's once it differs.
    [[nodiscard]] bool is_open() const noexcept {
      return life->id == id && life->outcome == model::Outcome::open;
    }
  };

  const Shape& shape_of(const model::Tracepoint& tracepoint);
  [[nodiscard]] std::optional<Extent> extent_of(const model::Event& begin);
  Known& known_of(const model::Life& life);

  std::vector<std::optional<Shape>> shapes_;    ///< By Tracepoint::index.
  std::vector<Known> known_;                    ///< By Life::slot.
  std::vector<std::vector<Carrier>> carriers_;  ///< By Stream::index, oldest first.
};

}  // namespace shmtrace::core
