#include "formats/ftrace/text/event_writer.hpp"

#include <algorithm>

namespace shmtrace::ftrace {

bool EventWriter::add_text(const EventLine& at, std::string_view name, std::string_view text) {
  return add(at, table_.parse(name, text, fields_));
}

void EventWriter::replace_text(const EventLine& at, std::string_view name, std::string_view text) {
  lanes_.take_back(at.cpu);
  fields_ = {{name == kMarker ? "buf" : "text", FieldType::text, 0, text}};
  add(at, table_.id_of(name, fields_));
}

bool EventWriter::add_step(EventLine at, const GraphStep& step) {
  using Kind = GraphStep::Kind;
  if (step.kind == Kind::arrow) return true;
  std::uint64_t& time = at.stamp.value;
  fields_ = {{"func", FieldType::text, 0, step.text}, {"depth", FieldType::integer, step.depth}};
  if (step.kind != Kind::exit && !add(at, table_.id_of("funcgraph_entry", fields_))) return false;
  if (step.kind == Kind::entry) {
    calls_.enter(at.cpu, at.task.id, {std::string(step.text), step.depth, time});
    return true;
  }
  const std::optional<OpenCalls::Call> call = calls_.leave(at.cpu, at.task.id, step.depth);
  if (step.text.empty()) fields_[0].text = call ? std::string_view(call->function) : "?";
  if (step.duration) {
    // The kernel times calls in nanoseconds under every trace_clock.
    fields_.push_back({"duration_ns", FieldType::large_integer, *step.duration});
    const std::uint64_t span = clock_.span_of(*step.duration);
    const bool is_laid_out = at.stamp.form == Stamp::Form::absent;
    std::uint64_t begin = call ? call->time : time;
    if (is_laid_out)
      begin = calls_.enclose(at.cpu, at.task.id, step.depth, begin, call.has_value());
    if (step.kind == Kind::leaf) {
      if (at.cpu >= leaf_ends_.size()) leaf_ends_.resize(at.cpu + 1);
      leaf_ends_[at.cpu] = {time, after_leaves(at) + span};
      time = leaf_ends_[at.cpu].second;
    } else if (is_laid_out) {
      time = std::max(time, begin + span);
    }
  }
  now_ = std::max(now_, time);
  return add(at, table_.id_of("funcgraph_exit", fields_));
}

bool EventWriter::add(const EventLine& at, std::optional<std::uint32_t> id) {
  if (!id) return false;
  lanes_.add(at.cpu, clock_.ticks(after_leaves(at)), *id, at.task, fields_);
  return true;
}

std::uint64_t EventWriter::after_leaves(const EventLine& at) const noexcept {
  if (at.cpu >= leaf_ends_.size()) return at.stamp.value;
  const auto [start, end] = leaf_ends_[at.cpu];
  return at.stamp.value >= start ? std::max(at.stamp.value, end) : at.stamp.value;
}

}  // namespace shmtrace::ftrace
