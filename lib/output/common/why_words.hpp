// A diagnosis in plain sentences, which the terminal, JSON and the report share. None is escaped.
#pragma once

#include <string>
#include <vector>

#include "analysis/why/why.hpp"

namespace shmtrace::output {

/// "bdev_io (i) under request (r)"
[[nodiscard]] std::string title_of(const analysis::LayerName& layer);
/// "51%", "0.1%"
[[nodiscard]] std::string rough_percent(double part);
/// An offset from the trace's origin, to a hundredth of `precision_ns`: "1.071 s".
[[nodiscard]] std::string offset_text(std::int64_t ns, std::uint64_t precision_ns);

/// "request (r): the slowest 401 of 40103 took over 2.18 ms; the median is 117 us."
[[nodiscard]] std::string tail_sentence(const analysis::Tail& tail);
[[nodiscard]] std::string finding_sentence(const analysis::Finding& finding,
                                           const model::TimeScale& scale);
/// "61% of the tail has this, against 12% of the rest; 532 us there, against 83 us."
[[nodiscard]] std::string comparison_sentence(const analysis::Finding& finding);
/// When it happened, its cause in the kernel, and what goes with it: a line each.
[[nodiscard]] std::vector<std::string> finding_details(const analysis::Finding& finding,
                                                       const model::TimeScale& scale);
[[nodiscard]] std::string remark_sentence(const analysis::Remark& remark);
/// For a type of request that has no finding.
[[nodiscard]] std::string verdict_sentence(const analysis::Diagnosis& diagnosis,
                                           const analysis::Tail& tail);

/// `dump_command` is a shell command that dumps the trace.
[[nodiscard]] std::string example_command(const std::string& dump_command,
                                          const analysis::Excess::Example& example);
/// As one word for a shell, with no control character.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace shmtrace::output
