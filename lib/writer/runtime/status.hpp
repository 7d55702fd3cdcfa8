// How the C interface reports failures and returns strings.
#pragma once

#include <cerrno>
#include <exception>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace shmtrace::runtime {

enum class Reply { error, path, notice };

/// Keeps `text` until this thread's next reply of that kind.
const char* keep_reply(Reply kind, std::string_view text) noexcept;

/// Runs `body` and turns an exception into a negative errno and a message for shmtrace_error().
template <class Body>
int guarded(Body body) noexcept {
  try {
    body();
    return 0;
  } catch (const Error& error) {
    keep_reply(Reply::error, error.what());
    return -error.code();
  } catch (const std::exception& error) {
    keep_reply(Reply::error, error.what());
    return -ENOMEM;
  }
}

[[nodiscard]] inline std::string_view or_empty(const char* text) noexcept {
  return text != nullptr ? text : "";
}

}  // namespace shmtrace::runtime
