#include "writer/runtime/status.hpp"

#include <pthread.h>
#include <shmtrace/runtime.h>

#include <array>

namespace shmtrace::runtime {
namespace {

using Replies = std::array<std::string, 3>;

/// Behind a key, since thread_local here would grow the runtime's static TLS.
std::string& reply(Reply kind) {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* replies) { delete static_cast<Replies*>(replies); });
    return created;
  }();
  auto* replies = static_cast<Replies*>(pthread_getspecific(key));
  if (replies == nullptr) {
    replies = new Replies;
    pthread_setspecific(key, replies);
  }
  return (*replies)[static_cast<std::size_t>(kind)];
}

}  // namespace

const char* keep_reply(Reply kind, std::string_view text) noexcept {
  try {
    return reply(kind).assign(text).c_str();
  } catch (const std::bad_alloc&) {
    return "";
  }
}

}  // namespace shmtrace::runtime

const char* shmtrace_error() noexcept {
  try {
    using namespace shmtrace::runtime;
    return reply(Reply::error).c_str();
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}
