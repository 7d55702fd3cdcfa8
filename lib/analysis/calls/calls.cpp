#include "analysis/calls/calls.hpp"

#include <algorithm>

namespace shmtrace::analysis {
namespace {

using model::Event;
using model::Kind;

/// Past this a new call displaces the innermost, whose exit then stands alone.
constexpr std::size_t kMaxOpenCalls = std::size_t{1} << 19;
/// Past this many functions, which only a damaged trace has, the rest share one name.
constexpr std::size_t kMaxFunctions = std::size_t{1} << 20;

/// While a call is open, its `self_ns` adds up the time of its callees.
void doubt_innermost(CallStack& stack) {
  if (!stack.open.empty()) stack.open.back().self_ns.reset();
}

}  // namespace

Calls::Calls(const core::Reader& reader, CallVisitor& visitor)
    : reader_(reader), visitor_(visitor) {
  for (model::Source* source : reader.traces().sources()) {
    programs_.emplace_back(source->info(), source->problems());
    if (std::ranges::count(source->info().tracepoints, "funcgraph_entry",
                           &catalog::Description::name) != 0)
      has_only_exits_ = false;
  }
}

/// A task's calls move between CPUs with it. Task 0 is each CPU's own idle task, or not known.
/// A thread's calls stay open when it takes an lcore, and with that another ring.
std::uint64_t Calls::key_of(const Event& event) noexcept {
  const std::uint64_t process = std::uint64_t{event.thread->process} << 34;
  if (event.thread->is_application() && event.thread->tid != 0) {
    return process | std::uint64_t{2} << 32 | event.thread->tid;
  }
  const bool is_task = event.kind == Kind::kernel && event.owner != 0;
  return is_task ? process | std::uint64_t{1} << 32 | event.owner : event.thread->index;
}

const CallStack* Calls::stack_of(const Event& event) const {
  const auto found = stacks_.find(key_of(event));
  return found != stacks_.end() ? &found->second : nullptr;
}

Calls::Stack& Calls::stack_for(const Event& event) {
  const auto [entry, is_new] = stacks_.try_emplace(key_of(event));
  Stack& stack = entry->second;
  if (is_new) stack.index = static_cast<std::uint32_t>(stacks_.size() - 1);
  stack.thread = event.thread;
  if (event.kind == Kind::kernel) {
    stack.task = event.owner;
    stack.task_name = event.text(0);
  }
  return stack;
}

const Function& Calls::function_at(std::uint32_t process, abi::Location location) {
  auto& [symbols, by_location] = programs_[process];
  if (const auto found = by_location.find(location); found != by_location.end()) {
    return *found->second;
  }
  if (functions_.size() >= kMaxFunctions) return kernel_function("?");
  functions_.push_back({static_cast<std::uint32_t>(functions_.size()), symbols.name(location),
                        symbols.module_name(location)});
  return *(by_location[location] = &functions_.back());
}

const Function& Calls::kernel_function(std::string_view name) {
  auto found = by_kernel_name_.find(name);
  if (found != by_kernel_name_.end()) return *found->second;
  if (name != "?" && (name.empty() || functions_.size() >= kMaxFunctions)) {
    return kernel_function("?");
  }
  functions_.push_back(
      {static_cast<std::uint32_t>(functions_.size()), std::string(name), "kernel"});
  return *(by_kernel_name_[std::string(name)] = &functions_.back());
}

void Calls::close_from(Stack& stack, std::uint32_t depth, CallEnd how) {
  while (!stack.open.empty() && stack.open.back().depth >= depth) {
    Call call = stack.open.back();
    stack.open.pop_back();
    --open_calls_;
    call.end_tsc = std::max(stack.last_tsc, call.begin_tsc);
    call.self_ns.reset();
    doubt_innermost(stack);
    visitor_.end(stack, call, how);
  }
}

void Calls::enter(Stack& stack, const Call& call) {
  close_from(stack, call.depth, CallEnd::unseen);
  if (open_calls_ >= kMaxOpenCalls && !stack.open.empty()) {
    close_from(stack, stack.open.back().depth, CallEnd::unseen);
  }
  if (!stack.open.empty() && stack.open.back().depth + 1 != call.depth) doubt_innermost(stack);
  stack.open.push_back(call);
  stack.open.back().self_ns = 0;
  ++open_calls_;
  stack.last_tsc = call.begin_tsc;
  visitor_.begin(stack);
}

void Calls::leave(Stack& stack, Call call, bool is_kernel) {
  if (call.depth != UINT32_MAX) close_from(stack, call.depth + 1, CallEnd::unseen);
  const Call* top = stack.open.empty() ? nullptr : &stack.open.back();
  // The kernel's exits do not say when their calls began, and its text often leaves out their
  // names; but doubt() closes its calls at a loss.
  call.has_entry = top != nullptr && top->depth == call.depth &&
                   (is_kernel ? call.function == top->function || call.function->name == "?"
                              : call.function == top->function && call.begin_tsc == top->begin_tsc);
  if (call.has_entry) {
    call.function = top->function;
    call.begin_tsc = top->begin_tsc;
    call.is_selected = call.is_selected || top->is_selected;
    if (top->self_ns && call.duration_ns) {
      call.self_ns = *call.duration_ns - std::min(*call.duration_ns, *top->self_ns);
    }
    stack.open.pop_back();
    --open_calls_;
  } else {
    close_from(stack, call.depth, CallEnd::unseen);
  }
  if (!call.has_entry || !call.duration_ns) {
    doubt_innermost(stack);
  } else if (!stack.open.empty() && stack.open.back().self_ns) {
    *stack.open.back().self_ns += *call.duration_ns;
  }
  stack.last_tsc = call.end_tsc;
  visitor_.end(stack, call, CallEnd::returned);
}

void Calls::doubt(const Event& gap) {
  const bool is_loss = gap.kind == Kind::loss;
  const bool is_kernel = gap.thread->kind == model::ThreadKind::kernel;
  // A change that interrupts objects of every type has stopped some writing altogether.
  if (is_loss ? gap.thread->kind == model::ThreadKind::marks
              : gap.change().scope.types != abi::kEverything.types) {
    return;
  }
  if (gap.thread->is_application()) {
    if (const auto own = stacks_.find(key_of(gap)); own != stacks_.end()) {
      // Each of the others has a callee open, which accounts for the gap unless it is cut off.
      doubt_innermost(own->second);
    }
    return;
  }
  for (auto& [key, stack] : stacks_) {
    if (is_kernel && stack.thread == gap.thread) {
      close_from(stack, 0, CallEnd::unseen);
      stack.ended_ns.clear();
    }
    if (!is_kernel && stack.thread->is_application() &&
        stack.thread->process == gap.thread->process)
      doubt_innermost(stack);
  }
}

bool Calls::add_kernel(const Event& event) {
  using Role = KernelFields::Role;
  const model::Tracepoint& tracepoint = *event.tracepoint;
  if (tracepoint.index >= kernel_fields_.size()) kernel_fields_.resize(tracepoint.index + 1);
  KernelFields& fields = kernel_fields_[tracepoint.index];
  if (fields.role == Role::unknown) {
    fields.role = tracepoint.name == "funcgraph_entry"  ? Role::entry
                  : tracepoint.name == "funcgraph_exit" ? Role::exit
                                                        : Role::other;
    for (std::size_t index = 0; index < tracepoint.arguments.size(); ++index) {
      const catalog::Argument& argument = tracepoint.arguments[index];
      if (argument.name == "func" && argument.type == catalog::Type::string)
        fields.function = index;
      if (argument.name == "depth") fields.depth = index;
      if (argument.name == "duration_ns") fields.duration = index;
    }
    if (!fields.function || !fields.depth) fields.role = Role::other;
  }
  if (fields.role == Role::other) return false;
  const auto depth = static_cast<std::int32_t>(event.number(*fields.depth));
  Call call{&kernel_function(event.text(*fields.function)),
            static_cast<std::uint32_t>(std::max(depth, 0)), event.tsc};
  call.is_selected = event.is_selected;
  if (fields.role == Role::entry) {
    enter(stack_for(event), call);
    return true;
  }
  call.end_tsc = event.tsc;
  if (fields.duration && event.number(*fields.duration) != UINT64_MAX) {
    call.duration_ns = event.number(*fields.duration);
  }
  call.begin_tsc -= std::min(event.tsc, reader_.scale().ticks(call.duration_ns.value_or(0)));
  Stack& stack = stack_for(event);
  if (has_only_exits_ && call.duration_ns) {
    call.is_of_exits = true;
    call.self_ns = *call.duration_ns;
    for (auto inner = stack.ended_ns.upper_bound(call.depth); inner != stack.ended_ns.end();
         inner = stack.ended_ns.erase(inner)) {
      *call.self_ns -= std::min(*call.self_ns, inner->second);
    }
    stack.ended_ns[call.depth] += *call.duration_ns;
  }
  leave(stack, call, true);
  return true;
}

bool Calls::add(const Event& event) {
  if (event.kind == Kind::kernel) return add_kernel(event);
  if (event.kind == Kind::loss || event.kind == Kind::change) doubt(event);
  if (event.kind != Kind::function_entry && event.kind != Kind::function_exit) return false;
  Call call{&function_at(event.thread->process, event.number(0)), event.owner, event.tsc};
  call.is_selected = event.is_selected;
  if (event.kind == Kind::function_entry) {
    enter(stack_for(event), call);
    return true;
  }
  // More ticks than the clock has counted: it went backwards as the thread changed CPUs.
  const std::uint64_t ticks = event.number(1);
  call.end_tsc = event.tsc;
  call.begin_tsc = event.tsc - ticks;
  if (ticks <= event.tsc) call.duration_ns = reader_.scale().ns(ticks);
  leave(stack_for(event), call, false);
  return true;
}

void Calls::finish() {
  for (auto& [key, stack] : stacks_) close_from(stack, 0, CallEnd::open);
}

}  // namespace shmtrace::analysis
