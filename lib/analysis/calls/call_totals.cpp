#include "analysis/calls/call_totals.hpp"

#include <algorithm>
#include <tuple>

namespace shmtrace::analysis {

void FunctionTotals::begin(const CallStack& stack) {
  PerStack& own = stacks_[stack.index];
  own.counted_before.push_back(own.functions[stack.open.back().function->index].ns);
}

std::uint64_t FunctionTotals::enclose(PerStack& own, const Call& call, bool is_counted) {
  TimeByFunction& level = own.ended[call.depth];
  std::uint64_t within = 0;
  for (auto inner = own.ended.upper_bound(call.depth); inner != own.ended.end();
       inner = own.ended.erase(inner)) {
    for (const auto& [function, ns] : inner->second) {
      level[function] += ns;
      if (function == call.function->index) within += ns;
    }
  }
  const std::uint64_t duration = is_counted ? call.duration_ns.value_or(0) : 0;
  const std::uint64_t added = duration - std::min(duration, within);
  level[call.function->index] += added;
  return added;
}

void FunctionTotals::end(const CallStack& stack, const Call& call, CallEnd /*how*/) {
  PerStack& own = stacks_[stack.index];
  std::uint64_t before = 0;
  if (call.has_entry) {
    before = own.counted_before.back();
    own.counted_before.pop_back();
  }
  const bool is_counted = call.is_selected && call.duration_ns.value_or(0) >= min_ns_;
  const std::uint64_t added_ns = call.is_of_exits ? enclose(own, call, is_counted) : 0;
  if (!is_counted) return;
  const Function& function = *call.function;
  if (function.index >= totals_.size()) totals_.resize(function.index + 1);
  FunctionTotal& total = totals_[function.index];
  if (total.calls++ == 0)
    std::tie(total.name, total.module) = std::tie(function.name, function.module);
  total.incomplete += call.self_ns ? 0 : 1;
  total.self_ns += call.self_ns.value_or(0);
  if (!call.duration_ns) return;
  total.max_ns = std::max(total.max_ns, *call.duration_ns);
  total.total_ns += added_ns;
  if (call.is_of_exits) return;

  // The call replaces those of the same function within it.
  Counted& counted = own.functions[function.index];
  std::uint64_t ns = before + *call.duration_ns;
  if (!call.has_entry && call.begin_tsc > counted.from_tsc) {
    // Its entry fell in a loss, so it is not known how much of the earlier time is within it.
    const std::uint64_t since_last = call.end_tsc - std::min(call.end_tsc, counted.until_tsc);
    ns = counted.ns + std::min(*call.duration_ns, scale_.ns(since_last));
  }
  ns = std::max(ns, counted.ns);
  total.total_ns += ns - counted.ns;
  counted = {ns, std::min(counted.from_tsc, call.begin_tsc), call.end_tsc};
}

std::vector<FunctionTotal> FunctionTotals::sorted() const {
  std::vector<FunctionTotal> all = totals_;
  std::erase_if(all, [](const FunctionTotal& total) { return total.calls == 0; });
  std::ranges::stable_sort(all, std::greater(), &FunctionTotal::total_ns);
  return all;
}

std::uint32_t PathTotals::child_of(std::uint32_t parent, std::uint32_t name) {
  const std::uint64_t key = std::uint64_t{parent} << 32 | name;
  if (const auto found = children_.find(key); found != children_.end()) return found->second;
  const std::uint32_t depth = nodes_[parent].depth + 1;
  if (parent != 0 && (depth > kMostDepth || nodes_.size() >= kMostPaths)) return parent;
  nodes_.push_back({parent, name, depth});
  return children_[key] = static_cast<std::uint32_t>(nodes_.size() - 1);
}

void PathTotals::begin(const CallStack& stack) {
  const Call& call = stack.open.back();
  const std::uint32_t name = call.function->index + 1;
  if (name >= names_.size()) names_.resize(name + 1);
  if (names_[name].empty()) names_[name] = call.function->name;
  std::vector<std::uint32_t>& open = open_[stack.index];
  std::uint32_t parent = open.empty() ? 0 : open.back();
  const std::uint32_t expected = open.empty() ? 0 : stack.open[open.size() - 1].depth + 1;
  if (call.depth != expected) parent = child_of(parent, 0);
  open.push_back(child_of(parent, name));
}

void PathTotals::end(const CallStack& stack, const Call& call, CallEnd /*how*/) {
  if (!call.has_entry) return;
  std::vector<std::uint32_t>& open = open_[stack.index];
  if (call.is_selected && call.self_ns && call.duration_ns >= min_ns_) {
    nodes_[open.back()].self_ns += *call.self_ns;
  }
  open.pop_back();
}

void PathTotals::for_each(
    const std::function<void(std::span<const std::string_view>, std::uint64_t)>& visit) const {
  std::vector<std::string_view> path;
  for (const Node& last : nodes_) {
    if (last.self_ns == 0) continue;
    path.resize(last.depth);
    for (const Node* node = &last; node->depth != 0; node = &nodes_[node->parent]) {
      path[node->depth - 1] = names_[node->name];
    }
    visit(path, last.self_ns);
  }
}

}  // namespace shmtrace::analysis
