// Binds an expression to the fields of a tracepoint.
#pragma once

#include <shmtrace/abi/control.hpp>

#include "shared/catalog/description.hpp"
#include "shared/filter/event_list.hpp"
#include "shared/filter/expression.hpp"

namespace shmtrace::filter {

/// The reader also has the fields `name`, `group`, `id` and `age`.
enum class Side { writer, reader };

struct Compiled {
  abi::Program program;
  /// False if the tracepoint lacks one of the fields, or has it with another type. Such a
  /// comparison does not hold.
  bool has_every_field;
};

[[nodiscard]] Compiled compile(const Expression& expression, const catalog::Description& tracepoint,
                               Side side);

/// Throws UsageError, pointing at the column, unless each comparison suits one of `tracepoints`.
void check(const Expression& expression, Descriptions tracepoints, Side side);

}  // namespace shmtrace::filter
