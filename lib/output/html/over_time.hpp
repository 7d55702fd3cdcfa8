// The report's plots of rate, depth, percentiles and gauges, one above the other.
#pragma once

#include "output/html/report.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string over_time_section(const Report& report);

}  // namespace shmtrace::output
