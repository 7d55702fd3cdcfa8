// The lanes of a segment that have no ring: its two logs, and threads that got none.
#include <algorithm>

#include "base/strings.hpp"
#include "formats/segment/lanes.hpp"
#include "formats/segment/used_entries.hpp"
#include "model/identity.hpp"
#include "model/ledger.hpp"

namespace shmtrace::segment {
namespace {

using model::Words;

class LogLane : public model::Lane {
 public:
  LogLane(const View& view, model::ThreadKind kind)
      : view_(view),
        thread_{.kind = kind, .name = kind == model::ThreadKind::marks ? "marks" : "changes"},
        offset_(offsetof(abi::Head, control) + (kind == model::ThreadKind::marks
                                                    ? offsetof(abi::Control, marks)
                                                    : offsetof(abi::Control, changes))) {}

  bool read(Words& out) override {
    if (std::exchange(round_, view_.round) == view_.round) return false;
    std::uint64_t count = 0;
    if (!view_.file.read_value(offset_, count) || (view_.was_live && !is_worth_reading(count))) {
      return false;
    }
    const auto entries =
        read_used_entries<abi::LogEntry>(view_.file, offset_ + offsetof(abi::Log, entries), count,
                                         std::tuple_size_v<decltype(abi::Log::entries)>);
    std::vector<const abi::LogEntry*> fresh;
    for (const abi::LogEntry& entry : entries) {
      if (entry.number > ledger_.accounted() && entry.checksum == abi::checksum_of(entry)) {
        fresh.push_back(&entry);
      }
    }
    std::ranges::sort(fresh, {}, &abi::LogEntry::number);
    const std::size_t start = out.size();
    for (const abi::LogEntry* entry : fresh) append(*entry, out);
    clear_before(view_.clear_tsc, out, start);
    return !fresh.empty();
  }

 private:
  /// An entry is claimed before it is written, so one that is missing is looked for a while longer.
  bool is_worth_reading(std::uint64_t count) {
    if (std::exchange(seen_count_, count) != count) return true;
    return count != ledger_.accounted() && view_.reach != model::Reach::sealed;
  }

  void append(const abi::LogEntry& entry, Words& out) {
    ledger_.resume(thread_, entry.number - 1, entry.tsc, out);
    if (thread_.kind == model::ThreadKind::marks) {
      model::append_mark(out, entry.tsc, field_text(entry.text));
    } else {
      model::append_change(out, entry.tsc,
                           {entry.scope, entry.doubtful_types, field_text(entry.text)});
    }
    ledger_.add_events(1, entry.tsc);
  }

  const View& view_;
  model::Thread thread_;
  std::uint64_t offset_;
  std::uint64_t round_ = UINT64_MAX;
  std::uint64_t seen_count_ = 0;
  model::Ledger ledger_;
};

class RinglessLane : public model::Lane {
 public:
  RinglessLane(const View& view, std::size_t entry)
      : view_(view), offset_(ringless_offset(entry)) {}

  bool read(Words& out) override {
    abi::Ringless entry{};
    if (view_.reach == model::Reach::sealed || std::exchange(round_, view_.round) == view_.round ||
        !view_.file.read_value(offset_, entry)) {
      return false;
    }
    const std::size_t start = out.size();
    if (!ledger_.thread()) ledger_.resume(model::thread_of(entry.thread), 0, 0, out);
    if (ledger_.accounted() == 0) ledger_.add_events(0, entry.first_tsc);
    ledger_.resume(model::thread_of(entry.thread), entry.dropped, entry.last_tsc, out);
    ledger_.add_events(0, entry.last_tsc);
    clear_before(view_.clear_tsc, out, start);
    return out.size() > start;
  }

 private:
  const View& view_;
  std::uint64_t offset_;
  std::uint64_t round_ = UINT64_MAX;
  model::Ledger ledger_;
};

}  // namespace

std::unique_ptr<model::Lane> open_log_lane(const View& view, model::ThreadKind kind) {
  return std::make_unique<LogLane>(view, kind);
}

std::unique_ptr<model::Lane> open_ringless_lane(const View& view, std::size_t entry) {
  return std::make_unique<RinglessLane>(view, entry);
}

}  // namespace shmtrace::segment
