#include "capture/watch/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <filesystem>

#include "base/clock.hpp"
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

/// Returns false if `to` exists.
bool rename_if_free(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS lacks the flag.
  if (errno == EINVAL && link(from.c_str(), to.c_str()) == 0) {
    unlink(from.c_str());
    return true;
  }
  if (errno == EEXIST) return false;
  throw system_error("cannot create " + to);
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
  const std::string stem = stem_of(source.info(), tsc);
  const std::filesystem::path base(directory);
  const std::string partial = base / fmt::format(".{}.{}.partial", stem, getpid());
  File file = File::open(partial, O_WRONLY | O_CREAT | O_EXCL);
  try {
    recording::Writer writer(std::move(file), source.info());
    save(source, {}, writer);
    for (unsigned count = 1;; ++count) {
      std::string path = base / (stem + (count == 1 ? "" : fmt::format("_{}", count)) + ".trace");
      if (rename_if_free(partial, path)) return path;
    }
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

}  // namespace shmtrace::capture
