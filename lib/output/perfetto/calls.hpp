// Function calls, the application's and the kernel's, as nested slices.
#pragma once

#include <vector>

#include "analysis/calls/calls.hpp"
#include "output/perfetto/canvas.hpp"

namespace shmtrace::output::perfetto {

class CallSlices : public analysis::CallVisitor {
 public:
  explicit CallSlices(Canvas& canvas) : canvas_(canvas) {}

  void begin(const analysis::CallStack& stack) override;
  void end(const analysis::CallStack& stack, const analysis::Call& call,
           analysis::CallEnd how) override;

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

 private:
  struct Drawn {
    Track track = 0;
    Time floor = 0;            ///< The track's latest time. Going back would break the nesting.
    std::vector<Time> begins;  ///< Of each open call; kNever unless it has been drawn.
  };

  Drawn& drawn(const analysis::CallStack& stack);
  const Label& label(const analysis::Function& function);
  void add_whole(const analysis::CallStack& stack, const analysis::Call& call);

  Canvas& canvas_;
  std::vector<Drawn> stacks_;
  Prepared<Label> labels_;
  std::uint64_t count_ = 0;
};

}  // namespace shmtrace::output::perfetto
