// The dump as SPDK's JSON document, and as JSON lines.
#pragma once

#include "output/common/formatter.hpp"

namespace shmtrace::output {

[[nodiscard]] std::unique_ptr<Formatter> make_json_formatter(const core::Reader& reader);
[[nodiscard]] std::unique_ptr<Formatter> make_jsonl_formatter(const core::Reader& reader);
/// The document up to its first entry.
[[nodiscard]] std::string json_header(const core::Reader& reader);

}  // namespace shmtrace::output
