#include "capture/watch/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cctype>
#include <filesystem>

#include "base/clock.hpp"
#include "base/output/output_file.hpp"
#include "capture/record/snapshot.hpp"

namespace shmtrace::capture {
namespace {

/// "nvmf_tgt-20260301-031502.417". Names sort by time.
std::string stem_of(const model::TraceInfo& info, std::uint64_t tsc) {
  constexpr std::size_t kLongestName = 64;
  std::string name =
      info.process.name.empty() ? "watch" : info.process.name.substr(0, kLongestName);
  for (char& each : name) {
    if (std::isalnum(static_cast<unsigned char>(each)) == 0) each = '_';
  }
  const std::uint64_t wall_ns = info.wall_ns_of(tsc).value_or(system_ns(CLOCK_REALTIME));
  const auto seconds = static_cast<time_t>(wall_ns / kNsPerSecond);
  tm local{};
  localtime_r(&seconds, &local);
  return fmt::format("{}-{}{:02}{:02}-{:02}{:02}{:02}.{:03}", name, local.tm_year + 1900,
                     local.tm_mon + 1, local.tm_mday, local.tm_hour, local.tm_min, local.tm_sec,
                     wall_ns / 1'000'000 % 1000);
}

}  // namespace

void prepare_directory(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw system_error("cannot create the directory " + directory, error.value());
  if (access(directory.c_str(), W_OK | X_OK) != 0) {
    throw system_error("cannot create files in " + directory);
  }
}

std::string save_in(const std::string& directory, model::Source& source, std::uint64_t tsc) {
  prepare_directory(directory);  // It may have been cleared away during the night.
  const auto fill = [&](File file) { save(source, {}, std::move(file)); };
  return write_output(std::filesystem::path(directory) / (stem_of(source.info(), tsc) + ".trace"),
                      fill, Appears::beside);
}

}  // namespace shmtrace::capture
