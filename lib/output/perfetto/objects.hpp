// Objects as slices, with their stages inside and a flow from each parent.
#pragma once

#include <memory>
#include <vector>

#include "model/address_map.hpp"
#include "model/life.hpp"
#include "output/perfetto/canvas.hpp"
#include "output/perfetto/waits.hpp"

namespace shmtrace::output::perfetto {

/// Holds each object back until the tracker has finished it: its name, its flows and whether it is
/// selected are known only then.
class ObjectSlices {
 public:
  /// Past either of these, an object's further steps are instants.
  static constexpr std::size_t kMostStages = 1024;
  static constexpr std::size_t kMostHeldEvents = std::size_t{1} << 20;
  /// Further children still name their parent.
  static constexpr std::size_t kMostFlows = std::size_t{1} << 16;

  explicit ObjectSlices(Canvas& canvas) : canvas_(canvas) {}

  /// Before the batch's events.
  void add_waits(const model::Batch& batch) { waits_.add(batch); }
  /// Takes every tracepoint's event. Returns false if it is no part of a slice.
  bool add(const model::Event& event);
  /// Takes every finished object, in its place among the events.
  void close(const model::Life& life);

  [[nodiscard]] std::uint64_t complete() const noexcept { return complete_; }
  [[nodiscard]] std::uint64_t incomplete() const noexcept { return incomplete_; }

 private:
  struct Step {
    const model::Tracepoint* tracepoint;
    std::uint64_t tsc;
    std::size_t details_end;
    bool follows_instants;
  };
  struct Tie;
  struct Slice {
    model::ObjectId id{};
    model::ObjectId parent{};
    const model::Stream* thread = nullptr;
    std::uint64_t order = 0;
    std::uint64_t address = 0;
    std::uint64_t last_tsc = 0;
    model::Outcome outcome{};
    bool is_selected = false;
    bool has_instants = false;
    std::vector<Step> steps;  ///< The first is its begin.
    Details details;          ///< Those of each step in turn.
    std::vector<model::ObjectId> children;
    std::shared_ptr<Tie> tie;
  };
  /// Relatives that began in one nanosecond. A flow needs them written in the order of their
  /// begins.
  struct Tie {
    std::size_t open = 1;
    std::vector<Slice> closed;
  };

  void begin(const model::Event& event);
  void add_step(Slice& slice, const model::Event& event);
  void write(const Slice& slice);
  void write_stages(const Slice& slice, Track track, Time from, Time until);
  Lanes& lanes_of(const Slice& slice);
  const Label& object_label(const Slice& slice);
  const Label& stage_label(const Step& from, const Step& to);

  Canvas& canvas_;
  std::vector<Slice> slices_;  ///< By Life::slot.
  model::AddressMap<Lanes*> lanes_;
  model::AddressMap<Label> object_labels_;
  model::AddressMap<Label> stage_labels_;
  WaitFlows waits_;
  Details details_;
  Details end_details_;
  std::string bytes_;
  std::size_t held_events_ = 0;
  std::uint64_t begins_ = 0;
  std::uint64_t complete_ = 0;
  std::uint64_t incomplete_ = 0;
};

}  // namespace shmtrace::output::perfetto
