// Splits the time of a call to another process into the way there, the work, and the way back.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/common/names.hpp"
#include "model/distribution.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {

/// The calls from one type to another in another process. Each call's three parts add up
/// to its caller's latency exactly.
struct RemoteCall {
  TypeName caller = {};
  TypeName callee = {};
  model::Distribution outbound{};
  model::Distribution remote{};
  model::Distribution back{};
  /// Linked, but one of the two is not complete, or the callee outlasted its caller.
  std::uint64_t unsplit = 0;
  /// How much of `outbound` may belong to `back`, or the reverse. Nothing if that is not known.
  std::optional<std::uint64_t> error_ns = 0;
};

/// The objects of a type that should have a partner in another process.
struct Matching {
  TypeName type = {};
  bool is_caller = false;
  std::uint64_t objects = 0;
  std::uint64_t unmatched = 0;
};

struct RemoteCalls {
  std::vector<RemoteCall> calls = {};
  std::vector<Matching> matchings = {};
};

/// For a pass over a whole set of several processes.
class RemoteCallTally {
 public:
  /// Unless `keeps_apart`, processes are pooled.
  void consume(const core::Reader& reader, const model::Batch& batch, bool keeps_apart);
  [[nodiscard]] RemoteCalls snapshot(const model::Schema& schema) const;

 private:
  struct Leg {
    const model::Tracepoint* begin;
    std::uint64_t begin_tsc;
    std::uint64_t answer_tsc = 0;  ///< 0 until it has answered.
  };
  struct OfObject {
    model::ObjectId id{};
    std::vector<Leg> legs;  ///< Its remote children.
    std::uint32_t caller_slot = 0;
    std::optional<std::size_t> leg;  ///< Its own place among its caller's.
  };
  struct Counts {
    std::uint64_t objects = 0;
    std::uint64_t without_child = 0;
    std::uint64_t seekers = 0;
    std::uint64_t without_parent = 0;
  };

  void take(const model::Event& event);
  [[nodiscard]] std::uint16_t key_of(const model::Tracepoint& begin) const noexcept {
    return keeps_apart_ ? begin.type : begin.pooled_type;
  }
  void finish(const model::Life& life, const model::TimeScale& scale);

  std::vector<OfObject> objects_;  ///< By slot.
  std::vector<Counts> counts_;     ///< By type.
  std::map<std::pair<std::uint16_t, std::uint16_t>, RemoteCall> calls_;
  bool keeps_apart_ = false;
};

}  // namespace shmtrace::analysis
