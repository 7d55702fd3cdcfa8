#include "symbols/module_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "base/setting.hpp"
#include "base/short_name.hpp"
#include "base/strings.hpp"
#include "model/attachments.hpp"

namespace shmtrace::symbols {
namespace {

constexpr const char* kDebugRoot = "/usr/lib/debug";

bool is_same_build(const abi::Module& a, const abi::Module& b) {
  return build_id_of(a) == build_id_of(b) && a.code_checksum == b.code_checksum;
}

bool is_running_here(const model::TraceInfo& info) { return info.is_live(); }

std::vector<std::string> candidates(const abi::Module& module, const model::TraceInfo& info) {
  const std::string path(field_text(module.path));
  const std::string name = std::filesystem::path(path).filename();
  std::vector<std::string> paths;
  const auto add_below = [&](const std::string& root) {
    paths.push_back(root + "/" + path);
    paths.push_back(root + "/" + path + ".debug");
    if (const std::string id = build_id_of(module); id.size() > 2) {
      paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, id.substr(0, 2), id.substr(2)));
    }
  };
  if (const std::string& directory = info.symbol_directory; !directory.empty()) {
    paths = {directory + "/" + name, directory + "/" + name + ".debug"};
    add_below(directory);
  }
  paths.push_back(path);
  if (is_running_here(info)) {
    // For a process in a container, or one whose executable has been replaced.
    paths.push_back(fmt::format("/proc/{}/root/{}", info.process.pid, path));
    paths.push_back(fmt::format("/proc/{}/exe", info.process.pid));
  }
  add_below(kDebugRoot);
  return paths;
}

/// Plugins are not in the segment until a traced call reaches them.
void add_mapped_files(std::uint32_t pid, std::map<std::string, abi::Module>& modules) {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  std::set<std::string> paths;
  for (std::string line; std::getline(maps, line);) {
    const std::size_t slash = line.find('/');
    if (slash != std::string::npos && line.find(" r-xp ") < slash) paths.insert(line.substr(slash));
  }
  // In another process id namespace, that number is another process.
  if (std::ranges::none_of(paths, [&](const auto& path) { return modules.contains(path); })) return;
  for (const std::string& path : paths) {
    const auto binary = modules.contains(path) ? nullptr : Binary::open(path);
    if (!binary || !binary->is_instrumented()) continue;
    const abi::Module module = binary->identify();
    if (std::ranges::none_of(modules,
                             [&](auto& each) { return is_same_build(each.second, module); })) {
      set_field_text((modules[path] = module).path, path);
    }
  }
}

}  // namespace

ModuleFiles find_files(const abi::Module& module, const model::TraceInfo& info) {
  const std::filesystem::path recorded(field_text(module.path));
  std::vector<std::string> paths = candidates(module, info);
  ModuleFiles files;
  std::string other_build;
  for (std::size_t index = 0; index < paths.size() && !(files.code && files.names); ++index) {
    const std::filesystem::path path = paths[index];
    const std::shared_ptr<Binary> binary = Binary::open(path);
    if (!binary) continue;
    if (!is_same_build(binary->identify(), module)) {
      if (other_build.empty() && path.filename() == recorded.filename()) other_build = path;
      continue;
    }
    if (!files.names && binary->has_symbol_table()) files.names = binary;
    if (files.code || !binary->has_code()) continue;
    files.code = binary;
    if (const std::string link = binary->debug_link(); !link.empty()) {
      if (!info.symbol_directory.empty()) paths.push_back(info.symbol_directory + "/" + link);
      paths.push_back(path.parent_path() / link);
      paths.push_back(path.parent_path() / ".debug" / link);
      paths.push_back(kDebugRoot + (recorded.parent_path() / link).string());
    }
  }
  if (files.names) return files;
  files.names = files.code;
  const bool is_vdso = recorded.string().starts_with("linux-");  // It has no file.
  if (is_vdso || (files.code && !files.code->is_instrumented())) return files;
  const std::string id = build_id_of(module);
  files.complaint = fmt::format(
      "{} {}, so its functions are shown as offsets; pass {} DIR with the traced build{} or "
      "its debug file",
      other_build.empty() || files.code ? recorded.string() : other_build,
      files.code            ? "is stripped"
      : other_build.empty() ? "is missing"
                            : "is another build than the traced one",
      spelled(Setting::symbols), id.empty() ? "" : " (build id " + id + ")");
  return files;
}

std::vector<InstrumentedModule> instrumented_functions(const model::TraceInfo& info,
                                                       std::vector<std::string>& complaints) {
  std::map<std::string, abi::Module> modules;
  model::for_each_attachment(info, model::kModulesKey,
                             [&](std::string_view, const model::Attachment& each) {
                               const auto module = model::from_bytes<abi::Module>(each.bytes);
                               modules[std::string(field_text(module.path))] = module;
                             });
  if (is_running_here(info)) add_mapped_files(info.process.pid, modules);

  std::vector<InstrumentedModule> found;
  for (const auto& [path, module] : modules) {
    const ModuleFiles files = find_files(module, info);
    if (!files.complaint.empty()) complaints.push_back(files.complaint);
    if (!files.code || !files.code->is_instrumented()) continue;
    std::vector<ElfSymbol> functions = files.names->functions();
    files.code->keep_instrumented(functions);
    std::set<std::string> names;
    for (const ElfSymbol& function : functions) {
      // A compiler's copy, such as f.constprop.0, is traced as the function that it was made from.
      names.insert(display_name(std::string(source_name(function.name)).c_str()));
    }
    found.push_back({path, {names.begin(), names.end()}});
  }
  return found;
}

}  // namespace shmtrace::symbols
