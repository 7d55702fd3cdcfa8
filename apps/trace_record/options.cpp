#include "trace_record/options.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/units.hpp"
#include "common/program.hpp"
#include "formats/recording/chunk_file.hpp"
#include "shared/filter/event_list.hpp"

namespace shmtrace::app {

std::optional<Options> parse_options(std::vector<std::string> words) {
  Options options;
  const auto dashes = std::ranges::find(words, "--");
  const bool has_command = dashes != words.end();
  if (has_command) options.command.assign(dashes + 1, words.end());
  words.erase(dashes, words.end());

  Flags flags;
  declare_segment_flags(flags, options.wanted);
  flags.toggle("--all", options.wants_all, "Every process that -s matches, later ones too");
  flags
      .text("-f,--file", "OUT", options.output,
            "The recording to write; an old one is kept as OUT.old")
      .required();
  flags.text("-e,--events", "LIST", options.event_list,
             "The events that COMMAND starts with, such as all");
  flags.duration("-t,--duration", options.duration_ns,
                 "Stop after this long; a bare number is seconds", kNsPerSecond);
  options.max_bytes = UINT64_MAX;
  flags.size("--max-size", options.max_bytes, "Keep the newest events within this much disk");
  flags.toggle("--wait", options.waits, "Wait for the application to start");
  options.kernel.declare(flags);
  flags.toggle("-q,--quiet", options.is_quiet, "Print only warnings and errors");
  const Usage usage{"shmtrace_record",
                    "Records a running application, or the command after -- and its descendants, "
                    "until it exits or until SIGINT or SIGTERM.",
                    "Example:\n  shmtrace_record -s nvmf_tgt -p 4242 -f run.trace\n"
                    "  shmtrace_record -f run.trace -e all -- ./nvmf_tgt -c config.json"};
  if (!parse(flags, usage, std::move(words))) return std::nullopt;

  if (options.max_bytes < recording::kLeastMaxSize) {
    throw UsageError("--max-size must be at least " + format_size(recording::kLeastMaxSize));
  }
  if (options.max_bytes == UINT64_MAX) options.max_bytes = 0;
  if (has_command && options.command.empty()) throw UsageError("no command follows --");
  if (has_command && (!options.wanted.is_anything() || options.waits || options.wants_all)) {
    throw UsageError(
        "-s, -p, -i, --all and --wait name another process; with -- COMMAND leave them out");
  }
  if (!options.event_list.empty()) {
    if (!has_command)
      throw UsageError("-e is for -- COMMAND; switch a running process with `shmtrace enable`");
    static_cast<void>(filter::EventList(options.event_list, {}));
  }
  return options;
}

}  // namespace shmtrace::app
