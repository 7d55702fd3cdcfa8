// Turns a trace into inputs for its fuzz target, one for each command.
// Usage: fuzz_seed TRACE PREFIX      It writes PREFIX0, PREFIX1 and so on.
#include <cstdio>

#include "base/error.hpp"
#include "formats/recording/format.hpp"
#include "fuzz/pieces.hpp"
#include "fuzz/targets.hpp"
#include "read/input/open.hpp"

int main(int argc, char** argv) try {
  using namespace shmtrace;
  if (argc != 3) throw UsageError("usage: fuzz_seed TRACE PREFIX");
  model::Problems problems;
  const File file = input::open_content(argv[1], problems);
  std::string packed = file.read_string(0, file.size());
  if (recording::is_recording(file)) {
    packed = fuzz::pack_chunks(file);
  } else if (input::is_binary_trace(file)) {
    packed = fuzz::pack_sparse(packed);
  }
  for (unsigned command = 0; command < fuzz::kCommands; ++command) {
    File::open(argv[2] + std::to_string(command), O_WRONLY | O_CREAT | O_TRUNC)
        .write(static_cast<char>(command) + packed);
  }
} catch (const shmtrace::Error& error) {
  std::fprintf(stderr, "fuzz_seed: %s\n", error.what());
  return 1;
}
