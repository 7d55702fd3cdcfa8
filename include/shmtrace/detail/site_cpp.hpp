// Scopes, gauges and logs as C++17 and later see them. Not public API.
//
// Each site has a local class, and the variable of a template that is instantiated for that class
// registers it when its module loads.
#pragma once

#include <shmtrace/detail/site.h>
#include <shmtrace/detail/format.hpp>
#ifdef SHMTRACE_HAS_CPP20
#include <shmtrace/detail/arguments.hpp>
#else
#include <shmtrace/detail/define_c.h>
#endif

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

// GCC would warn when a template's parameter has the name of one of the application's globals.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

namespace shmtrace::detail {

#ifdef SHMTRACE_HAS_CPP20
using GaugeFields = Fields;
#else
using GaugeFields = shmtrace_fields;
SHMTRACE_ALWAYS_INLINE std::uint64_t take_fields(shmtrace_event& event,
                                                 const shmtrace_tracepoint& tracepoint,
                                                 shmtrace_fields fields) noexcept {
  return shmtrace_take_fields(&event, &tracepoint, fields, 0);
}
#endif

#ifdef SHMTRACE_DISABLE

template <class Described>
struct SiteOf {
  static constexpr shmtrace_site loaded = {};
};

#else

struct LoadedSite : shmtrace_site {
  SHMTRACE_UNTRACED explicit LoadedSite(const shmtrace_site& site) noexcept : shmtrace_site(site) {
    shmtrace_load_sites(this, static_cast<shmtrace_site*>(this) + 1, 1);
  }
  LoadedSite(const LoadedSite&) = delete;
  LoadedSite& operator=(const LoadedSite&) = delete;
  SHMTRACE_UNTRACED ~LoadedSite() {
    shmtrace_load_sites(this, static_cast<shmtrace_site*>(this) + 1, 0);
  }
};

/// Hidden, since a symbol that modules shared would keep a plugin from being unloaded.
template <class Described>
struct SHMTRACE_HIDDEN SiteOf {
  static inline LoadedSite loaded{Described::site()};
};

#endif

struct OpenScope {
  shmtrace_scope scope;
  SHMTRACE_ALWAYS_INLINE ~OpenScope() { shmtrace_end_scope(&scope); }
};

template <class T>
SHMTRACE_UNTRACED constexpr unsigned type_of() noexcept {
  if constexpr (std::is_enum_v<T>) {
    return type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_floating_point_v<T>) {
    return SHMTRACE_TYPE_DOUBLE;
  } else if constexpr (std::is_integral_v<T>) {
    static_assert(sizeof(T) <= 8, "an integer has at most 64 bits");
    return std::is_signed_v<decltype(+T{})> ? SHMTRACE_TYPE_SIGNED : SHMTRACE_TYPE_UNSIGNED;
  } else {
    static_assert(std::is_pointer_v<T> || std::is_null_pointer_v<T>,
                  "a value is a number or a pointer; for a std::string, pass its c_str()");
    using Target = std::remove_const_t<std::remove_pointer_t<T>>;
    return std::is_same_v<Target, char> || std::is_same_v<Target, signed char> ||
                   std::is_same_v<Target, unsigned char>
               ? SHMTRACE_TYPE_STRING
               : SHMTRACE_TYPE_POINTER;
  }
}

template <class T>
SHMTRACE_ALWAYS_INLINE shmtrace_value value_of(T value) noexcept {
  if constexpr (type_of<T>() == SHMTRACE_TYPE_DOUBLE) {
    return shmtrace_double(static_cast<double>(value));
  } else if constexpr (type_of<T>() <= SHMTRACE_TYPE_SIGNED) {
    return shmtrace_number(static_cast<std::uint64_t>(value));
  } else {
    return shmtrace_number(reinterpret_cast<std::uintptr_t>(value));
  }
}

/// The types of a gauge's or a log's values.
template <class... Types>
struct Values {
  static_assert(sizeof...(Types) <= SHMTRACE_MAX_ARGS, "a log has at most 8 arguments");
  static constexpr std::uint16_t kCount = sizeof...(Types);
  static constexpr std::uint32_t kTypes = [] {
    std::uint32_t packed = 0;
    [[maybe_unused]] unsigned index = 0;
    ((packed |= type_of<Types>() << (SHMTRACE_TYPE_BITS * index++)), ...);
    return packed;
  }();

