#include "capture/watch/window.hpp"

#include <algorithm>

namespace shmtrace::capture {
namespace {

class CutLane : public model::Lane {
 public:
  CutLane(std::unique_ptr<model::Lane> whole, Span span) : whole_(std::move(whole)), span_(span) {}

  bool read(model::Words& out) override {
    words_.clear();
    if (!whole_->read(words_)) {
      const bool has_rest = cleared_ != 0;
      append_cleared(out);
      return has_rest;
    }
    model::for_each_record(words_, [&](model::Record record) {
      if (!is_kept(record)) return;
      append_cleared(out);
      model::append(out, record);
    });
    return true;
  }

 private:
  /// Counts what lies before the span.
  bool is_kept(model::Record record) {
    const std::uint32_t id = model::record_id(record[0]);
    if (id == model::kThreadId) return true;
    if (id == model::kLossId) {
      const model::Loss loss = model::read_loss(record);
      if (loss.kind != model::LossKind::cleared && loss.until > span_.from) {
        return loss.from <= span_.until;
      }
      cleared_ += loss.count;
      return false;
    }
    if (record[1] >= span_.from) return record[1] <= span_.until;
    // Analyses must still learn of a filter that can make pairs wrong.
    if (id == model::kChangeId && model::read_change(record.subspan(2)).doubtful_types != 0) {
      return true;
    }
    ++cleared_;
    return false;
  }

  void append_cleared(model::Words& out) {
    if (cleared_ == 0) return;
    model::append_loss(out, {0, span_.from, std::exchange(cleared_, 0), model::LossKind::cleared});
  }

  std::unique_ptr<model::Lane> whole_;
  Span span_;
  model::Words words_;
  std::uint64_t cleared_ = 0;
};

class MarkLane : public model::Lane {
 public:
  explicit MarkLane(std::span<const Mark> marks) : marks_(marks) {}

  bool read(model::Words& out) override {
    if (marks_.empty()) return false;
    model::append_thread(out, {.kind = model::ThreadKind::marks, .name = "marks"});
    for (const Mark& mark : std::exchange(marks_, {})) model::append_mark(out, mark.tsc, mark.text);
    return true;
  }

 private:
  std::span<const Mark> marks_;
};

/// A night of watching has made one each second.
void keep_near_pairs(std::vector<abi::ClockPair>& pairs, Span span) {
  std::vector<abi::ClockPair> kept;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Span around{i > 0 ? pairs[i - 1].tsc : 0,
                      i + 1 < pairs.size() ? pairs[i + 1].tsc : UINT64_MAX};
    if (i == 0 || around.overlaps(span)) kept.push_back(pairs[i]);
  }
  pairs = std::move(kept);
}

}  // namespace

Window::Window(model::Source& whole, Span span, std::vector<Mark> marks)
    : Source(whole.problems(), std::make_shared<model::TraceInfo>(whole.info())),
      whole_(whole),
      span_(span),
      marks_(std::move(marks)) {
  std::ranges::stable_sort(marks_, {}, &Mark::tsc);
  keep_near_pairs(info().clock_pairs, span);
  info().sizes.reset();
}

std::unique_ptr<model::Lane> Window::open_lane(std::size_t index) {
  if (index == whole_.lane_count()) return std::make_unique<MarkLane>(marks_);
  return std::make_unique<CutLane>(whole_.open_lane(index), span_);
}

}  // namespace shmtrace::capture
