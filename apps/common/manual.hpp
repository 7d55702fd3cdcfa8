#pragma once

#include <string>

#include "common/flags.hpp"

namespace shmtrace::app {

/// A manual page in roff, from the same declarations as --help, so that the two cannot differ.
[[nodiscard]] std::string manual_page(const Flags& flags, const Usage& usage);

}  // namespace shmtrace::app
