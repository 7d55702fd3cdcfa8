// The first pass: what is typical of each type of request, of each place and of each thread.
#pragma once

#include <memory>

#include "analysis/why/pause_clock.hpp"
#include "analysis/why/places.hpp"
#include "analysis/why/why.hpp"
#include "read/core/pass.hpp"

namespace shmtrace::analysis::why {

/// What the second pass looks for in one type of request. Times are in ticks unless named.
struct Plan {
  std::uint16_t type = 0;
  std::uint64_t count = 0;
  std::uint64_t tail_count = 0;
  std::uint64_t p50_ns = 0;
  std::uint64_t threshold = 0;     ///< Within 0.4%.
  std::uint64_t least_delay = 0;   ///< Less excess in one place is no delay.
  std::uint64_t sample_below = 0;  ///< Of the other requests, those with a lower hash are kept.
  Places places = {};              ///< In the order of their keys, and closed.
  std::vector<std::uint64_t> typical = {};        ///< By place.
  std::vector<std::uint64_t> visitors = {};       ///< By place.
  std::vector<std::uint64_t> least_silence = {};  ///< By Stream::index; the most with a heartbeat.
  std::vector<bool> has_heartbeat = {};           ///< Likewise.
};

struct Plans {
  std::vector<Plan> plans;  ///< For the types that have enough requests.
  std::vector<Remark> remarks;
};

class Survey : public core::Analysis {
 public:
  /// As for Paths.
  explicit Survey(const std::vector<bool>& is_request)
      : is_request_(is_request), paths_(is_request) {}

  void consume(const core::Reader& reader, const model::Batch& batch) override;
  [[nodiscard]] std::unique_ptr<Analysis> fresh() const override {
    return std::make_unique<Survey>(is_request_);
  }
  void merge(Analysis&& later) override;
  [[nodiscard]] bool can_split() const override { return true; }
  void warm_up(const core::Reader& reader, const model::Batch& batch) override;
  void hand_over(Analysis& later, std::span<const core::SlotMove> moves) override {
    paths_.hand_over(static_cast<Survey&>(later).paths_, moves);
  }
  [[nodiscard]] Plans snapshot(const core::Reader& reader, const WhyRequest& request) const;

 private:
  struct Visitor;
  struct OfType {
    model::Distribution latencies{};  ///< In nanoseconds, so that they are those of `latency`.
    Places places;
    std::vector<model::Distribution> times;  ///< By place, of the requests that have any there.
    std::uint64_t cut = 0;
  };
  static constexpr unsigned kPauseBits = 2;
  struct OfThread {
    std::array<std::uint64_t, 64 << kPauseBits> pauses = {};  ///< By Distribution::bucket_of().
    bool has_heartbeat = false;

    [[nodiscard]] std::uint64_t usual_pause(std::uint64_t slowest_request) const;
  };

  OfType& of_type(std::uint16_t type);
  [[nodiscard]] Plan plan_for(std::uint16_t type, std::uint64_t long_types,
                              const model::TimeScale& scale, const WhyRequest& request) const;

  std::vector<bool> is_request_;
  Paths paths_;
  PauseClock clock_;
  std::vector<std::unique_ptr<OfType>> types_;
  std::vector<OfThread> threads_;
  std::array<std::uint64_t, Places::kMost + 1> spent_ = {};  ///< By the request at hand.
  std::array<std::uint32_t, Places::kMost + 2> visited_ = {};
  std::uint64_t events_ = 0;
  std::uint64_t inner_lost_events_ = 0;
  bool has_dropped_ = false;
};

}  // namespace shmtrace::analysis::why
