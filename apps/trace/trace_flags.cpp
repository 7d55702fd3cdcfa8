#include "trace/trace_flags.hpp"

#include <sched.h>

#include <cstdlib>

#include "base/strings.hpp"
#include "common/program.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::app {
namespace {

std::size_t usable_cpus() {
  cpu_set_t cpus{};
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cpus))
                                                       : 1;
}

/// Empty for none.
std::string cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (const std::string named = variable("SHMTRACE_CACHE"); !named.empty())
    return lowercase(named) == "off" ? "" : named;
  if (const std::string base = variable("XDG_CACHE_HOME"); base.starts_with('/'))
    return base + "/shmtrace";
  const std::string home = variable("HOME");
  return home.starts_with('/') ? home + "/.cache/shmtrace" : "";
}

}  // namespace

void TraceChoice::declare(Flags& flags) {
  declare_segment_flags(flags, wanted_);
  flags
      .checked_text("-f,--file", "FILE",
                    "A recording, a segment, an SPDK file, ftrace text, a trace.dat, or a folder "
                    "of them; - is "
                    "standard input. Repeat it for several processes",
                    [this](const std::string& path) { files_.push_back(path); })
      .kind = Flag::Kind::repeated;
  flags.toggle("--all", wants_all_, "Every process that -s matches");
}

std::vector<std::string> TraceChoice::paths(model::Problems& problems) const {
  if (!files_.empty()) {
    if (wanted_.is_anything() && !wants_all_) return files_;
    throw UsageError(
        wants_all_ ? "-f names a file, and --all names processes; give one or the other"
                   : "-f names a file, and -s, -p and -i name a process; give one or the other");
  }
  std::vector<std::string> paths;
  if (wants_all_) {
    for (const input::Segment& each : input::find_segments(wanted_)) paths.push_back(each.path);
  }
  // Where there is none, this says what there is.
  if (paths.empty()) paths.push_back(input::choose_segment(wanted_, problems).path);
  return paths;
}

std::string TraceChoice::path(model::Problems& problems) const {
  const std::vector<std::string> all = paths(problems);
  if (all.size() == 1) return all[0];
  throw UsageError("this takes one process, and " + std::string(wants_all_ ? "--all" : "-f") +
                   " names " + std::to_string(all.size()));
}

std::vector<std::string> TraceChoice::running_paths(model::Problems& problems) const {
  if (!wants_all_ || names_file()) return paths(problems);
  std::vector<std::string> running;
  for (const input::Segment& each : input::find_segments(wanted_)) {
    if (each.is_live != false) running.push_back(each.path);
  }
  if (running.empty()) running.push_back(input::choose_segment(wanted_, problems).path);
  return running;
}

