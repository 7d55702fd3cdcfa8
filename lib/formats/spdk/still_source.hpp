#pragma once

#include <functional>
#include <vector>

#include "formats/spdk/decoder.hpp"
#include "model/source.hpp"

namespace shmtrace::spdk {

/// The time between two consecutive events of a thread.
struct Silence {
  std::uint64_t from;
  std::uint64_t until;
};

/// Gives each lane's gaps in time order, from whether it has a loss that nothing marks.
using GapFinder =
    std::function<std::vector<std::vector<Silence>>(model::Source&, const std::vector<bool>&)>;

/// Fills in what any SPDK source says of itself, and teaches `decoder` the tracepoints.
void describe(const File& file, const Geometry& geometry, model::TraceInfo& info, Decoder& decoder);
[[nodiscard]] model::Thread thread_of(const History& history);
void report_broken_chains(model::Source& source, const History& history,
                          const Decoder::Result& result);

/// An SPDK file that nothing writes to: a dead segment, a copy, or one of spdk_trace_record's.
class StillSource : public model::Source {
 public:
  StillSource(File file, Geometry geometry, model::Problems& problems, const GapFinder& find_gaps);

  [[nodiscard]] std::size_t lane_count() const override { return spans_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;

 private:
  class Cursor;

  /// A history's slots, oldest first, and what is missing from them.
  struct Span {
    History history;  ///< In a cut file, as far as the file has it.
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t calls = 0;
    std::uint64_t lost = 0;  ///< Before or among the slots.
    bool is_recorded = false;
    bool lacks_end = false;  ///< Some of `lost` came after the slots; how many is not known.
    std::vector<Silence> gaps = {};
  };

  [[nodiscard]] Span measure(const History& history, bool is_recording) const;
  [[nodiscard]] std::uint64_t find_oldest(const History& history, std::uint64_t written) const;
  [[nodiscard]] std::uint64_t time_at(const History& history, std::uint64_t slot) const;

  File file_;
  Geometry geometry_;
  Decoder decoder_;
  std::vector<Span> spans_;
};

}  // namespace shmtrace::spdk
