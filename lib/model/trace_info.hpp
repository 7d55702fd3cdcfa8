// All that the trace of one process says besides its events.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/owners.hpp"
#include "model/placement.hpp"
#include "model/record.hpp"
#include "model/rules.hpp"
#include "shared/catalog/description.hpp"

namespace shmtrace::model {

/// What first wrote the events. Recordings store it, and the table of formats turns it into Rules.
enum class Dialect : std::uint8_t { shmtrace, spdk };

/// A dead process never stopped its tracer. A crash, a kill, _exit() and exec() all look alike.
enum class RunState : std::uint8_t { unknown, running, exited, dead };

[[nodiscard]] constexpr std::string_view name_of(RunState state) noexcept {
  constexpr std::array<std::string_view, 4> kNames = {"unknown", "running", "exited", "dead"};
  return kNames[static_cast<std::size_t>(state)];
}

/// The traced process and its clock.
struct Process {
  Dialect dialect = Dialect::shmtrace;
  std::string name;
  std::string host;
  std::uint32_t pid = 0;  ///< 0 if it is not known.
  std::optional<std::uint32_t> shm_id;
  std::optional<abi::Clock> clock;
  std::uint64_t tsc_rate = 0;           ///< From 1 to kMaxRate.
  std::optional<std::uint64_t> origin;  ///< Time 0. Without it, that is the first event.
  std::string layout;                   ///< Of the segment that it was read from, for people.
  bool operator==(const Process&) const = default;
};
inline constexpr std::uint64_t kMaxRate = std::uint64_t{1} << 50;

/// Metadata that the model carries for another part, such as symbols, without looking inside.
struct Attachment {
  std::string bytes;
  std::uint64_t version = 0;  ///< TraceInfo::attachments_version when it last changed.
};

/// Lists only grow while a live trace is read, so a recorder can write what is new.
struct TraceInfo {
  std::string path;
  std::string format;  ///< "segment", "recording", "SPDK" and so on, for people.
  const Rules* rules = &kOwnRules;
  bool is_recorded = false;  ///< So `state` is that of the past.
  Process process;
  RunState state = RunState::unknown;  ///< When it was last looked at.
  std::vector<abi::ClockPair> clock_pairs;
  std::vector<catalog::Description> tracepoints;
  std::map<std::uint32_t, catalog::NamedType> owner_types;  ///< By abi::owner_type().
  Owners owners;
  std::vector<std::string> notes;  ///< Warnings that travel with the trace.
  /// For each lcore its "Trace Size", if the format knows it without counting events.
  std::optional<std::map<std::uint32_t, std::uint64_t>> sizes;

  std::map<std::string, Attachment, std::less<>> attachments;  ///< By keys like "symbols/7".
  std::uint64_t attachments_version = 0;

  // From the command line. Recordings do not store these.
  std::string symbol_directory;
  std::map<std::uint32_t, std::uint32_t> cpu_map;  ///< By lcore.
  Placement placement;
  bool is_kernel_shifted = false;  ///< Its kernel events got their offset as they were read.

  /// Whether the process is writing to it now.
  [[nodiscard]] bool is_live() const noexcept { return state == RunState::running && !is_recorded; }
  /// What text calls it as one of several: "1:server", by its name or else by its file's.
  [[nodiscard]] std::string label_as(std::size_t number) const;
  /// The CPU that a thread stays on.
  [[nodiscard]] std::optional<std::uint32_t> cpu_of(const Thread& thread) const;

  /// Adds or replaces one, of at most a megabyte.
  void attach(std::string_view key, std::string_view bytes);
  void add_note(std::string_view text);
  /// The wall-clock time of `tsc` and the reverse, by the nearest pairing. Nothing without one.
  [[nodiscard]] std::optional<std::uint64_t> wall_ns_of(std::uint64_t tsc) const;
  [[nodiscard]] std::optional<std::uint64_t> tsc_of_wall(std::uint64_t wall_ns) const;
  [[nodiscard]] std::optional<std::uint64_t> tsc_of_monotonic(std::uint64_t monotonic_ns) const;
};

}  // namespace shmtrace::model
