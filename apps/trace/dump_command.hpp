// The command that a finding offers for a look at its example.
#pragma once

#include "output/common/why_words.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {

[[nodiscard]] inline std::string dump_command(const std::vector<std::string>& paths,
                                              const ReadingFlags& reading) {
  std::string command = "shmtrace";
  for (const std::string& path : paths) command += " -f " + output::shell_word(path);
  for (const std::string& offset : reading.offset_words())
    command += " --clock-offset " + output::shell_word(offset);
  const std::string& ends = reading.query().ends;
  return command + (ends.empty() ? "" : " --ends " + output::shell_word(ends));
}

}  // namespace shmtrace::app
