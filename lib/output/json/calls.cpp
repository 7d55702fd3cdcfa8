#include "output/json/calls.hpp"

#include "output/json/document.hpp"

namespace shmtrace::output {
namespace {

Json frame_json(const model::Frame& frame) {
  const bool is_named = frame.function_size != 0;
  return {{"depth", frame.depth},
          {"size", frame.size},
          {"function", frame.function.empty() ? Json(nullptr) : Json(frame.function)},
          {"offset", is_named ? Json(frame.offset) : Json(nullptr)},
          {"function_size", is_named ? Json(frame.function_size) : Json(nullptr)},
          {"module", frame.module.empty() ? Json(nullptr) : Json(frame.module)},
          {"frames", frame.stands_for != 0 ? Json(frame.stands_for) : Json(nullptr)}};
}

}  // namespace

std::string call_summary_json(const std::vector<analysis::FunctionTotal>& totals) {
  Json items = Json::array();
  for (const analysis::FunctionTotal& each : totals) {
    items.push_back({{"name", each.name},
                     {"calls", each.calls},
                     {"total_ns", each.total_ns},
                     {"self_ns", each.self_ns},
                     {"max_ns", each.max_ns},
                     {"incomplete", each.incomplete},
                     {"module", each.module}});
  }
  return json_text({{"functions", std::move(items)}});
}

std::string stacks_json(const model::Stacks& stacks) {
  Json threads = Json::array();
  for (const model::StackUse& use : stacks.threads) {
    Json frames = Json::array();
    for (const model::Frame& frame : use.frames) frames.push_back(frame_json(frame));
    threads.push_back({{"process", use.thread ? Json(use.thread->process) : Json(nullptr)},
                       {"lcore", use.thread ? Json(use.thread->lcore) : Json(nullptr)},
                       {"tid", use.thread ? Json(use.thread->tid) : Json(nullptr)},
                       {"name", use.thread ? use.thread->name : "kernel"},
                       {"max_bytes", use.bytes()},
                       {"stack_bytes", use.limit != 0 ? Json(use.limit) : Json(nullptr)},
                       {"tsc", or_null(use.tsc)},
                       {"frames", std::move(frames)}});
  }
  return json_text({{"threads", std::move(threads)},
                    {"enabled", stacks.is_on},
                    {"threads_not_shown", stacks.threads_not_shown}});
}

}  // namespace shmtrace::output
