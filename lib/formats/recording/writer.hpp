#pragma once

#include <vector>

#include "formats/recording/chunk_file.hpp"
#include "formats/recording/packer.hpp"
#include "formats/recording/used_owners.hpp"
#include "model/accounts.hpp"
#include "model/metadata.hpp"

namespace shmtrace::recording {

/// Writes one process's lanes and metadata to a recording. A failed write throws Error, and what
/// was written before it still reads.
class Writer {
 public:
  /// `info` must outlive the writer; whatever it gains is written before the next events.
  /// `max_bytes`, unless 0, keeps only the newest events within that much disk.
  Writer(File file, const model::TraceInfo& info, std::uint64_t max_bytes = 0);
  /// For a further process in the recording of `first`. Throws Error past kMaxProcesses.
  Writer(Writer& first, const model::TraceInfo& info);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Adds whole records to a lane. They are written once there is a chunk of them.
  void append(std::size_t lane, model::Record records);
  /// Writes all that is waiting.
  void flush();
  /// After this process's last records. Others may go on.
  void end_process();
  /// Ends this process if need be, and then the recording. All others must have ended.
  void finish();
  /// Trades size for speed.
  void set_hurried(bool is_hurried) noexcept { is_hurried_ = is_hurried; }
  /// Compresses on that many other threads, on the CPUs that the caller may use now.
  void set_helpers(std::size_t count) { output_->packer.set_helpers(count); }

  [[nodiscard]] const model::TraceInfo& info() const noexcept { return info_; }
  [[nodiscard]] const model::Accounts& accounts() const noexcept { return accounts_; }
  /// Written for that lane so far, whether or not the file still holds them.
  [[nodiscard]] std::uint64_t lane_bytes(std::size_t lane) const { return lanes_.at(lane).bytes; }
  [[nodiscard]] std::uint64_t file_bytes() const noexcept { return file_.size(); }
  [[nodiscard]] bool has_wrapped() const noexcept { return file_.has_wrapped(); }

 private:
  /// What the processes of one recording share.
  struct Output {
    Output(File target, std::uint64_t tsc_rate, std::uint64_t max_bytes)
        : file(std::move(target), tsc_rate, max_bytes) {}

    ChunkFile file;
    ChunkCodec codec;
    std::vector<std::unique_ptr<Job>> spare_jobs;
    std::size_t held_words = 0;  ///< By the jobs that are being filled.
    std::uint32_t processes = 0;
    std::size_t lanes = 0;
    Packer packer;
  };
  struct LaneState {
    std::unique_ptr<Job> filling;
    model::Ledger written;   ///< Where the lane stands in the file.
    model::Ledger appended;  ///< And after what is on its way there.
    std::uint64_t bytes = 0;
    std::shared_ptr<const PlanePlan> plan;
    std::uint64_t long_chunks = 0;
    std::uint64_t next_plan = 0;  ///< In those.
  };

  Writer(std::shared_ptr<Output> output, const model::TraceInfo& info);
  void add_lanes(std::size_t count);
  Job& job_of(std::size_t lane);
  void hand_over(LaneState& lane);
  void write_packed(bool finishes);
  void write_events(Job& job);
  void write_owners(const std::function<void(const model::OwnerVisitor&)>& choose);
  void write_new_metadata();
  void write_metadata(std::string_view entries);
  void write_checkpoints();
  void write(std::string& chunk);
  [[nodiscard]] bool enter_part();

  const model::TraceInfo& info_;
  std::shared_ptr<Output> output_;
  ChunkFile& file_ = output_->file;
  std::uint32_t process_;
  std::size_t chunk_words_;
  model::MetadataEncoder metadata_;
  std::uint64_t owners_version_ = 0;
  UsedOwners used_owners_{info_.owners};
  model::Accounts accounts_;
  std::vector<LaneState> lanes_;
  std::uint64_t part_ = file_.parts_started();  ///< The newest that describes this process.
  bool is_hurried_ = false;
  bool is_entering_part_ = false;
  bool is_out_of_room_ = false;  ///< While it was entering.
  bool has_ended_ = false;
};

}  // namespace shmtrace::recording
