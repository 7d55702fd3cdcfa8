#pragma once

#include <vector>

#include "formats/recording/chunk_file.hpp"
#include "formats/recording/packer.hpp"
#include "formats/recording/used_owners.hpp"
#include "model/accounts.hpp"
#include "model/metadata.hpp"

namespace shmtrace::recording {

/// Writes lanes and their metadata as a recording. A failed write throws Error, and what was
/// written before it still reads.
class Writer {
 public:
  /// `info` must outlive the writer; whatever it gains is written before the next events.
  /// `max_bytes`, unless 0, keeps only the newest events within that much disk.
  Writer(File file, const model::TraceInfo& info, std::uint64_t max_bytes = 0);

  /// Adds whole records to a lane. They are written once there is a chunk of them.
  void append(std::size_t lane, model::Record records);
  /// Writes all that is waiting.
  void flush();
  void finish();
  /// Trades size for speed.
  void set_hurried(bool is_hurried) noexcept { is_hurried_ = is_hurried; }
  /// Compresses on that many other threads, on the CPUs that the caller may use now.
  void set_helpers(std::size_t count) { packer_.set_helpers(count); }

  [[nodiscard]] const model::Accounts& accounts() const noexcept { return accounts_; }
  /// Written for that lane so far, whether or not the file still holds them.
  [[nodiscard]] std::uint64_t lane_bytes(std::size_t lane) const { return lanes_.at(lane).bytes; }
  [[nodiscard]] std::uint64_t file_bytes() const noexcept { return file_.size(); }
  [[nodiscard]] bool has_wrapped() const noexcept { return file_.has_wrapped(); }

 private:
  struct LaneState {
    std::unique_ptr<Job> filling;
    model::Ledger written;   ///< Where the lane stands in the file.
    model::Ledger appended;  ///< And after what is on its way there.
    std::uint64_t bytes = 0;
    std::shared_ptr<const PlanePlan> plan;
    std::uint64_t long_chunks = 0;
    std::uint64_t next_plan = 0;  ///< In those.
  };

  Job& job_of(std::size_t lane);
  void hand_over(LaneState& lane);
  void write_packed(bool finishes);
  void write_events(Job& job);
  void write_owners(const std::function<void(const model::OwnerVisitor&)>& choose);
  void write_new_metadata();
  void write_metadata(std::string_view entries);
  void write_checkpoints();
  void write(std::string& chunk);

  const model::TraceInfo& info_;
  ChunkFile file_;
  std::size_t chunk_words_;
  ChunkCodec codec_;
  model::MetadataEncoder metadata_;
  std::uint64_t owners_version_ = 0;
  UsedOwners used_owners_{info_.owners};
  model::Accounts accounts_;
  std::vector<LaneState> lanes_;
  std::vector<std::unique_ptr<Job>> spare_jobs_;
  std::size_t held_words_ = 0;  ///< By the jobs that are being filled.
  bool is_hurried_ = false;
  bool is_starting_part_ = false;
  Packer packer_;
};

}  // namespace shmtrace::recording
