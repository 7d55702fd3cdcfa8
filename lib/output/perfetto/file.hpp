// Perfetto's trace format: one sequence of TrackEvent packets, with interned names.
//
// Perfetto sorts packets by time and keeps the order of equal times, so slices may be written in
// any order as long as those that meet on a track are written as they nest.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/source.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::output::perfetto {

enum class Category : std::uint8_t { object, stage, event, call, kernel, stall, loss, mark };

/// An argument's name. Those listed are our own, and File::key() numbers the others.
enum class Key : std::uint64_t {
  id = 1,
  handle,
  parent,
  of,
  outcome,
  object,
  owner,
  size,
  lcore,
  tid,
  duration_ns,
  args_lost,
  truncated,
};

using Track = std::uint64_t;
using Time = std::uint64_t;  ///< In nanoseconds.
inline constexpr Time kNever = UINT64_MAX;

/// A slice's arguments and flows, encoded.
class Details {
 public:
  Details& number(Key key, std::uint64_t value);
  Details& signed_number(Key key, std::int64_t value);
  Details& real(Key key, double value);
  Details& flag(Key key, bool value);
  Details& pointer(Key key, std::uint64_t value);
  /// Escapes it as for a terminal.
  Details& text(Key key, std::string_view value);
  Details& flow_out(std::uint64_t flow);
  Details& flow_in(std::uint64_t flow);

  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }
  void clear() noexcept { bytes_.clear(); }

 private:
  template <class AddValue>
  Details& add(Key key, AddValue add_value);

  std::string bytes_;
};

struct Label {
  Category category{};
  std::uint64_t number = 0;    ///< From File::label(), or 0.
  std::string_view text = {};  ///< Otherwise: a name that is not worth a number.
};

/// It escapes every name.
class File {
 public:
  File(const Sink& sink, const std::vector<model::Source*>& processes);

  /// Lets viewers show wall-clock times.
  void pair_with_wall_clock(Time time, std::uint64_t wall_ns);

  [[nodiscard]] Track add_track(std::string_view name, std::uint32_t process);
  [[nodiscard]] Track add_counter_track(std::string_view name, std::uint32_t process);
  [[nodiscard]] Label label(Category category, const std::string& name);
  /// A name that is one of our own gets "arg_" in front.
  [[nodiscard]] Key key(const std::string& name);

  void begin(Track track, Time time, const Label& label, std::string_view details = {});
  void end(Track track, Time time, std::string_view details = {});
  void instant(Track track, Time time, const Label& label, std::string_view details = {});
  void counter(Track track, Time time, double level);

  void flush();
  /// Of those that have been flushed.
  [[nodiscard]] std::uint64_t bytes() const noexcept { return bytes_; }

 private:
  using Numbers = std::unordered_map<std::string, std::uint64_t>;

  Track add_process(std::uint32_t pid, const std::string& name);
  void add_event(int type, Track track, Time time, const Label* label, std::string_view details);
  void add_packet(std::uint32_t field, Time time = kNever);
  void add_interned(std::uint32_t table, std::uint64_t number, std::string_view name);
  std::uint64_t intern(Numbers& numbers, std::uint32_t table, const std::string& name);

  const Sink& sink_;
  std::string out_;
  std::string packet_;
  std::string body_;
  std::uint64_t bytes_ = 0;
  std::vector<Track> process_tracks_;  ///< 0 where there is none.
  Track last_track_ = 0;
  Numbers names_;
  Numbers keys_;
};

/// Tracks of one name, which viewers show as one, for slices that may overlap.
class Lanes {
 public:
  Lanes(File& file, std::string name, std::uint32_t process)
      : file_(file), name_(std::move(name)), process_(process) {}

  /// A track that has nothing from `from` on. It is then taken up to `until`.
  [[nodiscard]] Track take(Time from, Time until);
  void add_slice(Time from, Time until, const Label& label, std::string_view details = {});

 private:
  File& file_;
  std::string name_;
  std::uint32_t process_;
  std::multimap<Time, Track> by_end_;
};

}  // namespace shmtrace::output::perfetto
