#include "common/kernel_flags.hpp"

#include "base/strings.hpp"
#include "formats/ftrace/live/kernel_source.hpp"

namespace shmtrace::app {

void KernelFlags::declare(Flags& flags) {
  flags.add({Flag::Kind::optional_value, "--kernel", "[=EVENTS]",
             "Add kernel events, such as default,block,sched:sched_wakeup; the default is NMIs, "
             "interrupts and task switches",
             [this](const std::string& events) {
               is_wanted_ = true;
               events_ = events;
             }});
  flags.add({Flag::Kind::repeated, "--kernel-filter", "EVENT:EXPRESSION",
             "Have the kernel filter an event, such as 'nmi_handler:delta_ns > 1000'",
             [this](const std::string& filter) {
               is_wanted_ = true;
               filters_.push_back(filter);
             }});
  flags.add({Flag::Kind::repeated, "--kernel-graph", "FUNCTION",
             "Add the kernel's calls under this function, such as 'nmi_handle*'",
             [this](const std::string& function) {
               // The kernel would take a blank for all functions.
               if (trim(function).empty()) throw UsageError("--kernel-graph names no function");
               is_wanted_ = true;
               graph_functions_.push_back(function);
             }});
  flags.size("--kernel-buffer", buffer_bytes_,
             "The kernel's buffer for each CPU (its own default)");
}

void KernelFlags::prepare(model::Problems& problems) {
  if (!is_wanted_ && buffer_bytes_ != 0) throw UsageError("--kernel-buffer needs --kernel");
  if (!is_wanted_ || session_) return;
  session_ = std::make_shared<tracefs::Session>(
      tracefs::Request{events_, filters_, graph_functions_, buffer_bytes_}, problems);
}

std::unique_ptr<model::LiveSource> KernelFlags::add_to(std::unique_ptr<model::LiveSource> source) {
  if (!is_wanted_) return source;
  prepare(source->problems());
  return tracefs::add_kernel_lanes(std::move(source), std::move(session_));
}

std::unique_ptr<model::LiveSource> KernelFlags::add_to_one_of_many(
    std::unique_ptr<model::LiveSource> source) {
  if (!is_wanted_) return source;
  if (!shared_) {
    prepare(source->problems());
    shared_ = std::make_shared<tracefs::SharedKernel>(std::move(session_));
  }
  return shared_->add_to(std::move(source));
}

}  // namespace shmtrace::app
