#include "trace_record/descendants.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "base/strings.hpp"

namespace shmtrace::app {
namespace {

std::vector<std::uint64_t> descendants() {
  std::multimap<std::uint64_t, std::uint64_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = parse_unsigned(entry.path().filename().native());
    std::string status;
    if (!pid || !std::getline(std::ifstream(entry.path() / "stat"), status, '\0')) continue;
    std::istringstream after_name(status.substr(status.rfind(')') + 1));
    char state = 0;
    if (std::uint64_t parent = 0; after_name >> state >> parent) children.emplace(parent, *pid);
  }
  std::vector<std::uint64_t> found = {static_cast<std::uint64_t>(getpid())};
  for (std::size_t index = 0; index < found.size(); ++index) {
    while (const auto child = children.extract(found[index])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

bool holds_any(const std::string& path, std::initializer_list<std::string_view> words) {
  std::ifstream in(path, std::ios::binary);
  for (std::string piece; std::getline(in, piece, '\0');) {
    for (const std::string_view word : words) {
      if (piece.find(word) != std::string::npos) return true;
    }
  }
  return false;
}

}  // namespace

bool has_traceable_descendant(std::set<std::uint64_t>& known) {
  for (const std::uint64_t pid : descendants()) {
    const std::string folder = "/proc/" + std::to_string(pid);
    // A static tracer shows only by the text that it needs.
    if (known.contains(pid) || holds_any(folder + "/maps", {"/libshmtrace", "/libspdk_trace"}) ||
        holds_any(folder + "/exe", {"SHMTRACE_LAUNCH_TOKEN", "_trace.pid%d"})) {
      known.insert(pid);
      return true;
    }
  }
  return false;
}

bool is_used_by_descendant(const std::string& path) {
  std::error_code ignored;
  const std::string whole_path = std::filesystem::canonical(path, ignored);
  if (whole_path.empty()) return false;
  for (const std::uint64_t pid : descendants()) {
    std::ifstream maps("/proc/" + std::to_string(pid) + "/maps");
    for (std::string line; std::getline(maps, line);) {
      if (line.ends_with(" " + whole_path)) return true;
    }
  }
  return false;
}

}  // namespace shmtrace::app
