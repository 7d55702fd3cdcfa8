// How a dump shows the kinds of event that have a form of their own.
#pragma once

#include <memory>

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
[[nodiscard]] std::unique_ptr<EventPrinter> make_function_printer(const core::Reader& reader);

class EventPrinters {
 public:
  explicit EventPrinters(const core::Reader& reader) noexcept : reader_(reader) {}

  /// Null for the kinds that the formatters print themselves.
  [[nodiscard]] EventPrinter* of(model::Kind kind) {
    if (kind == model::Kind::kernel) {
      if (!kernel_) kernel_ = make_kernel_printer(reader_);
      return kernel_.get();
    }
    if (kind != model::Kind::function_entry && kind != model::Kind::function_exit) return nullptr;
    if (!functions_) functions_ = make_function_printer(reader_);
    return functions_.get();
  }

 private:
  const core::Reader& reader_;
  std::unique_ptr<EventPrinter> kernel_;
  std::unique_ptr<EventPrinter> functions_;
};

}  // namespace shmtrace::output
