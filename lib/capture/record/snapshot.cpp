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
}

/// Puts merged events back into their lanes.
class Splitter {
 public:
  Splitter(recording::Writer& writer, symbols::Collector& names) : writer_(writer), names_(names) {}

  void add(const model::Event& event) {
    const std::uint32_t index = event.thread->lane;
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
  std::vector<Lane> lanes_;
  model::Words words_;
};

void copy_selected(model::Source& source, const core::Query& query, recording::Writer& writer,
                   symbols::Collector& names) {
  core::Reader reader(source, query);
  model::TraceInfo& info = source.info();
  info.sizes.reset();
  info.process.origin = reader.scale().origin();  // So that events keep their times.
  if (query.filter || query.lcores) {
    info.add_note(
        "this snapshot holds only selected events; where it lacks an object's end and the "
        "next begin at that address, the two look like one object");
  }
  Splitter splitter(writer, names);
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) splitter.add(event);
  }
  splitter.finish();
}

}  // namespace

void save(model::Source& source, const core::Query& query, recording::Writer& writer) {
  symbols::Collector names(source.info());
  if (query.is_everything()) {
    copy_lanes(source, writer, names);
  } else {
    copy_selected(source, query, writer, names);
  }
  names.attach();
  writer.finish();
}

}  // namespace shmtrace::capture
