#include "read/input/inferred_gaps.hpp"

#include <algorithm>
#include <deque>

#include "model/address_map.hpp"
#include "read/core/merge.hpp"
#include "read/core/query.hpp"

namespace shmtrace::input {
namespace {

using catalog::Role;
using spdk::Silence;

class LaneSilences {
 public:
  void add_event(std::uint64_t tsc) {
    constexpr std::size_t kMostCandidates = 1 << 16;
    if (last_tsc_ != 0 && tsc > last_tsc_) {
      while (!longest_.empty() && longest_.back().until - longest_.back().from < tsc - last_tsc_) {
        longest_.pop_back();
      }
      if (longest_.size() == kMostCandidates) longest_.pop_front();
      longest_.push_back({last_tsc_, tsc});
    }
    last_tsc_ = std::max(last_tsc_, tsc);
  }

  /// Something went missing after `tsc`.
  void explain(std::uint64_t tsc) {
    if (!gaps_.empty() && gaps_.back().until > tsc) return;
    const auto found = std::ranges::upper_bound(longest_, tsc, {}, &Silence::until);
    if (found != longest_.end()) gaps_.push_back(*found);
  }

  [[nodiscard]] std::vector<Silence> gaps() && { return std::move(gaps_); }

 private:
  std::uint64_t last_tsc_ = 0;
  std::deque<Silence> longest_;  ///< Each is the longest from its own time on.
  std::vector<Silence> gaps_;
};

struct Address {
  std::uint64_t last_tsc;
  bool is_open;
};

}  // namespace

std::vector<std::vector<Silence>> infer_gaps(model::Source& source,
                                             const std::vector<bool>& has_loss,
                                             const std::string& ends) {
  model::Schema schema({&source}, ends);
  std::vector<bool> has_end;
  for (std::size_t type = 0; type < schema.types().size(); ++type) {
    has_end.push_back(schema.has_end(static_cast<std::uint16_t>(type)));
  }
  std::vector<model::AddressMap<Address>> addresses(has_end.size());
  std::vector<LaneSilences> lanes(has_loss.size());

  core::Streams streams;
  core::Merge merge(source, schema, streams);
  merge.start();
  for (model::Batch batch; merge.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.kind != model::Kind::tracepoint) continue;
      const std::uint32_t lane = event.thread->lane;
      if (has_loss[lane]) lanes[lane].add_event(event.tsc);
      const model::Tracepoint& tracepoint = *event.tracepoint;
      if (tracepoint.type == model::kNoType || !has_end[tracepoint.type]) continue;
      auto& known = addresses[tracepoint.type];
      if (known.size() > core::kDefaultMaxObjects) known.clear();
      const auto [entry, is_new] = known.try_emplace(event.object);
      Address& address = entry.value();
      if (!is_new && has_loss[lane] && address.is_open == (tracepoint.role == Role::begins)) {
        lanes[lane].explain(address.last_tsc);
      }
      address = {event.tsc, tracepoint.role != Role::ends};
    }
  }
  std::vector<std::vector<Silence>> gaps;
  gaps.reserve(lanes.size());
  for (LaneSilences& lane : lanes) gaps.push_back(std::move(lane).gaps());
  return gaps;
}

}  // namespace shmtrace::input
