#include "formats/ftrace/live/cpu_buffer.hpp"

#include <unistd.h>

extern "C" {
#include <kbuffer.h>
}

#include "base/error.hpp"
#include "formats/ftrace/live/instance.hpp"

namespace shmtrace::tracefs {
namespace {

// A page starts with a time, then a word with its length and two flags.
constexpr std::size_t kHeaderBytes = 8 + sizeof(long);
constexpr std::uint64_t kMissedEvents = std::uint64_t{1} << 31;
constexpr std::uint64_t kLengthMask = (1 << 27) - 1;
/// kbuffer reads a little past the data, for an event's header or a count.
constexpr std::size_t kSpareWords = 2;

}  // namespace

CpuBuffer::CpuBuffer(const std::string& directory, std::size_t page_bytes,
                     const ClockBridge* bridge)
    : pipe_(File::open(directory + "/trace_pipe_raw", O_RDONLY | O_NONBLOCK)),
      stats_path_(directory + "/stats"),
      page_bytes_(page_bytes),
      bridge_(bridge),
      page_(page_bytes / 8 + kSpareWords),
      parser_(kbuffer_alloc(sizeof(long) == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
                            KBUFFER_ENDIAN_LITTLE),
              kbuffer_free) {
  if (!parser_) throw std::bad_alloc();
}

std::uint64_t CpuBuffer::take_lost_count() {
  const std::string stats = read_text(stats_path_);
  const std::uint64_t total =
      std::max(lost_, statistic(stats, "overrun") + statistic(stats, "commit overrun") +
                          statistic(stats, "dropped events"));
  return total - std::exchange(lost_, total);
}

bool CpuBuffer::load_page() {
  const ssize_t bytes = read(pipe_.fd(), page_.data(), page_bytes_);
  // ENODEV: the CPU is offline.
  if (bytes == 0 || (bytes < 0 && (errno == EAGAIN || errno == EINTR || errno == ENODEV))) {
    return false;
  }
  if (bytes < 0) throw system_error("cannot read " + pipe_.name());
  if (kHeaderBytes + (page_[1] & kLengthMask) > static_cast<std::size_t>(bytes)) {
    throw Error(pipe_.name() + " gave a page that is shorter than its header says");
  }
  // Not kbuffer_missed_events(): a full page has no room for the count, and that function misses
  // the flag too if the page starts with a time stamp.
  if ((page_[1] & kMissedEvents) != 0) {
    item_.lost_before = item_.lost_before.value_or(0) + take_lost_count();
  }
  kbuffer_load_subbuffer(parser_.get(), page_.data());
  unsigned long long tsc = 0;
  const void* first = kbuffer_read_event(parser_.get(), &tsc);
  take(first, tsc);
  return true;
}

void CpuBuffer::take(const void* event, std::uint64_t tsc) {
  const std::string_view page(reinterpret_cast<const char*>(page_.data()), page_bytes_);
  has_item_ = event != nullptr;
  if (!has_item_) return;
  const auto offset = static_cast<std::size_t>(static_cast<const char*>(event) - page.data());
  // An event that was read ahead of the latest reading may have been put a tick too late.
  item_.tsc = previous_tsc_ =
      bridge_ != nullptr ? std::max(previous_tsc_, bridge_->ticks(tsc)) : tsc;
  item_.event = page.substr(std::min(offset, page.size()),
                            static_cast<std::size_t>(kbuffer_event_size(parser_.get())));
}

const CpuBuffer::Item* CpuBuffer::peek() {
  while (!has_item_) {
    if (!load_page()) return nullptr;
  }
  return &item_;
}

void CpuBuffer::pop() {
  item_.lost_before.reset();
  unsigned long long tsc = 0;
  const void* next = kbuffer_next_event(parser_.get(), &tsc);
  take(next, tsc);
}

}  // namespace shmtrace::tracefs
