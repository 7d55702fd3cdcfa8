#pragma once

#include <shmtrace/shmtrace.hpp>

#include "options.hpp"

namespace target {

/// The file that all pollers read and write.
class Disk {
 public:
  /// Throws std::runtime_error.
  explicit Disk(const Options& options);
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] const shmtrace::Owner& owner() const { return owner_; }

 private:
  void prepare(const Options& options);

  int descriptor_;
  std::uint64_t bytes_ = 0;
  shmtrace::Owner owner_;
};

}  // namespace target
