// Reads one ring: as it is written, or from a dead segment or a copy.
#include <fmt/format.h>

#include <algorithm>

#include "base/sparse.hpp"
#include "base/strings.hpp"
#include "formats/segment/lanes.hpp"
#include "formats/segment/mapped_ring.hpp"
#include "formats/segment/verify_block.hpp"
#include "model/identity.hpp"
#include "model/ledger.hpp"

namespace shmtrace::segment {
namespace {

using model::Words;

constexpr std::uint64_t kBlocksPerRead = 32;
/// Two MiB. A process with a thousand small or quiet rings then has none of them mapped.
constexpr std::uint64_t kReadsWorthMapping = 16;

/// One per thread rather than per ring: a process may have thousands of rings.
std::span<abi::Block> scratch_blocks() {
  // At malloc's usual 16 bytes past a page, the kernel's copy is several times slower on Zen 3.
  struct alignas(sizeof(abi::Block)) Scratch {
    std::array<abi::Block, kBlocksPerRead> blocks;
    std::array<std::uint64_t, kWordsReadPastBlock> spare;
  };
  thread_local const auto scratch = std::make_unique<Scratch>();
  return scratch->blocks;
}

/// What both ways of reading share: turning whole blocks into the lane's records.
class RingLane : public model::Lane {
 public:
  RingLane(const View& view, std::size_t index, const abi::RingSlot& slot)
      : view_(view), index_(index), slot_(slot) {}

  bool read(Words& out) final {
    const std::size_t start = out.size();
    const bool has_more = read_blocks(out);
    clear_before(view_.clear_tsc, out, start);
    return has_more || out.size() > start;
  }

 protected:
  virtual bool read_blocks(Words& out) = 0;

  [[nodiscard]] std::uint64_t offset_of(std::uint64_t position) const noexcept {
    return slot_.offset + (position - 1) % slot_.blocks * sizeof(abi::Block);
  }

  /// Copies up to `count` blocks from `position` on, as far as they are adjacent. None if the file
  /// has shrunk.
  std::span<abi::Block> copy(std::uint64_t position, std::uint64_t count) {
    const std::uint64_t first = (position - 1) % slot_.blocks;
    count = std::min(count, slot_.blocks - first);
    const std::span out = scratch_blocks().first(std::min(count, kBlocksPerRead));
    if (out.size() == kBlocksPerRead && ++full_reads_ == kReadsWorthMapping)
      mapping_ = MappedRing::of(view_.file, slot_);
    ahead_ = 0;
    if (!mapping_) {
      return out.first(view_.file.read_at(offset_of(position), out.data(), out.size_bytes()) /
                       sizeof(abi::Block));
    }
    ahead_ = std::min(count - out.size(), kBlocksPerRead);
    next_ahead_ = first + out.size();
    return mapping_->copy(first, out, ahead_) ? out : out.first(0);
  }

  /// Where the next block to fetch is. Never the open one, which the writer needs in its own cache.
  const void* block_to_fetch(const abi::Block& otherwise) noexcept {
    if (ahead_ == 0) return &otherwise;
    --ahead_;
    return mapping_->address_of(next_ahead_++);
  }

  /// Appends the block's records that have not been given yet. False unless it is whole, and is the
  /// one for `position`.
  bool take(const abi::Block& block, std::uint64_t position, Words& out) {
    const abi::BlockHeader& header = block.header;
    const auto last_tsc =
        header.position == position ? verify_block(block, block_to_fetch(block)) : std::nullopt;
    if (!last_tsc) return false;
    const std::uint64_t words = abi::committed_words(header.commit);
    const std::uint64_t records = abi::committed_records(header.commit);
    if (header.position != taken_position_) taken_commit_ = 0;
    const std::uint64_t first = std::min(abi::committed_words(taken_commit_), words);
    const model::Record fresh = std::span(block.payload).subspan(first, words - first);
    if (!ledger_.thread() || ledger_.thread()->generation != header.generation ||
        ledger_.accounted() < header.events_before) {
      model::Thread thread = model::thread_of(header.thread);
      thread.generation = header.generation;
      thread.base = header.thread_base;
      // An empty block does not say when its thread went on, so a loss before it has no length.
      ledger_.resume(thread, header.events_before, fresh.size() < 2 ? ledger_.last_tsc() : fresh[1],
                     out);
    }
    if (fresh.size() >= 2 && (first == 0 || starts_a_record(block, first))) {
      model::append(out, fresh);
      ledger_.add_events(records - abi::committed_records(taken_commit_), *last_tsc);
    }
    dropped_before_ = header.dropped_before;
    taken_position_ = header.position;
    taken_commit_ = header.commit;
    return true;
  }

