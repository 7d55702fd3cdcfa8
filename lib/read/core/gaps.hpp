// Which objects a loss or a change of the switches has cut.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/schema.hpp"
#include "read/core/streams.hpp"

namespace shmtrace::core {

/// When and where an object began.
struct Birth {
  /// For `tsc`: a gap that is no longer known has cut it.
  static constexpr std::uint64_t kAlreadyCut = UINT64_MAX;

  std::uint64_t tsc;
  std::uint32_t stream;
  std::uint32_t epoch;  ///< Gaps::epoch() then.
};

enum class Cut : std::uint8_t {
  no,
  /// Only by the start of another thread's wrapped ring. See Rules::dumps_outlast_objects.
  by_wrap,
  yes,
};

/// A gap cuts the objects whose life overlaps it on their own thread. Once a type has been seen to
/// change threads, a gap on any of its threads cuts it. Objects are judged when they are next
/// looked at, so a gap costs the same however many are in flight.
class Gaps {
 public:
  explicit Gaps(const model::Schema& schema)
      : schema_(schema), processes_(schema.process_count()) {}

  /// Takes a loss or a change.
  void add(const model::Event& event);

  /// Before any other call for an event of this type and thread.
  void meet(std::uint16_t type, const model::Stream& stream) {
    const std::uint64_t pair = (std::uint64_t{stream.index} + 1) << 16 | type;
    std::uint64_t& recent = recently_met_[(stream.index * 17 + type) % recently_met_.size()];
    if (recent == pair) [[likely]]
      return;
    recent = pair;
    if (stream.index >= threads_.size() || type >= types_.size() ||
        (threads_[stream.index].types & bit(type)) == 0) {
      introduce(type, stream);
    }
  }
  void note_migration(std::uint16_t type) noexcept { types_[type].migrates = true; }

  [[nodiscard]] std::uint32_t epoch() const noexcept { return epoch_; }
  [[nodiscard]] Cut judge(std::uint16_t type, const Birth& birth) const noexcept {
    const bool is_after_all = birth.epoch == epoch_ && birth.tsc >= latest_end_;
    return epoch_ == 0 || is_after_all ? Cut::no : judge_slowly(type, birth);
  }
  /// Of any gap so far, or 0.
  [[nodiscard]] std::uint64_t latest_end() const noexcept { return latest_end_; }
  [[nodiscard]] bool has_changes() const noexcept { return has_changes_; }

  /// What it has learned from events rather than from gaps, to compare with another pass's.
  [[nodiscard]] std::vector<std::uint64_t> facts() const;
  /// Adds the facts of a pass that shares its streams.
  void learn(const Gaps& other);
  void save(ByteWriter& out, const Streams& streams) const;
  void restore(ByteReader& in, const Streams& streams);

  /// abi::type_bit() of each type whose pairs a source filter may have made wrong.
  [[nodiscard]] std::uint64_t doubtful_types() const noexcept { return doubtful_types_; }

 private:
  /// When the latest gaps ended.
  struct Ends {
    std::uint64_t any = 0;
    std::uint64_t but_wraps = 0;
    void extend(const Ends& other) noexcept;
  };
  struct OfThread {
    std::uint32_t epoch = 0;
    std::uint32_t lcore = 0;
    std::uint64_t types = 0;
    Ends ends;
    bool is_met = false;
    std::uint32_t process = 0;
  };
  struct OfType {
    std::uint32_t epoch = 0;
    bool migrates = false;
    Ends ends;
  };

  /// A gap in one process cuts nothing in another.
  struct OfProcess {
    Ends of_unknown_threads;
    std::uint64_t all_cut_until = 0;
  };

  [[nodiscard]] bool is_of(std::size_t type, std::uint32_t process) const {
    return schema_.process_of(static_cast<std::uint16_t>(type)) == process;
  }
  /// Types that share a bit share their threads, which can only cut more.
  static std::uint64_t bit(std::size_t type) noexcept { return std::uint64_t{1} << (type % 64); }
  OfThread& of(const model::Stream& stream);
  void introduce(std::uint16_t type, const model::Stream& stream);
  void spread(const OfThread& thread);
  void add_loss(const model::Stream& stream, const model::Loss& loss);
  void add_change(std::uint32_t process, std::uint64_t tsc, const model::Change& change);
  void add_thread_gap(OfThread& thread, const Ends& ends);
  [[nodiscard]] Cut judge_slowly(std::uint16_t type, const Birth& birth) const noexcept;

  const model::Schema& schema_;
  std::vector<OfProcess> processes_;
  std::vector<OfThread> threads_;
  std::vector<OfType> types_;
  std::array<std::uint64_t, 256> recently_met_ = {};  ///< Spares meet() most of its work.
  std::uint32_t epoch_ = 0;                           ///< Counts gaps.
  std::uint64_t latest_end_ = 0;
  bool has_changes_ = false;
  std::uint64_t doubtful_types_ = 0;
};

}  // namespace shmtrace::core
