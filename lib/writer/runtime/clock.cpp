#include "writer/runtime/clock.hpp"

#include <fcntl.h>
#include <shmtrace/detail/write.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "writer/runtime/status.hpp"

int shmtrace_clock_is_monotonic;

std::uint64_t shmtrace_monotonic_ns() noexcept { return shmtrace::system_ns(); }

std::uint64_t shmtrace_ticks() noexcept { return shmtrace_now(); }

namespace shmtrace::runtime {
namespace {

constinit bool has_rejected_counter = false;

#if defined(__x86_64__)
/// The words of one of the kernel's files, each with a space after it; none if it cannot be read.
std::string_view read_clock_sources(const char* path, std::array<char, 256>& buffer) noexcept {
  const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  const ssize_t length = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
  std::ranges::replace(buffer, '\n', ' ');
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

/// The kernel lists its clocks from the best to the worst. One that it has found unstable leaves
/// the list or, with a periodic tick, falls behind the jiffies.
bool kernel_rejects_tsc() noexcept {
  std::array<char, 256> buffer{};
  std::string_view names = read_clock_sources(
      "/sys/devices/system/clocksource/clocksource0/available_clocksource", buffer);
  if (names.empty()) return false;
  while (!names.empty() && !names.starts_with("jiffies ")) {
    if (names.starts_with("tsc ") || names.starts_with("tsc-early ")) return false;
    names.remove_prefix(std::min(names.find(' '), names.size() - 1) + 1);
  }
  return true;
}

bool has_invariant_tsc() noexcept {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) != 0 && (edx & (1U << 8)) != 0) return true;
  // Hypervisors often hide that bit. A kernel that keeps time by the TSC has checked it itself.
  std::array<char, 256> buffer{};
  return read_clock_sources("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                            buffer) == "tsc ";
}
#endif

abi::Clock choose_clock() noexcept {
  const std::string_view wanted = or_empty(secure_getenv("SHMTRACE_CLOCK"));
  if (wanted == "monotonic") return abi::Clock::monotonic;
#if defined(__x86_64__)
  if (wanted == "counter") return abi::Clock::x86_tsc;
  has_rejected_counter = kernel_rejects_tsc();
  return !has_rejected_counter && has_invariant_tsc() ? abi::Clock::x86_tsc : abi::Clock::monotonic;
#elif defined(__aarch64__)
  return abi::Clock::arm_counter;
#else
  return abi::Clock::monotonic;
#endif
}

std::uint64_t measure_rate() noexcept {
  const abi::Clock clock = chosen_clock();
  if (clock == abi::Clock::monotonic) return kNsPerSecond;
#if defined(__aarch64__)
  std::uint64_t frequency = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(frequency));
  if (frequency != 0) return frequency;
#endif
  // The raw clock, since NTP may be slewing the other by hundreds of parts per million.
  constexpr std::uint64_t kIntervalNs = 10'000'000;
  const abi::ClockPair first = pair_clocks(clock, CLOCK_MONOTONIC_RAW);
  abi::ClockPair last = first;
  while (last.monotonic_ns - first.monotonic_ns < kIntervalNs) {
    sleep_ns(kIntervalNs - (last.monotonic_ns - first.monotonic_ns));
    last = pair_clocks(clock, CLOCK_MONOTONIC_RAW);
  }
  return rescale(last.tsc - first.tsc, kNsPerSecond, last.monotonic_ns - first.monotonic_ns);
}

/// Before any other constructor can call shmtrace_now().
[[gnu::constructor(101)]] void announce_clock() noexcept {
  shmtrace_clock_is_monotonic = chosen_clock() == abi::Clock::monotonic ? 1 : 0;
}

}  // namespace

abi::Clock chosen_clock() noexcept {
  static const abi::Clock clock = choose_clock();
  return clock;
}

bool is_counter_rejected() noexcept {
  return chosen_clock() == abi::Clock::monotonic && has_rejected_counter;
}

std::uint64_t clock_rate() noexcept {
  static const std::uint64_t rate = measure_rate();
  return rate;
}

}  // namespace shmtrace::runtime
