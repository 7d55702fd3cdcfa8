// Our hold on the kernel's tracer: set up before a capture, and put back after it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "formats/ftrace/live/cpu_buffer.hpp"
#include "formats/ftrace/live/decoder.hpp"
#include "formats/ftrace/live/event_choice.hpp"
#include "formats/ftrace/live/instance.hpp"
#include "model/problems.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::tracefs {

struct Request {
  std::string events = {};  ///< As for choose_events().
  std::vector<std::string> filters = {};
  std::vector<std::string> graph_functions = {};
  std::uint64_t buffer_bytes = 0;  ///< For each CPU; 0 keeps the kernel's default.
  std::string proc = "/proc";
};

/// Owns a private instance, and the top-level tracer if functions are graphed.
///
/// The instance is the only state. Its directory is locked while its owner lives, and its name says
/// what to put back at the top level, so the next session can clean up after one that was killed.
class Session {
 public:
  /// Sets everything up with tracing off. Throws Error, having changed nothing.
  Session(const Request& request, model::Problems& problems);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Every CpuBuffer must be gone by now.
  ~Session();

  /// Starts tracing all CPUs on the clock of `process`, or on `mono` if the kernel lacks that.
  void start(const model::Process& process);
  /// Call it before the buffers are read, which turn `mono` into the ticks of `process`.
  void read_clocks();
  void limit_to(const std::set<std::uint32_t>& cpus) const;
  void stop() const;
  /// Anyone with the rights can switch it off, and so can a `traceoff` trigger.
  [[nodiscard]] bool is_switched_off() const;

  [[nodiscard]] const std::vector<std::uint32_t>& cpus() const noexcept { return cpus_; }
  [[nodiscard]] bool needs_all_cpus() const noexcept { return choice_.needs_all_cpus; }
  [[nodiscard]] std::vector<CpuBuffer> open_buffers(std::uint32_t cpu) const;
  [[nodiscard]] Decoder& decoder() noexcept { return decoder_; }
  [[nodiscard]] const std::vector<std::string>& notes() const noexcept { return choice_.notes; }
  [[nodiscard]] const std::string& proc() const noexcept { return proc_; }

 private:
  void remove_abandoned_instances();
  void create_instance();
  void set_up(const Request& request);
  void enable(const ChosenEvent& event);
  void set_clock(const std::string& name) const;
  void put_back() noexcept;

  model::Problems& problems_;
  std::string proc_;
  Instance top_;
  EventChoice choice_;
  Decoder decoder_;
  bool has_graph_;
  std::string name_;  ///< Of the instance, once it exists.
  std::optional<Instance> own_;
  std::optional<File> lock_;
  std::optional<File> free_buffer_;
  std::vector<const Instance*> tracers_;
  std::vector<std::uint32_t> cpus_;
  std::optional<ClockBridge> bridge_;
  abi::Clock bridged_clock_ = abi::Clock::monotonic;
};

}  // namespace shmtrace::tracefs
