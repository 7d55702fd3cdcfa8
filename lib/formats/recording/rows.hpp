#pragma once

#include <array>
#include <span>
#include <vector>

#include "formats/recording/planes.hpp"
#include "model/address_map.hpp"
#include "model/run.hpp"

namespace shmtrace::recording {

inline constexpr std::size_t kMaxChunkWords = std::size_t{1} << 17;

/// The records of one chunk, sorted into rows by shape: tracepoint, length and flags. It is filled
/// in the one walk over them that a recorder makes, and keeps its buffers for the next chunk.
class Rows {
 public:
  struct alignas(64) Shape {
    std::uint32_t header = 0;  ///< The low half of its records' header.
    std::uint32_t stride = 0;
    std::uint64_t* next = nullptr;
    const std::uint64_t* last_start = nullptr;  ///< A row after this would not fit.
    model::Words buffer;

    [[nodiscard]] const std::uint64_t* rows() const noexcept { return buffer.data(); }
    [[nodiscard]] std::size_t count() const noexcept {
      return static_cast<std::size_t>(next - rows()) / stride;
    }
  };

  Rows() = default;
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  /// Adds what model::first_run() would give, and returns that.
  model::Run add(model::Record records, std::size_t enough_words);
  void clear();

  [[nodiscard]] std::span<const Shape> shapes() const noexcept { return {shapes_.data(), used_}; }
  /// Each record's shape.
  [[nodiscard]] std::span<const std::uint16_t> order() const noexcept {
    return {order_.data(), records_};
  }
  [[nodiscard]] std::size_t words() const noexcept { return words_; }
  [[nodiscard]] std::size_t allocated_words() const noexcept { return allocated_words_; }

  /// Calls `visit(header, tsc)` for each record in turn.
  template <class Visit>
  void for_each(Visit visit) const {
    std::vector<const std::uint64_t*> next;
    for (const Shape& shape : shapes()) next.push_back(shape.rows());
    std::uint64_t tsc = 0;
    for (const std::uint16_t index : order()) {
      const std::uint64_t* row = next[index];
      next[index] += shapes_[index].stride;
      visit(row[0], tsc += unzigzag(row[kTimeWord]));
    }
  }

 private:
  [[nodiscard]] static std::size_t place_of(std::uint32_t header) noexcept {
    return (header ^ header >> 11) % kPlaces;
  }
  std::uint16_t find_shape(std::uint32_t header);
  void add_one(std::uint16_t index, const std::uint64_t* record);
  void add_common(const std::uint64_t*& at, const std::uint64_t* end,
                  const std::uint64_t* readable_end, model::Run& run);

  static constexpr std::size_t kPlaces = 1024;
  struct Recent {
    std::uint32_t header = 0;  ///< No record has 0, and only events get here.
    std::uint32_t index = 0;
  };
  std::array<Recent, kPlaces> recent_{};
  model::AddressMap<std::uint16_t> index_of_;
  std::vector<Shape> shapes_;
  std::size_t used_ = 0;
  model::RawVector<std::uint16_t> order_;
  std::size_t records_ = 0;
  std::size_t words_ = 0;
  std::size_t allocated_words_ = 0;
  std::uint64_t last_tsc_ = 0;
};

}  // namespace shmtrace::recording
