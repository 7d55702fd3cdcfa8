// How a dump shows the kinds of event that have a form of their own.
#pragma once

#include <memory>
#include <vector>

#include "output/common/buffer.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::output {

/// Each formatting thread has its own, and sees only some of the batches.
class EventPrinter {
 public:
  virtual ~EventPrinter() = default;
  /// What follows the thread and the time on a line, without the newline.
  virtual void append_text(const model::Event& event, Buffer& out) = 0;
  /// The keys that follow "ns" in a JSON object, each after a comma.
  virtual void append_json(const model::Event& event, Buffer& out) = 0;
};

/// For Kind::kernel.
[[nodiscard]] std::unique_ptr<EventPrinter> make_kernel_printer(const core::Reader& reader);
/// For Kind::function_entry and Kind::function_exit.
[[nodiscard]] std::unique_ptr<EventPrinter> make_function_printer(const core::Reader& reader,
                                                                  std::uint32_t process);

class EventPrinters {
 public:
  explicit EventPrinters(const core::Reader& reader) noexcept : reader_(reader) {}

  /// Null for the kinds that the formatters print themselves.
  [[nodiscard]] EventPrinter* of(const model::Event& event) {
    const model::Kind kind = event.kind;
    if (kind == model::Kind::kernel) {
      if (!kernel_) kernel_ = make_kernel_printer(reader_);
      return kernel_.get();
    }
    if (kind != model::Kind::function_entry && kind != model::Kind::function_exit) return nullptr;
    functions_.resize(reader_.schema().process_count());
    std::unique_ptr<EventPrinter>& printer = functions_[event.thread->process];
    if (!printer) printer = make_function_printer(reader_, event.thread->process);
    return printer.get();
  }

 private:
  const core::Reader& reader_;
  std::unique_ptr<EventPrinter> kernel_;
  std::vector<std::unique_ptr<EventPrinter>> functions_;  ///< By process.
};

}  // namespace shmtrace::output
