// Opens a trace of any format, told apart by content.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "formats/ftrace/text/clock_options.hpp"
#include "model/source.hpp"

namespace shmtrace::input {

struct Segment;

/// What some formats need to be told.
struct OpenOptions {
  std::string ends = {};          ///< As in core::Query.
  std::string kernel_trace = {};  ///< A file of ftrace text to merge.
  ftrace::ClockOptions kernel_clock = {};
};

/// A source for each process in the file. None changes any more: a live segment's rings are copied
/// first. `path` is as for open_unpacked(). Throws Error if it is no trace.
[[nodiscard]] std::vector<std::unique_ptr<model::Source>> open_processes(
    const std::string& path, model::Problems& problems, const OpenOptions& options = {});
/// The same for a file of one process.
[[nodiscard]] std::unique_ptr<model::Source> open_trace(const std::string& path,
                                                        model::Problems& problems,
                                                        const OpenOptions& options = {});

/// The two halves of those, for a caller that looks at the content first.
[[nodiscard]] File open_content(const std::string& path, model::Problems& problems);
[[nodiscard]] std::unique_ptr<model::Source> open_trace(File content, model::Problems& problems,
                                                        const OpenOptions& options = {});
[[nodiscard]] std::vector<std::unique_ptr<model::Source>> open_processes(
    File content, model::Problems& problems, const OpenOptions& options = {});
[[nodiscard]] bool is_binary_trace(const File& content);

/// A segment to read as it is written. One whose writer is gone ends at the first refresh.
[[nodiscard]] std::unique_ptr<model::LiveSource> open_live(const std::string& path,
                                                           model::Problems& problems,
                                                           const OpenOptions& options = {});
/// The same for each process of a file.
[[nodiscard]] std::vector<std::unique_ptr<model::LiveSource>> open_live_processes(
    const std::string& path, model::Problems& problems, const OpenOptions& options = {});
/// The very file that was found, even if a new run has taken its name since. Null if it is gone.
[[nodiscard]] std::unique_ptr<model::LiveSource> open_live(const Segment& segment,
                                                           model::Problems& problems);

}  // namespace shmtrace::input
