// Starting and stopping the tracer.
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/clock.hpp"
#include "base/strings.hpp"
#include "shared/catalog/ringless.hpp"
#include "shared/control/area.hpp"
#include "shared/control/dead_segment.hpp"
#include "shared/control/panel.hpp"
#include "shared/filter/event_list.hpp"
#include "writer/runtime/hooks.hpp"
#include "writer/runtime/options.hpp"
#include "writer/runtime/segment_file.hpp"
#include "writer/runtime/session.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

/// Removes all but the newest `keep` dead segments that have this name and this user.
void remove_old_segments(const Config& config, std::size_t keep) {
  const std::string_view name = field_text(config.identity.name);
  std::vector<std::pair<std::uint64_t, std::string>> dead;
  std::error_code ignored;  // Creating the segment reports a directory that is wrong.
  for (const auto& entry : std::filesystem::directory_iterator(config.directory.data(), ignored)) {
    if (!entry.path().filename().string().starts_with(std::string(name) + "_trace.")) continue;
    const Descriptor claim = control::claim_dead_segment(entry.path().c_str());
    abi::Header header{};
    struct stat status {};
    if (claim && pread(claim.get(), &header, sizeof header, 0) == sizeof header &&
        field_text(header.identity.name) == name && fstat(claim.get(), &status) == 0 &&
        status.st_uid == geteuid()) {
      dead.emplace_back(header.identity.start.wall_ns, entry.path());
    }
  }
  std::ranges::sort(dead, std::greater());
  for (std::size_t i = keep; i < dead.size(); ++i) {
    const char* path = dead[i].second.c_str();
    if (const Descriptor claim = control::claim_dead_segment(path)) unlink(path);
  }
}

Error creation_error(const Config& config, int error) {
  const std::string_view name = field_text(config.identity.name);
  if (error == ENOSPC || error == EFBIG) {
    return Error(catalog::describe_shortage(abi::rings_offset(config.identity) + config.ring_size,
                                            space_in(config.directory).free, name, error),
                 error);
  }
  return system_error("cannot create a segment for " + in_quotes(name) + " in " +
                          std::string(field_text(config.directory)),
                      error);
}

void start(Resolved options) {
  Process& state = process();
  const std::lock_guard registry(state.registry_mutex);
  if (state.is_started) throw Error("a tracer is running in this process already", EALREADY);
  Config& config = options.config;
  config.identity.max_owners =
      std::max(config.identity.max_owners, static_cast<std::uint32_t>(state.owners.size()));
  if (options.keep_dead >= 0)
    remove_old_segments(config, static_cast<std::size_t>(options.keep_dead));
  if (abi::rings_offset(config.identity) + config.ring_size > space_in(config.directory).free) {
    throw creation_error(config, ENOSPC);
  }
  if (!state.inherited_settings) state.inherited_settings = std::make_unique<abi::Settings>();
  state.enable_list = options.enable_list;
  state.start_warnings = options.warnings;

  Session* session = nullptr;
  int error = 0;
  {
    const SegmentLock lock;
    state.config = config;
    session = prepare_session();
    error = errno;
  }
  if (session == nullptr) throw creation_error(config, error);
  try {
    control::Panel panel(*session->head, [&] { return state.tracepoints; });
    if (!options.enable_list.empty()) panel.enable_at_start(options.enable_list);
    start_tracers_from_environment(*session->head);
  } catch (...) {
    discard_session(*session);
    throw;
  }
  {
    const SegmentLock lock;
    state.drops_without_session = 0;
    state.stall_ticks = config.identity.stall_ticks;
    state.start_tsc = config.identity.start.tsc;
    error = launch_session(*session);
    state.is_started = error == 0;
  }
  if (error != 0) throw creation_error(config, error);
}

void mark_exited(const Session& session) noexcept {
  abi::Progress& progress = session.head->header.progress;
  control::copy_shared(progress.exit, pair_clocks(session.config.identity.clock));
  abi::shared(progress.has_exited).store(1, std::memory_order_release);
}

std::string notice() {
  Process& state = process();
  const std::lock_guard registry(state.registry_mutex);
  const Session* session = state.session.load();
  if (session == nullptr) return "";
  std::uint64_t mask = 0;
  for (const catalog::Description& tracepoint : state.tracepoints) {
    if (abi::shared(session->head->control.settings.tracepoints[tracepoint.id].is_enabled) != 0) {
      mask |= std::uint64_t{1} << tracepoint.group_number;
    }
  }
  const abi::Identity& identity = session->config.identity;
  std::string name(field_text(identity.name));
  if (name.find(' ') != std::string::npos) name = in_quotes(name);
  // This runs in the application, where no program of ours could spell the flags.
  const char* const command = "shmtrace -s ";                       // NOLINT(rules)
  const char* const flag = identity.shm_id >= 0 ? " -i " : " -p ";  // NOLINT(rules)
  const std::int64_t number = identity.shm_id >= 0 ? identity.shm_id : std::int64_t{identity.pid};
  std::string text = "Tracepoint Group Mask " + hex(mask) + " specified.\nUse '" + command + name +
                     flag + std::to_string(number) +
                     "' to capture a snapshot of events at runtime.\nOr copy " +
                     session->path.data() + " for offline analysis/debug.\n";
  std::vector<std::string> warnings = state.start_warnings;
  warnings.insert(warnings.end(), state.notes.begin(), state.notes.end());
  if (!state.enable_list.empty()) {
    const filter::EventList list(state.enable_list, state.tracepoints);
    for (const std::string& each : list.complaints(state.tracepoints)) warnings.push_back(each);
  }
  for (const std::string& warning : warnings) text += "Warning: " + warning + "\n";
  return text;
}

std::atomic<bool> has_ever_started = false;

/// A process that calls exit() without stopping the tracer has not crashed.
[[gnu::destructor(101)]] void note_exit() noexcept {
  if (!has_ever_started) return;
  if (const Session* session = process().session.load()) mark_exited(*session);
}

}  // namespace
}  // namespace shmtrace::runtime

int shmtrace_start_sized(const shmtrace_options* options, std::size_t size) noexcept {
  using namespace shmtrace::runtime;
  return guarded([&] {
    start(resolve(options, size));
    has_ever_started = true;
  });
}

void shmtrace_stop() noexcept {
  using namespace shmtrace::runtime;
  if (!has_ever_started) return;
  Process& state = process();
  const std::lock_guard registry(state.registry_mutex);
  const SegmentLock lock;
  if (!std::exchange(state.is_started, false)) return;
  static_cast<void>(map_switches(-1));  // If it fails, events find no session and go nowhere.
  if (Session* session = state.session.exchange(nullptr)) {
    state.last_generation = shmtrace::abi::shared(session->head->control.settings.generation);
    mark_exited(*session);
    close_file(*session);
  }
}

const char* shmtrace_path() noexcept {
  using namespace shmtrace::runtime;
  const Session* session = has_ever_started ? process().session.load() : nullptr;
  return keep_reply(Reply::path, session != nullptr ? session->path.data() : "");
}

const char* shmtrace_notice() noexcept {
  using namespace shmtrace::runtime;
  const char* text = "";
  guarded([&] { text = keep_reply(Reply::notice, notice()); });
  return text;
}
