#pragma once

#include <vector>

#include "formats/spdk/laps.hpp"
#include "model/source.hpp"

namespace shmtrace::spdk {

/// Fills in what any SPDK source says of itself, and teaches `decoder` the tracepoints.
void describe(const File& file, const Geometry& geometry, model::TraceInfo& info, Decoder& decoder);
[[nodiscard]] model::Thread thread_of(const History& history);
void report_broken_chains(model::Source& source, const History& history,
                          const Decoder::Result& result);

/// An SPDK file that nothing writes to: a dead segment, a copy, or one of spdk_trace_record's.
class StillSource : public model::Source, public model::Glancer {
 public:
  StillSource(File file, Geometry geometry, model::Problems& problems);

  [[nodiscard]] std::size_t lane_count() const override { return spans_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;
  [[nodiscard]] bool is_shareable() const noexcept override { return true; }

  [[nodiscard]] std::size_t part_count(std::size_t lane) const override;
  void glance(std::size_t lane, std::size_t part, std::span<const model::Interest> interests,
              const Visitor& visit) const override;

  /// Those that start with a loss which the recorder may have had anywhere.
  [[nodiscard]] std::vector<std::size_t> lanes_with_unplaced_loss() const;

 private:
  class Cursor;

  /// A history's slots, oldest first, and what is missing from them.
  struct Span {
    History history;  ///< In a cut file, as far as the file has it.
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t calls = 0;
    std::uint64_t lost = 0;   ///< Before or among the slots.
    bool is_counted = false;  ///< So each call is either kept or among `lost`.
    bool is_recorded = false;
    bool lacks_end = false;        ///< Some of `lost` came after the slots; how many is not known.
    std::vector<Hole> holes = {};  ///< Their slots count from `first`.
  };

  [[nodiscard]] Span measure(const History& history, bool is_recording) const;
  [[nodiscard]] std::uint64_t count_kept(const Span& span) const;
  [[nodiscard]] std::uint64_t count_late_calls(const Span& span) const;
  [[nodiscard]] std::uint64_t find_oldest(const History& history, std::uint64_t written) const;
  [[nodiscard]] std::uint64_t time_at(const History& history, std::uint64_t slot) const;

  File file_;
  Geometry geometry_;
  Decoder decoder_;
  std::vector<Span> spans_;
};

}  // namespace shmtrace::spdk
