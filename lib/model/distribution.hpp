// Percentiles of any number of durations, in bounded memory.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace shmtrace::model {

/// All zero without values.
struct Statistics {
  std::uint64_t count = 0;
  std::uint64_t min_ns = 0;
  std::uint64_t mean_ns = 0;
  std::uint64_t p50_ns = 0;
  std::uint64_t p90_ns = 0;
  std::uint64_t p99_ns = 0;
  std::uint64_t p999_ns = 0;
  std::uint64_t max_ns = 0;
};

/// The place, from 1, of the nearest-rank percentile among `count` sorted values.
[[nodiscard]] constexpr std::uint64_t nearest_rank(std::uint64_t count,
                                                   unsigned per_mille) noexcept {
  return static_cast<std::uint64_t>((__uint128_t{count} * per_mille + 999) / 1000);
}

/// Keeps the values themselves up to a limit, and then counts them in buckets, from which any
/// rank's value is known within 0.4%. Count, sum, minimum and maximum stay exact.
class Distribution {
 public:
  static constexpr std::uint32_t kExactValues = 4096;

  explicit Distribution(std::uint32_t exact_values = kExactValues) noexcept
      : exact_values_(exact_values) {}

  void add(std::uint64_t ns) {
    ++count_;
    sum_ += ns;
    min_ = ns < min_ ? ns : min_;
    max_ = ns > max_ ? ns : max_;
    const std::size_t index = bucket_of(ns) - first_bucket_;
    if (index < buckets_.size()) [[likely]] {
      ++buckets_[index];
    } else {
      add_slowly(ns);
    }
  }

  /// Adds all of another's values.
  void add(const Distribution& other);

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] double sum_ns() const noexcept { return static_cast<double>(sum_); }
  /// For the stages of one object, whose sum fits.
  [[nodiscard]] std::uint64_t exact_sum_ns() const noexcept {
    return static_cast<std::uint64_t>(sum_);
  }
  /// `rank` is from 1 to count().
  [[nodiscard]] std::uint64_t at_rank(std::uint64_t rank) const;
  [[nodiscard]] Statistics statistics() const;

  struct Bin {
    std::uint64_t from_ns;
    std::uint64_t to_ns;  ///< Included.
    std::uint64_t count;
  };
  /// Exact counts from the minimum to the maximum, with each doubling cut into 2^`bits` bins.
  /// `bits` is at most 7.
  [[nodiscard]] std::vector<Bin> histogram(unsigned bits) const;

  /// The place of `ns` on a scale that cuts each doubling into 2^`bits` equal buckets.
  [[nodiscard]] static constexpr std::size_t bucket_of(std::uint64_t ns,
                                                       unsigned bits = kBits) noexcept {
    const auto shift = static_cast<unsigned>(63 - std::countl_zero(ns | 1U << bits)) - bits;
    return (std::size_t{shift} << bits) + (ns >> shift);
  }
  /// The least value in a bucket.
  [[nodiscard]] static constexpr std::uint64_t floor_of(std::size_t bucket,
                                                        unsigned bits = kBits) noexcept {
    const std::size_t shift = (bucket >> bits) == 0 ? 0 : (bucket >> bits) - 1;
    return (bucket - (shift << bits)) << shift;
  }

 private:
  static constexpr unsigned kBits = 7;

  void add_slowly(std::uint64_t ns);
  /// Makes the buckets reach from the minimum to the maximum, and moves the values into them.
  void widen();

  __uint128_t sum_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t min_ = UINT64_MAX;
  std::uint64_t max_ = 0;
  std::vector<std::uint64_t> buckets_;  ///< From the minimum's to the maximum's, once in use.
  std::uint32_t first_bucket_ = 0;
  std::uint32_t exact_values_;
  std::vector<std::uint64_t> values_;  ///< Until then.
};

}  // namespace shmtrace::model