  /// Accounts for what was written or dropped after the last whole block.
  void finish(std::uint64_t written_at_least, Words& out) {
    const auto drops =
        static_cast<std::int32_t>(static_cast<std::uint32_t>(slot_.dropped) - dropped_before_);
    const std::uint64_t written =
        std::max({written_at_least, slot_.events_before,
                  ledger_.accounted() + static_cast<std::uint64_t>(std::max(drops, 0))});
    if (written == ledger_.accounted()) return;
    dropped_before_ = static_cast<std::uint32_t>(slot_.dropped);
    ledger_.resume(ledger_.thread().value_or(model::unknown_thread()), written, UINT64_MAX, out);
  }

  const View& view_;
  std::size_t index_;
  abi::RingSlot slot_;
  model::Ledger ledger_;

 private:
  /// The block may have been replaced by hand since its first part was taken.
  static bool starts_a_record(const abi::Block& block, std::uint64_t word) noexcept {
    std::uint64_t at = 0;
    while (at < word) at += abi::record_words(block.payload[at]);
    return at == word;
  }

  std::uint64_t full_reads_ = 0;
  std::unique_ptr<MappedRing> mapping_;
  std::uint64_t next_ahead_ = 0;
  std::uint64_t ahead_ = 0;
  std::uint64_t taken_position_ = 0;
  std::uint64_t taken_commit_ = 0;
  std::uint32_t dropped_before_ = 0;
};

/// Follows the writer by its slot. Each round reaches to where the writer stood when it began.
class LiveRingLane : public RingLane {
 public:
  using RingLane::RingLane;

 private:
  bool read_blocks(Words& out) override {
    if (round_ != view_.round) {
      round_ = view_.round;
      is_round_over_ = view_.reach == model::Reach::sealed && view_.slots[index_].head <= next_;
      if (!is_round_over_) {
        const abi::RingSlot now = read_slot();
        slot_.head = now.head;
        slot_.events_before = now.events_before;
        slot_.dropped = now.dropped;
        head_ = slot_.head;
      }
    }
    if (is_round_over_) return false;
    skip_overwritten();
    if (next_ < slot_.head) {
      read_sealed(out);
      return true;
    }
    if (view_.reach != model::Reach::sealed && next_ == slot_.head) read_open(out);
    if (view_.reach == model::Reach::last) finish(0, out);
    is_round_over_ = true;
    return false;
  }

  /// A reader that is overrun again and again cannot keep up. At the ring's oldest end it would get
  /// only scraps, and take cache lines from under the writer, so it moves on to the newest blocks.
  void skip_overwritten() noexcept {
    constexpr unsigned kPatience = 4;
    if (head_ < next_ + slot_.blocks) {
      if (head_ < next_ + slot_.blocks / 2) overruns_ = 0;
      return;
    }
    const bool gives_up = ++overruns_ > kPatience && view_.reach != model::Reach::last;
    next_ = head_ + 1 - (gives_up ? slot_.blocks / 2 + 1 : slot_.blocks);
  }

  [[nodiscard]] Error shrunk() const {
    return Error(view_.file.name() + " was truncated while it was being read");
  }

  [[nodiscard]] abi::RingSlot read_slot() const {
    abi::RingSlot slot{};
    std::atomic_thread_fence(std::memory_order_acquire);
    if (!view_.file.read_value(abi::kSlotsOffset + index_ * sizeof slot, slot)) throw shrunk();
    std::atomic_thread_fence(std::memory_order_acquire);
    return slot;
  }

  /// Pairs with abi::reopen(): a block is reused only after the head has moved a whole lap past it.
  void take_unless_reused(const abi::Block& block, std::uint64_t position, Words& out) {
    if (head_ - position < slot_.blocks) take(block, position, out);
  }

  void read_sealed(Words& out) {
    const auto blocks = copy(next_, slot_.head - next_);
    if (blocks.empty()) throw shrunk();
    head_ = read_slot().head;
    for (const abi::Block& block : blocks) take_unless_reused(block, next_++, out);
  }

  void read_open(Words& out) {
    // The commit word first, so that the payload is at least as new.
    std::uint64_t commit = 0;
    if (!view_.file.read_value(offset_of(next_), commit)) throw shrunk();
    std::atomic_thread_fence(std::memory_order_acquire);
    const auto blocks = copy(next_, 1);
    if (blocks.empty()) throw shrunk();
    blocks[0].header.commit = commit;
    head_ = read_slot().head;
    take_unless_reused(blocks[0], next_, out);
  }

