// The tool's JSON output, parsed. Each throws, with the tool's message, unless it ends with
// `status`.
#pragma once

#include <nlohmann/json.hpp>

#include <vector>

#include "support/process.hpp"

namespace shmtrace::test {

using Json = nlohmann::json;

/// Adds -j.
[[nodiscard]] Json tool_json(Command words, int status = 0);
/// Adds --jsonl.
[[nodiscard]] std::vector<Json> tool_jsonl(Command words, int status = 0);
[[nodiscard]] std::vector<Json> parse_lines(const Result& result);

/// Those of a --jsonl dump with this name.
[[nodiscard]] std::vector<Json> named(const std::vector<Json>& events, const std::string& name);
/// The sum of `key` over the objects that have it.
[[nodiscard]] std::uint64_t sum_of(const Json& objects, const std::string& key);

}  // namespace shmtrace::test
