// The application's own access to its control area.
#include "shared/control/panel.hpp"
#include "writer/runtime/session.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

using control::Panel;

/// The lock needs an open file description of its own, which no child or other thread shares.
File open_for_control(const Session& session) {
  const std::string through_descriptor = "/proc/self/fd/" + std::to_string(session.fd);
  for (const char* path : {session.path.data(), through_descriptor.c_str()}) {
    struct stat status {};
    if (stat(path, &status) == 0 && is_same_file(status, session.file)) {
      return File::open(path, O_RDWR);
    }
  }
  throw Error(std::string(session.path.data()) + " has been removed", ENOENT);
}

template <class Command>
int steer(Command command) noexcept {
  return guarded([&] {
    Process& state = process();
    // Also keeps fork() from copying the lock's descriptor.
    const std::lock_guard registry(state.registry_mutex);
    const Session* session = [] {
      const SegmentLock lock;
      return current_session();
    }();
    if (session == nullptr) throw Error("no tracer is running in this process", ESRCH);
    const File file = open_for_control(*session);
    control::lock_control(file);
    Panel panel(*session->head, [&] { return state.tracepoints; });
    command(panel);
  });
}

}  // namespace
}  // namespace shmtrace::runtime

using shmtrace::control::Names;
using shmtrace::control::Panel;
using shmtrace::runtime::or_empty;
using shmtrace::runtime::steer;

int shmtrace_enable(const char* event_list) noexcept {
  return steer([&](Panel& panel) { panel.enable(or_empty(event_list), Names::must_exist); });
}

int shmtrace_enable_future(const char* event_list) noexcept {
  return steer([&](Panel& panel) { panel.enable(or_empty(event_list), Names::may_come_later); });
}

int shmtrace_disable(const char* event_list) noexcept {
  return steer([&](Panel& panel) { panel.disable(or_empty(event_list), Names::must_exist); });
}

int shmtrace_on() noexcept {
  return steer([](Panel& panel) { panel.set_writing(true); });
}

int shmtrace_off() noexcept {
  return steer([](Panel& panel) { panel.set_writing(false); });
}

int shmtrace_cpumask(const char* mask) noexcept {
  return steer([&](Panel& panel) { panel.set_cpumask(or_empty(mask)); });
}

int shmtrace_filter(const char* event_list, const char* expression) noexcept {
  return steer([&](Panel& panel) { panel.set_filter(or_empty(event_list), or_empty(expression)); });
}

int shmtrace_trigger(const char* event_list, const char* trigger) noexcept {
  return steer([&](Panel& panel) { panel.set_trigger(or_empty(event_list), or_empty(trigger)); });
}

int shmtrace_mark(const char* text) noexcept {
  return steer([&](Panel& panel) { panel.mark(or_empty(text)); });
}

int shmtrace_clear() noexcept {
  return steer([](Panel& panel) { panel.clear(); });
}
