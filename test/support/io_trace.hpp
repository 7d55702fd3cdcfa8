// A synthetic trace with two layers of objects, and with kernel events if a test adds them.
#pragma once

#include <algorithm>
#include <variant>

#include "support/synthetic.hpp"

namespace shmtrace::test {

struct IoTrace : SyntheticTrace {
  const std::uint32_t req_new = define("REQ_NEW", catalog::Role::begins, 'r');
  const std::uint32_t req_step = define("REQ_STEP", catalog::Role::step, 'r');
  const std::uint32_t req_done = define("REQ_DONE", catalog::Role::ends, 'r');
  const std::uint32_t io_start = define_child("BDEV_START", 'i', 'r');
  const std::uint32_t io_done = define("BDEV_DONE", catalog::Role::ends, 'i');
  const std::uint32_t tick = define("POLL_TICK", catalog::Role::none, 0, {{"n"}});

  void request(std::uint32_t lcore, std::uint64_t begin, std::uint64_t end,
               std::uint64_t address = 1) {
    event(lcore, begin, req_new, {address});
    event(lcore, end, req_done, {address});
  }

  /// Before the lcore's first event. Its thread id is 1000 + `lcore`.
  void pin(std::uint32_t lcore, std::uint32_t cpu) {
    words({.lcore = lcore, .tid = 1000 + lcore, .cpu = cpu, .name = "poller"});
  }

  struct Task {
    std::uint32_t id;
    std::string name;
  };
  using KernelField = std::pair<std::string, std::variant<std::uint64_t, std::string>>;

  model::Words& kernel_words(std::uint32_t cpu) {
    return words({.kind = model::ThreadKind::kernel, .lcore = cpu, .cpu = cpu});
  }

  /// The first event of each name defines its tracepoint.
  void kernel_event(std::uint32_t cpu, std::uint64_t tsc, const Task& task, const std::string& name,
                    const std::vector<KernelField>& fields = {}) {
    std::vector<catalog::Description>& known = info().tracepoints;
    auto found = std::ranges::find(known, name, &catalog::Description::name);
    if (found == known.end()) {
      define(name, catalog::Role::none, 0, {{"common_task", catalog::Type::string}});
      found = known.end() - 1;
      found->id += model::kFirstKernelId;
      found->group = "kernel";
      for (const auto& [label, value] : fields) {
        found->arguments.push_back(
            {label, value.index() == 0 ? catalog::Type::unsigned_integer : catalog::Type::string});
      }
    }
    model::RecordWriter record(kernel_words(cpu), found->id, tsc, task.id);
    record.text(task.name);
    for (const auto& [label, value] : fields) {
      value.index() == 0 ? record.number(std::get<0>(value)) : record.text(std::get<1>(value));
    }
  }

  /// `state` is 0 if `from` is pushed aside, and 1 if it goes to sleep.
  void task_switch(std::uint32_t cpu, std::uint64_t tsc, const Task& from, const Task& to,
                   std::uint64_t state = 0) {
    kernel_event(cpu, tsc, from, "sched_switch",
                 {{"prev_comm", from.name},
                  {"prev_pid", from.id},
                  {"prev_state", state},
                  {"next_comm", to.name},
                  {"next_pid", to.id}});
  }
};

}  // namespace shmtrace::test
