// Applies a log's format to its arguments.
#pragma once

#include <string>

#include "model/event.hpp"

namespace shmtrace::model {

/// What printf would print, less a last newline; it is not escaped. The format is untrusted: a
/// conversion that is unsafe, too wide or without a fitting argument stays as it is written, and
/// the arguments that were not used follow in brackets.
[[nodiscard]] std::string log_text(const Event& event);

/// "wal.cpp:112", without the file's folders.
[[nodiscard]] std::string place_of(const catalog::LogSite& site);

}  // namespace shmtrace::model
