// The report's findings, and the evidence that each links to.
#pragma once

#include "output/html/report.hpp"

namespace shmtrace::output {

[[nodiscard]] std::string findings_section(const Report& report);
/// With its heading. It is empty without findings.
[[nodiscard]] std::string evidence_section(const Report& report);

}  // namespace shmtrace::output
