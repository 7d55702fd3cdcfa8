// Gives each thread of a trace set one Stream, however often its lane is opened.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>

#include "base/bytes.hpp"
#include "model/schema.hpp"

namespace shmtrace::core {

/// Addresses are stable, and a Stream's index is its place here.
class Streams {
 public:
  Streams() = default;
  /// The threads of several processes get their labels from `schema`.
  explicit Streams(const model::Schema& schema) : schema_(&schema) {}

  /// `lane` counts through all processes.
  const model::Stream& of(const model::Thread& thread, std::uint32_t process, std::uint32_t lane) {
    const Key key{lane, thread.generation};
    if (const auto found = by_lane_.find(key); found != by_lane_.end()) return *found->second;
    if (before_growth) before_growth();
    const auto index = static_cast<std::uint32_t>(all_.size());
    model::Stream& added = all_.emplace_back(model::Stream{thread, index, lane});
    added.process = process;
    if (schema_ != nullptr) added.process_label = schema_->label_of(process);
    return *(by_lane_[key] = &added);
  }
  [[nodiscard]] const std::deque<model::Stream>& all() const noexcept { return all_; }

  /// Names a thread in a way that every reader of the trace understands.
  static void save(ByteWriter& out, const model::Stream& stream) {
    out.number(stream.lane).number(stream.generation);
  }
  [[nodiscard]] const model::Stream& restore(ByteReader& in) const {
    const auto found = by_lane_.find(Key{in.number32(), in.number()});
    if (found == by_lane_.end()) throw Error("a checkpoint names a thread that its trace lacks");
    return *found->second;
  }

  /// Whether events were hidden on request. That is no gap, but it explains a missing begin.
  [[nodiscard]] bool has_cleared() const noexcept { return has_cleared_; }
  void note_cleared() noexcept { has_cleared_ = true; }

  /// As Schema::before_growth.
  std::function<void()> before_growth;

 private:
  const model::Schema* schema_ = nullptr;
  using Key = std::pair<std::uint32_t, std::uint64_t>;

  std::deque<model::Stream> all_;
  std::map<Key, const model::Stream*> by_lane_;
  std::atomic<bool> has_cleared_ = false;
};

}  // namespace shmtrace::core
