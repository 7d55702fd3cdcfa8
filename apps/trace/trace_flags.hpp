// The flags that choose a trace and select events from it.
#pragma once

#include <memory>

#include "common/flags.hpp"
#include "read/core/query.hpp"
#include "read/input/discovery.hpp"
#include "read/set/open_set.hpp"

namespace shmtrace::app {

/// -s, -p, -i, -f and --all.
class TraceChoice {
 public:
  void declare(Flags& flags);
  /// The files and folders that they name. Throws UsageError or Error.
  [[nodiscard]] std::vector<std::string> paths(model::Problems& problems) const;
  /// The same, for a command that takes only one.
  [[nodiscard]] std::string path(model::Problems& problems) const;
  /// The same, but --all leaves out the processes that have ended, and if all have, takes the
  /// newest.
  [[nodiscard]] std::vector<std::string> running_paths(model::Problems& problems) const;
  [[nodiscard]] const input::Wanted& wanted() const noexcept { return wanted_; }
  [[nodiscard]] bool names_file() const noexcept { return !files_.empty(); }
  [[nodiscard]] bool wants_all() const noexcept { return wants_all_; }

 private:
  input::Wanted wanted_;
  std::vector<std::string> files_;
  bool wants_all_ = false;
};

/// What every reading command takes besides the choice of a trace.
class ReadingFlags {
 public:
  void declare(Flags& flags);

  [[nodiscard]] const core::Query& query() const noexcept { return query_; }
  /// Each flag that selects, with its value.
  [[nodiscard]] const std::vector<std::string>& selection_words() const noexcept {
    return selection_words_;
  }
  /// The values of --clock-offset.
  [[nodiscard]] const std::vector<std::string>& offset_words() const noexcept {
    return offset_words_;
  }
  /// `input` is a path, or a File from input::open_content().
  template <class Input>
  [[nodiscard]] std::unique_ptr<model::Source> open(Input input, model::Problems& problems) const {
    refuse_clock_offsets();
    auto source = input::open_trace(std::move(input), problems, open_options());
    complete(source->info());
    return source;
  }
  [[nodiscard]] set::OpenSet open_set(const std::vector<std::string>& paths,
                                      model::Problems& problems) const;
  [[nodiscard]] set::OpenSet open_set(File content, model::Problems& problems) const;
  [[nodiscard]] std::unique_ptr<model::LiveSource> open_live(const std::string& path,
                                                             model::Problems& problems) const;
  [[nodiscard]] std::vector<std::unique_ptr<model::LiveSource>> open_all_live(
      const std::vector<std::string>& paths, model::Problems& problems) const;
  /// As set::make_unaligned_set(), unless an offset is given.
  [[nodiscard]] set::OpenSet open_unaligned(const std::vector<std::string>& paths,
                                            model::Problems& problems) const;
  [[nodiscard]] set::OpenSet make_set(std::vector<std::unique_ptr<model::Source>> sources) const;

 private:
  [[nodiscard]] input::OpenOptions open_options() const;
  void refuse_clock_offsets() const;
  void complete(model::TraceInfo& info) const;

  core::Query query_;
  std::vector<std::string> selection_words_;
  std::vector<std::string> offset_words_;
  std::string kernel_trace_;
  ftrace::ClockOptions kernel_clock_;
  std::string symbol_directory_;
  std::map<std::uint32_t, std::uint32_t> cpu_map_;
  set::ClockOffsets clock_offsets_;
};

/// Both, for a reading command.
struct TraceFlags {
  TraceChoice choice;
  ReadingFlags reading;

  void declare(Flags& flags) {
    choice.declare(flags);
    reading.declare(flags);
  }
  [[nodiscard]] const core::Query& query() const noexcept { return reading.query(); }
  [[nodiscard]] set::OpenSet open(model::Problems& problems) const {
    return reading.open_set(choice.paths(problems), problems);
  }
};

}  // namespace shmtrace::app
