// What every input format is to the commands.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "model/outline.hpp"
#include "model/problems.hpp"
#include "model/record.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::model {

/// A cursor over one lane. It must not outlive its source.
class Lane {
 public:
  virtual ~Lane() = default;
  /// Appends some whole records, at most a few hundred KiB and possibly none. Returns false,
  /// having appended nothing, at the end; a live lane has more after the next refresh.
  virtual bool read(Words& out) = 0;
  /// Passes over what that many calls of read() would give, none of which is bookkeeping. What is
  /// passed over is no loss.
  virtual void skip(std::size_t reads) {
    for (Words unwanted; reads > 0 && read(unwanted); --reads) unwanted.clear();
  }
};

class Source {
 public:
  /// A source that adds to another passes that one's shared_info().
  explicit Source(Problems& problems,
                  std::shared_ptr<TraceInfo> info = std::make_shared<TraceInfo>())
      : info_(std::move(info)), problems_(problems) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] TraceInfo& info() const noexcept { return *info_; }
  [[nodiscard]] const std::shared_ptr<TraceInfo>& shared_info() const noexcept { return info_; }
  [[nodiscard]] Problems& problems() const noexcept { return problems_; }

  [[nodiscard]] virtual std::size_t lane_count() const = 0;
  /// Each call starts at the lane's oldest record, so a trace can be read in several passes.
  [[nodiscard]] virtual std::unique_ptr<Lane> open_lane(std::size_t index) = 0;

  /// Null unless the trace itself holds one.
  [[nodiscard]] virtual const Outline* outline() { return nullptr; }
  /// Whether several threads may each open and read lanes at once.
  [[nodiscard]] virtual bool is_shareable() const noexcept { return false; }

  [[nodiscard]] Learned& learned() noexcept { return learned_; }

  /// The same for two sources only if their lanes are. Empty if nothing can tell that.
  std::string identity;

 private:
  Learned learned_;
  std::shared_ptr<TraceInfo> info_;
  Problems& problems_;
};

/// How much of a running writer's output the lanes give until the next refresh.
enum class Reach {
  sealed,  ///< Only what the writer has finished with, which costs it nothing.
  all,
  last,  ///< All, and since no refresh follows, losses that no later event will show.
};

/// A segment that a process may be writing. Lanes and metadata are added as they appear.
class LiveSource : public Source {
 public:
  using Source::Source;

  /// Looks at the segment again. Returns false once the writer is gone, and then reaches as for
  /// Reach::last. Throws Error if the file has shrunk.
  virtual bool refresh(Reach reach) = 0;
  /// Reads the metadata again without moving the lanes' reach, to cover what they have just given.
  virtual void refresh_metadata() = 0;
  /// The present on the trace's clock.
  [[nodiscard]] virtual std::uint64_t now() const = 0;
};

}  // namespace shmtrace::model
