// libFuzzer's entry point. $SHMTRACE_FUZZ_TARGET names the target.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "fuzz/targets.hpp"

namespace {

using shmtrace::fuzz::Target;

const Target& chosen_target() {
  const char* name = std::getenv("SHMTRACE_FUZZ_TARGET");
  const auto targets = shmtrace::fuzz::targets();
  const auto found = std::ranges::find(targets, name != nullptr ? name : "", &Target::name);
  if (found != targets.end()) return *found;
  std::fputs("SHMTRACE_FUZZ_TARGET names no target; see test/fuzz/corpus\n", stderr);
  std::exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Target& target = chosen_target();
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // A command takes many times as long as the reader alone. The choice is the same on a repeat.
  constexpr std::size_t kInputsPerCommand = 16;
  const bool is_deep = std::hash<std::string_view>()(input) % kInputsPerCommand == 0;
  target.run(input, is_deep ? shmtrace::fuzz::Depth::command : shmtrace::fuzz::Depth::reader);
  return 0;
}
