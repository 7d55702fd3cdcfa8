// Runs one loop, for callgrind and perf. Usage: tracepoint_loop NAME COUNT
#include <cstdio>
#include <string>

#include "traced.hpp"

int main(int argc, char** argv) {
  for (const Loop& loop : kLoops) {
    if (argc != 3 || std::string_view(argv[1]) != loop.name) continue;
    Traced().run(loop, std::stoull(argv[2]));
    return 0;
  }
  static_cast<void>(std::fputs("usage: tracepoint_loop NAME COUNT\n", stderr));
  return 2;
}
