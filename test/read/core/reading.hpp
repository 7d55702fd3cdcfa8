#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "read/core/reader.hpp"
#include "support/io_trace.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {

using Lines = std::vector<std::string>;

/// What `show` makes of each selected event.
template <class Show>
auto read_all(model::Source& source, const test::Selection& selection, Show show) {
  core::Reader reader(source, selection);
  std::vector<decltype(show(reader, model::Event()))> shown;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.is_selected) shown.push_back(show(reader, event));
    }
  }
  return shown;
}

/// The times of the selected events. A loss has that of the event before it.
inline std::vector<std::uint64_t> times_of(model::Source& source,
                                           const test::Selection& selection = {}) {
  return read_all(source, selection,
                  [](const core::Reader&, const model::Event& event) { return event.tsc; });
}

}  // namespace shmtrace::test
