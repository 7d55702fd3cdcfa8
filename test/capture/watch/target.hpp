// Runs watched_target, and has it do things.
#pragma once

#include "support/sandbox.hpp"

namespace shmtrace::test {

class Target : public Process {
 public:
  explicit Target(std::size_t ring_bytes = 1 << 20)
      : Process({program("watched_target"), std::to_string(ring_bytes)}) {
    EXPECT_TRUE(prints("ready"));
  }
  void obey(const std::string& line) {
    send(line + "\n");
    EXPECT_TRUE(prints("done " + std::to_string(++done_) + "\n"));
  }

 private:
  int done_ = 0;
};

}  // namespace shmtrace::test
