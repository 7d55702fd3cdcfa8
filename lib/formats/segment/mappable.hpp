#pragma once

#include <boost/interprocess/mapped_region.hpp>

namespace shmtrace::segment {

namespace ipc = boost::interprocess;

/// Lets Boost map our own descriptor, which unlike its own is closed on exec.
struct Mappable {
  int fd;
  [[nodiscard]] ipc::mapping_handle_t get_mapping_handle() const noexcept { return {fd, false}; }
};

}  // namespace shmtrace::segment
