#include "support/sandbox.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "common/setting_flags.hpp"

namespace shmtrace::test {

namespace fs = std::filesystem;

Sandbox::Sandbox() : root_("/dev/shm/shmtrace-test-XXXXXX"), previous_(fs::current_path()) {
  // A container's /dev/shm may be too small for the tests that fill several rings.
  std::error_code error;
  if (fs::space("/dev/shm", error).available < (std::uint64_t{2} << 30) || error) {
    root_ = fs::temp_directory_path() / "shmtrace-test-XXXXXX";
  }
  if (mkdtemp(root_.data()) == nullptr) throw system_error("cannot create " + root_);
  fs::permissions(root_, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  segments_ = root_ + "/segments";
  fs::create_directory(segments_);
  fs::create_directory(root_ + "/work");
  fs::current_path(root_ + "/work");
  setenv("SHMTRACE_DIR", segments_.c_str(), 1);
  setenv("SHMTRACE_CACHE", (root_ + "/cache").c_str(), 1);
  unsetenv("SHMTRACE_ENABLE");
  unsetenv("SHMTRACE_RING_SIZE");
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
  fs::remove_all(root_, ignored);
}

// Tests that call the libraries expect the messages that the tools give.
[[maybe_unused]] const bool kSpellsFlags = (spell_settings_with(app::flag_of), true);

std::string source_path(const std::string& relative) { return SHMTRACE_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return SHMTRACE_BUILD_DIR "/" + relative; }

std::string program(const std::string& name) {
  return build_path((fs::exists(build_path("bin/" + name)) ? "bin/" : "test/bin/") + name);
}

Result tool(Command words) {
  words.insert(words.begin(), program("shmtrace"));
  return run(words);
}

std::string read_file(const std::string& path) {
  const File file = File::open(path);
  return file.read_string(0, file.size());
}

void write_file(const std::string& path, std::string_view bytes) {
  File::open(path, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
}

std::string shared_path(const std::string& relative) {
  return environment("SHMTRACE_SHARED_DIR").value_or("") + "/" + relative;
}

bool has_shared_files() {
  return environment("SHMTRACE_SHARED_DIR") && fs::exists(shared_path("spdk"));
}

bool is_installed(const std::string& command) { return shell("command -v " + command).status == 0; }

}  // namespace shmtrace::test
