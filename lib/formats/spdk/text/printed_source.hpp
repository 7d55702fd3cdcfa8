// SPDK's events from the text that spdk_trace prints, whole or after grep.
#pragma once

#include <memory>

#include "base/file.hpp"
#include "formats/spdk/rules.hpp"
#include "model/source.hpp"

namespace shmtrace::spdk {

inline constexpr std::string_view kPrintedFormat = "spdk_trace text";

/// The text has ids in place of addresses, so the rules that compare addresses do not hold.
inline constexpr model::Rules kPrintedRules = [] {
  model::Rules rules = kRules;
  rules.objects_are_ids = true;
  rules.context_argument = {};
  rules.witness_begins = {};
  rules.wire = nullptr;
  return rules;
}();

/// Judged by its first megabyte.
[[nodiscard]] bool is_printed(const File& file);

/// Its times count from spdk_trace's first event. Lines that cannot be read are damage.
[[nodiscard]] std::unique_ptr<model::Source> open_printed(const File& file,
                                                          model::Problems& problems);

}  // namespace shmtrace::spdk
