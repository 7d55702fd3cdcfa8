// How C++ values become a record's fields and arguments. Not public API.
#pragma once

#include <shmtrace/detail/write.h>

#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

namespace shmtrace::detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

template <class T>
concept StringType = std::same_as<T, std::string_view> || std::same_as<T, const char*> ||
    std::same_as<T, std::string>;

template <class From, class To>
concept Widens = std::numeric_limits<From>::digits <= std::numeric_limits<To>::digits &&
                 (std::is_signed_v<To> || !std::is_signed_v<From>);

/// Not constexpr, so a constant that does not fit fails to compile with this name in the message.
void constant_does_not_fit_the_argument();

/// An event's `size`.
struct Size {
  SHMTRACE_ALWAYS_INLINE constexpr Size() noexcept {}
  template <Integer T>
  SHMTRACE_ALWAYS_INLINE constexpr Size(T size) noexcept
      : value(static_cast<std::uint64_t>(size)), flags(SHMTRACE_RECORD_SIZE) {}
  std::uint64_t value = 0;
  std::uint64_t flags = 0;
};

/// An event's `object`, or a parent: a pointer or an integer.
struct Object {
  SHMTRACE_ALWAYS_INLINE constexpr Object() noexcept {}
  SHMTRACE_ALWAYS_INLINE Object(const volatile void* pointer) noexcept
      : value(reinterpret_cast<std::uintptr_t>(pointer)), flags(SHMTRACE_RECORD_OBJECT) {}
  template <Integer T>
  SHMTRACE_ALWAYS_INLINE constexpr Object(T number) noexcept
      : value(static_cast<std::uint64_t>(number)),
        flags(SHMTRACE_RECORD_OBJECT | SHMTRACE_RECORD_ZERO_IS_OBJECT) {}
  std::uint64_t value = 0;
  std::uint64_t flags = 0;
};

/// What a call may pass for an argument declared as T. Other types have no specialisation.
template <class T>
struct Param;

template <Integer T>
struct Param<T> {
  static constexpr unsigned kType =
      std::is_signed_v<T> ? SHMTRACE_TYPE_SIGNED : SHMTRACE_TYPE_UNSIGNED;

  template <Integer From>
  requires Widens<From, T> SHMTRACE_ALWAYS_INLINE constexpr Param(From number) noexcept
      : value{static_cast<std::uint64_t>(number), nullptr} {}

  /// A narrowing conversion compiles only for a constant that fits.
  template <Integer From>
  requires(!Widens<From, T>) consteval Param(From constant)
      : value{static_cast<std::uint64_t>(constant), nullptr} {
    const auto narrowed = static_cast<T>(constant);
    if (static_cast<From>(narrowed) != constant || (narrowed > 0) != (constant > 0)) {
      constant_does_not_fit_the_argument();
    }
  }
  shmtrace_value value;
};

template <>
struct Param<bool> {
  static constexpr unsigned kType = SHMTRACE_TYPE_BOOL;
  template <std::same_as<bool> From>
  SHMTRACE_ALWAYS_INLINE constexpr Param(From flag) noexcept : value{flag, nullptr} {}
  shmtrace_value value;
};

template <class T>
requires std::same_as<T, double> || std::same_as<T, float>
struct Param<T> {
  static constexpr unsigned kType = SHMTRACE_TYPE_DOUBLE;
  template <class From>
  requires std::is_arithmetic_v<From> && Widens<From, T> SHMTRACE_ALWAYS_INLINE Param(From number)
  noexcept : value{shmtrace_double(static_cast<double>(number))} {}
  shmtrace_value value;
};

template <class T>
requires std::is_enum_v<T>
struct Param<T> {
  static constexpr unsigned kType =
      std::is_signed_v<std::underlying_type_t<T>> ? SHMTRACE_TYPE_SIGNED : SHMTRACE_TYPE_UNSIGNED;
  SHMTRACE_ALWAYS_INLINE constexpr Param(T constant) noexcept
      : value{static_cast<std::uint64_t>(constant), nullptr} {}
  shmtrace_value value;
};

template <class T>
requires(std::is_pointer_v<T> && !StringType<T>) struct Param<T> {
  static constexpr unsigned kType = SHMTRACE_TYPE_POINTER;
  SHMTRACE_ALWAYS_INLINE Param(T pointer) noexcept
      : value{reinterpret_cast<std::uintptr_t>(pointer), nullptr} {}
  shmtrace_value value;
};

template <StringType T>
struct Param<T> {
  static constexpr unsigned kType = SHMTRACE_TYPE_STRING;
  SHMTRACE_ALWAYS_INLINE Param(const char* text) noexcept : value{shmtrace_string(text)} {}
  SHMTRACE_ALWAYS_INLINE Param(std::string_view text) noexcept : value{text.size(), text.data()} {}
  SHMTRACE_ALWAYS_INLINE Param(const std::string& text) noexcept
      : value{text.size(), text.data()} {}
  shmtrace_value value;
};

/// The declared types of the arguments that hold another object.
struct ParentTag {
  static constexpr unsigned kLinkType = SHMTRACE_TYPE_POINTER;
  std::uint64_t unused;
};
struct RemoteParentTag {
  static constexpr unsigned kLinkType = SHMTRACE_TYPE_REMOTE_PARENT;
  std::uint64_t unused;
};
struct AwaitedTag {
  static constexpr unsigned kLinkType = SHMTRACE_TYPE_WAITS_FOR;
  std::uint64_t unused;
};

template <class T>
concept LinkTag = requires {
  T::kLinkType;
}
&&std::is_class_v<T>;

template <LinkTag T>
struct Param<T> {
  static constexpr unsigned kType = T::kLinkType;
  template <std::convertible_to<Object> From>
  SHMTRACE_ALWAYS_INLINE Param(From other) noexcept : value{Object(other).value, nullptr} {}
  shmtrace_value value;
};

template <class T>
struct Enumerator {
  T value;
  const char* name;
};

/// An argument's declaration. It lives until the tracepoint's constructor has returned.
template <class T, std::size_t kEnumerators = 0, std::size_t kParents = 0>
struct Arg {
  using Type = T;

  [[nodiscard]] SHMTRACE_UNTRACED shmtrace_arg_description describe() const noexcept {
    constexpr unsigned kSize = StringType<T> ? std::size_t{SHMTRACE_MAX_STRING} : sizeof(T);
    return {name, Param<T>::kType, kSize, enumerators, kEnumerators, parents, kParents};
  }

  const char* name;
  shmtrace_enumerator enumerators[kEnumerators + 1] = {};  // One spare: no array may be empty.
  const shmtrace_object_type* parents[kParents + 1] = {};
};

}  // namespace shmtrace::detail

namespace shmtrace {

/// An event's fields, each optional.
struct Fields {
  shmtrace_owner owner = 0;
  detail::Size size = {};
  detail::Object object = {};
  std::uint64_t tsc = 0;  ///< From now(). Zero reads the clock.
};

namespace detail {

/// Returns the flags of the record.
SHMTRACE_ALWAYS_INLINE std::uint64_t take_fields(shmtrace_event& event,
                                                 const shmtrace_tracepoint& tracepoint,
                                                 Fields fields) noexcept {
  event.header = tracepoint.id | std::uint64_t{fields.owner} << SHMTRACE_RECORD_OWNER_SHIFT;
  event.tsc = fields.tsc;
  event.object = fields.object.value;
  event.size = fields.size.value;
  return fields.object.flags | fields.size.flags;
}

}  // namespace detail
}  // namespace shmtrace
