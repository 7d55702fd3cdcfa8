// A test's own directory, and the ways to the tools and to outside files.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "support/process.hpp"

namespace shmtrace::test {

/// Gives each test an empty working directory, and an empty $SHMTRACE_DIR beside it.
class Sandbox : public testing::Test {
 protected:
  Sandbox();
  ~Sandbox() override;

  [[nodiscard]] const std::string& segments() const noexcept { return segments_; }

 private:
  std::string root_;
  std::string segments_;
  std::string previous_;
};

/// The path of a tool, an example or a test program.
[[nodiscard]] std::string program(const std::string& name);
[[nodiscard]] std::string source_path(const std::string& relative);
[[nodiscard]] std::string build_path(const std::string& relative);

/// Runs `shmtrace` with these words.
Result tool(Command words);

[[nodiscard]] std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);

/// A path under $SHMTRACE_SHARED_DIR, which holds real traces that are not part of the project.
[[nodiscard]] std::string shared_path(const std::string& relative);
[[nodiscard]] bool has_shared_files();
[[nodiscard]] bool is_installed(const std::string& command);

}  // namespace shmtrace::test

#define SKIP_WITHOUT_SHARED_FILES()        \
  if (!shmtrace::test::has_shared_files()) \
  GTEST_SKIP() << "SHMTRACE_SHARED_DIR does not name the directory of real traces"

#define SKIP_WITHOUT_COMMAND(command) \
  if (!shmtrace::test::is_installed(command)) GTEST_SKIP() << (command) << " is not installed"
