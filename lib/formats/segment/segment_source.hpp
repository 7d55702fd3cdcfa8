#pragma once

#include <functional>
#include <vector>

#include "formats/segment/lanes.hpp"
#include "formats/segment/owner_table.hpp"
#include "model/metadata.hpp"

namespace shmtrace::segment {

/// A segment: live, dead or copied. It needs read access only.
class SegmentSource : public model::LiveSource {
 public:
  /// Throws Error if the header cannot be used.
  SegmentSource(File file, model::Problems& problems);

  [[nodiscard]] std::size_t lane_count() const override { return lanes_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return lanes_.at(index)();
  }
  bool refresh(model::Reach reach) override;
  void refresh_metadata() override;
  [[nodiscard]] std::uint64_t now() const override;

 private:
  void describe_process();
  void read_progress();
  void read_catalog();
  void read_slots();
  void read_ringless();
  void read_tracers();

  View view_;
  abi::Header header_;
  model::MetadataDecoder decoder_;
  std::vector<std::function<std::unique_ptr<model::Lane>()>> lanes_;
  std::vector<bool> has_lane_;                                    ///< By slot.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> extents_;  ///< Of the rings, in bytes.
  OwnerTable owners_;
  std::size_t catalog_read_ = 0;
  std::uint32_t ringless_ = 0;
  std::uint32_t modules_ = 0;
};

}  // namespace shmtrace::segment
