// shmtrace for C++20. Builds with -fno-exceptions and -fno-rtti.
#pragma once

#if __cplusplus <= 201703L
#error "shmtrace.hpp needs C++20; <shmtrace/shmtrace.h> serves C++17"
#endif

#include <shmtrace/detail/write.h>
#include <shmtrace/runtime.h>
#include <shmtrace/detail/arguments.hpp>
#include <shmtrace/detail/site_cpp.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

/// Writes an event: SHMTRACE(tracepoint, {.owner = o, .size = n, .object = p, .tsc = t}, args...).
/// While the tracepoint is off, nothing after its name is evaluated.
#define SHMTRACE(tracepoint, ...)                                     \
  do {                                                                \
    if (const std::uint64_t shmtrace_switch = (tracepoint).state();   \
        SHMTRACE_UNLIKELY(shmtrace_switch)) {                         \
      (tracepoint).write(shmtrace_switch __VA_OPT__(, ) __VA_ARGS__); \
    }                                                                 \
  } while (false)

// These need no definition. The group, the name and the type are constants.
//
//   SHMTRACE_SCOPE(group, "name");                   times the rest of the block
//   SHMTRACE_SCOPE_IN(group, "name", type, object);  the same, as a child of that object
//   SHMTRACE_GAUGE(group, "name", {fields}, value);  a level: an integer or a double
//   SHMTRACE_LOG(group, "format", arguments...);     a printf that the reader applies

// GCC would warn when a template's parameter has the name of one of the application's globals.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

/// The members that the compiler would write, which it would also instrument.
#define SHMTRACE_UNTRACED_COPIES(Type)                      \
  SHMTRACE_UNTRACED Type(const Type&) = default;            \
  SHMTRACE_UNTRACED Type(Type&&) = default;                 \
  SHMTRACE_UNTRACED Type& operator=(const Type&) = default; \
  SHMTRACE_UNTRACED Type& operator=(Type&&) = default;      \
  SHMTRACE_UNTRACED ~Type() = default

namespace shmtrace {

using Group = shmtrace_group;
using ObjectType = shmtrace_object_type;
using OwnerType = shmtrace_owner_type;

/// A string that any kind of string converts to, a null pointer included.
struct Text : std::string {
  SHMTRACE_UNTRACED Text() = default;
  SHMTRACE_UNTRACED_COPIES(Text);
  SHMTRACE_UNTRACED Text(const char* text) : std::string(text != nullptr ? text : "") {}
  SHMTRACE_UNTRACED Text(std::string_view text) : std::string(text) {}
  SHMTRACE_UNTRACED Text(const std::string& text) : std::string(text) {}
};

/// See shmtrace_options for each field. Zero and "" mean the default.
struct Options {
  Text name = {};
  Text enable = {};
  int shm_id = -1;  ///< Negative: name the file after the process id.
  std::size_t ring_size = 0;
  unsigned max_threads = 0;
  unsigned max_owners = 0;
  unsigned mode = 0;
  Text group = {};
  std::uint64_t stall_threshold_ns = 0;
  int keep_dead = -1;  ///< Negative: keep all.

  SHMTRACE_UNTRACED ~Options() = default;
};

/// The result of a call that can fail: true, or false with a message.
class Status {
 public:
  SHMTRACE_UNTRACED explicit Status(int result)
      : ok_(result >= 0), error_(ok_ ? "" : shmtrace_error()) {}
  SHMTRACE_UNTRACED_COPIES(Status);
  SHMTRACE_UNTRACED explicit operator bool() const noexcept { return ok_; }
  [[nodiscard]] SHMTRACE_UNTRACED const std::string& error() const noexcept { return error_; }

 private:
  bool ok_;
  std::string error_;
};

/// Owns the process's segment. If it is false the application runs on, untraced.
class Tracer : public Status {
 public:
  SHMTRACE_UNTRACED explicit Tracer(const Options& options = {}) : Status(start(options)) {}
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  SHMTRACE_UNTRACED ~Tracer() {
    if (*this) shmtrace_stop();
  }

  [[nodiscard]] SHMTRACE_UNTRACED std::string path() const { return *this ? shmtrace_path() : ""; }
  /// Lines for the application's log: the mask, the command for a dump, and the file to copy.
  [[nodiscard]] SHMTRACE_UNTRACED std::string notice() const {
    return *this ? shmtrace_notice() : "";
  }

