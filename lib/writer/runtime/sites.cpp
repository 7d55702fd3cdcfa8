// Registers scopes, gauges and logs, and writes the logs that have strings.
#include <shmtrace/detail/site.h>
#include <shmtrace/detail/format.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "writer/runtime/process.hpp"
#include "writer/runtime/registry.hpp"
#include "writer/runtime/status.hpp"
#include "writer/runtime/writer.hpp"

namespace shmtrace::runtime {
namespace {

using detail::Conversion;

/// Which of a log's arguments are strings. With a precision, a string need not end in a NUL.
struct LogLayout {
  static constexpr std::int16_t kLimitPrecedes = -1;

  std::uint8_t count;
  std::uint8_t strings;
  std::array<std::int16_t, SHMTRACE_MAX_ARGS> limits;
  bool operator==(const LogLayout&) const = default;
};

/// One past the longest string, so that a cut is noticed.
constexpr int kNoLimit = SHMTRACE_MAX_STRING + 1;

/// By tracepoint. Each is stored before a site is connected to it, and never changes.
constinit std::array<LogLayout, abi::kMaxTracepoints> log_layouts{};

unsigned type_at(const shmtrace_site& site, unsigned index) {
  return (site.types >> (SHMTRACE_TYPE_BITS * index)) & ((1U << SHMTRACE_TYPE_BITS) - 1);
}

LogLayout lay_out(const shmtrace_site& site) {
  LogLayout layout{};
  layout.count = static_cast<std::uint8_t>(std::min<unsigned>(site.count, SHMTRACE_MAX_ARGS));
  const std::string_view format = or_empty(site.text);
  unsigned taken = 0;
  for (Conversion each = detail::next_conversion(format, 0); each.begin != format.size();
       each = detail::next_conversion(format, each.end)) {
    taken += detail::arguments_of(each);
    if (taken > layout.count) break;
    if (each.kind != Conversion::Kind::string || type_at(site, taken - 1) != SHMTRACE_TYPE_STRING) {
      continue;
    }
    layout.strings |= static_cast<std::uint8_t>(1U << (taken - 1));
    int limit = each.precision >= 0 ? std::min(each.precision, kNoLimit) : kNoLimit;
    if (each.precision == Conversion::kFromArgument) limit = LogLayout::kLimitPrecedes;
    layout.limits[taken - 1] = static_cast<std::int16_t>(limit);
  }
  return layout;
}

shmtrace_arg_description plain_argument(const char* name, unsigned type) {
  const unsigned size = type == SHMTRACE_TYPE_STRING ? unsigned{SHMTRACE_MAX_STRING} : 8;
  return {name, type, size, nullptr, 0, nullptr, 0};
}

catalog::Description describe_log(const shmtrace_site& site, const LogLayout& layout) {
  static constexpr std::array<const char*, SHMTRACE_MAX_ARGS> kNames = {
      "arg1", "arg2", "arg3", "arg4", "arg5", "arg6", "arg7", "arg8"};
  std::array<shmtrace_arg_description, SHMTRACE_MAX_ARGS> arguments{};
  for (unsigned i = 0; i < layout.count; ++i) {
    const bool is_address =
        type_at(site, i) == SHMTRACE_TYPE_STRING && ((layout.strings >> i) & 1) == 0;
    arguments[i] =
        plain_argument(kNames[i], is_address ? unsigned{SHMTRACE_TYPE_POINTER} : type_at(site, i));
  }
  catalog::Description log = copy_description(
      {site.group, "LOG", SHMTRACE_ROLE_NONE, nullptr, arguments.data(), site.count});
  log.form = catalog::Form::log;
  log.log = {std::string(or_empty(site.text)),
             std::string(or_empty(site.file).substr(0, catalog::kMaxFormatBytes)), site.line};
  if (log.log.format.size() > catalog::kMaxFormatBytes) {
    throw Error("its format is longer than " + std::to_string(catalog::kMaxFormatBytes) + " bytes");
  }
  return log;
}

catalog::Description describe_gauge(const shmtrace_site& site) {
  const shmtrace_arg_description value = plain_argument("value", type_at(site, 0));
  catalog::Description gauge =
      copy_description({site.group, site.text, SHMTRACE_ROLE_NONE, nullptr, &value, 1});
  gauge.form = catalog::Form::gauge;
  return gauge;
}

catalog::Description describe_scope(const shmtrace_site& site, catalog::Role role) {
  shmtrace_arg_description parent = plain_argument("parent", SHMTRACE_TYPE_POINTER);
  parent.parents = &site.parent;
  parent.parent_count = 1;
  const bool is_begin = role == catalog::Role::begins;
  const std::size_t count = is_begin && site.parent != nullptr ? 1 : 0;
  catalog::Description scope =
      copy_description({site.group, site.text, SHMTRACE_ROLE_NONE, nullptr, &parent, count});
  scope.form = catalog::Form::scope;
  scope.role = role;
  scope.object = {scope.name, catalog::kScopePrefix};
  scope.name += is_begin ? "_BEGIN" : "_END";
  return scope;
}

void register_site(shmtrace_site& site) {
  Process& state = process();
  const std::lock_guard lock(state.registry_mutex);
  const std::string_view name = or_empty(site.text);
  std::uint32_t id = 0;
  if (site.form == SHMTRACE_FORM_SCOPE) {
    id = register_tracepoint(name, [&] { return describe_scope(site, catalog::Role::begins); });
    // The end is connected first, so that no begin is ever written without it.
    connect(site.tracepoints[1],
            register_tracepoint(name, [&] { return describe_scope(site, catalog::Role::ends); }),
            *state.switches);
  } else if (site.form == SHMTRACE_FORM_GAUGE) {
    id = register_tracepoint(name, [&] { return describe_gauge(site); });
  } else if (site.form == SHMTRACE_FORM_LOG) {
    const LogLayout layout = lay_out(site);
    id = register_tracepoint(name, [&] { return describe_log(site, layout); });
    if (log_layouts[id] != layout) log_layouts[id] = layout;  // Its twin may be writing.
  } else {
    return add_note("a site is of a kind that this runtime does not know; install a newer one");
  }
  connect(site.tracepoints[0], id, *state.switches);
}

}  // namespace
}  // namespace shmtrace::runtime

