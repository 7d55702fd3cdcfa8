#include "analysis/calls/stacks.hpp"

#include <algorithm>

#include "model/attachments.hpp"
#include "model/identity.hpp"
#include "symbols/symbols.hpp"

namespace shmtrace::analysis {
namespace {

model::Frame describe_frame(const abi::StackFrame& saved, symbols::Symbols& symbols) {
  model::Frame frame{.size = saved.bytes, .stands_for = saved.frames};
  if (saved.location == 0) return frame;
  frame.function = symbols.caller_name(saved.location);
  frame.module = symbols.module_name(saved.location);
  // A call may be its function's last instruction.
  if (const symbols::Symbol* symbol = symbols.find(saved.location - 1)) {
    frame.offset = saved.location - symbol->start;
    frame.function_size = symbol->size;
  }
  return frame;
}

void add_stacks(const core::Reader& reader, std::uint32_t process, model::Stacks& stacks) {
  const model::TraceInfo& info = reader.schema().info_of(process);
  const model::Tracers tracers = model::tracers_of(info);
  symbols::Symbols symbols(info, reader.source().problems());
  stacks.is_on |= tracers.traces_stacks != 0;
  stacks.threads_not_shown += tracers.threads_not_shown;
  const auto add = [&](std::string_view /*key*/, const model::Attachment& attachment) {
    const auto saved = model::from_bytes<model::SavedStack>(attachment.bytes);
    const abi::StackSnapshot& snapshot = saved.snapshot;
    model::Thread thread = model::thread_of(saved.thread);
    thread.process = process;
    thread.process_label = reader.schema().label_of(process);
    model::StackUse use{thread, snapshot.stack_bytes, snapshot.tsc};
    if (snapshot.epoch != tracers.settings.stack_epoch || snapshot.count > snapshot.frames.size() ||
        !reader.selector().includes(thread)) {
      return;
    }
    use.frames.resize(snapshot.count);
    std::uint64_t depth = 0;
    for (std::size_t index = snapshot.count; index-- > 0;) {
      use.frames[index] = describe_frame(snapshot.frames[index], symbols);
      use.frames[index].depth = depth += use.frames[index].size;
    }
    stacks.threads.push_back(std::move(use));
  };
  model::for_each_attachment(info, model::kStacksKey, add);
}

}  // namespace

model::Stacks find_stacks(const core::Reader& reader) {
  model::Stacks stacks;
  for (std::uint32_t process = 0; process < reader.schema().process_count(); ++process)
    add_stacks(reader, process, stacks);
  std::ranges::stable_sort(stacks.threads, std::greater(), &model::StackUse::bytes);
  return stacks;
}

}  // namespace shmtrace::analysis
