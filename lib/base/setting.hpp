// Lets a message name something that the user can set, without knowing how the program spells it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shmtrace {

enum class Setting : std::uint8_t {
  // Choosing and opening a trace.
  file,
  name,
  pid,
  shm_id,
  ends,
  kernel_trace,
  kernel_clock,
  tsc_rate,
  cpu_map,
  clock_offset,
  symbols,
  max_objects,
  // Selecting.
  lcores,
  events,
  filter,
  since,
  until,
  object,
  // What a command shows.
  follow,
  field_formats,
  group_by,
  slowest,
  open_objects,
  object_type,
  // Recording and watching.
  kernel,
  kernel_filter,
  kernel_graph,
  max_size,
  threshold,
  history,
  hold_off,
  max_files,
  // The function tracer.
  root_functions,
  only_functions,
  skipped_functions,
};

/// What the program calls it, or else plain words.
[[nodiscard]] std::string spelled(Setting setting);

/// Called once, before any other thread starts.
void spell_settings_with(std::string_view (*spelling)(Setting)) noexcept;

}  // namespace shmtrace
