#pragma once

#include "support/sandbox.hpp"

namespace shmtrace::test {

[[nodiscard]] inline std::string spdk_file(const std::string& release,
                                           const std::string& name = "app-nvmf-tcp-recorded") {
  return shared_path("spdk/corpus/" + release + "/" + name + ".trace.zst");
}

}  // namespace shmtrace::test
