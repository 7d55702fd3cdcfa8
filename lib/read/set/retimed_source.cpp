#include "read/set/retimed_source.hpp"

#include "model/time_scale.hpp"
#include "model/wrapped_source.hpp"

namespace shmtrace::set {
namespace {

using model::ClockMap;

/// The first and the last tick stand for "no event on that side".
std::uint64_t map_bound(const ClockMap& clock, std::uint64_t tsc) {
  return tsc == 0 || tsc == UINT64_MAX ? tsc : clock.on_timeline(tsc);
}

class RetimedLane : public model::Lane {
 public:
  RetimedLane(std::unique_ptr<model::Lane> inner, const ClockMap& clock, bool is_for_kernel)
      : inner_(std::move(inner)), clock_(clock), is_for_kernel_(is_for_kernel) {}

  bool read(model::Words& out) override {
    std::size_t at = out.size();
    if (!inner_->read(out)) return false;
    for (std::size_t words = 0; at < out.size(); at += words) {
      words = abi::record_words(out[at]);
      const std::span record(&out[at], words);
      if (model::record_id(record[0]) == model::kThreadId) {
        is_kernels_ = model::read_thread(record).kind == model::ThreadKind::kernel;
      } else if (is_kernels_ || !is_for_kernel_) {
        map(record);
      }
    }
    return true;
  }

  void skip(std::size_t reads) override { inner_->skip(reads); }

 private:
  void map(std::span<std::uint64_t> record) const {
    const std::uint32_t id = model::record_id(record[0]);
    const std::uint64_t own = record[1];
    if (id == model::kLossId) [[unlikely]] {
      for (std::uint64_t& bound : record.subspan(1, record.size() > 2 ? 2 : 1))
        bound = map_bound(clock_, bound);
      return;
    }
    record[1] = clock_.on_timeline(own);
    // These two end with their length in ticks.
    if ((id == SHMTRACE_ID_STALL || id == SHMTRACE_ID_FUNCTION_EXIT) && record.size() > 2) {
      std::uint64_t& ticks = record.back();
      ticks = ticks <= own ? record[1] - clock_.on_timeline(own - ticks) : UINT64_MAX;
    }
  }

  std::unique_ptr<model::Lane> inner_;
  ClockMap clock_;
  bool is_for_kernel_;
  bool is_kernels_ = false;
};

class RetimedSource : public model::WrappedSource {
 public:
  RetimedSource(std::unique_ptr<model::Source> inner, std::shared_ptr<model::TraceInfo> info,
                const ClockMap& clock, bool is_for_kernel)
      : WrappedSource(std::move(inner), std::move(info)),
        clock_(clock),
        is_for_kernel_(is_for_kernel) {}

  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return std::make_unique<RetimedLane>(WrappedSource::open_lane(index), clock_, is_for_kernel_);
  }

 private:
  ClockMap clock_;
  bool is_for_kernel_;
};

}  // namespace

std::unique_ptr<model::Source> retime(std::unique_ptr<model::Source> source, std::uint64_t rate) {
  model::TraceInfo& own = source->info();
  const ClockMap clock = own.placement.clock;
  if (clock.is_identity()) return source;
  model::Placement placement = std::exchange(own.placement, {});
  const auto info = std::make_shared<model::TraceInfo>(own);
  info->placement = std::move(placement);
  info->placement.own_rate = std::exchange(info->process.tsc_rate, rate);
  if (own.process.origin) info->process.origin = clock.on_timeline(*own.process.origin);
  for (abi::ClockPair& pair : info->clock_pairs) pair.tsc = clock.on_timeline(pair.tsc);
  info->owners = {};
  own.owners.for_each_since(0, [&](model::Owner owner) {
    owner.since = map_bound(clock, owner.since);
    owner.until = map_bound(clock, owner.until);
    info->owners.add(std::move(owner));
  });
  return std::make_unique<RetimedSource>(std::move(source), info, clock, false);
}

std::unique_ptr<model::Source> shift_kernel(std::unique_ptr<model::Source> source,
                                            std::int64_t ns) {
  const auto info = source->shared_info();
  ClockMap clock;
  const auto bits = static_cast<std::uint64_t>(ns);
  (ns < 0 ? clock.from : clock.to) =
      model::TimeScale(info->process.tsc_rate).ticks(ns < 0 ? 0 - bits : bits);
  return std::make_unique<RetimedSource>(std::move(source), info, clock, true);
}

}  // namespace shmtrace::set
