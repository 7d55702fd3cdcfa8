#include "read/set/open_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "formats/table/table.hpp"
#include "model/accounts.hpp"
#include "read/input/discovery.hpp"
#include "read/set/base_clocks.hpp"
#include "read/set/first_events.hpp"
#include "read/set/retimed_source.hpp"

namespace shmtrace::set {
namespace {

using Sources = std::vector<std::unique_ptr<model::Source>>;

std::vector<model::Source*> pointers_to(const Sources& sources) {
  std::vector<model::Source*> pointers;
  for (const auto& source : sources) pointers.push_back(source.get());
  return pointers;
}

struct Input {
  std::string path;
  bool is_named = true;  ///< By the user, and not found in a folder.
};

/// FILE.old is what a writer keeps of an earlier run.
void add_folder(const std::string& folder, std::vector<Input>& inputs) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    std::error_code ignored;
    if (entry.is_regular_file(ignored) && !name.starts_with('.') && !name.ends_with(".old"))
      paths.push_back(entry.path());
  }
  if (error) throw system_error("cannot list " + folder, error.value());
  if (paths.empty()) throw Error(folder + " is a folder that holds no trace");
  // So that worker10 comes after worker9.
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  for (std::string& path : paths) inputs.push_back({std::move(path), false});
}

std::vector<Input> list_inputs(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1)
    throw UsageError("only one of the traces can come from standard input");
  std::vector<Input> inputs;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path != "-" && std::filesystem::is_directory(path, ignored)) {
      add_folder(path, inputs);
    } else {
      inputs.push_back({path});
    }
  }
  return inputs;
}

void open_one_of_many(const Input& input, model::Problems& problems, input::OpenOptions& options,
                      Sources& sources) {
  try {
    File content = input::open_content(input.path, problems);
    const std::string name = std::filesystem::path(input.path).filename();
    const bool is_called_trace =
        std::min(name.find(".trace"), name.find("_trace")) != std::string::npos;
    if (!input.is_named && !is_called_trace && formats::find(content) == nullptr)
      return problems.warn(input.path + " is not a trace, and is left out");
    for (auto& source : input::open_processes(std::move(content), problems, options))
      sources.push_back(std::move(source));
    options.kernel_trace.clear();  // It goes with the first process.
    options.kernel_clock = {};
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    // A wrong name is no damage, and neither is a kernel trace that does not suit.
    if (error.code() == ENOENT || !options.kernel_trace.empty()) throw;
    problems.damage(std::string(error.what()) + "; the other traces are read without it");
  }
}

void drop_copies(Sources& sources) {
  const auto originals = find_copies(core::TraceSet(pointers_to(sources)));
  for (std::size_t process = 0; process < sources.size(); ++process) {
    if (!originals[process]) continue;
    std::unique_ptr<model::Source>& kept = sources[originals[process].value_or(0)];
    if (model::count_events(*sources[process]).total().kept >
        model::count_events(*kept).total().kept)
      std::swap(sources[process], kept);
    kept->problems().warn(
        fmt::format("{} holds the same events as {}, in whole or in part, so it is left out",
                    sources[process]->info().path, kept->info().path));
    sources[process].reset();
  }
  std::erase(sources, nullptr);
}

bool has_kernel_tracepoints(const std::unique_ptr<model::Source>& source) {
  return std::ranges::any_of(source->info().tracepoints, [](const catalog::Description& each) {
    return each.id >= model::kFirstKernelId;
  });
}

void check_offsets(const ClockOffsets& offsets, const Sources& sources) {
  if (!offsets.processes.empty() && offsets.processes.rbegin()->first >= sources.size()) {
    throw UsageError(fmt::format("{}: there is no process {}; they count from 0 to {}",
                                 spelled(Setting::clock_offset), offsets.processes.rbegin()->first,
                                 sources.size() - 1));
  }
  if (offsets.kernel && std::ranges::none_of(sources, has_kernel_tracepoints)) {
    throw UsageError(spelled(Setting::clock_offset) +
                     ": there are no kernel events; add some with " +
                     spelled(Setting::kernel_trace));
  }
}

}  // namespace