void shmtrace_load_sites(shmtrace_site* first, shmtrace_site* end, int is_loading) noexcept {
  using namespace shmtrace::runtime;
  // Each C file of a module asks for all of the module's sites.
  if ((first->is_loaded != 0) == (is_loading != 0)) return;
  first->is_loaded = is_loading != 0 ? 1 : 0;
  for (shmtrace_site* site = first; site != end; ++site) {
    if (is_loading != 0) {
      guarded([&] { register_site(*site); });
    } else {
      for (shmtrace_tracepoint& tracepoint : site->tracepoints) shmtrace_unregister(&tracepoint);
    }
  }
}

void shmtrace_write_log_slowly(std::uint64_t state, shmtrace_event* event) noexcept {
  using namespace shmtrace::runtime;
  const LogLayout& layout = log_layouts[event->header % log_layouts.size()];
  std::uint64_t words = 2 + layout.count;
  for (unsigned rest = layout.strings; rest != 0; rest &= rest - 1) {
    const int index = __builtin_ctz(rest);
    int limit = layout.limits[index];
    if (limit == LogLayout::kLimitPrecedes) limit = static_cast<int>(event->args[index - 1].bits);
    if (limit < 0 || limit > kNoLimit) limit = kNoLimit;
    shmtrace_value& value = event->args[index];
    value.text = value.bits != 0 ? reinterpret_cast<const char*>(value.bits) : "(null)";
    value.bits = strnlen(value.text, static_cast<std::size_t>(limit));
    words += fit_string(*event, value) - 1;
  }
  event->header |= words << SHMTRACE_RECORD_WORDS_SHIFT;
  write_event(static_cast<shmtrace::abi::Switch>(state), *event, layout.count, layout.strings);
}
