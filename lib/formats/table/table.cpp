#include "formats/table/table.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/binary/dat_parser.hpp"
#include "formats/ftrace/requests/requests.hpp"
#include "formats/ftrace/text/text_parser.hpp"
#include "formats/recording/recording_source.hpp"
#include "formats/segment/segment_file.hpp"
#include "formats/segment/segment_source.hpp"
#include "formats/spdk/live_source.hpp"
#include "formats/spdk/liveness.hpp"
#include "formats/spdk/rules.hpp"
#include "formats/spdk/still_source.hpp"
#include "formats/spdk/tables.hpp"
#include "formats/spdk/text/printed_source.hpp"
#include "shared/control/dead_segment.hpp"

namespace shmtrace::formats {
namespace {

Opened read_recording(File file, const Hints& /*hints*/, model::Problems& problems) {
  Opened opened;
  for (auto& process : recording::open_recording(std::move(file), problems))
    (opened.still ? opened.others.emplace_back() : opened.still) = std::move(process);
  return opened;
}

Opened read_segment(File file, const Hints& /*hints*/, model::Problems& problems) {
  auto source = std::make_unique<segment::SegmentSource>(std::move(file), problems);
  if (source->info().state == model::RunState::running) return {nullptr, std::move(source)};
  return {std::move(source), nullptr};
}

bool is_spdk_writing(const File& file) {
  // Our own temporary copies are open for writing too, but have no name.
  if (file.status().st_nlink == 0) return false;
  const spdk::Liveness liveness = spdk::probe_liveness(file);
  if (liveness != spdk::Liveness::unknown) return liveness == spdk::Liveness::live;
  std::error_code ignored;
  return std::filesystem::equivalent(std::filesystem::absolute(file.name()).parent_path(),
                                     segment_directory(), ignored);
}

Opened read_spdk(File file, const Hints& hints, model::Problems& problems) {
  std::optional<spdk::Geometry> geometry = spdk::recognise(file);
  if (!geometry) throw Error(file.name() + " changed while it was being opened");
  Opened opened;
  if (hints.label && !geometry->is_cut && is_spdk_writing(file)) {
    opened.live = std::make_unique<spdk::LiveSource>(std::move(file), std::move(*geometry),
                                                     hints.label->pid.value_or(0), problems);
  } else {
    auto still =
        std::make_unique<spdk::StillSource>(std::move(file), std::move(*geometry), problems);
    opened.glancer = still.get();
    opened.lanes_with_unplaced_loss = still->lanes_with_unplaced_loss();
    opened.still = std::move(still);
  }
  if (hints.label) {
    model::Process& process = opened.source().info().process;
    process.name = hints.label->name;
    process.pid = hints.label->pid.value_or(0);
    process.shm_id = hints.label->shm_id;
  }
  return opened;
}

void examine_ours(const File& file, Presence& found) {
  found.is_live = segment::is_live(file);
  const abi::Header header = segment::read_header(file);
  const abi::Identity& identity = header.identity;
  found.name = field_text(identity.name);
  found.pid = identity.pid;
  found.shm_id =
      identity.shm_id >= 0 ? std::optional<std::uint32_t>(identity.shm_id) : std::nullopt;
  found.state = segment::run_state(file, header, *found.is_live);
  found.started_wall_ns = identity.start.wall_ns;
  found.launch_token = identity.launch_token;
}

void examine_spdk(const File& file, Presence& found) {
  const spdk::Liveness liveness = spdk::probe_liveness(file);
  if (liveness != spdk::Liveness::unknown) {
    found.is_live = liveness == spdk::Liveness::live;
  } else if (found.pid && (kill(static_cast<pid_t>(*found.pid), 0) == 0 || errno == EPERM)) {
    // The reverse proves nothing: the process may be in another namespace.
    found.is_live = true;
  }
  if (found.is_live == true) found.state = model::RunState::running;
}

std::optional<Descriptor> claim_ours(const std::string& path) {
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT)
    throw system_error("cannot remove " + path);
  Descriptor claim = control::claim_dead_segment(path.c_str());
  return claim ? std::optional(std::move(claim)) : std::nullopt;
}

std::optional<Descriptor> claim_spdk(const std::string& path) {
  if (spdk::probe_liveness(File::open(path)) != spdk::Liveness::dead) return std::nullopt;
  return Descriptor();
}

template <const ftrace::SavedFormat& kFormat>
Opened read_kernels(File file, const Hints& hints, model::Problems& problems) {
  return {ftrace::open_saved(kFormat, file, hints.kernel_clock, problems), nullptr};
}

template <const ftrace::SavedFormat& kFormat>
std::unique_ptr<model::Source> add_kernels(std::unique_ptr<model::Source> trace, const File& file,
                                           const Hints& hints) {
  if (trace->info().rules->objects_are_ids) {
    throw Error(trace->info().path +
                " counts time from its own start, so it cannot be merged with " + file.name() +
                "; name the file that it was printed from");
  }
  return ftrace::merge_saved(kFormat, std::move(trace), file, hints.kernel_clock);
}

Opened read_spdk_text(File file, const Hints& /*hints*/, model::Problems& problems) {
  return {spdk::open_printed(file, problems), nullptr};
}

constexpr std::array kFormats = {
    Format{.name = "recording",
           .recognises = recording::is_recording,
           .read = read_recording,
           .is_recorded = true},
    Format{.name = "segment",
           .recognises = segment::is_segment,
           .read = read_segment,
           .writer = "shmtrace",
           .examine = examine_ours,
           .claim_if_dead = claim_ours,
           .tells_its_start = true},
    Format{.name = "SPDK",
           .recognises = [](const File& file) { return spdk::recognise(file).has_value(); },
           .read = read_spdk,
           .writer = "SPDK",
           .examine = examine_spdk,
           .claim_if_dead = claim_spdk,
           .why_not_steered = "SPDK's, which has no control area; use SPDK's own RPCs, such as "
                              "trace_enable_tpoint_group"},
    Format{.name = ftrace::kDat.name,
           .recognises = ftrace::is_dat,
           .read = read_kernels<ftrace::kDat>,
           .add_to = add_kernels<ftrace::kDat>,
           .rules = &ftrace::kKernelRules},
    Format{.name = ftrace::kText.name,
           .recognises = ftrace::is_text,
           .read = read_kernels<ftrace::kText>,
           .add_to = add_kernels<ftrace::kText>,
           .rules = &ftrace::kKernelRules,
           .is_text = true},
    Format{.name = spdk::kPrintedFormat,
           .recognises = spdk::is_printed,
           .read = read_spdk_text,
           .rules = &spdk::kPrintedRules,
           .is_text = true},
};

/// By model::Dialect, which a recording stores.
constexpr std::array kRulesByDialect = {&model::kOwnRules, &spdk::kRules};

const Format* find_among(const File& file, bool tries_text) {
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& format) {
    return (tries_text || !format.is_text) && format.recognises(file);
  });
  return found != kFormats.end() ? found : nullptr;
}

}  // namespace