  /// Unlike the compiler's own check, this holds under -w, and refuses what no reader can apply.
  SHMTRACE_UNTRACED static constexpr bool suit(std::string_view format) noexcept {
    using Kind = Conversion::Kind;
    constexpr unsigned kinds[] = {type_of<Types>()..., 0};
    constexpr bool is_long[] = {(sizeof(Types) > sizeof(int))..., false};
    unsigned next = 0;
    for (Conversion each = next_conversion(format, 0); each.begin != format.size();
         each = next_conversion(format, each.end)) {
      if (each.kind >= Kind::unsupported || next + arguments_of(each) > kCount) return false;
      for (unsigned left = arguments_of(each); left != 0; --left, ++next) {
        const bool is_amount = left > 1;
        if (is_amount || each.kind <= Kind::character) {
          if (kinds[next] > SHMTRACE_TYPE_SIGNED) return false;
          if (is_long[next] != (!is_amount && each.bytes == 8)) return false;
        } else if (each.kind == Kind::floating ? kinds[next] != SHMTRACE_TYPE_DOUBLE
                   : each.kind == Kind::string ? kinds[next] != SHMTRACE_TYPE_STRING
                                               : kinds[next] < SHMTRACE_TYPE_POINTER) {
          return false;
        }
      }
    }
    return next == kCount;
  }
};

// For their types alone.
template <class T>
Values<T> gauge_values(GaugeFields, T) noexcept {
  return {};
}
template <class... Types>
Values<Types...> log_values(const char*, Types...) noexcept {
  return {};
}

template <class T>
SHMTRACE_ALWAYS_INLINE void write_gauge(std::uint64_t state, const shmtrace_site& site,
                                        GaugeFields fields, T value) noexcept {
  static_assert(type_of<T>() <= SHMTRACE_TYPE_DOUBLE, "a gauge is an integer or a double");
  shmtrace_event event;
  event.args[0] = value_of(value);
  shmtrace_write(state, &event, take_fields(event, site.tracepoints[0], fields), 1, 0);
}

template <class... Types>
SHMTRACE_ALWAYS_INLINE void write_log(std::uint64_t state, const shmtrace_site& site,
                                      const char* /*format*/, Types... values) noexcept {
  shmtrace_event event;
  [[maybe_unused]] unsigned index = 0;
  ((event.args[index++] = value_of(values)), ...);
  shmtrace_write_log(state, &site, &event, Values<Types...>::kTypes, sizeof...(Types));
}

}  // namespace shmtrace::detail

#pragma GCC diagnostic pop

#define SHMTRACE_OBJECT_BITS(object) ::shmtrace::detail::value_of(object).bits

// The text is taken outside the class, where __func__ is still the application's function.
#define SHMTRACE_SITE(n, form, group, text, parent, file, line, types, count)                      \
  constexpr const char* shmtrace_text##n = text;                                                   \
  struct ShmtraceSite##n {                                                                         \
    __attribute__((unused)) SHMTRACE_ALWAYS_INLINE static shmtrace_site site() noexcept {          \
      return SHMTRACE_SITE_VALUE(form, group, shmtrace_text##n, parent, file, line, types, count); \
    }                                                                                              \
  };                                                                                               \
  const shmtrace_site& shmtrace_site##n = ::shmtrace::detail::SiteOf<ShmtraceSite##n>::loaded;     \
  const std::uint64_t shmtrace_switch##n = shmtrace_state(shmtrace_site##n.tracepoints)

#define SHMTRACE_NUMBERED_SCOPE(n, group, name, type, has_parent, parent)        \
  SHMTRACE_SITE(n, SCOPE, group, name, type, nullptr, 0, 0, 0);                  \
  char shmtrace_anchor##n;                                                       \
  const ::shmtrace::detail::OpenScope shmtrace_scope##n = {SHMTRACE_SCOPE_VALUE( \
      shmtrace_site##n, shmtrace_switch##n, shmtrace_anchor##n, has_parent, parent)}

// Unlike decltype, __typeof__ draws no warning for an expression with side effects.
#define SHMTRACE_GAUGE(group, name, ...)                                                  \
  do {                                                                                    \
    __extension__ typedef __typeof__(::shmtrace::detail::gauge_values(                    \
        __VA_ARGS__)) ShmtraceValues;                                                     \
    SHMTRACE_SITE(_, GAUGE, group, name, nullptr, nullptr, 0, ShmtraceValues::kTypes, 1); \
    if (SHMTRACE_UNLIKELY(shmtrace_switch_)) {                                            \
      __extension__ ::shmtrace::detail::write_gauge(shmtrace_switch_, shmtrace_site_,     \
                                                    __VA_ARGS__);                         \
    }                                                                                     \
  } while (false)

#define SHMTRACE_LOG(group, ...)                                                                   \
  do {                                                                                             \
    typedef __typeof__(::shmtrace::detail::log_values(__VA_ARGS__)) ShmtraceValues;                \
    SHMTRACE_SITE(_, LOG, group, SHMTRACE_FIRST(__VA_ARGS__, unused), nullptr, __FILE__, __LINE__, \
                  ShmtraceValues::kTypes, ShmtraceValues::kCount);                                 \
    static_assert(ShmtraceValues::suit(shmtrace_text_),                                            \
                  "the format does not match its arguments, or has %n, %m, %ls, %lc or %1$");      \
    SHMTRACE_CHECK_FORMAT(__VA_ARGS__)                                                             \
    if (SHMTRACE_UNLIKELY(shmtrace_switch_)) {                                                     \
      ::shmtrace::detail::write_log(shmtrace_switch_, shmtrace_site_, __VA_ARGS__);                \
    }                                                                                              \
  } while (false)
