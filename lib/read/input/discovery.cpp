#include "read/input/discovery.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::input {
namespace {

constexpr std::string_view kInfix = "_trace.";
/// SPDK's plugins for fio name their file "spdk_fio_tracepoints", with no process id.
constexpr std::string_view kPluginSuffix = "_tracepoints";

std::string describe(const Wanted& wanted) {
  std::string text;
  if (!wanted.name.empty()) text += " named " + in_quotes(wanted.name);
  if (wanted.pid) text += fmt::format(" of process {}", *wanted.pid);
  if (wanted.shm_id) text += fmt::format(" with id {}", *wanted.shm_id);
  return text;
}

std::string as_choices(const std::vector<Segment>& segments) {
  constexpr std::size_t kMost = 20;
  std::string text;
  for (const Segment& each : std::span(segments).last(std::min(segments.size(), kMost))) {
    const std::string which = each.pid ? fmt::format(" {} {}", spelled(Setting::pid), *each.pid)
                              : each.shm_id
                                  ? fmt::format(" {} {}", spelled(Setting::shm_id), *each.shm_id)
                                  : "";
    text += fmt::format("\n  {} {}{}   ({}, {})", spelled(Setting::name), each.name, which,
                        each.state_name(), each.path);
  }
  return text;
}

}  // namespace

std::string_view Segment::state_name() const noexcept {
  if (state != model::RunState::unknown) return model::name_of(state);
  return is_live ? "dead" : "unknown";
}

bool Wanted::matches(const Segment& segment) const noexcept {
  const bool is_short_name = segment.name.ends_with(kPluginSuffix) && !segment.pid &&
                             segment.name == name + std::string(kPluginSuffix);
  return (name.empty() || name == segment.name || is_short_name) && (!pid || pid == segment.pid) &&
         (!shm_id || shm_id == segment.shm_id);
}

std::optional<Segment> parse_segment_path(const std::string& path) {
  const std::string file_name = std::filesystem::path(path).filename();
  Segment segment;
  segment.path = path;
  segment.name = file_name;
  if (file_name.ends_with(kPluginSuffix)) return segment;
  const std::size_t infix = file_name.rfind(kInfix);
  if (infix == std::string::npos) return std::nullopt;
  std::string_view rest = std::string_view(file_name).substr(infix + kInfix.size());
  const bool has_pid = rest.starts_with("pid");
  rest.remove_prefix(has_pid ? 3 : 0);
  const auto number = parse_unsigned(rest.substr(0, rest.find_first_of(".-")));
  if (!number || *number > INT32_MAX) return std::nullopt;
  segment.name = file_name.substr(0, infix);
  (has_pid ? segment.pid : segment.shm_id) = static_cast<std::uint32_t>(*number);
  return segment;
}

std::optional<Segment> examine_segment(const std::string& path) {
  std::optional<Segment> found = parse_segment_path(path);
  struct stat status {};
  if (!found || lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  found->inode = status.st_ino;
  found->bytes = static_cast<std::uint64_t>(status.st_size);
  found->started_wall_ns = static_cast<std::uint64_t>(status.st_mtim.tv_sec) * kNsPerSecond +
                           static_cast<std::uint64_t>(status.st_mtim.tv_nsec);
  try {
    const File file = File::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const formats::Format* format = formats::find_binary(file);
    if (format != nullptr && format->examine != nullptr) {
      found->format = format;
      format->examine(file, *found);
    } else {
      found->is_foreign = true;
      found->trouble = formats::why_no_segment(file);
    }
  } catch (const Error& error) {
    if (error.code() == ENOENT) return std::nullopt;
    found->trouble = error.what();
  }
  return found;
}

void sort_by_age(std::vector<Segment>& segments) {
  std::ranges::sort(segments, {},
                    [](const Segment& each) { return std::tie(each.started_wall_ns, each.path); });
}

std::vector<Segment> find_segments(const Wanted& wanted) {
  std::vector<Segment> segments;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(segment_directory(), error)) {
    auto segment = examine_segment(entry.path());
    if (!segment || !wanted.matches(*segment)) continue;
    // Any program may have such a name. It is worth a word only to someone who asked for it.
    if (!segment->is_foreign || !wanted.is_anything()) segments.push_back(std::move(*segment));
  }
  if (error) throw system_error("cannot list " + segment_directory(), error.value());
  sort_by_age(segments);
  return segments;
}

Segment choose_segment(const Wanted& wanted, model::Problems& problems) {
  std::vector<Segment> matching = find_segments(wanted);
  if (matching.empty()) {
    const std::vector<Segment> others = find_segments();
    throw Error("there is no segment" + describe(wanted) + " in " + segment_directory() +
                (others.empty()
                     ? "; start a traced application, set SHMTRACE_DIR, or name a file with " +
                           spelled(Setting::file)
                     : "; there are:" + as_choices(others)));
  }
  const Segment newest = matching.back();
  std::erase_if(matching, [](const Segment& each) { return !each.trouble.empty(); });
  if (matching.empty()) throw Error(newest.trouble);
  std::vector<Segment> live;
  std::ranges::copy_if(matching, std::back_inserter(live),
                       [](const Segment& each) { return each.is_live == true; });
  if (live.size() > 1) {
    throw Error(fmt::format("{} segments{} are live; choose one:{}", live.size(), describe(wanted),
                            as_choices(live)));
  }
  const Segment& chosen = live.empty() ? matching.back() : live.front();
  if (wanted.is_anything() || matching.size() > 1) {
    problems.warn(fmt::format("using {} ({})", chosen.path, chosen.state_name()));
  }
  return chosen;
}

bool remove_if_dead(const Segment& segment) {
  if (segment.is_live != false) return false;
  const std::optional<Descriptor> claim = segment.format->claim_if_dead(segment.path);
  if (claim && unlink(segment.path.c_str()) != 0)
    throw system_error("cannot remove " + segment.path);
  return claim.has_value();
}

}  // namespace shmtrace::input