 private:
  SHMTRACE_UNTRACED static int start(const Options& options) noexcept {
    const int keep_dead = options.keep_dead == 0 ? SHMTRACE_KEEP_NONE : options.keep_dead;
    const shmtrace_options plain = {options.name.c_str(),
                                    options.enable.c_str(),
                                    options.shm_id == 0 ? SHMTRACE_SHM_ID_ZERO : options.shm_id,
                                    options.ring_size,
                                    options.max_threads,
                                    options.max_owners,
                                    options.mode,
                                    options.group.c_str(),
                                    options.stall_threshold_ns,
                                    options.keep_dead < 0 ? 0 : keep_dead};
    return shmtrace_start(&plain);
  }
};

/// Something that events belong to, such as a disk or a connection.
class Owner {
 public:
  SHMTRACE_UNTRACED Owner() noexcept = default;
  SHMTRACE_UNTRACED Owner(const OwnerType& type, const Text& description) noexcept
      : handle_(shmtrace_owner_create(&type, description.c_str())) {}
  SHMTRACE_UNTRACED Owner(Owner&& other) noexcept : handle_(other.handle_) { other.handle_ = 0; }
  SHMTRACE_UNTRACED Owner& operator=(Owner&& other) noexcept {
    if (this != &other) {
      shmtrace_owner_release(handle_);
      handle_ = other.handle_;
      other.handle_ = 0;
    }
    return *this;
  }
  SHMTRACE_UNTRACED ~Owner() { shmtrace_owner_release(handle_); }

  /// For an event's `owner` field, in C too.
  SHMTRACE_ALWAYS_INLINE operator shmtrace_owner() const noexcept { return handle_; }

 private:
  shmtrace_owner handle_ = 0;
};

/// An object's identity, where its id is unique only within its owner.
SHMTRACE_ALWAYS_INLINE std::uint64_t key(shmtrace_owner owner, std::uint32_t id) noexcept {
  return shmtrace_key(owner, id);
}

/// What a tracepoint does to its object.
struct Role {
  unsigned kind = SHMTRACE_ROLE_NONE;
  const ObjectType* type = nullptr;
};
SHMTRACE_UNTRACED constexpr Role begins(const ObjectType& type) noexcept {
  return {SHMTRACE_ROLE_BEGINS, &type};
}
SHMTRACE_UNTRACED constexpr Role step(const ObjectType& type) noexcept {
  return {SHMTRACE_ROLE_STEP, &type};
}
SHMTRACE_UNTRACED constexpr Role ends(const ObjectType& type) noexcept {
  return {SHMTRACE_ROLE_ENDS, &type};
}

/// Declares an argument: an integer, bool, double, pointer, enum or std::string_view.
template <class T>
SHMTRACE_UNTRACED constexpr detail::Arg<T> arg(const char* name) noexcept {
  return {name};
}

/// Declares an enum that prints by name: arg<Op>("op", {{Op::read, "read"}, {Op::trim, "trim"}}).
template <class T, std::size_t N>
SHMTRACE_UNTRACED constexpr detail::Arg<T, N> arg(
    const char* name, const detail::Enumerator<T> (&names)[N]) noexcept {
  detail::Arg<T, N> result{name};
  for (std::size_t i = 0; i < N; ++i) {
    result.enumerators[i] = {static_cast<std::int64_t>(names[i].value), names[i].name};
  }
  return result;
}

/// Declares an argument that holds the parent object, which is of one of these types.
template <std::same_as<ObjectType>... Types>
SHMTRACE_UNTRACED constexpr detail::Arg<detail::ParentTag, 0, 1 + sizeof...(Types)> parent(
    const char* name, const ObjectType& type, const Types&... others) noexcept {
  return {name, {}, {&type, &others...}};
}

/// As parent(), for a parent in any process of the trace set.
template <std::same_as<ObjectType>... Types>
SHMTRACE_UNTRACED constexpr detail::Arg<detail::RemoteParentTag, 0, 1 + sizeof...(Types)>
remote_parent(const char* name, const ObjectType& type, const Types&... others) noexcept {
  return {name, {}, {&type, &others...}};
}

/// Declares an argument that holds an object which this one waits for. That object may begin later,
/// and many may share it.
SHMTRACE_UNTRACED constexpr detail::Arg<detail::AwaitedTag, 0, 1> waits_for(
    const char* name, const ObjectType& type) noexcept {
  return {name, {}, {&type}};
}

/// A kind of event. Constructing it registers it; write to it with SHMTRACE().
template <class... Types>
class Tracepoint {
  static_assert(sizeof...(Types) <= SHMTRACE_MAX_ARGS, "a tracepoint has at most 8 arguments");

