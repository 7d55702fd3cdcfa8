// SHMTRACE_DEFINE as C++20 sees it, for headers that both languages include.
// Not public API.
#pragma once

#include <shmtrace/detail/preprocessor.h>
#include <shmtrace/shmtrace.hpp>

using shmtrace_bool = bool;

/// Takes any enum, as the C macro does.
struct shmtrace_enum {
  std::int64_t unused;
};
using shmtrace_parent_id = shmtrace::detail::ParentTag;
using shmtrace_remote_parent_id = shmtrace::detail::RemoteParentTag;
using shmtrace_awaited_id = shmtrace::detail::AwaitedTag;

namespace shmtrace::detail {

template <>
struct Param<shmtrace_enum> {
  static constexpr unsigned kType = SHMTRACE_TYPE_SIGNED;
  template <class From>
  requires std::is_enum_v<From> || Integer<From> SHMTRACE_ALWAYS_INLINE constexpr Param(
      From constant) noexcept
      : value{static_cast<std::uint64_t>(constant), nullptr} {}
  shmtrace_value value;
};

template <class T>
struct MacroArg {
  using Type = T;

  [[nodiscard]] SHMTRACE_UNTRACED shmtrace_arg_description describe() const noexcept {
    shmtrace_arg_description description = Arg<T>{name}.describe();
    description.enumerators = enumerators;
    description.enumerator_count = enumerator_count;
    description.parents = parents;
    while (parents[description.parent_count] != nullptr) ++description.parent_count;
    return description;
  }

  const char* name;
  const shmtrace_enumerator* enumerators;
  std::size_t enumerator_count;
  const shmtrace_object_type* parents[SHMTRACE_MAX_ARGS + 1];
};

}  // namespace shmtrace::detail

#define SHMTRACE_DECLARE_OF(c_type, type, name, enumerators, enumerator_count, ...) \
  , shmtrace::detail::MacroArg<c_type> {                                            \
    name, enumerators, enumerator_count, { __VA_ARGS__ }                            \
  }
#define SHMTRACE_DECLARE(i, arg) SHMTRACE_DECLARE_OF arg

#define SHMTRACE_DEFINE(variable, group, name, role, ...)                                     \
  static const shmtrace::Tracepoint variable {                                                \
    group, name,                                                                              \
        shmtrace::Role{SHMTRACE_UNWRAP role} SHMTRACE_EACH(SHMTRACE_DECLARE,                  \
                                                           unused __VA_OPT__(, ) __VA_ARGS__) \
  }

#define SHMTRACE_ENABLED(variable) (variable).enabled()
