#include "formats/ftrace/text/open_calls.hpp"

#include <algorithm>

#include "formats/ftrace/text/wrapping.hpp"

namespace shmtrace::ftrace {
namespace {

/// Each CPU has a task 0 of its own; the others take their calls with them.
std::uint64_t stack_key(std::uint32_t cpu, std::uint32_t task) noexcept {
  return task != 0 ? std::uint64_t{task} << 32 : cpu;
}

}  // namespace

/// A CPU's first task is named only by the banner that ends its turn.
void OpenCalls::find_first_tasks() {
  knows_first_tasks_ = true;
  TraceLines lines(file_);
  while (const auto line = lines.next()) {
    if (const auto banner = parse_switch_banner(without_prefix(*line).text)) {
      running_.try_emplace(banner->cpu, Running{std::string(banner->from.name), banner->from.id});
    }
  }
}

Task OpenCalls::task_on(std::uint32_t cpu) {
  if (!knows_first_tasks_) find_first_tasks();
  const auto found = running_.find(cpu);
  return found != running_.end() ? Task{found->second.name, found->second.id} : Task{"<...>"};
}

void OpenCalls::switch_task(const SwitchBanner& banner) {
  running_[banner.cpu] = {std::string(banner.to.name), banner.to.id};
}

std::vector<OpenCalls::Call>& OpenCalls::stack_without(std::uint64_t key, std::uint32_t depth) {
  std::vector<Call>& stack = stacks_[key];
  for (; !stack.empty() && stack.back().depth >= depth; --calls_) stack.pop_back();
  return stack;
}

void OpenCalls::enter(std::uint32_t cpu, std::uint32_t task, Call call) {
  constexpr std::size_t kMostCalls = 1 << 16;
  if (calls_ >= kMostCalls) forget();
  std::vector<Call>& stack = stack_without(stack_key(cpu, task), call.depth);
  stack.push_back(std::move(call));
  ++calls_;
}

std::optional<OpenCalls::Call> OpenCalls::leave(std::uint32_t cpu, std::uint32_t task,
                                                std::uint32_t depth) {
  const std::uint64_t key = stack_key(cpu, task);
  std::vector<Call>& stack = stack_without(key, depth + 1);
  std::optional<Call> call;
  if (!stack.empty() && stack.back().depth == depth) {
    call = std::move(stack.back());
    stack.pop_back();
    --calls_;
  }
  if (stack.empty()) stacks_.erase(key);
  return call;
}

std::uint64_t OpenCalls::enclose(std::uint32_t cpu, std::uint32_t task, std::uint32_t depth,
                                 std::uint64_t begin, bool has_entry) {
  constexpr std::size_t kMostTasks = 1 << 16;
  if (ended_.size() >= kMostTasks) ended_.clear();
  std::vector<Call>& ended = ended_[stack_key(cpu, task)];
  for (; !ended.empty() && ended.back().depth > depth; ended.pop_back()) {
    if (!has_entry) begin = std::min(begin, ended.back().time);
  }
  if (ended.empty() || ended.back().depth != depth) ended.push_back({"", depth, begin});
  return begin;
}

void OpenCalls::forget() noexcept {
  ended_.clear();
  stacks_.clear();
  calls_ = 0;
}

}  // namespace shmtrace::ftrace
