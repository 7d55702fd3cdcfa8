// What every part of a Perfetto export draws with: times, tracks and an event's arguments.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/owner_cache.hpp"
#include "output/common/formatter.hpp"
#include "output/perfetto/file.hpp"

namespace shmtrace::output::perfetto {

class Canvas {
 public:
  /// Perfetto has no negative times, so if `first_tsc` precedes the trace's origin it is time 0.
  Canvas(const core::Reader& reader, File& file, std::uint64_t first_tsc);

  [[nodiscard]] const core::Reader& reader() const noexcept { return reader_; }
  [[nodiscard]] File& file() const noexcept { return file_; }
  [[nodiscard]] Time time_of(std::uint64_t tsc) const noexcept;

  [[nodiscard]] Lanes& lanes(const std::string& name, std::uint32_t process);
  /// Those named "lcore 2: `what`".
  [[nodiscard]] Lanes& lanes(const model::Thread& thread, std::string_view what);
  /// The one track of a thread's instants.
  [[nodiscard]] Track events_track(const model::Stream& thread);

  /// Adds its owner, size and arguments.
  void describe(const model::Event& event, Details& details);
  /// For a tracepoint or a kernel event that is no part of a slice.
  void add_instant(const model::Event& event);
  /// An instant whose name is its text.
  void add_log(const model::Event& event);

 private:
  const core::Reader& reader_;
  File& file_;
  std::int64_t shift_ns_;
  std::map<std::pair<std::string, std::uint32_t>, Lanes> lanes_;
  std::map<std::pair<std::string, std::uint32_t>, Track> events_tracks_;
  Prepared<Track> events_track_of_;
  Prepared<Label> labels_;
  Prepared<std::vector<Key>> keys_;
  model::OwnerCache<std::string> owners_;
  Details details_;
};

}  // namespace shmtrace::output::perfetto
