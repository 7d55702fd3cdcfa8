#include "formats/ftrace/live/instance.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/live/library.h"

namespace shmtrace::tracefs {
namespace {

std::string mounted_directory() {
  std::string under_debugfs;
  const std::string mounts = read_text("/proc/mounts");
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() < 3) continue;
    if (words[2] == "tracefs") return std::string(words[1]);
    if (words[2] == "debugfs") under_debugfs = std::string(words[1]) + "/tracing";
  }
  return under_debugfs.empty() ? "/sys/kernel/tracing" : under_debugfs;
}

}  // namespace

std::string find_directory() {
  const std::optional<std::string> chosen = environment("SHMTRACE_TRACEFS");
  std::string directory = chosen ? *chosen : mounted_directory();
  if (eaccess((directory + "/instances").c_str(), R_OK | W_OK | X_OK) == 0) return directory;
  const int error = errno;
  if (error == ENOENT || error == ENOTDIR) {
    throw Error("kernel events need tracefs, and " + directory +
                    " is none; mount it with `mount -t tracefs nodev /sys/kernel/tracing`, or name "
                    "its directory in SHMTRACE_TRACEFS",
                error);
  }
  throw Error("kernel events need write access to " + directory + "/instances: " +
                  errno_text(error) + "; run as root, and in a container mount tracefs read-write",
              error);
}

std::string read_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

Instance::Instance(std::string directory, const std::string& name)
    : path_(std::move(directory)),
      handle_(tracefs_instance_alloc(path_.c_str(), name.empty() ? nullptr : name.c_str()),
              tracefs_instance_free) {
  const int error = errno;
  if (!name.empty()) path_ += "/instances/" + name;
  if (!handle_) throw system_error("cannot open " + path_, error);
}

bool Instance::has(const std::string& file) const {
  return tracefs_file_exists(handle_.get(), file.c_str());
}

std::string Instance::read(const std::string& file) const {
  const std::unique_ptr<char, void (*)(void*)> text(
      tracefs_instance_file_read(handle_.get(), file.c_str(), nullptr), std::free);
  return text ? std::string(trim(text.get())) : "";
}

void Instance::check(int result, const std::string& file) const {
  if (const int error = errno; result < 0) {
    throw system_error("cannot write " + path_ + "/" + file, error);
  }
}

void Instance::write(const std::string& file, const std::string& text) const {
  check(tracefs_instance_file_write(handle_.get(), file.c_str(), text.c_str()), file);
}

void Instance::append(const std::string& file, const std::string& text) const {
  check(tracefs_instance_file_append(handle_.get(), file.c_str(), text.c_str()), file);
}

void Instance::clear(const std::string& file) const {
  check(tracefs_instance_file_clear(handle_.get(), file.c_str()), file);
}

std::vector<std::uint32_t> Instance::cpus() const {
  std::vector<std::uint32_t> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path_ + "/per_cpu", ignored)) {
    const std::string name = entry.path().filename();
    const auto number = name.starts_with("cpu") ? parse_unsigned(name.substr(3)) : std::nullopt;
    if (number && *number <= UINT16_MAX) numbers.push_back(static_cast<std::uint32_t>(*number));
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::string Instance::clock() const {
  const std::string clocks = read("trace_clock");  // "[local] global counter"
  const std::size_t start = clocks.find('[') + 1;
  return clocks.substr(start, clocks.find(']') - start);
}

bool Instance::offers(const std::string& file, std::string_view word) const {
  std::string words = read(file);
  std::erase_if(words, [](char letter) { return letter == '[' || letter == ']'; });
  return std::ranges::count(split(words, ' '), word) != 0;
}

std::uint64_t statistic(std::string_view stats, std::string_view name) {
  for (const std::string_view line : split(stats, '\n')) {
    const std::vector<std::string_view> sides = split(line, ':');
    if (sides.front() == name) return parse_unsigned(trim(sides.back())).value_or(0);
  }
  return 0;
}

}  // namespace shmtrace::tracefs
