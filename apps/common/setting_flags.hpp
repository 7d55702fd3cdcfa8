// The flags that the libraries' messages mean when they name a Setting.
#pragma once

#include "base/setting.hpp"

namespace shmtrace::app {

[[nodiscard]] constexpr std::string_view flag_of(Setting setting) noexcept {
  switch (setting) {
    case Setting::file:
      return "-f";
    case Setting::name:
      return "-s";
    case Setting::pid:
      return "-p";
    case Setting::shm_id:
      return "-i";
    case Setting::ends:
      return "--ends";
    case Setting::kernel_trace:
      return "--kernel-trace";
    case Setting::kernel_clock:
      return "--kernel-clock";
    case Setting::clock_offset:
      return "--clock-offset";
    case Setting::tsc_rate:
      return "--tsc-rate";
    case Setting::cpu_map:
      return "--cpu-map";
    case Setting::symbols:
      return "--symbols";
    case Setting::max_objects:
      return "--max-objects";
    case Setting::lcores:
      return "-c";
    case Setting::events:
      return "-e";
    case Setting::filter:
      return "--filter";
    case Setting::since:
      return "--since";
    case Setting::until:
      return "--until";
    case Setting::object:
      return "--id";
    case Setting::follow:
      return "--follow";
    case Setting::field_formats:
      return "--format";
    case Setting::group_by:
      return "--by";
    case Setting::slowest:
      return "--slowest";
    case Setting::open_objects:
      return "--open";
    case Setting::object_type:
      return "--type";
    case Setting::kernel:
      return "--kernel";
    case Setting::kernel_filter:
      return "--kernel-filter";
    case Setting::kernel_graph:
      return "--kernel-graph";
    case Setting::max_size:
      return "--max-size";
    case Setting::threshold:
      return "--slower-than";
    case Setting::history:
      return "--history";
    case Setting::hold_off:
      return "--hold-off";
    case Setting::max_files:
      return "--max-files";
    case Setting::root_functions:
      return "--root";
    case Setting::only_functions:
      return "--only";
    case Setting::skipped_functions:
      return "--skip";
  }
  return "";
}

}  // namespace shmtrace::app
