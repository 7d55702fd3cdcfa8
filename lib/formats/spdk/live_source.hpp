#pragma once

#include <vector>

#include "formats/spdk/decoder.hpp"
#include "model/source.hpp"

namespace shmtrace::spdk {

/// The segment of a running SPDK process. Every copy is checked against the write counter, and
/// losses are counted from the call counters.
class LiveSource : public model::LiveSource {
 public:
  /// `pid`, unless 0, tells when the process has gone if the file itself cannot.
  LiveSource(File file, Geometry geometry, std::uint32_t pid, model::Problems& problems);

  [[nodiscard]] std::size_t lane_count() const override { return used_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;
  bool refresh(model::Reach reach) override;
  void refresh_metadata() override;
  [[nodiscard]] std::uint64_t now() const override;

 private:
  class Cursor;

  [[nodiscard]] bool is_running() const;
  void find_used_histories();
  void learn_tracepoints();
  void note_owner(std::uint16_t id, std::uint64_t tsc);

  File file_;
  Geometry geometry_;
  std::uint32_t pid_;
  std::uint64_t size_;
  Decoder decoder_;
  std::vector<std::size_t> used_;  ///< Histories that have a lane.
  std::uint64_t round_ = 0;
  std::uint64_t next_look_ns_ = 0;
  std::uint64_t learned_round_ = UINT64_MAX;
  model::Reach reach_ = model::Reach::all;

  struct OwnerUse {
    std::uint64_t latest_tsc = 0;
    std::uint64_t checked_tsc = 0;  ///< Its record was read after the event at this time.
  };
  std::vector<OwnerUse> owner_uses_;
  std::vector<std::uint16_t> owners_to_check_;
};

}  // namespace shmtrace::spdk
