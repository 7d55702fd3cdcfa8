#include "output/text/stacks.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "model/thread_label.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"

namespace shmtrace::output {
namespace {

std::string location_text(const model::Frame& frame) {
  if (frame.function.empty())
    return fmt::format("({} left out)", counted(frame.stands_for, "frame"));
  std::string text = frame.function;
  if (frame.function_size != 0) {
    text += fmt::format("+{:#x}/{:#x}", frame.offset, frame.function_size);
    if (!frame.module.empty()) text += " [" + frame.module + "]";
  }
  return escaped(text) + (frame.stands_for == 0 ? " (with callers that cannot be unwound)" : "");
}

std::string stack_heading(const model::StackUse& use) {
  if (!use.thread) return "";
  std::string text = fmt::format("{}, tid {}: {} bytes", escaped(label_of(*use.thread)),
                                 use.thread->tid, use.bytes());
  if (use.limit != 0) {
    text += fmt::format(", {} of its {} stack",
                        percent(static_cast<double>(use.bytes()) / static_cast<double>(use.limit)),
                        format_size(use.limit));
  }
  return text + "\n";
}

}  // namespace

std::string stacks_text(const model::Stacks& stacks) {
  std::string text;
  for (const model::StackUse& use : stacks.threads) {
    text += (text.empty() ? "" : "\n") + stack_heading(use);
    text += fmt::format("        Depth    Size   Location    ({} entries)\n", use.frames.size());
    text += "        -----    ----   --------\n";
    std::size_t index = 0;
    for (const model::Frame& frame : use.frames) {
      text += fmt::format("{:3}) {:8}   {:5}   {}\n", index++, frame.depth, frame.size,
                          location_text(frame));
    }
  }
  return text;
}

}  // namespace shmtrace::output
