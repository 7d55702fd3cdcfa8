#include "writer/runtime/hooks.hpp"

#include <unistd.h>

#include <algorithm>
#include <span>

#include "base/strings.hpp"
#include "shared/control/area.hpp"
#include "shared/control/tracers.hpp"
#include "writer/runtime/attach.hpp"
#include "writer/runtime/hook_calls.hpp"
#include "writer/runtime/segment_file.hpp"
#include "writer/runtime/session.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

/// Stacks of exited threads are kept until this many wait, so thread churn stays bounded.
constexpr std::uint32_t kSpareStacks = 64;

/// An environment variable that is set and is not "0".
std::optional<std::string> switched_on(const char* name) {
  std::optional<std::string> value = environment(name);
  return value != "0" ? value : std::nullopt;
}

StackUser* stack_user_of(Session& session, std::uint32_t tid) noexcept {
  for (StackUser& user : std::span(session.stack_users.data(), session.stacks)) {
    if (user.tid == tid) return &user;
  }
  return nullptr;
}

StackUser* shallowest_released(Session& session, std::uint32_t least) noexcept {
  StackUser* shallowest = nullptr;
  std::uint32_t waiting = 0;
  for (StackUser& user : std::span(session.stack_users.data(), session.stacks)) {
    if (user.tid != 0) continue;
    ++waiting;
    if (shallowest == nullptr || user.depth < shallowest->depth) shallowest = &user;
  }
  return waiting >= least ? shallowest : nullptr;
}

StackUser* add_stack_area(Session& session) noexcept {
  if (session.stacks == abi::kMaxStacks) return nullptr;
  const Descriptor file = open_for_growth(session);
  const std::uint64_t offset = session.file_end;
  void* area =
      file ? reserve_and_map(session, file.get(), offset, sizeof(abi::StackArea)) : nullptr;
  if (area == nullptr) return nullptr;
  session.file_end += abi::round_up(sizeof(abi::StackArea), abi::kMapAlignment);
  session.head->stacks[session.stacks] = offset;
  StackUser& user = session.stack_users[session.stacks++];
  user.area = static_cast<abi::StackArea*>(area);
  abi::shared(session.head->header.progress.stacks)
      .store(session.stacks, std::memory_order_release);
  return &user;
}

}  // namespace

void start_tracers_from_environment(abi::Head& head) {
  if (process().modules == nullptr) return;
  abi::Settings& settings = head.control.settings;
  if (const auto functions = switched_on("SHMTRACE_FUNCTIONS")) {
    control::FunctionChoice choice;
    if (*functions != "1") choice.root = {*functions};
    control::start_function_tracer(head, control::make_function_filter(choice));
  }
  if (switched_on("SHMTRACE_STACK")) control::set_stack_tracer(head, true);
  abi::shared(settings.functions.has_hooks).store(1);
}

void copy_modules(abi::Head& head) noexcept {
  const Process& state = process();
  std::copy_n(state.modules, state.module_count, head.modules.begin());
  abi::shared(head.header.progress.modules).store(state.module_count, std::memory_order_release);
}

void relabel_stack_area(Session& session, const abi::ThreadIdentity& thread) noexcept {
  if (abi::shared(session.head->header.progress.stacks).load(std::memory_order_relaxed) == 0)
    return;
  const SegmentLock lock;
  if (const StackUser* user = stack_user_of(session, thread.tid)) user->area->thread = thread;
}

}  // namespace shmtrace::runtime

const shmtrace::abi::Switches* shmtrace_hooks_load() noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  const abi::Switches* switches = nullptr;
  guarded([&] {
    Process& state = process();
    const std::lock_guard registry(state.registry_mutex);
    {
      const SegmentLock lock;
      state.modules = static_cast<abi::Module*>(map_private(sizeof(abi::Head::modules)));
      if (state.modules == nullptr) return;
    }
    switches = state.switches;
    if (const Session* session = state.session.load())
      start_tracers_from_environment(*session->head);
  });
  return switches;
}

shmtrace::abi::Head* shmtrace_hooks_head() noexcept {
  using namespace shmtrace::runtime;
  if (const Session* session = process().session.load(std::memory_order_acquire)) {
    return session->head;
  }
  const SegmentLock lock;
  const Session* session = current_session();
  return session != nullptr ? session->head : nullptr;
}

void shmtrace_hooks_attach() noexcept {
  using namespace shmtrace::runtime;
  if (this_thread().session == process().session.load(std::memory_order_acquire) ||
      shmtrace_this_thread.key == SHMTRACE_KEY_BUSY) {
    return;
  }
  const Uninterrupted uninterrupted;
  shmtrace_this_thread.key = SHMTRACE_KEY_BUSY;
  attach_thread();
  shmtrace_this_thread.key = 0;
}

std::uint32_t shmtrace_hooks_add_module(const shmtrace::abi::Module* module) noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  Process& state = process();
  const SegmentLock lock;
  for (std::uint32_t index = 0; index < state.module_count; ++index) {
    if (std::memcmp(&state.modules[index], module, sizeof *module) == 0) return index + 1;
  }
  if (state.module_count == abi::kMaxModules) return 0;
  state.modules[state.module_count++] = *module;
  if (const Session* session = state.session.load()) {
    session->head->modules[state.module_count - 1] = *module;
    abi::shared(session->head->header.progress.modules)
        .store(state.module_count, std::memory_order_release);
  }
  return state.module_count;
}

shmtrace::abi::StackArea* shmtrace_hooks_take_stack_area() noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  const SegmentLock lock;
  Session* session = current_session();
  if (session == nullptr) return nullptr;
  StackUser* user = shallowest_released(*session, kSpareStacks);
  const StackUser* added = nullptr;
  if (user == nullptr) added = user = add_stack_area(*session);
  if (user == nullptr) user = shallowest_released(*session, 1);
  if (added == nullptr) abi::shared(session->head->header.progress.threads_not_shown).fetch_add(1);
  if (user == nullptr) return nullptr;
  for (abi::StackSnapshot& snapshot : user->area->snapshots) snapshot.checksum = 0;
  const Writer* writer = this_thread().writer;
  user->area->thread = writer != nullptr ? writer->header.thread : identify(abi::kMaxLcores - 1);
  user->tid = user->area->thread.tid;
  return user->area;
}

void shmtrace_hooks_release_stack_area(std::uint64_t depth) noexcept {
  using namespace shmtrace::runtime;
  const SegmentLock lock;
  Session* session = process().session.load();
  if (session == nullptr) return;
  if (StackUser* user = stack_user_of(*session, static_cast<std::uint32_t>(gettid()))) {
    user->tid = 0;
    user->depth = depth;
  }
}
