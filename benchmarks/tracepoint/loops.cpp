#include "loops.h"

#include <shmtrace/shmtrace.hpp>

#include <string_view>

namespace {

constexpr shmtrace::Group kOn{"on", 1};
constexpr shmtrace::Group kOff{"off", 2};
constexpr shmtrace::ObjectType kIo{"io", 'i'};

struct IoTracepoint : shmtrace::Tracepoint<std::uint64_t, std::uint64_t> {
  IoTracepoint(const shmtrace::Group& group, const char* name) noexcept
      : Tracepoint(group, name, shmtrace::begins(kIo), shmtrace::arg<std::uint64_t>("offset"),
                   shmtrace::arg<std::uint64_t>("queue")) {}
};

IoTracepoint enabled{kOn, "ENABLED"};
IoTracepoint disabled{kOff, "DISABLED"};
IoTracepoint rejected{kOn, "REJECTED"};
IoTracepoint accepted{kOn, "ACCEPTED"};
IoTracepoint other_owner{kOn, "OTHER_OWNER"};
shmtrace::Tracepoint with_string{kOn,
                                 "STRING",
                                 shmtrace::arg<std::uint64_t>("a"),
                                 shmtrace::arg<std::uint64_t>("b"),
                                 shmtrace::arg<std::uint64_t>("c"),
                                 shmtrace::arg<std::string_view>("text")};

template <const IoTracepoint& kTracepoint>
void io_loop(std::uint64_t count, loop_inputs in) {
  for (std::uint64_t i = count; i != 0; --i) {
    SHMTRACE(kTracepoint, {.owner = in.owner, .size = in.size, .object = i}, i, in.queue);
  }
}

template <const shmtrace::Group& kGroup>
void gauge_loop(std::uint64_t count, loop_inputs in) {
  for (std::uint64_t i = count; i != 0; --i)
    SHMTRACE_GAUGE(kGroup, "depth", {.owner = in.owner}, i);
}

template <const shmtrace::Group& kGroup>
void log_loop(std::uint64_t count, loop_inputs in) {
  for (std::uint64_t i = count; i != 0; --i) SHMTRACE_LOG(kGroup, "%lu in queue %lu", i, in.queue);
}

template <const shmtrace::Group& kGroup>
void scope_loop(std::uint64_t count) {
  for (std::uint64_t i = count; i != 0; --i) {
    SHMTRACE_SCOPE(kGroup, "block");
  }
}

}  // namespace

void floor_loop(std::uint64_t count, const loop_inputs* /*inputs*/) {
  [[maybe_unused]] static volatile std::uint64_t stored;
  for (std::uint64_t i = count; i != 0; --i) stored = shmtrace_read_counter();
}

void enabled_cpp(std::uint64_t count, const loop_inputs* in) { io_loop<enabled>(count, *in); }
void disabled_cpp(std::uint64_t count, const loop_inputs* in) { io_loop<disabled>(count, *in); }
void rejected_cpp(std::uint64_t count, const loop_inputs* in) { io_loop<rejected>(count, *in); }
void accepted_cpp(std::uint64_t count, const loop_inputs* in) { io_loop<accepted>(count, *in); }
void other_owner_cpp(std::uint64_t count, const loop_inputs* in) {
  io_loop<other_owner>(count, *in);
}

void timestamp_cpp(std::uint64_t count, const loop_inputs* inputs) {
  const loop_inputs in = *inputs;
  const std::uint64_t now = shmtrace::now();
  for (std::uint64_t i = count; i != 0; --i) {
    SHMTRACE(enabled, {.owner = in.owner, .size = in.size, .object = i, .tsc = now}, i, in.queue);
  }
}

void string_cpp(std::uint64_t count, const loop_inputs* inputs) {
  const loop_inputs in = *inputs;
  for (std::uint64_t i = count; i != 0; --i)
    SHMTRACE(with_string, {}, i, in.size, in.queue, in.text);
}

void heartbeat_cpp(std::uint64_t count, const loop_inputs* /*inputs*/) {
  for (std::uint64_t i = count; i != 0; --i) shmtrace::heartbeat();
}

void gauge_cpp(std::uint64_t count, const loop_inputs* in) { gauge_loop<kOn>(count, *in); }
void log_cpp(std::uint64_t count, const loop_inputs* in) { log_loop<kOn>(count, *in); }
void scope_cpp(std::uint64_t count, const loop_inputs* /*inputs*/) { scope_loop<kOn>(count); }
void gauge_off_cpp(std::uint64_t count, const loop_inputs* in) { gauge_loop<kOff>(count, *in); }
void log_off_cpp(std::uint64_t count, const loop_inputs* in) { log_loop<kOff>(count, *in); }
void scope_off_cpp(std::uint64_t count, const loop_inputs* /*inputs*/) { scope_loop<kOff>(count); }
