#include "read/input/inferred_gaps.hpp"

#include <algorithm>

#include "base/units.hpp"
#include "model/inference.hpp"
#include "model/thread_label.hpp"
#include "model/time_scale.hpp"
#include "model/wrapped_source.hpp"
#include "read/input/gap_screen.hpp"
#include "read/input/gap_search.hpp"

namespace shmtrace::input {
namespace {

/// Each read is one of the inner lane's, with the gaps that are due in it.
class GappedLane : public model::Lane {
 public:
  /// `moves_count` takes the loss that the lane starts with into its first inferred gap, since the
  /// counters do not say how it divides.
  GappedLane(std::unique_ptr<model::Lane> inner, std::span<const Interval> gaps, bool moves_count)
      : inner_(std::move(inner)), gaps_(gaps), moves_count_(moves_count) {}

  bool read(model::Words& out) override {
    if (gaps_.empty() && !moves_count_ && count_ == 0) return inner_->read(out);
    words_.clear();
    if (!inner_->read(words_)) return false;
    model::for_each_record(words_, [&](model::Record record) {
      if (model::record_id(record[0]) == model::kLossId)
        return take_loss(model::read_loss(record), out);
      for (; model::is_event(record[0]) && !gaps_.empty() && record[1] >= gaps_[0].until;
           gaps_ = gaps_.subspan(1)) {
        take_loss({gaps_[0].from, gaps_[0].until, 0, model::LossKind::inferred}, out);
      }
      model::append(out, record);
    });
    return true;
  }

  void skip(std::size_t reads) override { inner_->skip(reads); }

 private:
  void take_loss(model::Loss loss, model::Words& out) {
    if (std::exchange(moves_count_, false) && loss.from == 0 &&
        loss.kind == model::LossKind::lost) {
      count_ = loss.count;
      return;
    }
    if (loss.kind == model::LossKind::inferred) loss.count += std::exchange(count_, 0);
    model::append_loss(out, loss);
  }

  std::unique_ptr<model::Lane> inner_;
  std::span<const Interval> gaps_;
  bool moves_count_;
  std::uint64_t count_ = 0;
  model::Words words_;
};

/// A log of changes, with one in the middle of each gap.
class GroupGapLane : public model::Lane {
 public:
  GroupGapLane(std::span<const GroupGap> gaps, std::uint64_t rate) : gaps_(gaps), scale_(rate) {}

  bool read(model::Words& out) override {
    constexpr std::size_t kGapsPerRead = 256;
    if (gaps_.empty()) return false;
    if (!std::exchange(has_begun_, true))
      model::append_thread(out, {.kind = model::ThreadKind::changes});
    const std::size_t count = std::min(kGapsPerRead, gaps_.size());
    for (const GroupGap& gap : gaps_.first(count)) {
      const std::string text = "the group " + gap.group + " was off for up to " +
                               format_duration(scale_.ns(gap.interval.ticks())) +
                               " around here (inferred)";
      model::append_change(out, middle_of(gap),
                           {{gap.types, abi::kEverything.lcores}, 0, text, /*is_inferred=*/true});
    }
    gaps_ = gaps_.subspan(count);
    return true;
  }

  [[nodiscard]] static std::uint64_t middle_of(const GroupGap& gap) noexcept {
    return gap.interval.from + gap.interval.ticks() / 2;
  }

 private:
  std::span<const GroupGap> gaps_;
  model::TimeScale scale_;
  bool has_begun_ = false;
};

class GappedSource : public model::WrappedSource {
 public:
  GappedSource(std::unique_ptr<model::Source> inner, GapFindings findings,
               std::vector<bool> moves_count)
      : WrappedSource(std::move(inner)),
        findings_(std::move(findings)),
        moves_count_(std::move(moves_count)) {
    std::ranges::sort(findings_.group_gaps, {}, GroupGapLane::middle_of);
  }

  [[nodiscard]] std::size_t lane_count() const override {
    return findings_.lanes.size() + (findings_.group_gaps.empty() ? 0 : 1);
  }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    if (index == findings_.lanes.size())
      return std::make_unique<GroupGapLane>(findings_.group_gaps, info().process.tsc_rate);
    return std::make_unique<GappedLane>(WrappedSource::open_lane(index),
                                        findings_.lanes.at(index).gaps, moves_count_[index]);
  }

 private:
  GapFindings findings_;
  std::vector<bool> moves_count_;
};

}  // namespace

std::unique_ptr<model::Source> with_inferred_gaps(formats::Opened opened, const std::string& ends) {
  model::Source& source = *opened.still;
  model::TraceInfo& info = source.info();
  if (info.rules->witness_begins.empty() || model::inference_of(info))
    return std::move(opened.still);
  model::Schema schema({&source}, ends);
  const std::vector<WitnessRole> roles = witness_roles(schema);
  GapFindings findings;
  if (!opened.lanes_with_unplaced_loss.empty() || may_have_witness(source, opened.glancer, roles))
    findings = search_gaps(source, schema, roles);

  bool has_gaps =
      !findings.group_gaps.empty() ||
      std::ranges::any_of(findings.lanes, [](auto& lane) { return !lane.gaps.empty(); });
  std::vector<bool> moves_count(findings.lanes.size());
  std::uint64_t doubtful_types = 0;
  for (const std::size_t index : opened.lanes_with_unplaced_loss) {
    const LaneFindings& lane = findings.lanes[index];
    if (lane.had_inferred_gap || !lane.gaps.empty()) {
      moves_count[index] = has_gaps = true;
    } else if (!lane.has_headless_object && lane.types != 0) {
      doubtful_types |= lane.types;
      info.add_note(model::label_of(lane.thread) +
                    " lost events and nothing shows where, as when the recorder is overrun under a "
                    "load that reuses its addresses; its latencies and silences may span the loss. "
                    "shmtrace_record marks each loss in its place");
    }
  }
  info.attach(model::kInferenceKey, model::bytes_of(doubtful_types));
  if (!has_gaps) return std::move(opened.still);
  return std::make_unique<GappedSource>(std::move(opened.still), std::move(findings),
                                        std::move(moves_count));
}

}  // namespace shmtrace::input
