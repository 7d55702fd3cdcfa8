#pragma once

#include <string>
#include <vector>

#include "capture/watch/history.hpp"

namespace shmtrace::capture {

struct Mark {
  std::uint64_t tsc;
  std::string text;
};

/// A span of another source, with marks added. It ends with the span, and what came before counts
/// as cleared, so each thread's total is still what it had written.
class Window : public model::Source {
 public:
  /// `whole` must outlive it. The metadata is copied.
  Window(model::Source& whole, Span span, std::vector<Mark> marks);

  [[nodiscard]] std::size_t lane_count() const override { return whole_.lane_count() + 1; }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override;

 private:
  model::Source& whole_;
  Span span_;
  std::vector<Mark> marks_;
};

}  // namespace shmtrace::capture
