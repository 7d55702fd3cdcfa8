#include "writer/hooks/mappings.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>
#include <shmtrace/abi/segment.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/file.hpp"

extern "C" void* __libc_stack_end;

namespace shmtrace::functions {
namespace {

Extent parse_mapping(std::string_view line) noexcept {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  const char* dash = std::from_chars(line.begin(), line.end(), start, 16).ptr;
  if (dash != line.end()) std::from_chars(dash + 1, line.end(), end, 16);
  return {start, end > start ? end - start : 0};
}

void store_path(std::string_view line, std::span<char> path) noexcept {
  constexpr std::string_view kDeleted = " (deleted)";
  if (line.ends_with(kDeleted)) line.remove_suffix(kDeleted.size());
  const std::size_t slash = line.find('/');
  if (slash == std::string_view::npos || line.size() - slash >= path.size()) return;
  path[line.copy(path.data(), path.size(), slash)] = '\0';
}

ThreadStack first_thread_stack() noexcept {
  constexpr std::uint64_t kWithoutLimit = std::uint64_t{1} << 30;
  const auto inside = reinterpret_cast<std::uintptr_t>(__libc_stack_end);
  const std::uintptr_t end = std::max(find_mapping(inside).end(), abi::round_up(inside, 4096));
  rlimit limit{};
  const bool is_limited = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < end;
  const std::uint64_t size = is_limited ? limit.rlim_cur : kWithoutLimit;
  return {{end - size, size}, is_limited ? size : 0};
}

}  // namespace

Extent find_mapping(std::uintptr_t address, std::span<char> path) noexcept {
  const Descriptor maps(open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  // Small, since this may run on a signal stack or a coroutine's.
  std::array<char, 512> chunk;
  std::array<char, 600> line;
  std::size_t length = 0;
  for (ssize_t got = 0; maps && (got = read(maps.get(), chunk.data(), chunk.size())) > 0;) {
    for (const char each : std::span(chunk.data(), static_cast<std::size_t>(got))) {
      if (each != '\n') {
        if (length < line.size()) line[length++] = each;
        continue;
      }
      const std::string_view text(line.data(), std::exchange(length, 0));
      if (const Extent mapping = parse_mapping(text); mapping.holds(address)) {
        store_path(text, path);
        return mapping;
      }
    }
  }
  return {};
}

ThreadStack find_thread_stack(std::uintptr_t sp) noexcept {
  // glibc keeps a thread's descriptor at the top of its stack, and a guard page below.
  const auto descriptor = reinterpret_cast<std::uintptr_t>(pthread_self());
  const Extent mapping = find_mapping(descriptor);
  const Extent below{mapping.start, mapping.size != 0 ? descriptor - mapping.start : 0};
  // After a fork, any thread may have become the first.
  if (gettid() == getpid() && !below.holds(sp)) return first_thread_stack();
  if (below.size != 0) return {below, below.size};
  // Without /proc there is only the part that is in use, and a guess at the rest.
  constexpr std::uintptr_t kUsualSize = 8 << 20;
  return descriptor - sp < kUsualSize ? ThreadStack{{descriptor - kUsualSize, kUsualSize}}
                                      : ThreadStack{};
}

}  // namespace shmtrace::functions