void ReadingFlags::declare(Flags& flags) {
  // `store` is given the value, and the report repeats it as typed.
  const auto selector = [&](const std::string& names, const char* value_name, const char* help,
                            auto store) {
    flags.checked_text(
        names, value_name, help,
        [this, store, flag = names.substr(0, names.find(','))](const std::string& text) {
          store(text);
          selection_words_.push_back(flag + " " + text);
        });
  };
  using Side = core::TimeBound::Side;
  selector("-c,--lcores", "LCORES", "Only these lcores, such as 2 or 0,4-7",
           [this](const std::string& text) { query_.lcores = filter::parse_lcore_list(text); });
  selector("-e,--events", "LIST", "Only these events, such as bdev,RDMA_REQ_*",
           [this](const std::string& text) { query_.events = text; });
  selector("--filter", "EXPRESSION", "Only events that match, such as 'size >= 64k && age > 1ms'",
           [this](const std::string& text) { query_.filter.emplace(text); });
  selector("--since", "TIME", "From this offset (1.5s) or wall-clock time (14:02:07)",
           [this](const std::string& text) { query_.since.emplace(text, Side::since); });
  selector("--until", "TIME", "Up to this offset or wall-clock time",
           [this](const std::string& text) { query_.until.emplace(text, Side::until); });
  selector("--id", "ID", "One object (r2128, r@8168586) with its ancestors and descendants",
           [this](const std::string& text) { query_.object = core::ObjectKey::parse(text); });
  flags.text("--ends", "LIST", query_.ends, "The tracepoints that end objects in an SPDK file");
  flags.text("--kernel-trace", "FILE", kernel_trace_, "Merge this ftrace text or trace.dat");
  flags.add(
      {Flag::Kind::value, "--kernel-clock", "CLOCK",
       "The clock of ftrace text: x86-tsc, mono, counter or uptime",
       [this](const std::string& text) { kernel_clock_.name = ftrace::parse_clock_name(text); }});
  flags.add(
      {Flag::Kind::value, "--tsc-rate", "HZ",
       "The rate of an x86-tsc kernel trace that is read alone",
       [this](const std::string& text) { kernel_clock_.tsc_rate = ftrace::parse_tsc_rate(text); }});
  flags.add({Flag::Kind::value, "--cpu-map", "MAP", "The CPU of each lcore, such as 0:8,1-3:9-11",
             [this](const std::string& text) { cpu_map_ = model::parse_cpu_map(text); }});
  flags.add({Flag::Kind::repeated, "--clock-offset", "PROCESS=TIME",
             "Add this to a process's times, or the kernel's, in place of aligning its clock",
             [this](const std::string& text) {
               clock_offsets_.add(text);
               kernel_clock_.offset_ns = clock_offsets_.kernel;
               offset_words_.push_back(text);
             }});
  flags.text("--symbols", "DIR", symbol_directory_, "Where to look for binaries and debug files");
  flags.number("--max-objects", "N", query_.max_objects,
               "Objects in flight to keep track of (262144)", 1);
  query_.effort = {.threads = usable_cpus(), .cache = cache_folder()};
  flags.number("--threads", "N", query_.effort.threads, "The most threads to read with (all CPUs)",
               1);
}

input::OpenOptions ReadingFlags::open_options() const {
  return {.ends = query_.ends, .kernel_trace = kernel_trace_, .kernel_clock = kernel_clock_};
}

void ReadingFlags::complete(model::TraceInfo& info) const {
  info.symbol_directory = symbol_directory_;
  info.cpu_map = cpu_map_;
}

void ReadingFlags::refuse_clock_offsets() const {
  if (!offset_words_.empty())
    throw UsageError("this takes a trace on its own clock, so leave out --clock-offset");
}

set::OpenSet ReadingFlags::make_set(std::vector<std::unique_ptr<model::Source>> sources) const {
  for (const auto& source : sources) complete(source->info());
  return set::make_set(std::move(sources), query_, clock_offsets_);
}

set::OpenSet ReadingFlags::open_set(const std::vector<std::string>& paths,
                                    model::Problems& problems) const {
  allow_many_files();
  return make_set(set::open_all(paths, problems, open_options()));
}

set::OpenSet ReadingFlags::open_set(File content, model::Problems& problems) const {
  return make_set(input::open_processes(std::move(content), problems, open_options()));
}

std::unique_ptr<model::LiveSource> ReadingFlags::open_live(const std::string& path,
                                                           model::Problems& problems) const {
  refuse_clock_offsets();
  auto source = input::open_live(path, problems, open_options());
  complete(source->info());
  return source;
}

std::vector<std::unique_ptr<model::LiveSource>> ReadingFlags::open_all_live(
    const std::vector<std::string>& paths, model::Problems& problems) const {
  refuse_clock_offsets();
  allow_many_files();
  auto sources = set::open_all_live(paths, problems, open_options());
  for (const auto& source : sources) complete(source->info());
  return sources;
}

set::OpenSet ReadingFlags::open_unaligned(const std::vector<std::string>& paths,
                                          model::Problems& problems) const {
  if (!offset_words_.empty()) return open_set(paths, problems);
  allow_many_files();
  auto sources = set::open_all(paths, problems, open_options());
  for (const auto& source : sources) complete(source->info());
  return set::make_unaligned_set(std::move(sources));
}

}  // namespace shmtrace::app
