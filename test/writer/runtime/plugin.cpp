#include <shmtrace/shmtrace.hpp>

namespace {

constexpr shmtrace::Group kGroup{"plugin", 20};
shmtrace::Tracepoint plugin_work{kGroup, "PLUGIN_WORK", shmtrace::arg<int>("round")};

}  // namespace

/// Such a function's static variables would keep the plugin loaded.
[[gnu::visibility("default")]] inline void note_round(int round) {
  SHMTRACE_GAUGE(kGroup, "round", {}, round);
}

extern "C" [[gnu::visibility("default")]] void run_plugin(int round) {
  SHMTRACE(plugin_work, {}, round);
  note_round(round);
}
