#include "capture/record/snapshot.hpp"

#include "read/core/reader.hpp"
#include "symbols/collector.hpp"

namespace shmtrace::capture {
namespace {

void copy_lanes(model::Source& source, recording::Writer& writer, symbols::Collector& names) {
  model::Words words;
  for (std::size_t index = 0; index < source.lane_count(); ++index) {
    for (const auto lane = source.open_lane(index); lane->read(words); words.clear()) {
      names.add(words);
      writer.append(index, words);
    }
  }
  writer.flush();
}

/// Puts merged events back into their lanes.
class Splitter {
 public:
  Splitter(recording::Writer& writer, symbols::Collector& names, std::size_t first_lane)
      : writer_(writer), names_(names), first_lane_(first_lane) {}

  void add(const model::Event& event) {
    const std::size_t index = event.thread->lane - first_lane_;
    if (index >= lanes_.size()) lanes_.resize(index + 1);
    Lane& lane = lanes_[index];
    words_.clear();
    if (lane.thread != event.thread || event.is_selected) append_cleared(lane);
    if (std::exchange(lane.thread, event.thread) != event.thread)
      append_thread(words_, *event.thread);
    if (event.is_selected) {
      append_event(words_, event);
      names_.add(words_);
    } else {
      lane.cleared += event.kind == model::Kind::loss ? event.loss().count : 1;
    }
    writer_.append(index, words_);
  }

  void finish() {
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      words_.clear();
      append_cleared(lanes_[index]);
      writer_.append(index, words_);
    }
  }

 private:
  struct Lane {
    const model::Stream* thread = nullptr;
    std::uint64_t cleared = 0;
  };

  void append_cleared(Lane& lane) {
    if (lane.cleared == 0) return;
    model::append_loss(words_, {0, 0, std::exchange(lane.cleared, 0), model::LossKind::cleared});
  }

  recording::Writer& writer_;
  symbols::Collector& names_;
  std::size_t first_lane_;  ///< A reader counts through all processes.
  std::vector<Lane> lanes_;
  model::Words words_;
};

void copy_selected(const core::TraceSet& traces, const core::Query& query,
                   std::deque<recording::Writer>& writers, std::deque<symbols::Collector>& names) {
  core::Reader reader(traces, query);
  traces.first().info().process.origin = reader.scale().origin();  // So events keep their times.
  std::vector<Splitter> splitters;
  std::size_t first_lane = 0;
  for (const model::Source* source : traces.sources()) {
    source->info().sizes.reset();
    if (query.filter || query.lcores) {
      source->info().add_note(
          "this snapshot holds only selected events; where it lacks an object's end and the "
          "next begin at that address, the two look like one object");
    }
    splitters.emplace_back(writers[splitters.size()], names[splitters.size()], first_lane);
    first_lane += source->lane_count();
  }
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) splitters[event.thread->process].add(event);
  }
  for (Splitter& splitter : splitters) splitter.finish();
}

}  // namespace

std::deque<recording::Writer> save(const core::TraceSet& traces, const core::Query& query,
                                   File file) {
  std::deque<recording::Writer> writers;
  writers.emplace_back(std::move(file), traces.first().info());
  std::deque<symbols::Collector> names;
  for (model::Source* source : traces.sources()) {
    if (!names.empty()) writers.emplace_back(writers.front(), source->info());
    names.emplace_back(source->info());
    if (query.is_everything()) copy_lanes(*source, writers.back(), names.back());
  }
  if (!query.is_everything()) copy_selected(traces, query, writers, names);
  for (std::size_t process = 0; process < writers.size(); ++process) {
    names[process].attach();
    writers[process].end_process();
  }
  writers.front().finish();
  return writers;
}

}  // namespace shmtrace::capture
