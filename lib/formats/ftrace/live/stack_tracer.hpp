// The kernel's own stack tracer. Each function throws Error, naming what is missing.
#pragma once

#include "base/file.hpp"

namespace shmtrace::tracefs {

void set_stack_tracer(bool is_on);
void reset_stack_tracer();
[[nodiscard]] bool is_stack_tracer_on();
/// A copy of `stack_trace`, which can itself be read only once and in order.
[[nodiscard]] File copy_stack_trace();

}  // namespace shmtrace::tracefs
