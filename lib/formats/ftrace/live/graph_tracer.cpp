#include "formats/ftrace/live/graph_tracer.hpp"

#include <bit>
#include <utility>

#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::tracefs {
namespace {

/// An empty list of functions reads as a comment.
bool lists_something(const std::string& text) { return !text.empty() && !text.starts_with('#'); }

std::string sign_of_use(const Instance& top) {
  if (const std::string tracer = top.read("current_tracer"); tracer != "nop") {
    return "current_tracer is " + tracer;
  }
  for (const std::string file : {"set_event", "set_graph_function"}) {
    if (lists_something(top.read(file))) return file + " is not empty";
  }
  // Selecting a tracer or a clock would erase them.
  for (const std::uint32_t cpu : top.cpus()) {
    if (statistic(top.read("per_cpu/cpu" + std::to_string(cpu) + "/stats"), "entries") != 0) {
      return "trace holds events";
    }
  }
  return "";
}

}  // namespace

void require_idle_graph_tracer(const Instance& top) {
  if (!top.offers("available_tracers", "function_graph")) {
    throw Error(spelled(Setting::kernel_graph) +
                " needs a kernel with CONFIG_FUNCTION_GRAPH_TRACER, and " + top.path() +
                "/available_tracers lacks function_graph");
  }
  if (const std::string sign = sign_of_use(top); !sign.empty()) {
    throw Error(spelled(Setting::kernel_graph) +
                    " needs the top-level tracer, which is in use: " + top.path() + "/" + sign +
                    "; reset it with `trace-cmd reset` if nobody needs it",
                EBUSY);
  }
}

std::vector<std::string> graph_restrictions(const Instance& top) {
  std::vector<std::string> settings;
  for (const std::string file :
       {"max_graph_depth", "tracing_thresh", "set_graph_notrace", "set_ftrace_filter",
        "set_ftrace_notrace", "set_ftrace_pid", "set_ftrace_notrace_pid"}) {
    const std::string value = top.read(file);
    if (!lists_something(value) || value == "0" || value == "no pid") continue;
    const std::size_t line_end = value.find('\n');
    settings.push_back(file + ": " + value.substr(0, line_end) +
                       (line_end != std::string::npos ? " and more" : ""));
  }
  // The first hides calls in interrupts, and the second takes waiting out of a call's duration.
  for (const std::string option : {"options/funcgraph-irqs", "options/sleep-time"}) {
    if (top.read(option) == "0") settings.push_back(option + ": 0");
  }
  const std::string mask = top.read("tracing_cpumask");
  int traced = 0;
  for (const char& digit : mask)
    traced += std::popcount(parse_unsigned({&digit, 1}, 16).value_or(0));
  if (std::cmp_less(traced, top.cpus().size())) settings.push_back("tracing_cpumask: " + mask);
  return settings;
}

std::string save_graph_tracer(const Instance& top) {
  return top.clock() + "," + top.read("tracing_on");
}

void set_up_graph_tracer(const Instance& top, const std::vector<std::string>& functions) {
  top.write("tracing_on", "0");
  for (const std::string& function : functions) {
    try {
      top.append("set_graph_function", function + "\n");
    } catch (const Error& error) {
      if (error.code() != EINVAL) throw;
      throw UsageError(spelled(Setting::kernel_graph) + ": nothing in " + top.path() +
                       "/available_filter_functions matches " + in_quotes(function));
    }
  }
  top.write("current_tracer", "function_graph");
}

void restore_graph_tracer(const Instance& top, std::string_view saved) {
  const std::string tracer = top.read("current_tracer");
  const std::vector<std::string_view> values = split(saved, ',');
  if ((tracer != "function_graph" && tracer != "nop") || values.size() != 2) return;
  top.write("tracing_on", "0");
  top.write("current_tracer", "nop");
  top.clear("set_graph_function");
  top.write("trace_clock", std::string(values[0]));  // This also empties the buffer.
  top.write("tracing_on", std::string(values[1]));
}

}  // namespace shmtrace::tracefs
