#include "model/attachments.hpp"
#include "output/common/buffer.hpp"
#include "output/common/sink.hpp"
#include "output/json/document.hpp"
#include "shared/control/tracers.hpp"
#include "shared/filter_vm/vm.hpp"
#include "symbols/module_files.hpp"
#include "trace/hooks.hpp"

namespace shmtrace::app {
namespace {

using Modules = std::vector<symbols::InstrumentedModule>;

/// Visits each glob of a filter with the flag that gave it.
template <class Visit>
void for_each_flag(const abi::FunctionFilter& filter, Visit visit) {
  control::for_each_glob(filter.root, [&](std::string_view glob) { visit("--root", glob); });
  control::for_each_glob(filter.only, [&](std::string_view glob) { visit("--only", glob); });
  control::for_each_glob(filter.skip, [&](std::string_view glob) { visit("--skip", glob); });
}

/// The words that switch the tracer on with this filter.
std::string command_of(const abi::FunctionFilter& filter) {
  std::string text = "functions on";
  for_each_flag(filter, [&](const std::string& flag, std::string_view glob) {
    text += " " + flag + " " + in_quotes(glob);
  });
  return filter.max_depth != 0 ? text + " --max-depth " + std::to_string(filter.max_depth) : text;
}

void require_matches(const abi::FunctionFilter& filter, const Modules& modules) {
  std::vector<std::string> names;
  for (const symbols::InstrumentedModule& module : modules) {
    names.insert(names.end(), module.functions.begin(), module.functions.end());
  }
  for_each_flag(filter, [&](const std::string& flag, std::string_view glob) {
    if (std::ranges::any_of(names, [&](auto& name) { return vm::glob_matches(glob, name); }))
      return;
    throw UsageError(flag + ": no instrumented function matches " + in_quotes(glob) +
                     suggestion(glob, names) +
                     " (see `shmtrace functions list`; for a plugin that has not loaded yet, add "
                     "--future)");
  });
}

class Functions : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    declare_action(flags, action_, {"on", "off", "list"},
                   "on, off or list; without one, say whether it is on");
    const auto globs = [&](const char* name, std::vector<std::string>& target, const char* help) {
      flags.add({Flag::Kind::repeated, name, "GLOB", help,
                 [&target](const std::string& glob) { target.push_back(glob); }});
    };
    globs("--root", choice_.root, "Only these functions and what they call");
    globs("--only", choice_.only, "Only these functions");
    globs("--skip", choice_.skip, "Not these functions; what they call is still traced");
    flags.number("--max-depth", "N", choice_.max_depth, "At most this many levels of traced calls");
    flags.toggle("--future", is_future_, "Accept globs that no loaded function matches yet");
    flags.text("--symbols", "DIR", symbol_directory_, "Where to look for binaries and debug files");
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const abi::FunctionFilter filter = control::make_function_filter(choice_);
    if (action_ == "on") {
      return steer_each(trace_, problems,
                        [&](const std::string& path) { switch_on(filter, path, problems); });
    }
    if (filter.checksum != control::make_function_filter({}).checksum) {
      throw UsageError("--root, --only, --skip and --max-depth go with `shmtrace functions on`");
    }
    if (action_ == "off") {
      return steer_each(trace_, problems, [](const std::string& path) {
        const auto controller = take_hooks(path);
        controller->panel().log_change({}, "functions off");
        control::stop_function_tracer(controller->head());
      });
    }
    const auto source = open(trace_.path(problems), problems);
    if (action_ == "list") {
      list(instrumented(source->info(), problems));
    } else {
      show_state(model::tracers_of(source->info()));
    }
    return kSuccess;
  }

 private:
  [[nodiscard]] std::unique_ptr<model::Source> open(const std::string& path,
                                                    model::Problems& problems) const {
    auto source = input::open_live(path, problems);
    source->info().symbol_directory = symbol_directory_;
    if (model::tracers_of(source->info()).settings.has_hooks != 0) return source;
    throw Error(source->info().path + " is of a process without function hooks; " +
                std::string(kHowToAddHooks));
  }

  Modules instrumented(const model::TraceInfo& info, model::Problems& problems) {
    std::vector<std::string> complaints;
    Modules modules = symbols::instrumented_functions(info, complaints);
    for (const std::string& complaint : complaints) problems.warn(complaint);
    has_all_names_ = complaints.empty();
    if (modules.empty() && has_all_names_) {
      problems.warn("no loaded code was built with -finstrument-functions");
    }
    return modules;
  }

  void switch_on(const abi::FunctionFilter& filter, const std::string& path,
                 model::Problems& problems) {
    // Before the lock is taken, since reading symbols may take long.
    const Modules modules = instrumented(open(path, problems)->info(), problems);
    if (has_all_names_ && !is_future_) require_matches(filter, modules);
    const auto controller = take_hooks(path);
    controller->panel().log_change({}, command_of(filter));
    control::start_function_tracer(controller->head(), filter);
  }

  void list(const Modules& modules) const {
    output::Json items = output::Json::array();
    std::string text;
    for (const symbols::InstrumentedModule& module : modules) {
      const std::string file = module.path.substr(module.path.rfind('/') + 1);
      for (const std::string& name : module.functions) {
        if (is_json_) items.push_back({{"name", name}, {"module", file}});
        if (!is_json_) text += output::escaped(name + " [" + file + "]") + "\n";
      }
    }
    output::print(is_json_ ? output::json_text({{"functions", std::move(items)}}) : text);
  }

  void show_state(const model::Tracers& tracers) const {
    const abi::FunctionFilter& filter = tracers.settings.filter;
    const bool is_on = tracers.traces_functions != 0;
    if (!is_json_) {
      return output::print(output::escaped(is_on ? command_of(filter) : "functions off") + "\n");
    }
    output::Json state = {{"enabled", is_on}, {"max_depth", filter.max_depth}};
    for (const char* key : {"root", "only", "skip"}) state[key] = output::Json::array();
    for_each_flag(filter, [&](const std::string& flag, std::string_view glob) {
      state[flag.substr(2)].push_back(glob);
    });
    output::print(output::json_text(state));
  }

  TraceChoice trace_;
  std::string action_;
  control::FunctionChoice choice_;
  std::string symbol_directory_;
  bool is_future_ = false;
  bool is_json_ = false;
  bool has_all_names_ = false;
};

const Registration kFunctions({"functions", Section::steer,
                               "Switch the function tracer, or list what it can trace",
                               "shmtrace functions -s nvmf_tgt on --root 'bdev_submit*'\n"
                               "shmtrace functions -s nvmf_tgt list",
                               make<Functions>});

}  // namespace
}  // namespace shmtrace::app
