// function_graph, which many kernels offer only in the top-level tracer that everybody shares.
#pragma once

#include <string>
#include <vector>

#include "formats/ftrace/live/instance.hpp"

namespace shmtrace::tracefs {

/// Throws Error if the kernel lacks function_graph, or if using it would disturb someone.
void require_idle_graph_tracer(const Instance& top);

/// The settings of the top-level tracer that hide calls, such as "max_graph_depth: 3".
[[nodiscard]] std::vector<std::string> graph_restrictions(const Instance& top);

/// What must be put back afterwards, as text that may be part of a file's name.
[[nodiscard]] std::string save_graph_tracer(const Instance& top);

/// Selects function_graph for these globs, with tracing off. Throws Error.
void set_up_graph_tracer(const Instance& top, const std::vector<std::string>& functions);

/// Leaves alone a tracer that someone else has selected since. Throws Error.
void restore_graph_tracer(const Instance& top, std::string_view saved);

}  // namespace shmtrace::tracefs
