#include "read/core/index.hpp"

#include <algorithm>

#include "read/core/index_cache.hpp"
#include "read/core/outlines.hpp"
#include "read/core/tracker.hpp"

namespace shmtrace::core {
namespace {

/// In grains. A shorter trace is read sooner than its index.
constexpr std::uint64_t kLeastIndexed = 8;
constexpr std::uint64_t kLeastBetweenCheckpoints = 8;

class OutliningLane : public model::Lane {
 public:
  OutliningLane(std::unique_ptr<model::Lane> lane, const std::vector<bool>& begins,
                std::size_t grain, model::LaneOutline& outline)
      : lane_(std::move(lane)), begins_(begins), grain_(grain), outline_(outline = {}) {}

  bool read(model::Words& out) override {
    const std::size_t start = out.size();
    const bool has_more = lane_->read(out);
    if (has_more) add(model::Record(out).subspan(start));
    if (stretch_.reads != 0 && (!has_more || stretch_.events >= grain_)) close_stretch();
    return has_more;
  }

 private:
  void add(model::Record records) {
    model::Stretch stretch = stretch_;  // A copy stays in registers.
    ++stretch.reads;
    model::for_each_record(records, [&](model::Record record) {
      const std::uint32_t id = model::record_id(record[0]);
      if (id == model::kThreadId || id == model::kLossId || id == model::kChangeId) [[unlikely]] {
        stretch.has_bookkeeping = true;
        if (id == model::kLossId)
          stretch.latest_tsc = std::max(stretch.latest_tsc, model::read_loss(record).until);
        if (id != model::kChangeId) return;
      }
      ++stretch.events;
      stretch.earliest_tsc = std::min(stretch.earliest_tsc, record[1]);
      stretch.latest_tsc = std::max(stretch.latest_tsc, record[1]);
      const bool has_object =
          ((record[0] & SHMTRACE_RECORD_OBJECT) != 0 && record.size() > 2 && record[2] != 0) ||
          (record[0] & SHMTRACE_RECORD_ZERO_IS_OBJECT) != 0;
      if (id < counts_.size()) counts_[id] += has_object ? 1 : 0;
    });
    stretch_ = stretch;
  }

  void close_stretch() {
    for (std::uint32_t id = 0; id < counts_.size(); ++id) {
      if (begins_[id] && counts_[id] != 0) outline_.begins.push_back({id, counts_[id]});
      counts_[id] = 0;
    }
    stretch_.begins_end = static_cast<std::uint32_t>(outline_.begins.size());
    outline_.stretches.push_back(std::exchange(stretch_, {}));
  }

  std::unique_ptr<model::Lane> lane_;
  const std::vector<bool>& begins_;
  std::size_t grain_;
  model::LaneOutline& outline_;
  model::Stretch stretch_;
  std::vector<std::uint32_t> counts_ = std::vector<std::uint32_t>(begins_.size());
};

/// What decides the objects, besides the trace.
std::string rules_of(const Query& query) {
  return query.ends + " " + std::to_string(query.max_objects);
}

/// Keeps their memory bounded however long the trace is.
void thin_out(model::Learned& learned) {
  constexpr std::size_t kMostBytes = 8 << 20;
  std::size_t bytes = 0;
  for (const model::Checkpoint& each : learned.checkpoints) bytes += each.objects->size();
  if (bytes <= kMostBytes) return;
  std::erase_if(learned.checkpoints,
                [index = 0](const model::Checkpoint&) mutable { return index++ % 2 != 0; });
  learned.thinning *= 2;
}

}  // namespace

const model::Outline* outline_of(model::Source& source, const Effort& effort) {
  if (const model::Outline* own = source.outline()) return own;
  model::Learned& learned = source.learned();
  if (!learned.outline && !std::exchange(learned.has_sought_outline, true)) {
    learned.outline = IndexCache(effort.cache, source.identity).load_outline(source.lane_count());
  }
  return learned.outline ? &*learned.outline : nullptr;
}

const std::vector<model::Checkpoint>& checkpoints_of(model::Source& source, const Query& query) {
  model::Learned& learned = source.learned();
  if (const std::string rules = rules_of(query); learned.checkpoint_rules != rules) {
    learned.checkpoint_rules = rules;
    learned.checkpoints = IndexCache(query.effort.cache, source.identity).load_checkpoints(rules);
  }
  return learned.checkpoints;
}

IndexKeeper::IndexKeeper(model::Source& source, const Query& query)
    : source_(source),
      query_(query.widened()),
      events_to_checkpoint_(kLeastBetweenCheckpoints * query.effort.grain) {}

IndexKeeper::~IndexKeeper() {
  // A later pass that skipped the damage would not report it.
  if (source_.problems().is_damaged()) return;
  const IndexCache cache(query_.effort.cache, source_.identity);
  const model::Learned& learned = source_.learned();
  if (has_new_outline_) cache.store_outline(*learned.outline);
  if (has_new_checkpoints_) cache.store_checkpoints(learned.checkpoint_rules, learned.checkpoints);
}

std::unique_ptr<model::Lane> IndexKeeper::open_outlined(std::size_t lane) {
  if (outline_.empty()) {
    outline_.resize(source_.lane_count());
    for (const catalog::Description& tracepoint : source_.info().tracepoints) {
      if (tracepoint.role != catalog::Role::begins) continue;
      begins_.resize(std::max<std::size_t>(begins_.size(), tracepoint.id + 1));
      begins_[tracepoint.id] = true;
    }
  }
  return std::make_unique<OutliningLane>(source_.open_lane(lane), begins_, query_.effort.grain,
                                         outline_.at(lane));
}

void IndexKeeper::keep_outline() {
  if (source_.learned().outline || events_in(outline_) < kLeastIndexed * query_.effort.grain)
    return;
  source_.learned().outline = std::move(outline_);
  has_new_outline_ = true;
}

void IndexKeeper::advance(std::size_t events, std::uint64_t next_tsc, const Tracker& tracker) {
  constexpr std::uint64_t kEventsPerByte = 64;  // So they stay well under 1% of a recording.
  events_to_checkpoint_ -= std::min<std::uint64_t>(events, events_to_checkpoint_);
  if (events_to_checkpoint_ != 0 || next_tsc == 0 || !tracker.can_save()) return;
  events_to_checkpoint_ = kLeastBetweenCheckpoints * query_.effort.grain;
  const std::vector<model::Checkpoint>& known = checkpoints_of(source_, query_);
  if (!known.empty() && known.back().tsc >= next_tsc) return;
  model::Learned& learned = source_.learned();
  const auto objects = std::make_shared<const std::string>(tracker.save());
  learned.checkpoints.push_back({next_tsc, objects});
  thin_out(learned);
  has_new_checkpoints_ = true;
  const std::uint64_t by_size =
      objects->size() * kEventsPerByte * query_.effort.grain / Effort().grain;
  events_to_checkpoint_ = std::max(events_to_checkpoint_, by_size) * learned.thinning;
}

}  // namespace shmtrace::core
