// The formats that shmtrace reads, one row each. Everything above finds a format here, by content.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "formats/ftrace/text/clock_options.hpp"
#include "model/glance.hpp"
#include "model/source.hpp"

namespace shmtrace::formats {

/// What a file's name says of its process.
struct Label {
  std::string name;
  std::optional<std::uint32_t> pid;
  std::optional<std::uint32_t> shm_id;
};

/// What a file in the segment directory says of its process. A format corrects what the name said.
struct Presence : Label {
  /// Nothing if that cannot be told: an SPDK file of another user, or a file that we may not read.
  std::optional<bool> is_live;
  model::RunState state = model::RunState::unknown;
  std::uint64_t started_wall_ns = 0;
  std::uint64_t launch_token = 0;
};

/// What some formats cannot tell from the content.
struct Hints {
  std::optional<Label> label = {};
  ftrace::ClockOptions kernel_clock = {};
};

/// Exactly one of the first two is set.
struct Opened {
  std::unique_ptr<model::Source> still;
  std::unique_ptr<model::LiveSource> live;
  const model::Glancer* glancer = nullptr;  ///< Of `still`, if its format has one.
  /// Each starts with a loss that may really be anywhere in it.
  std::vector<std::size_t> lanes_with_unplaced_loss = {};
  /// The further processes of a file that holds several, in the order in which they started.
  std::vector<std::unique_ptr<model::Source>> others = {};

  [[nodiscard]] model::Source& source() const noexcept { return live ? *live : *still; }
};

struct Format {
  std::string_view name;
  /// May throw Error for a file that it knows, but that needs another step first.
  bool (*recognises)(const File&);
  Opened (*read)(File, const Hints&, model::Problems&);
  /// Adds the file's events to an application's trace. Only the kernel's formats have it.
  std::unique_ptr<model::Source> (*add_to)(std::unique_ptr<model::Source>, const File&,
                                           const Hints&) = nullptr;
  const model::Rules* rules = nullptr;  ///< In place of those of what first wrote the events.
  bool is_text = false;
  /// It was saved from a process, so the state that it gives is that of the past.
  bool is_recorded = false;

  // For the formats that a running process writes.
  std::string_view writer = {};
  void (*examine)(const File&, Presence&) = nullptr;
  /// Nothing unless the process is gone. The file may be removed while the result is held.
  std::optional<Descriptor> (*claim_if_dead)(const std::string& path) = nullptr;
  /// Whether Presence has its start and its launch token, and not just the file's time.
  bool tells_its_start = false;
  /// Why a process that writes this format cannot be steered, after "FILE is ".
  std::string_view why_not_steered = {};

  /// Reads it, and gives it the rules of whatever first wrote its events.
  [[nodiscard]] Opened open(File file, const Hints& hints, model::Problems& problems) const;
};

/// In the order in which they are tried: text, which is the hardest to be sure of, comes last.
[[nodiscard]] std::span<const Format> all();

/// Gives the kernel's block and NVMe requests their roles, whichever format their events came in.
[[nodiscard]] std::unique_ptr<model::Source> with_kernel_objects(
    std::unique_ptr<model::Source> trace);

/// Null if no format knows the file.
[[nodiscard]] const Format* find(const File& file);
[[nodiscard]] const Format* find_binary(const File& file);

/// Why a file that no format knows is refused.
[[nodiscard]] std::string why_unknown(const File& file);
[[nodiscard]] std::string why_no_segment(const File& file);
[[nodiscard]] std::string why_not_the_kernels(const File& file);

}  // namespace shmtrace::formats
