// Remembers what a live source has given, so that the past outlasts the rings.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "model/ledger.hpp"
#include "model/source.hpp"

namespace shmtrace::capture {

/// Ticks, both included.
struct Span {
  std::uint64_t from = 0;
  std::uint64_t until = 0;

  [[nodiscard]] bool overlaps(const Span& other) const noexcept {
    return from <= other.until && other.from <= until;
  }
};

/// Passes a live source through, and keeps the newest of its records within a number of bytes.
/// Each lane is opened once.
class History : public model::LiveSource {
 public:
  History(model::LiveSource& live, std::uint64_t limit_bytes);
  ~History() override;

  [[nodiscard]] std::size_t lane_count() const override { return live_.lane_count(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;
  bool refresh(model::Reach reach) override { return live_.refresh(reach); }
  void refresh_metadata() override { live_.refresh_metadata(); }
  [[nodiscard]] std::uint64_t now() const override { return live_.now(); }

  void set_limit(std::uint64_t bytes) noexcept { limit_bytes_ = bytes; }
  /// Forgets the oldest records until the rest fit, but none from `pinned_from` on. The moments
  /// that `moments()` gives, in rising order, are spared while they take a quarter of the limit.
  void trim(std::uint64_t pinned_from, const std::function<std::vector<std::uint64_t>()>& moments);
  /// Whether what is pinned has grown to twice the limit.
  [[nodiscard]] bool is_strained() const noexcept { return bytes_ / 2 > limit_bytes_; }
  /// The time of the newest event that has been forgotten, or 0.
  [[nodiscard]] std::uint64_t forgotten_until() const noexcept { return forgotten_until_; }

  /// At least the records from `from` on, with a copy of the metadata; what is missing is a loss.
  /// Another thread may read the result, and this one destroys it.
  [[nodiscard]] std::unique_ptr<model::Source> recall(std::uint64_t from,
                                                      model::Problems& problems);

 private:
  class Tee;
  class Recalled;
  struct Piece;
  using SharedPiece = std::shared_ptr<Piece>;

  struct Kept {
    std::deque<SharedPiece> spared;  ///< Older than `pieces`, with holes between them.
    std::deque<SharedPiece> pieces;
    model::Ledger ledger;
  };

  void add(Kept& lane, model::Record records);
  Kept* lane_with_oldest();
  void forget(SharedPiece piece);

  model::LiveSource& live_;
  std::uint64_t limit_bytes_;
  std::deque<Kept> lanes_;
  std::vector<model::Words> unused_;  ///< Reusing them saves faulting in fresh pages.
  std::uint64_t bytes_ = 0;
  std::uint64_t spared_bytes_ = 0;
  std::uint64_t additions_ = 0;
  std::uint64_t forgotten_until_ = 0;
};

}  // namespace shmtrace::capture