  std::uint64_t round_ = UINT64_MAX;
  bool is_round_over_ = false;
  unsigned overruns_ = 0;  ///< Since it last was in the newer half of the ring.
  std::uint64_t next_ = 1;
  std::uint64_t head_ = 0;  ///< The latest seen, which may be past this round's.
};

/// Goes by the blocks' own positions, since a copy may have caught the slot earlier or later.
class StillRingLane : public RingLane {
 public:
  StillRingLane(const View& view, std::size_t index, const abi::RingSlot& slot)
      : RingLane(view, index, slot) {
    const std::uint64_t size = view.file.size();
    const std::uint64_t present =
        std::min(slot_.blocks, (size - std::min(size, slot_.offset)) / sizeof(abi::Block));
    if (present < slot_.blocks) {
      view.problems.damage(
          fmt::format("{} is cut short: ring {} has {} of its {} blocks; the events "
                      "in the rest count as lost",
                      view.file.name(), index, present, slot_.blocks));
    }
    const bool is_final = present == slot_.blocks && is_slot_final();
    const std::uint64_t used = std::min(slot_.head, slot_.blocks);
    const std::uint64_t used_end = slot_.offset + used * sizeof(abi::Block);
    if (is_final) {
      const Extent data = next_data(view.file, slot_.offset, used_end);
      if (data.begin == slot_.offset && data.end == used_end) {
        stretches_.push_back({slot_.head - used + 1, used});
        return;
      }
      report_bad_block(1 + ((data.begin == slot_.offset ? data.end : slot_.offset) - slot_.offset) /
                               sizeof(abi::Block));
    }
    find_positions(present);
  }

 private:
  struct Positions {
    std::uint64_t first;
    std::uint64_t count;
  };

  /// 0 if the block claims none.
  [[nodiscard]] std::uint64_t position_in(std::uint64_t offset) const {
    abi::BlockHeader header{};
    return view_.file.read_value(offset, header) ? header.position : 0;
  }

  /// If so the slot says where every block is, which spares a system call for each.
  [[nodiscard]] bool is_slot_final() const {
    const std::uint64_t head = slot_.head;
    if (!view_.has_exited || head == 0 || head == UINT64_MAX) return false;
    const std::uint64_t overwritten_next = head < slot_.blocks ? 0 : head + 1 - slot_.blocks;
    return position_in(offset_of(head)) == head &&
           position_in(offset_of(head + 1)) == overwritten_next;
  }

  void find_positions(std::uint64_t blocks) {
    const std::uint64_t end = slot_.offset + blocks * sizeof(abi::Block);
    for (Extent data{0, slot_.offset}; data.end < end;) {
      data = next_data(view_.file, data.end, end);
      data.end = abi::round_up(data.end, sizeof(abi::Block));
      for (std::uint64_t block = (data.begin - slot_.offset) / sizeof(abi::Block);
           block < (data.end - slot_.offset) / sizeof(abi::Block); ++block) {
        add_position(position_in(offset_of(block + 1)), block);
      }
    }
    std::ranges::sort(stretches_, {}, &Positions::first);
  }

  void add_position(std::uint64_t position, std::uint64_t block) {
    if (position == 0) return;
    if ((position - 1) % slot_.blocks != block) return report_bad_block(block + 1);
    if (stretches_.empty() || stretches_.back().first + stretches_.back().count != position)
      stretches_.push_back({position, 0});
    ++stretches_.back().count;
  }

  bool read_blocks(Words& out) override {
    if (next_ == stretches_.size()) {
      if (!std::exchange(is_finished_, true)) finish(written_at_least_, out);
      return false;
    }
    Positions& left = stretches_[next_];
    const auto blocks = copy(left.first, left.count);
    if (blocks.empty()) throw Error(view_.file.name() + " shrank while it was being read");
    for (const abi::Block& block : blocks) {
      const std::uint64_t position = left.first++;
      if (!take(block, position, out)) note_torn(block.header, position);
    }
    left.count -= blocks.size();
    if (left.count == 0) ++next_;
    return true;
  }

  /// A copy usually catches the open block torn. Its counts still hold if they follow on.
  void note_torn(const abi::BlockHeader& header, std::uint64_t position) {
    report_bad_block(position);
    if (header.events_before == std::max(ledger_.accounted(), written_at_least_)) {
      written_at_least_ = header.events_before + abi::committed_records(header.commit);
    }
  }

  /// While the writer ran, a mismatch is a loss. Once it has exited, it can only be damage.
  void report_bad_block(std::uint64_t position) const {
    if (!view_.has_exited) return;
    view_.problems.damage(
        fmt::format("{}: the block at byte {} fails its checksum; its events "
                    "count as lost",
                    view_.file.name(), offset_of(position)));
  }

  std::vector<Positions> stretches_;
  std::size_t next_ = 0;
  std::uint64_t written_at_least_ = 0;
  bool is_finished_ = false;
};

}  // namespace

std::unique_ptr<model::Lane> open_ring_lane(const View& view, std::size_t index,
                                            const abi::RingSlot& slot) {
  if (view.was_live) return std::make_unique<LiveRingLane>(view, index, slot);
  return std::make_unique<StillRingLane>(view, index, slot);
}

}  // namespace shmtrace::segment