 public:
  template <class... Args>
  SHMTRACE_UNTRACED Tracepoint(const Group& group, const char* name, Role role,
                               const Args&... args) noexcept {
    const shmtrace_arg_description described[] = {args.describe()..., {}};
    const shmtrace_description description = {&group,    name,      role.kind,
                                              role.type, described, sizeof...(Args)};
    shmtrace_register(&handle_, &description);
  }
  template <class... Args>
  SHMTRACE_UNTRACED Tracepoint(const Group& group, const char* name, const Args&... args) noexcept
      : Tracepoint(group, name, Role{}, args...) {}
  Tracepoint(const Tracepoint&) = delete;
  Tracepoint& operator=(const Tracepoint&) = delete;
  SHMTRACE_UNTRACED ~Tracepoint() { shmtrace_unregister(&handle_); }

  /// Whether it is worth preparing arguments that are costly.
  [[nodiscard]] SHMTRACE_ALWAYS_INLINE bool enabled() const noexcept { return state() != 0; }

  // For SHMTRACE().
  [[nodiscard]] SHMTRACE_ALWAYS_INLINE std::uint64_t state() const noexcept {
    return shmtrace_state(&handle_);
  }
  SHMTRACE_ALWAYS_INLINE void write(std::uint64_t state, Fields fields,
                                    detail::Param<Types>... args) const noexcept {
    shmtrace_event event;
    const std::uint64_t flags = detail::take_fields(event, handle_, fields);
    [[maybe_unused]] unsigned index = 0;
    ((event.args[index++] = args.value), ...);
    shmtrace_write(state, &event, flags, sizeof...(Types), kStrings);
  }
  SHMTRACE_ALWAYS_INLINE void write(std::uint64_t state) const noexcept { write(state, {}); }

 private:
  static constexpr unsigned kStrings = [] {
    unsigned mask = 0;
    [[maybe_unused]] unsigned bit = 0;
    ((mask |= unsigned{detail::StringType<Types>} << bit++), ...);
    return mask;
  }();

  shmtrace_tracepoint handle_ = {};
};

template <class... Args>
Tracepoint(const Group&, const char*, Role, const Args&...) -> Tracepoint<typename Args::Type...>;
template <class... Args>
Tracepoint(const Group&, const char*, const Args&...) -> Tracepoint<typename Args::Type...>;

// Each of these is the C function of the same name, less any "set_".
SHMTRACE_ALWAYS_INLINE std::uint64_t now() noexcept { return shmtrace_now(); }
SHMTRACE_ALWAYS_INLINE void heartbeat() noexcept { shmtrace_heartbeat(); }
SHMTRACE_ALWAYS_INLINE void heartbeat_pause() noexcept { shmtrace_heartbeat_pause(); }
SHMTRACE_UNTRACED inline Status attach_thread(unsigned lcore) {
  return Status(shmtrace_attach_thread(lcore));
}
SHMTRACE_UNTRACED inline Status enable(const Text& event_list) {
  return Status(shmtrace_enable(event_list.c_str()));
}
SHMTRACE_UNTRACED inline Status enable_future(const Text& event_list) {
  return Status(shmtrace_enable_future(event_list.c_str()));
}
SHMTRACE_UNTRACED inline Status disable(const Text& event_list) {
  return Status(shmtrace_disable(event_list.c_str()));
}
SHMTRACE_UNTRACED inline Status on() { return Status(shmtrace_on()); }
SHMTRACE_UNTRACED inline Status off() { return Status(shmtrace_off()); }
SHMTRACE_UNTRACED inline Status cpumask(const Text& mask) {
  return Status(shmtrace_cpumask(mask.c_str()));
}
SHMTRACE_UNTRACED inline Status set_filter(const Text& event_list, const Text& expression = {}) {
  return Status(shmtrace_filter(event_list.c_str(), expression.c_str()));
}
SHMTRACE_UNTRACED inline Status set_trigger(const Text& event_list, const Text& action) {
  return Status(shmtrace_trigger(event_list.c_str(), action.c_str()));
}
SHMTRACE_UNTRACED inline Status mark(const Text& text) {
  return Status(shmtrace_mark(text.c_str()));
}
SHMTRACE_UNTRACED inline Status clear() { return Status(shmtrace_clear()); }

}  // namespace shmtrace

#pragma GCC diagnostic pop
