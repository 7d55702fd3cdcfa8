// Asks the kernel itself, so that a fault in the tools' own use of leases cannot make a test skip.
#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "base/file.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {

[[nodiscard]] inline bool grants_leases(const std::string& directory) {
  const std::string path = directory + "/lease";
  write_file(path, "");
  const bool granted = fcntl(File::open(path).fd(), F_SETLEASE, F_RDLCK) == 0;
  std::filesystem::remove(path);
  return granted;
}

}  // namespace shmtrace::test
