// The files of the kernel's tracer.
#pragma once

#include <memory>
#include <string>
#include <vector>

struct tracefs_instance;

namespace shmtrace::tracefs {

/// $SHMTRACE_TRACEFS, or where tracefs is mounted. It mounts nothing. Throws Error, naming what is
/// missing, unless this process may create an instance there.
[[nodiscard]] std::string find_directory();

/// All of a file that may not know its size, as those in /proc. Empty if it cannot be read.
[[nodiscard]] std::string read_text(const std::string& path);

/// The top-level tracer, or an instance that exists.
///
/// Every call names the directory, since libtracefs would otherwise look for tracefs and mount it.
class Instance {
 public:
  explicit Instance(std::string directory, const std::string& name = "");

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] bool has(const std::string& file) const;
  /// Without blanks around it. Empty if it cannot be read.
  [[nodiscard]] std::string read(const std::string& file) const;
  /// These throw Error.
  void write(const std::string& file, const std::string& text) const;
  void append(const std::string& file, const std::string& text) const;
  void clear(const std::string& file) const;

  /// The numbers of the CPUs that have a buffer, rising.
  [[nodiscard]] std::vector<std::uint32_t> cpus() const;
  /// The trace clock in use.
  [[nodiscard]] std::string clock() const;
  [[nodiscard]] bool offers(const std::string& file, std::string_view word) const;

 private:
  void check(int result, const std::string& file) const;

  std::string path_;
  std::unique_ptr<tracefs_instance, void (*)(tracefs_instance*)> handle_;
};

/// A counter in the text of a per_cpu/cpuN/stats file, or 0.
[[nodiscard]] std::uint64_t statistic(std::string_view stats, std::string_view name);

}  // namespace shmtrace::tracefs
