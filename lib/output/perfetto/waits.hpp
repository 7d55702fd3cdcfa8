// Waits as flows: from the waiter's slice to the slice of what it waited for.
#pragma once

#include <vector>

#include "model/address_map.hpp"
#include "model/life.hpp"
#include "output/perfetto/file.hpp"

namespace shmtrace::output::perfetto {

/// Keeps an object's flows until its slice is written. A flow runs forwards in time, and the
/// awaited object may be the older one, so a flow leaves the waiter's begin and reaches the other's
/// end.
class WaitFlows {
 public:
  /// Before any object of the batch is written.
  void add(const model::Batch& batch);

  [[nodiscard]] bool is_empty() const noexcept { return flows_.empty(); }

  /// Adds the object's flows to the details of its slice's begin and end, and forgets them.
  void take(model::ObjectId id, Details& begin, Details& end);

 private:
  struct Flows {
    std::vector<std::uint64_t> out;
    std::vector<std::uint64_t> in;
  };

  model::AddressMap<Flows> flows_;               ///< By id.
  std::uint64_t next_ = std::uint64_t{1} << 62;  ///< Above the ids, which name flows to children.
};

}  // namespace shmtrace::output::perfetto
