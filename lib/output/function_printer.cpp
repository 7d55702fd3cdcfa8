#include "output/event_printer.hpp"

namespace shmtrace::output {

/// Null, so these events print as any other: their name and arguments.
std::unique_ptr<EventPrinter> make_function_printer(const model::Reader& /*reader*/) {
  return nullptr;
}

}  // namespace shmtrace::output
