#include <shmtrace/shmtrace.hpp>

namespace {

constexpr shmtrace::Group kGroup{"plugin", 20};
shmtrace::Tracepoint plugin_work{kGroup, "PLUGIN_WORK", shmtrace::arg<int>("round")};

}  // namespace

extern "C" [[gnu::visibility("default")]] void run_plugin(int round) {
  SHMTRACE(plugin_work, {}, round);
}
