#include "model/distribution.hpp"

#include <algorithm>
#include <utility>

namespace shmtrace::model {

void Distribution::add_slowly(std::uint64_t ns) {
  values_.push_back(ns);
  if (count_ > exact_values_ || !buckets_.empty()) widen();
}

void Distribution::add(const Distribution& other) {
  for (const std::uint64_t value : other.values_) add(value);
  if (other.buckets_.empty()) return;
  count_ += other.count_;
  sum_ += other.sum_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  widen();
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) {
    buckets_[other.first_bucket_ - first_bucket_ + i] += other.buckets_[i];
  }
}

void Distribution::widen() {
  const auto first = static_cast<std::uint32_t>(bucket_of(min_));
  // Sized exactly, since a trace may have thousands of these.
  std::vector<std::uint64_t> wider(bucket_of(max_) - first + 1);
  if (!buckets_.empty()) std::ranges::copy(buckets_, wider.begin() + (first_bucket_ - first));
  for (const std::uint64_t value : std::exchange(values_, {})) ++wider[bucket_of(value) - first];
  buckets_ = std::move(wider);
  first_bucket_ = first;
}

std::uint64_t Distribution::at_rank(std::uint64_t rank) const {
  if (rank <= 1) return min_;
  if (rank >= count_) return max_;
  if (buckets_.empty()) {
    std::vector<std::uint64_t> values = values_;
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank - 1));
    return values[rank - 1];
  }
  std::size_t index = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank;) seen += buckets_[++index];
  const std::uint64_t low = std::max(floor_of(first_bucket_ + index), min_);
  const std::uint64_t high = std::min(floor_of(first_bucket_ + index + 1) - 1, max_);
  return low + (high - low) / 2;
}

Statistics Distribution::statistics() const {
  if (count_ == 0) return {};
  const auto percentile = [&](unsigned per_mille) {
    return at_rank(nearest_rank(count_, per_mille));
  };
  return {.count = count_,
          .min_ns = min_,
          .mean_ns = static_cast<std::uint64_t>(sum_ / count_),
          .p50_ns = percentile(500),
          .p90_ns = percentile(900),
          .p99_ns = percentile(990),
          .p999_ns = percentile(999),
          .max_ns = max_};
}

std::vector<Distribution::Bin> Distribution::histogram(unsigned bits) const {
  std::vector<Bin> bins;
  if (count_ == 0) return bins;
  const std::size_t first = bucket_of(min_, bits);
  for (std::size_t bin = first; bin <= bucket_of(max_, bits); ++bin) {
    bins.push_back({floor_of(bin, bits), floor_of(bin + 1, bits) - 1, 0});
  }
  for (const std::uint64_t value : values_) ++bins[bucket_of(value, bits) - first].count;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    bins[bucket_of(floor_of(first_bucket_ + i), bits) - first].count += buckets_[i];
  }
  return bins;
}

}  // namespace shmtrace::model
