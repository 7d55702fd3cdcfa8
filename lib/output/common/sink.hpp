#pragma once

#include <functional>
#include <string_view>

namespace shmtrace::output {

/// Where output goes. It throws if it cannot take the text.
using Sink = std::function<void(std::string_view)>;

/// How much text is worth gathering for one call.
inline constexpr std::size_t kSinkBytes = 1 << 16;

/// Nobody reads standard output any more, as after `| head`. Commands end quietly on it.
struct ClosedPipe {};

/// Writes to standard output, unbuffered. Throws ClosedPipe or Error.
void print(std::string_view text);

}  // namespace shmtrace::output
