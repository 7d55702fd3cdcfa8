#include "formats/segment/tracer_states.hpp"

#include <memory>

#include "model/attachments.hpp"

namespace shmtrace::segment {
namespace {

constexpr std::uint64_t kSettings = offsetof(abi::Head, control) + offsetof(abi::Control, settings);

std::uint32_t is_enabled(const File& segment, std::uint32_t id) {
  abi::TracepointSettings own{};
  static_cast<void>(
      segment.read_value(kSettings + offsetof(abi::Settings, tracepoints) + id * sizeof own, own));
  return own.is_enabled != 0 ? 1 : 0;
}

void attach_stack(const File& segment, std::uint32_t index, std::uint64_t offset,
                  model::TraceInfo& info) {
  constexpr int kAttempts = 4;  // A thread that is going deeper may tear both snapshots.
  const auto area = std::make_unique<abi::StackArea>();
  for (int attempt = 0; attempt < kAttempts && segment.read_value(offset, *area); ++attempt) {
    const abi::StackSnapshot* newest = nullptr;
    for (const abi::StackSnapshot& each : area->snapshots) {
      const bool is_whole = each.count <= each.frames.size() && each.checksum == checksum_of(each);
      if (is_whole && (newest == nullptr || each.tsc > newest->tsc)) newest = &each;
    }
    if (newest == nullptr) continue;
    const std::size_t bytes =
        offsetof(abi::StackSnapshot, frames) + newest->count * sizeof(abi::StackFrame);
    info.attach(std::string(model::kStacksKey) + std::to_string(index),
                std::string(model::bytes_of(area->thread)).append(model::bytes_of(*newest, bytes)));
    return;
  }
}

}  // namespace

std::uint32_t attach_modules(const File& segment, std::uint32_t first, model::TraceInfo& info) {
  // By their checksums, since a copy may hold more than its header says.
  for (abi::Module module{}; first < abi::kMaxModules; ++first) {
    if (!segment.read_value(offsetof(abi::Head, modules) + first * sizeof module, module) ||
        module.checksum != abi::checksum_of(module)) {
      break;
    }
    const std::string_view bytes = model::bytes_of(module);
    info.attach(std::string(model::kModulesKey) + std::to_string(first + 1),
                bytes.substr(0, bytes.find_last_not_of('\0') + 1));
  }
  return first;
}

void attach_tracer_states(const File& segment, model::TraceInfo& info) {
  model::Tracers tracers{};
  abi::Progress progress{};
  if (!segment.read_value(kSettings + offsetof(abi::Settings, functions), tracers.settings) ||
      tracers.settings.has_hooks == 0 ||
      !segment.read_value(offsetof(abi::Header, progress), progress)) {
    return;
  }
  tracers.traces_functions = is_enabled(segment, SHMTRACE_ID_FUNCTION_EXIT);
  tracers.traces_stacks = is_enabled(segment, abi::kStackTracerId);
  tracers.threads_not_shown = progress.threads_not_shown;
  info.attach(model::kTracersKey, model::bytes_of(tracers));
  for (std::uint32_t index = 0; index < std::min(progress.stacks, abi::kMaxStacks); ++index) {
    std::uint64_t offset = 0;
    if (segment.read_value(offsetof(abi::Head, stacks) + index * sizeof offset, offset) &&
        offset >= sizeof(abi::Head) && offset < segment.size()) {
      attach_stack(segment, index, offset, info);
    }
  }
}

}  // namespace shmtrace::segment
