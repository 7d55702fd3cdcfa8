#include "analysis/calls/call_pass.hpp"

namespace shmtrace::analysis {
namespace {

core::Selection without_id(core::Selection selection) {
  selection.id.clear();
  return selection;
}

}  // namespace

bool CallPass::Life::holds(const model::Event& event) const {
  const bool is_involved = event.kind == model::Kind::kernel
                               ? tids.contains(event.owner)
                               : streams.contains(event.thread->index) || event.thread->is_log();
  if (event.kind != model::Kind::loss) return is_involved && begin <= event.tsc && event.tsc <= end;
  return is_involved && begin <= event.loss().until && event.loss().from <= end;
}

CallPass::Life CallPass::find_life(model::Source& source, const core::Selection& selection) {
  const core::Family wanted(selection.id);
  core::Reader reader(
      source, {.id = selection.id, .ends = selection.ends, .max_objects = selection.max_objects});
  Life life;
  model::ObjectId id{};
  std::uint32_t slot = 0;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.kind != model::Kind::tracepoint || event.link == model::Link::none) continue;
      if (id && event.slot == slot && event.id != id) {  // It was cut, or its address reused.
        life.end = event.tsc;
        return life;
      }
      if (!id && event.link == model::Link::begins && wanted.is_wanted(event, reader.schema())) {
        id = event.id;
        slot = event.slot;
        life.begin = event.tsc;
      }
      if (!id || !event.is_selected) continue;
      life.streams.insert(event.thread->index);
      if (event.thread->tid != 0) life.tids.insert(event.thread->tid);
      if (event.id != id || event.link == model::Link::begins || event.link == model::Link::step) {
        continue;
      }
      life.end = event.tsc;
      return life;
    }
  }
  return life;
}

CallPass::CallPass(model::Source& source, const core::Selection& selection)
    : life_(selection.id.empty() ? std::nullopt : std::optional(find_life(source, selection))),
      reader_(source, without_id(selection)) {}

std::uint64_t CallPass::run(CallVisitor& visitor, const Other& other) {
  Calls calls(reader_, visitor);
  std::uint64_t count = 0;
  for (model::Batch batch; reader_.next(batch);) {
    for (model::Event& event : batch.events) {
      if (life_ && !life_->holds(event)) event.is_selected = false;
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
