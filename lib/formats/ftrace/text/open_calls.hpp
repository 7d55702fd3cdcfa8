#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "formats/ftrace/text/graph_line.hpp"

namespace shmtrace::ftrace {

/// What function_graph's lines leave out: which task runs, and which call a closing brace ends.
class OpenCalls {
 public:
  struct Call {
    std::string function;
    std::uint32_t depth = 0;
    std::uint64_t time = 0;
  };

  explicit OpenCalls(const File& file) noexcept : file_(file) {}

  /// By the banners that mark each switch. Without one, it is "<...>" with the id 0.
  [[nodiscard]] Task task_on(std::uint32_t cpu);
  void switch_task(const SwitchBanner& banner);

  void enter(std::uint32_t cpu, std::uint32_t task, Call call);
  [[nodiscard]] std::optional<Call> leave(std::uint32_t cpu, std::uint32_t task,
                                          std::uint32_t depth);
  /// For laying out calls that have no times. Takes each one's begin as it ends, and returns it. If
  /// it had no entry, as under tracing_thresh, that moves to the first of the calls inside it.
  std::uint64_t enclose(std::uint32_t cpu, std::uint32_t task, std::uint32_t depth,
                        std::uint64_t begin, bool has_entry);
  /// After a loss, when any task's calls may have ended.
  void forget() noexcept;

 private:
  struct Running {
    std::string name;
    std::uint32_t id = 0;
  };

  void find_first_tasks();
  std::vector<Call>& stack_without(std::uint64_t key, std::uint32_t depth);

  const File& file_;
  bool knows_first_tasks_ = false;
  std::map<std::uint32_t, Running> running_;  ///< By CPU.
  std::map<std::uint64_t, std::vector<Call>> stacks_;
  /// For each depth, the begin of the first call that has ended since its caller began.
  std::map<std::uint64_t, std::vector<Call>> ended_;
  std::size_t calls_ = 0;
};

}  // namespace shmtrace::ftrace
