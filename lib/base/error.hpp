#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace shmtrace {

/// A failure whose message is ready for the user: it names the thing, the cause and the next step.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int code = EINVAL)
      : std::runtime_error(message), code_(code) {}
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// What the user typed is wrong, rather than a file or the machine.
class UsageError : public Error {
 public:
  using Error::Error;
};

[[nodiscard]] inline std::string errno_text(int code) {
  return std::generic_category().message(code);
}

/// "`what`: No such file or directory"
[[nodiscard]] inline Error system_error(const std::string& what, int code = errno) {
  return Error(what + ": " + errno_text(code), code);
}

}  // namespace shmtrace
