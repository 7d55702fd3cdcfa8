#include "read/input/open.hpp"

#include "base/setting.hpp"
#include "formats/table/table.hpp"
#include "model/spool.hpp"
#include "read/input/discovery.hpp"
#include "read/input/inferred_gaps.hpp"
#include "read/input/unpack.hpp"

namespace shmtrace::input {
namespace {

/// Lets a recorder or follower take a trace that has ended already.
class Ended : public model::LiveSource {
 public:
  explicit Ended(std::unique_ptr<model::Source> source)
      : LiveSource(source->problems(), source->shared_info()), source_(std::move(source)) {}

  [[nodiscard]] std::size_t lane_count() const override { return source_->lane_count(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return source_->open_lane(index);
  }
  bool refresh(model::Reach /*reach*/) override { return false; }
  void refresh_metadata() override {}
  [[nodiscard]] std::uint64_t now() const override { return 0; }

 private:
  std::unique_ptr<model::Source> source_;
};

using formats::Opened;

File open_main(const std::string& path, model::Problems& problems, const OpenOptions& options) {
  if (path == "-" && options.kernel_trace == "-") {
    throw UsageError(spelled(Setting::file) + " and " + spelled(Setting::kernel_trace) +
                     " cannot both read standard input; name a file for one");
  }
  return open_content(path, problems);
}

formats::Hints hints_for(const File& file, const OpenOptions& options) {
  formats::Hints hints{.kernel_clock = options.kernel_clock};
  if (const std::optional<Segment> named = parse_segment_path(file.name())) {
    hints.label = {named->name, named->pid, named->shm_id};
  }
  return hints;
}

Opened open_any(File file, model::Problems& problems, const OpenOptions& options) {
  const formats::Format* format = formats::find(file);
  if (format == nullptr) throw Error(formats::why_unknown(file));
  const bool is_the_kernels = format->add_to != nullptr;
  if (is_the_kernels && !options.kernel_trace.empty()) {
    throw UsageError(file.name() + " is " + std::string(format->name) +
                     "; name an application's trace with " + spelled(Setting::file) + " or " +
                     spelled(Setting::name) + ", and the kernel's with " +
                     spelled(Setting::kernel_trace));
  }
  const formats::Hints hints = hints_for(file, options);
  Opened opened = format->open(std::move(file), hints, problems);
  const ftrace::ClockOptions& clock = options.kernel_clock;
  if (!is_the_kernels && options.kernel_trace.empty() &&
      (clock.name != ftrace::ClockName::unnamed || clock.tsc_rate != 0)) {
    problems.warn(spelled(Setting::kernel_clock) + " and " + spelled(Setting::tsc_rate) +
                  " are for ftrace text and trace.dat, and are ignored for " +
                  opened.source().info().path);
  }
  return opened;
}

std::unique_ptr<model::Source> with_kernel_trace(std::unique_ptr<model::Source> trace,
                                                 const OpenOptions& options) {
  if (options.kernel_trace.empty()) return trace;
  const File file = open_content(options.kernel_trace, trace->problems());
  const formats::Format* format = formats::find(file);
  if (format == nullptr || format->add_to == nullptr)
    throw Error(formats::why_not_the_kernels(file));
  return format->add_to(std::move(trace), file, hints_for(file, options));
}

std::unique_ptr<model::Source> complete_still(Opened opened, const OpenOptions& options) {
  if (opened.live) opened = {model::freeze(*opened.live), nullptr};
  return formats::with_kernel_objects(
      with_kernel_trace(with_inferred_gaps(std::move(opened), options.ends), options));
}

std::vector<std::unique_ptr<model::Source>> complete_all(Opened opened,
                                                         const OpenOptions& options) {
  std::vector<std::unique_ptr<model::Source>> sources = std::move(opened.others);
  for (auto& other : sources)
    other =
        formats::with_kernel_objects(with_inferred_gaps({std::move(other), nullptr}, options.ends));
  sources.insert(sources.begin(), complete_still(std::move(opened), options));
  return sources;
}

std::vector<std::unique_ptr<model::LiveSource>> as_live(Opened opened, const OpenOptions& options) {
  std::vector<std::unique_ptr<model::LiveSource>> sources;
  if (!opened.live) {
    for (auto& each : complete_all(std::move(opened), options))
      sources.push_back(std::make_unique<Ended>(std::move(each)));
    return sources;
  }
  if (!options.kernel_trace.empty()) {
    throw UsageError(
        spelled(Setting::kernel_trace) +
        " holds the past, so it cannot be merged with events as they happen; leave out " +
        spelled(Setting::follow) + ", or record with `shmtrace_record " + spelled(Setting::kernel) +
        "`");
  }
  sources.push_back(std::move(opened.live));
  return sources;
}

template <class Source>
std::unique_ptr<Source> only_process(std::vector<std::unique_ptr<Source>> sources) {
  if (sources.size() == 1) return std::move(sources[0]);
  throw Error(sources[0]->info().path + " holds " + std::to_string(sources.size()) +
              " processes, and this reads only one");
}

std::optional<File> open_if_unchanged(const Segment& segment) {
  try {
    File file = File::open(segment.path);
    if (file.status().st_ino == segment.inode) return file;
  } catch (const Error& error) {
    if (error.code() != ENOENT) throw;
  }
  return std::nullopt;
}

}  // namespace

File open_content(const std::string& path, model::Problems& problems) {
  auto [file, damage] = open_unpacked(path);
  if (!damage.empty()) problems.damage(damage);
  return std::move(file);
}

bool is_binary_trace(const File& file) { return formats::find_binary(file) != nullptr; }

std::unique_ptr<model::Source> open_trace(const std::string& path, model::Problems& problems,
                                          const OpenOptions& options) {
  return only_process(open_processes(path, problems, options));
}

std::unique_ptr<model::Source> open_trace(File content, model::Problems& problems,
                                          const OpenOptions& options) {
  return only_process(open_processes(std::move(content), problems, options));
}

std::vector<std::unique_ptr<model::Source>> open_processes(const std::string& path,
                                                           model::Problems& problems,
                                                           const OpenOptions& options) {
  const std::string identity = path != "-" ? identity_of(path) : "";
  auto sources = open_processes(open_main(path, problems, options), problems, options);
  // A mapped file changes without a new time, so a segment must have been left by its writer.
  if (!identity.empty() && identity == identity_of(path) && options.kernel_trace.empty() &&
      sources.size() == 1 && !sources[0]->info().is_live()) {
    sources[0]->identity = identity + " " + options.ends;
  }
  return sources;
}

std::vector<std::unique_ptr<model::Source>> open_processes(File content, model::Problems& problems,
                                                           const OpenOptions& options) {
  return complete_all(open_any(std::move(content), problems, options), options);
}

std::vector<std::unique_ptr<model::LiveSource>> open_live_processes(const std::string& path,
                                                                    model::Problems& problems,
                                                                    const OpenOptions& options) {
  return as_live(open_any(open_main(path, problems, options), problems, options), options);
}

std::unique_ptr<model::LiveSource> open_live(const std::string& path, model::Problems& problems,
                                             const OpenOptions& options) {
  return only_process(open_live_processes(path, problems, options));
}

std::unique_ptr<model::LiveSource> open_live(const Segment& segment, model::Problems& problems) {
  std::optional<File> file = open_if_unchanged(segment);
  if (!file) {
    for (const Segment& each : find_segments({segment.name})) {
      if (!file && each.inode == segment.inode) file = open_if_unchanged(each);
    }
  }
  return file ? only_process(as_live(open_any(std::move(*file), problems, {}), {})) : nullptr;
}

}  // namespace shmtrace::input