void ClockOffsets::add(std::string_view text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  const std::string process = lowercase(trim(text.substr(0, equals)));
  std::string_view time = trim(text.substr(std::min(equals + 1, text.size())));
  const bool is_negative = time.starts_with('-');
  if (is_negative || time.starts_with('+')) time.remove_prefix(1);
  const auto number = parse_unsigned(process);
  const auto ns = parse_duration(time);
  if ((process != "kernel" && number.value_or(UINT64_MAX) > UINT32_MAX) || !ns || *ns > INT64_MAX) {
    throw UsageError(spelled(Setting::clock_offset) + ": " + in_quotes(text) +
                     " is not a process and a time with its unit, like 1=-2.5ms or kernel=20us");
  }
  const std::int64_t offset = static_cast<std::int64_t>(*ns) * (is_negative ? -1 : 1);
  const bool is_new = number ? processes.emplace(*number, offset).second
                             : !std::exchange(kernel, offset).has_value();
  if (!is_new) throw UsageError(spelled(Setting::clock_offset) + " names " + process + " twice");
}

OpenSet::OpenSet(Sources sources) : TraceSet(pointers_to(sources)), owned_(std::move(sources)) {}

Sources open_all(const std::vector<std::string>& paths, model::Problems& problems,
                 input::OpenOptions options) {
  const std::vector<Input> inputs = list_inputs(paths);
  if (inputs.size() == 1) return input::open_processes(inputs[0].path, problems, options);
  Sources sources;
  for (const Input& input : inputs) open_one_of_many(input, problems, options, sources);
  if (sources.empty()) throw Error("none of the files is a trace that can be read");
  return sources;
}

std::vector<std::unique_ptr<model::LiveSource>> open_all_live(const std::vector<std::string>& paths,
                                                              model::Problems& problems,
                                                              const input::OpenOptions& options) {
  std::vector<std::unique_ptr<model::LiveSource>> sources;
  std::vector<model::Source*> pointers;
  std::set<std::filesystem::path> seen;
  for (const Input& input : list_inputs(paths)) {
    std::error_code ignored;
    if (!input.is_named && !input::parse_segment_path(input.path)) continue;
    if (!seen.insert(std::filesystem::weakly_canonical(input.path, ignored)).second) {
      problems.warn(input.path + " is given twice, and is followed once");
      continue;
    }
    for (auto& source : input::open_live_processes(input.path, problems, options))
      pointers.push_back(sources.emplace_back(std::move(source)).get());
  }
  const auto running = std::ranges::find_if(
      pointers, [](const model::Source* each) { return each->info().is_live(); });
  if (running == pointers.end()) return sources;
  const std::vector<BaseClock> clocks = base_clocks(core::TraceSet(pointers));
  for (std::size_t process = 0; process < clocks.size(); ++process) {
    if (clocks[process].counter == clocks[running - pointers.begin()].counter) continue;
    throw UsageError(fmt::format(
        "nothing shows that {} reads the clock of {}, so they cannot be followed together; leave "
        "out {}",
        pointers[process]->info().path, (*running)->info().path, spelled(Setting::follow)));
  }
  return sources;
}

OpenSet make_unaligned_set(Sources sources) {
  if (sources.size() > 1) drop_copies(sources);
  return OpenSet(std::move(sources));
}

OpenSet make_set(Sources sources, const core::Query& query, const ClockOffsets& offsets) {
  if (sources.size() > 1) drop_copies(sources);
  check_offsets(offsets, sources);
  for (auto& source : sources) {
    if (offsets.kernel && has_kernel_tracepoints(source) && !source->info().is_kernel_shifted)
      source = shift_kernel(std::move(source), *offsets.kernel);
  }
  if (sources.size() > 1 || !offsets.processes.empty()) {
    const std::uint64_t rate =
        align(core::TraceSet(pointers_to(sources)), query, offsets.processes);
    for (auto& source : sources) source = retime(std::move(source), rate);
  }
  return OpenSet(std::move(sources));
}

}  // namespace shmtrace::set
