// Turns rows into an event chunk.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "formats/recording/format.hpp"
#include "formats/recording/rows.hpp"
#include "model/outline.hpp"

namespace shmtrace::recording {

/// Which of a lane's planes are worth zstd's time, as measured on one of its chunks.
struct PlanePlan {
  /// By shape and byte: the plane's size after zstd, over its size as bit slices.
  std::unordered_map<std::uint64_t, float> ratios;
  float least_sliced_ratio = 0;
};

/// Reuses its buffers from call to call.
class Encoder {
 public:
  /// Sets `chunk` to a whole one, whose payload starts with `position`. Without a plan it has the
  /// encoding of format 1.0. A hurried one is made faster, and is larger.
  void encode(std::uint32_t lane, std::string_view position, const Rows& rows,
              const PlanePlan* plan, bool is_hurried, std::string& chunk);
  /// How many events of that chunk have an object, by shape.
  [[nodiscard]] const std::vector<model::BeginCount>& objects() const noexcept { return objects_; }
  /// The plan that slices the most planes and leaves the chunk about as small as it is without one.
  /// It takes as long as a few chunks do.
  [[nodiscard]] std::shared_ptr<const PlanePlan> make_plan(const Rows& rows);

 private:
  /// Bytes that are appended without being cleared first.
  class Buffer {
   public:
    /// No pointer into it moves until that many more are added.
    void reserve(std::size_t more) {
      if (size_ + more > bytes_.size()) bytes_.resize(2 * (size_ + more));
    }
    std::uint8_t* end() noexcept { return bytes_.data() + size_; }
    std::uint8_t* extend(std::size_t count) noexcept {
      return bytes_.data() + std::exchange(size_, size_ + count);
    }
    void add_number(std::uint64_t value) noexcept;
    void clear() noexcept { size_ = 0; }
    [[nodiscard]] std::string_view view() const noexcept {
      return {reinterpret_cast<const char*>(bytes_.data()), size_};
    }

   private:
    model::RawVector<std::uint8_t> bytes_;
    std::size_t size_ = 0;
  };
  struct Plane {
    std::uint64_t key;
    std::size_t offset;
    std::size_t bytes;
  };

  void lay_out(std::string_view position, const Rows& rows, const PlanePlan* plan, float least);
  /// Writes all of a column but its planes' bytes, and sets `planes` to where those belong.
  void start_column(std::uint64_t key, std::uint64_t first, std::uint64_t bits, std::size_t count,
                    std::uint8_t** planes);
  void add_order(std::span<const std::uint16_t> order);
  void add_shape(const Rows::Shape& shape);
  void slice_waiting(std::size_t plane_bytes);

  ChunkCodec codec_;
  const PlanePlan* plan_ = nullptr;
  float least_sliced_ratio_ = 0;
  Buffer head_;
  Buffer slices_;
  Buffer waiting_;             ///< Planes that are about to be sliced.
  std::vector<Plane> planes_;  ///< Those in the head.
  std::vector<model::BeginCount> objects_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint8_t*> targets_;
};

}  // namespace shmtrace::recording
