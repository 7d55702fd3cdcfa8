// Some writers leave no mark where events were lost or switched off, so the objects have to tell.
#pragma once

#include <string>

#include "formats/table/table.hpp"

namespace shmtrace::input {

/// The still source of `opened`, with the gaps that its Rules' witnesses show. It is the same
/// source if there are none, or if it is a copy of one that was searched. `ends` is as in
/// core::Query.
[[nodiscard]] std::unique_ptr<model::Source> with_inferred_gaps(formats::Opened opened,
                                                                const std::string& ends);

}  // namespace shmtrace::input
