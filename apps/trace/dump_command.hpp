// The command that a finding offers for a look at its example.
#pragma once

#include "output/common/why_words.hpp"
#include "read/core/query.hpp"

namespace shmtrace::app {

[[nodiscard]] inline std::string dump_command(const std::string& path, const core::Query& query) {
  return "shmtrace -f " + output::shell_word(path) +
         (query.ends.empty() ? "" : " --ends " + output::shell_word(query.ends));
}

}  // namespace shmtrace::app
