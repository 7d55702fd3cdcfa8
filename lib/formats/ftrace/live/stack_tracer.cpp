#include "formats/ftrace/live/stack_tracer.hpp"

#include "base/error.hpp"
#include "formats/ftrace/live/instance.hpp"

namespace shmtrace::tracefs {
namespace {

constexpr const char* kStackSwitch = "/proc/sys/kernel/stack_tracer_enabled";

Instance top_with_stack_tracer() {
  Instance top(find_directory());
  if (top.has("stack_trace")) return top;
  throw Error(top.path() + " has no stack_trace; this kernel lacks CONFIG_STACK_TRACER");
}

}  // namespace

void set_stack_tracer(bool is_on) {
  top_with_stack_tracer();
  File::open(kStackSwitch, O_WRONLY).write(is_on ? "1\n" : "0\n");
}

void reset_stack_tracer() { top_with_stack_tracer().write("stack_max_size", "0"); }

bool is_stack_tracer_on() { return read_text(kStackSwitch).starts_with('1'); }

File copy_stack_trace() {
  const Instance top = top_with_stack_tracer();
  File copy = File::temporary(top.path() + "/stack_trace");
  // A reset leaves the old table in place until a deeper stack replaces it.
  if (top.read("stack_max_size") != "0") copy.write(top.read("stack_trace"));
  return copy;
}

}  // namespace shmtrace::tracefs