Opened Format::open(File file, const Hints& hints, model::Problems& problems) const {
  Opened opened = read(std::move(file), hints, problems);
  const auto complete = [&](model::TraceInfo& info) {
    info.is_recorded = is_recorded;
    info.rules = rules != nullptr
                     ? rules
                     : kRulesByDialect.at(static_cast<std::size_t>(info.process.dialect));
    if (is_recorded && info.process.dialect == model::Dialect::spdk)
      spdk::add_missing_types(info.tracepoints);
  };
  complete(opened.source().info());
  for (const auto& other : opened.others) complete(other->info());
  return opened;
}

std::unique_ptr<model::Source> with_kernel_objects(std::unique_ptr<model::Source> trace) {
  return ftrace::with_requests(std::move(trace), ftrace::kRequestRules);
}

std::span<const Format> all() { return kFormats; }

const Format* find(const File& file) { return find_among(file, true); }
const Format* find_binary(const File& file) { return find_among(file, false); }

std::string why_unknown(const File& file) {
  if (file.size() == 0) return file.name() + " is empty, so it is not a trace";
  return file.name() +
         " is not a trace that shmtrace knows: it is no segment or recording of ours, nor a "
         "trace.dat, "
         "nor the text of ftrace, perf or spdk_trace, and matches none of the layouts of SPDK " +
         std::string(spdk::kKnownReleases) +
         "; if it is one of those, it is cut short or its writer was still starting";
}

std::string why_no_segment(const File& file) {
  return file.name() + " is not a segment of shmtrace or of SPDK " +
         std::string(spdk::kKnownReleases);
}

std::string why_not_the_kernels(const File& file) {
  return file.name() + (file.size() == 0 ? " is empty; " : " is not ftrace text or a trace.dat; ") +
         spelled(Setting::kernel_trace) +
         " takes what `cat /sys/kernel/tracing/trace` prints, or what `trace-cmd record` saves";
}

}  // namespace shmtrace::formats
