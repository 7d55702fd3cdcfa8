// The dump as text, in SPDK's columns.
#pragma once

#include "output/common/formatter.hpp"

namespace shmtrace::output {

[[nodiscard]] std::unique_ptr<Formatter> make_text_formatter(const core::Reader& reader,
                                                             const DumpOptions& options);
/// SPDK's header lines. `sizes` is as in TraceInfo.
[[nodiscard]] std::string text_header(const core::Reader& reader, std::uint32_t process,
                                      const std::map<std::uint32_t, std::uint64_t>& sizes);

}  // namespace shmtrace::output
