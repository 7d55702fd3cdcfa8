#include "output/perfetto/calls.hpp"

#include "model/thread_label.hpp"

namespace shmtrace::output::perfetto {
namespace {

std::string calls_title(const analysis::CallStack& stack) {
  if (stack.task == 0) return own_label_of(*stack.thread) + ": calls";
  return stack.task_name + "-" + std::to_string(stack.task) + ": kernel calls";
}

}  // namespace

CallSlices::Drawn& CallSlices::drawn(const analysis::CallStack& stack) {
  if (stack.index >= stacks_.size()) stacks_.resize(stack.index + 1);
  return stacks_[stack.index];
}

const Label& CallSlices::label(const analysis::Function& function) {
  return labels_.get(function, [&](const analysis::Function& each) {
    return canvas_.file().label(Category::call, each.name);
  });
}

void CallSlices::begin(const analysis::CallStack& stack) {
  Drawn& own = drawn(stack);
  const analysis::Call& call = stack.open.back();
  own.begins.push_back(kNever);
  if (!call.is_selected) return;
  if (own.track == 0)
    own.track = canvas_.file().add_track(calls_title(stack), stack.thread->process);
  own.begins.back() = own.floor = std::max(own.floor, canvas_.time_of(call.begin_tsc));
  canvas_.file().begin(own.track, own.floor, label(*call.function));
  ++count_;
}

/// Its callees have been drawn already, so it cannot be put around them.
void CallSlices::add_whole(const analysis::CallStack& stack, const analysis::Call& call) {
  Details details;
  const Time from = canvas_.time_of(call.duration_ns ? call.begin_tsc : call.end_tsc);
  if (!call.duration_ns) details.text(Key::outcome, "no_begin");
  canvas_.lanes(calls_title(stack), stack.thread->process)
      .add_slice(from, from + call.duration_ns.value_or(0), label(*call.function), details.bytes());
  ++count_;
}

void CallSlices::end(const analysis::CallStack& stack, const analysis::Call& call,
                     analysis::CallEnd how) {
  Drawn& own = drawn(stack);
  const Time from = call.has_entry ? own.begins.back() : kNever;
  if (call.has_entry) own.begins.pop_back();
  if (from == kNever) {
    if (call.is_selected) add_whole(stack, call);
    return;
  }
  if (how == analysis::CallEnd::open) return;
  Details details;
  const Time until = call.duration_ns ? from + *call.duration_ns : canvas_.time_of(call.end_tsc);
  own.floor = std::max(own.floor, until);
  if (how == analysis::CallEnd::unseen) {
    details.text(Key::outcome, "cut");
    canvas_.file().instant(own.track, own.floor, {Category::loss, 0, "exit missing"});
  } else if (call.duration_ns && own.floor != until) {
    details.number(Key::duration_ns, *call.duration_ns);
  }
  canvas_.file().end(own.track, own.floor, details.bytes());
}

}  // namespace shmtrace::output::perfetto
