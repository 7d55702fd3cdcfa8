#include "formats/recording/encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "formats/recording/bit_slices.hpp"

namespace shmtrace::recording {
namespace {

constexpr std::size_t kMostNumberBytes = 10;
/// A shorter plane says little of the next chunk's, and costs zstd little.
constexpr std::size_t kLeastSlicedBytes = 128;
/// Below this ratio zstd finds long matches, so it is quick even for one in a hurry.
constexpr float kHurriedRatio = 0.25F;

constexpr std::size_t column_room(std::size_t count) { return kMostNumberBytes + 2 + 8 * count; }

/// `bits` are those in which any row differs from the first.
std::size_t count_objects(const Rows::Shape& shape, std::span<const std::uint64_t> bits) {
  constexpr std::size_t kObjectWord = 2;
  if ((shape.header & SHMTRACE_RECORD_ZERO_IS_OBJECT) != 0) return shape.count();
  if ((shape.header & SHMTRACE_RECORD_OBJECT) == 0 || bits.size() <= kObjectWord) return 0;
  if ((shape.rows()[kObjectWord] & ~bits[kObjectWord]) != 0) return shape.count();
  std::size_t count = 0;
  for (const std::uint64_t* row = shape.rows(); row != shape.next; row += shape.stride)
    count += row[kObjectWord] != 0 ? 1 : 0;
  return count;
}

}  // namespace

void Encoder::Buffer::add_number(std::uint64_t value) noexcept {
  for (; value >= 0x80; value >>= 7) *extend(1) = static_cast<std::uint8_t>(value | 0x80);
  *extend(1) = static_cast<std::uint8_t>(value);
}

void Encoder::start_column(std::uint64_t key, std::uint64_t first, std::uint64_t bits,
                           std::size_t count, std::uint8_t** planes) {
  head_.add_number(first);
  if (count == 1) return;
  std::uint8_t& mask = *head_.extend(1) = 0;
  if (bits == 0) return;
  std::uint8_t unused = 0;
  std::uint8_t& sliced_mask = plan_ != nullptr ? *head_.extend(1) = 0 : unused;
  const auto is_sliced = [&](std::uint64_t plane_key) {
    if (plan_ == nullptr || count <= kLeastSlicedBytes) return false;
    const auto found = plan_->ratios.find(plane_key);
    return found != plan_->ratios.end() && found->second >= least_sliced_ratio_;
  };
  for (unsigned byte = 0; byte < 8; ++byte) {
    if (((bits >> (8 * byte)) & 0xff) == 0) continue;
    mask |= static_cast<std::uint8_t>(1U << byte);
    if (is_sliced(key + byte)) {
      sliced_mask |= static_cast<std::uint8_t>(1U << byte);
      planes[byte] = waiting_.extend(count - 1);
    } else {
      planes_.push_back({key + byte, head_.view().size(), count - 1});
      planes[byte] = head_.extend(count - 1);
    }
  }
}

void Encoder::slice_waiting(std::size_t plane_bytes) {
  const std::string_view waiting = waiting_.view();
  for (std::size_t at = 0; at < waiting.size(); at += plane_bytes) {
    slices_.reserve(slice_room(plane_bytes));
    slices_.extend(slice_bits({reinterpret_cast<const std::uint8_t*>(&waiting[at]), plane_bytes},
                              slices_.end()));
  }
  waiting_.clear();
}

void Encoder::add_order(std::span<const std::uint16_t> order) {
  const std::span rest = order.subspan(1);
  std::uint16_t bits = 0;
  for (const std::uint16_t index : rest) bits |= index;
  head_.reserve(column_room(order.size()));
  waiting_.reserve(column_room(order.size()));
  std::array<std::uint8_t*, 8> planes{};
  start_column(0, order.front(), bits, order.size(), planes.data());
  for (unsigned byte = 0; byte < sizeof bits; ++byte) {
    if (planes[byte] == nullptr) continue;
    std::ranges::transform(rest, planes[byte], [byte](std::uint16_t index) {
      return static_cast<std::uint8_t>(index >> (8 * byte));
    });
  }
  slice_waiting(rest.size());
}

void Encoder::add_shape(const Rows::Shape& shape) {
  const std::size_t count = shape.count();
  const std::size_t words = abi::record_words(shape.header);
  bits_.resize(shape.stride);
  find_bits_in_use(shape.rows(), count, bits_);
  if (const std::size_t objects = count_objects(shape, bits_))
    objects_.push_back({model::record_id(shape.header), static_cast<std::uint32_t>(objects)});
  head_.reserve(words * column_room(count));
  waiting_.reserve(words * column_room(count));
  // The first column is the owner, which is the upper half of its word.
  constexpr unsigned kOwnerShift = SHMTRACE_RECORD_OWNER_SHIFT;
  targets_.assign(8 * std::size_t{shape.stride}, nullptr);
  const std::uint64_t key = std::uint64_t{shape.header} << 16;
  start_column(key, shape.rows()[0] >> kOwnerShift, bits_[0] >> kOwnerShift, count,
               &targets_[kOwnerShift / 8]);
  for (std::size_t word = 1; word < words; ++word)
    start_column(key + 8 * word, shape.rows()[word], bits_[word], count, &targets_[8 * word]);
  split_into_planes(shape.rows(), count, targets_);
  slice_waiting(count - 1);
}

void Encoder::lay_out(std::string_view position, const Rows& rows, const PlanePlan* plan,
                      float least) {
  plan_ = plan;
  least_sliced_ratio_ = least;
  head_.clear();
  slices_.clear();
  planes_.clear();
  objects_.clear();
  head_.reserve(position.size() + kMostNumberBytes * (1 + 2 * rows.shapes().size()));
  std::ranges::copy(position, head_.extend(position.size()));
  head_.add_number(rows.shapes().size());
  for (const Rows::Shape& shape : rows.shapes()) {
    head_.add_number(shape.header);
    head_.add_number(shape.count());
  }
  if (rows.shapes().empty()) return;
  add_order(rows.order());
  for (const Rows::Shape& shape : rows.shapes()) add_shape(shape);
}

void Encoder::encode(std::uint32_t lane, std::string_view position, const Rows& rows,
                     const PlanePlan* plan, bool is_hurried, std::string& chunk) {
  const float least = plan == nullptr ? 0 : plan->least_sliced_ratio;
  lay_out(position, rows, plan, is_hurried ? std::min(least, kHurriedRatio) : least);
  codec_.set_hurried(is_hurried);
  codec_.pack(ChunkKind::events, lane,
              {head_.view(), plan != nullptr ? std::optional(slices_.view()) : std::nullopt},
              chunk);
}

std::shared_ptr<const PlanePlan> Encoder::make_plan(const Rows& rows) {
  auto plan = std::make_shared<PlanePlan>();
  codec_.set_hurried(false);
  lay_out({}, rows, nullptr, 0);
  const std::size_t unplanned_bytes = codec_.packed_size(head_.view());
  for (const Plane& plane : planes_) {
    if (plane.bytes < kLeastSlicedBytes) continue;
    const std::string_view bytes = head_.view().substr(plane.offset, plane.bytes);
    slices_.reserve(slice_room(plane.bytes));
    const std::size_t sliced = slice_bits(
        {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}, slices_.end());
    plan->ratios[plane.key] =
        static_cast<float>(codec_.packed_size(bytes)) / static_cast<float>(sliced);
  }
  // Only the whole shows what is lost where zstd would match one plane with another.
  std::ptrdiff_t tried = 0;
  for (const float least : {kHurriedRatio, 0.6F, 0.9F}) {
    const std::ptrdiff_t chosen =
        std::ranges::count_if(plan->ratios, [&](const auto& each) { return each.second >= least; });
    if (chosen == 0 || chosen == std::exchange(tried, chosen)) continue;
    lay_out({}, rows, plan.get(), plan->least_sliced_ratio = least);
    const std::size_t bytes = codec_.packed_size(head_.view()) + slices_.view().size();
    if (bytes <= unplanned_bytes + unplanned_bytes / 64) return plan;
  }
  plan->least_sliced_ratio = std::numeric_limits<float>::infinity();
  return plan;
}

}  // namespace shmtrace::recording
