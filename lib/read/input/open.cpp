#include "read/input/open.hpp"

#include <filesystem>

#include "formats/ftrace/text/text_source.hpp"
#include "formats/recording/recording_source.hpp"
#include "formats/segment/segment_file.hpp"
#include "formats/segment/segment_source.hpp"
#include "formats/spdk/live_source.hpp"
#include "formats/spdk/liveness.hpp"
#include "formats/spdk/still_source.hpp"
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

/// Exactly one is set.
struct Opened {
  std::unique_ptr<model::Source> still;
  std::unique_ptr<model::LiveSource> live;
};

Opened open_spdk(File file, spdk::Geometry geometry, model::Problems& problems,
                 const OpenOptions& options) {
  const std::optional<Segment> named = parse_segment_path(file.name());
  std::error_code ignored;
  const bool is_in_place =
      named && std::filesystem::equivalent(std::filesystem::absolute(file.name()).parent_path(),
                                           segment_directory(), ignored);
  const spdk::Liveness liveness = spdk::probe_liveness(file);
  // Our own temporary copies are open for writing too, but have no name.
  const bool is_live =
      file.status().st_nlink != 0 && !geometry.is_cut && named &&
      (liveness == spdk::Liveness::live || (liveness == spdk::Liveness::unknown && is_in_place));
  Opened opened;
  if (is_live) {
    opened.live = std::make_unique<spdk::LiveSource>(std::move(file), std::move(geometry),
                                                     named->pid.value_or(0), problems);
  } else {
    opened.still =
        std::make_unique<spdk::StillSource>(std::move(file), std::move(geometry), problems,
                                            [&](model::Source& source, const auto& has_loss) {
                                              return infer_gaps(source, has_loss, options.ends);
                                            });
  }
  if (named) {
    model::Process& process = (is_live ? opened.live->info() : opened.still->info()).process;
    process.name = named->name;
    process.pid = named->pid.value_or(0);
    process.shm_id = named->shm_id;
  }
  return opened;
}

File open_main(const std::string& path, model::Problems& problems, const OpenOptions& options) {
  if (path == "-" && options.kernel_trace == "-") {
    throw UsageError("-f and --kernel-trace cannot both read standard input; name a file for one");
  }
  return open_content(path, problems);
}

Opened open_any(File file, model::Problems& problems, const OpenOptions& options) {
  if (recording::is_recording(file)) {
    return {std::make_unique<recording::RecordingSource>(std::move(file), problems), nullptr};
  }
  if (segment::is_segment(file)) {
    auto source = std::make_unique<segment::SegmentSource>(std::move(file), problems);
    if (source->info().state == model::RunState::running) return {nullptr, std::move(source)};
    return {std::move(source), nullptr};
  }
  if (auto geometry = spdk::recognise(file)) {
    return open_spdk(std::move(file), std::move(*geometry), problems, options);
  }
  if (ftrace::is_text(file)) {
    if (options.kernel_trace.empty())
      return {open_text(file, options.kernel_clock, problems), nullptr};
    throw UsageError(file.name() +
                     " is ftrace text; name an application's trace with -f or -s, and the text "
                     "with --kernel-trace");
  }
  if (file.size() == 0) throw Error(file.name() + " is empty, so it is not a trace");
  throw Error(file.name() +
              " is not a trace that shmtrace knows: it is no segment or recording of ours, nor "
              "ftrace text, and "
              "matches none of the layouts of SPDK " +
              std::string(spdk::kKnownReleases) +
              "; if it is one of those, it is cut short or its writer was still starting");
}

std::unique_ptr<model::Source> with_kernel_trace(std::unique_ptr<model::Source> trace,
                                                 const OpenOptions& options) {
  const ftrace::ClockOptions& clock = options.kernel_clock;
  if (options.kernel_trace.empty()) {
    if (trace->info().format != ftrace::kTextFormat &&
        (clock.name != ftrace::ClockName::unnamed || clock.tsc_rate != 0)) {
      trace->problems().warn(
          "--kernel-clock and --tsc-rate are for ftrace text, and are ignored for " +
          trace->info().path);
    }
    return trace;
  }
  const File text = open_content(options.kernel_trace, trace->problems());
  if (ftrace::is_text(text)) return merge_text(std::move(trace), text, clock);
  throw Error(text.name() + (text.size() == 0 ? " is empty" : " is not ftrace text") +
              "; --kernel-trace takes what `cat /sys/kernel/tracing/trace` or `trace-cmd report "
              "-t` prints");
}

}  // namespace

File open_content(const std::string& path, model::Problems& problems) {
  auto [file, damage] = open_unpacked(path);
  if (!damage.empty()) problems.damage(damage);
  return std::move(file);
}

bool is_binary_trace(const File& file) {
  return recording::is_recording(file) || segment::is_segment(file) || spdk::recognise(file);
}

std::unique_ptr<model::Source> open_trace(const std::string& path, model::Problems& problems,
                                          const OpenOptions& options) {
  return open_trace(open_main(path, problems, options), problems, options);
}

std::unique_ptr<model::Source> open_trace(File content, model::Problems& problems,
                                          const OpenOptions& options) {
  Opened opened = open_any(std::move(content), problems, options);
  return with_kernel_trace(opened.live ? model::freeze(*opened.live) : std::move(opened.still),
                           options);
}

std::unique_ptr<model::LiveSource> open_live(const std::string& path, model::Problems& problems,
                                             const OpenOptions& options) {
  Opened opened = open_any(open_main(path, problems, options), problems, options);
  if (!opened.live)
    return std::make_unique<Ended>(with_kernel_trace(std::move(opened.still), options));
  if (options.kernel_trace.empty()) return std::move(opened.live);
  throw UsageError(
      "--kernel-trace holds the past, so it cannot be merged with events as they happen; leave out "
      "--follow, or record with `shmtrace_record --kernel`");
}

}  // namespace shmtrace::input
