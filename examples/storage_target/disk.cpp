#include "disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "tracepoints.hpp"

namespace target {
namespace {

[[noreturn]] void fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

int open_file(const Options& options) {
  if (!options.file.empty()) {
    const int access = options.read_percent == 100 ? O_RDONLY : O_RDWR;
    const int descriptor = open(options.file.c_str(), access | O_CLOEXEC);
    if (descriptor < 0) fail("cannot open " + options.file);
    return descriptor;
  }
  std::string path = std::filesystem::temp_directory_path() / "storage_target.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail("cannot create " + path + " (set TMPDIR, or use --file)");
  unlink(path.c_str());
  return descriptor;
}

/// Reading a hole would touch no data.
void fill(int descriptor, std::uint64_t bytes) {
  const std::string chunk(1 << 20, 'x');
  while (bytes != 0) {
    const ssize_t written =
        write(descriptor, chunk.data(), std::min<std::uint64_t>(bytes, chunk.size()));
    if (written < 0) fail("cannot fill the temporary file (lower --file-size, or set TMPDIR)");
    bytes -= written;
  }
}

}  // namespace

Disk::Disk(const Options& options)
    : descriptor_(open_file(options)), owner_(trace::kDisk, "Uring0") {
  try {
    prepare(options);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

Disk::~Disk() { close(descriptor_); }

void Disk::prepare(const Options& options) {
  if (options.file.empty()) fill(descriptor_, options.file_size);
  bytes_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
  if (bytes_ < options.io_size) {
    throw std::runtime_error("the file has " + std::to_string(bytes_) +
                             " bytes, less than one I/O; use a larger file or a smaller -o");
  }
  if (options.is_direct && fcntl(descriptor_, F_SETFL, O_DIRECT) != 0) {
    fail("this file system refuses --direct");
  }
}

}  // namespace target
