// Adds up calls: by function, and by the path that led to them.
#pragma once

#include <functional>

#include "analysis/calls/calls.hpp"

namespace shmtrace::analysis {

struct FunctionTotal {
  std::string name;
  std::string module;
  std::uint64_t calls = 0;
  std::uint64_t incomplete = 0;  ///< Calls whose own time is not known. They add no self time.
  std::uint64_t total_ns = 0;    ///< Time within a recursion counts once.
  std::uint64_t self_ns = 0;
  std::uint64_t max_ns = 0;
};

/// Both take only the selected calls that lasted at least `min_ns`.
class FunctionTotals : public CallVisitor {
 public:
  FunctionTotals(const model::TimeScale& scale, std::uint64_t min_ns)
      : scale_(scale), min_ns_(min_ns) {}

  void begin(const CallStack& stack) override;
  void end(const CallStack& stack, const Call& call, CallEnd how) override;

  /// The largest total first.
  [[nodiscard]] std::vector<FunctionTotal> sorted() const;

 private:
  /// One function's time on one stack.
  struct Counted {
    std::uint64_t ns = 0;
    std::uint64_t from_tsc = UINT64_MAX;
    std::uint64_t until_tsc = 0;
  };
  using TimeByFunction = std::unordered_map<std::uint32_t, std::uint64_t>;
  struct PerStack {
    /// For Call::is_of_exits: by depth, what is counted of the calls whose caller is still to come.
    std::map<std::uint32_t, TimeByFunction> ended;
    std::unordered_map<std::uint32_t, Counted> functions;
    std::vector<std::uint64_t> counted_before;  ///< For each open call.
  };

  /// Returns the time of its own function that it adds.
  static std::uint64_t enclose(PerStack& own, const Call& call, bool is_counted);

  const model::TimeScale& scale_;
  std::uint64_t min_ns_;
  std::vector<FunctionTotal> totals_;  ///< By Function::index.
  std::unordered_map<std::uint32_t, PerStack> stacks_;
};

class PathTotals : public CallVisitor {
 public:
  /// Time beyond either limit goes to the last function that has a place.
  static constexpr std::size_t kMostPaths = std::size_t{1} << 19;
  static constexpr std::uint32_t kMostDepth = 512;

  explicit PathTotals(std::uint64_t min_ns) : min_ns_(min_ns) {}

  void begin(const CallStack& stack) override;
  void end(const CallStack& stack, const Call& call, CallEnd how) override;

  /// Visits each path that has self time, outermost name first. "?" stands for callers whose
  /// entries the trace lacks.
  void for_each(
      const std::function<void(std::span<const std::string_view>, std::uint64_t ns)>& visit) const;

 private:
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t name = 0;
    std::uint32_t depth = 0;
    std::uint64_t self_ns = 0;
  };
  std::uint32_t child_of(std::uint32_t parent, std::uint32_t name);

  std::uint64_t min_ns_;
  std::vector<Node> nodes_{1};
  std::vector<std::string> names_ = {"?"};  ///< Then by Function::index.
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> open_;  ///< By stack.
};

}  // namespace shmtrace::analysis
