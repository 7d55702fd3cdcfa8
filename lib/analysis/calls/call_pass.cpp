#include "analysis/calls/call_pass.hpp"

namespace shmtrace::analysis {
namespace {

core::Query without_id(core::Query query) {
  query.object.reset();
  return query;
}

}  // namespace

bool CallPass::ObjectSpan::holds(const model::Event& event) const {
  const bool is_involved = event.kind == model::Kind::kernel
                               ? tids.contains(event.owner)
                               : streams.contains(event.thread->index) || event.thread->is_log();
  if (event.kind != model::Kind::loss) return is_involved && begin <= event.tsc && event.tsc <= end;
  return is_involved && begin <= event.loss().until && event.loss().from <= end;
}

CallPass::ObjectSpan CallPass::find_span(const core::TraceSet& traces, const core::Query& query) {
  core::Query family = query.widened();
  family.object = query.object;
  core::Reader reader(traces, family);
  ObjectSpan span;
  model::ObjectId id{};
  const auto on_event = [&](const model::Event& event) {
    if (event.life == nullptr || span.end != UINT64_MAX) return;
    if (!id && event.link == model::Link::begins &&
        query.object->names(event.id, event.tsc, reader.schema())) {
      id = event.id;
      span.begin = event.tsc;
    }
    if (!id || !event.is_selected) return;
    span.streams.insert(event.thread->index);
    if (event.thread->tid != 0) span.tids.insert(event.thread->tid);
  };
  for (model::Batch batch; span.end == UINT64_MAX && reader.next(batch) && !batch.events.empty();) {
    for_each_in_order(batch, on_event, [&](const model::Life& finished) {
      if (id && finished.id == id) span.end = finished.closed_tsc;
    });
  }
  return span;
}

CallPass::CallPass(const core::TraceSet& traces, const core::Query& query)
    : span_(query.object ? std::optional(find_span(traces, query)) : std::nullopt),
      reader_(traces, without_id(query)) {}

std::uint64_t CallPass::run(CallVisitor& visitor, const Other& other) {
  Calls calls(reader_, visitor);
  std::uint64_t count = 0;
  for (model::Batch batch; reader_.next(batch);) {
    for (model::Event& event : batch.events) {
      if (span_ && !span_->holds(event)) event.is_selected = false;
      if (calls.add(event)) {
        ++count;
      } else if (other && event.is_selected) {
        other(event, calls.stack_of(event));
      }
    }
  }
  calls.finish();
  return count;
}

}  // namespace shmtrace::analysis
