// Puts back-dated events in their place within one lane.
#pragma once

#include <functional>
#include <memory>

#include "model/event.hpp"
#include "model/source.hpp"
#include "read/core/streams.hpp"

namespace shmtrace::core {

/// A back-dated event is put in its place among this many events of its lane.
inline constexpr std::size_t kReorderWindow = 4096;

/// A lane's events in time order. One that is too late for that stays where it arrived, and none
/// crosses a loss.
class SortedLane {
 public:
  struct Item {
    std::uint64_t key;  ///< Its time, unless it could not be put there. Never falls.
    std::uint32_t offset;
    std::uint32_t stream;
  };

  using Opener = std::function<std::unique_ptr<model::Lane>()>;
  /// This many words may be read past the end of any record.
  static constexpr std::size_t kSlackWords = 8;

  /// Adds each thread that it meets to `streams`.
  SortedLane(Opener open, std::uint32_t process, std::uint32_t index, Streams& streams)
      : open_(std::move(open)),
        lane_(open_()),
        process_(process),
        index_(index),
        streams_(&streams) {}

  /// Before anything is consumed: gives its memory back until the next fill(), which starts anew.
  void park();
  [[nodiscard]] bool is_parked() const noexcept { return parked_.has_value(); }
  /// The time of the first event that is waiting, losses aside, and the earliest of any record.
  [[nodiscard]] std::uint64_t first_tsc() const noexcept;
  [[nodiscard]] std::uint64_t earliest_tsc() const noexcept;

  /// Reads until the next item is settled. Returns false if there is none.
  bool fill();
  /// Reads all that a live lane has now, and returns the latest time in it, or 0.
  std::uint64_t drain();

  /// The items up to which nothing can be put any more.
  [[nodiscard]] std::span<const Item> settled() const noexcept {
    const std::size_t end =
        has_ended_ ? items_.size() : std::max(items_.size(), kReorderWindow) - kReorderWindow;
    return std::span(items_).subspan(next_, std::max(end, next_) - next_);
  }
  [[nodiscard]] std::span<const Item> waiting() const noexcept {
    return std::span(items_).subspan(next_);
  }
  [[nodiscard]] const std::uint64_t* words() const noexcept { return words_.data(); }
  void consume(std::size_t items) noexcept { next_ += items; }

  /// Orders lanes at equal times. A change comes after the event that triggered it.
  [[nodiscard]] std::uint32_t rank() const noexcept { return rank_; }

 private:
  bool read_more();
  void compact();
  void switch_thread(const model::Thread& thread);
  void place(Item item);
  void add_loss(std::size_t at);
  std::size_t add_in_order(std::size_t at);

  struct Parked {
    std::uint64_t first_tsc;
    std::uint64_t earliest_tsc;
  };

  Opener open_;
  std::optional<Parked> parked_;
  std::unique_ptr<model::Lane> lane_;
  std::uint32_t process_;
  std::uint32_t index_;
  std::uint32_t rank_ = index_;
  Streams* streams_;
  const model::Stream* stream_ = nullptr;
  model::Words words_;
  model::RawVector<Item> items_;
  std::size_t next_ = 0;
  std::size_t barrier_ = 0;  ///< No item may be put before this index.
  std::uint64_t top_key_ = 0;
  std::uint64_t floor_key_ = 0;  ///< Of the last item that has been dropped from `items_`.
  std::uint64_t previous_key_ = 0;
  bool has_ended_ = false;
  bool has_had_events_ = false;  ///< Of the current thread.
};

}  // namespace shmtrace::core
