#include "writer/runtime/clock.hpp"

#include <fcntl.h>
#include <shmtrace/detail/write.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <cstdlib>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "writer/runtime/status.hpp"

int shmtrace_clock_is_monotonic;

std::uint64_t shmtrace_monotonic_ns() noexcept { return shmtrace::system_ns(); }

namespace shmtrace::runtime {
namespace {

#if defined(__x86_64__)
bool has_invariant_tsc() noexcept {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) != 0 && (edx & (1U << 8)) != 0) return true;
  // Hypervisors often hide that bit. A kernel that keeps time by the TSC has checked it itself.
  const Descriptor file(open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                             O_RDONLY | O_CLOEXEC));
  std::array<char, 16> name{};
  return file && read(file.get(), name.data(), name.size() - 1) > 0 &&
         std::string_view(name.data()) == "tsc\n";
}
#endif

abi::Clock choose_clock() noexcept {
  const std::string_view wanted = or_empty(secure_getenv("SHMTRACE_CLOCK"));
  if (wanted == "monotonic") return abi::Clock::monotonic;
#if defined(__x86_64__)
  return wanted == "counter" || has_invariant_tsc() ? abi::Clock::x86_tsc : abi::Clock::monotonic;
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

std::uint64_t clock_rate() noexcept {
  static const std::uint64_t rate = measure_rate();
  return rate;
}

}  // namespace shmtrace::runtime
