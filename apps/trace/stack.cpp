#include <algorithm>
#include <filesystem>

#include "analysis/calls/stacks.hpp"
#include "formats/ftrace/live/stack_tracer.hpp"
#include "formats/ftrace/text/stack_text.hpp"
#include "model/attachments.hpp"
#include "output/common/sink.hpp"
#include "output/json/calls.hpp"
#include "output/text/stacks.hpp"
#include "shared/control/tracers.hpp"
#include "trace/hooks.hpp"

namespace shmtrace::app {
namespace {

class Stack : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    declare_action(flags, action_, {"on", "off", "reset"},
                   "on, off or reset; without one, print the stacks");
    flags.toggle("--kernel", is_kernel_, "The kernel's own stack tracer");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    if (is_kernel_ && (trace_.choice.names_file() || !trace_.choice.wanted().is_anything())) {
      throw UsageError("--kernel means this machine's kernel, so it takes no -s, -p, -i or -f");
    }
    if (action_.empty()) {
      is_kernel_ ? show_kernel(problems) : show_trace(problems);
    } else if (is_kernel_) {
      action_ == "reset" ? tracefs::reset_stack_tracer()
                         : tracefs::set_stack_tracer(action_ == "on");
    } else {
      return steer_each(trace_.choice, problems, [&](const std::string& path) {
        const auto controller = take_hooks(path);
        controller->panel().log_change({}, "stack " + action_);
        action_ == "reset" ? control::reset_stack_tracer(controller->head())
                           : control::set_stack_tracer(controller->head(), action_ == "on");
      });
    }
    return kSuccess;
  }

 private:
  static constexpr std::string_view kKernelSwitch = "`shmtrace stack --kernel on`";

  void show_kernel(model::Problems& problems) const {
    auto stacks =
        ftrace::read_stack_text(tracefs::copy_stack_trace(), problems).value_or(model::Stacks{});
    stacks.is_on = tracefs::is_stack_tracer_on();
    show(stacks, kKernelSwitch);
  }

  void show_trace(model::Problems& problems) const {
    const std::vector<std::string> paths = trace_.choice.paths(problems);
    std::error_code ignored;
    if (paths.size() > 1 || std::filesystem::is_directory(paths[0], ignored))
      return show_processes(trace_.reading.open_set(paths, problems));
    File file = input::open_content(paths[0], problems);
    if (!input::is_binary_trace(file)) {
      if (const auto stacks = ftrace::read_stack_text(file, problems))
        return show(*stacks, kKernelSwitch);
    }
    show_processes(trace_.reading.open_set(std::move(file), problems));
  }

  void show_processes(const core::TraceSet& traces) const {
    const core::Reader reader(traces, trace_.query());
    const bool has_hooks = std::ranges::any_of(traces.sources(), [](const model::Source* each) {
      return model::tracers_of(each->info()).settings.has_hooks != 0;
    });
    if (!has_hooks) say("the traced process had no function hooks; " + std::string(kHowToAddHooks));
    show(analysis::find_stacks(reader), "`shmtrace stack on`, or SHMTRACE_STACK=1 at the start");
  }

  void show(const model::Stacks& stacks, std::string_view how_to_switch) const {
    output::print(is_json_ ? output::stacks_json(stacks) : output::stacks_text(stacks));
    if (!stacks.is_on) {
      say("the stack tracer is off; switch it on with " + std::string(how_to_switch));
    } else if (stacks.threads.empty()) {
      say("no selected thread has entered a traced function since the last reset");
    }
    if (stacks.threads_not_shown != 0) {
      say(std::to_string(stacks.threads_not_shown) +
          " more threads are not shown; the shallowest of those that have exited make room");
    }
  }

  TraceFlags trace_;
  std::string action_;
  bool is_kernel_ = false;
  bool is_json_ = false;
};

const Registration kStack({"stack", Section::analyse,
                           "Show each thread's deepest stack, or switch the stack tracer",
                           "shmtrace stack -s nvmf_tgt on\n"
                           "shmtrace stack -s nvmf_tgt",
                           make<Stack>});

}  // namespace
}  // namespace shmtrace::app
