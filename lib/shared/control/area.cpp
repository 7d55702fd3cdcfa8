#include "shared/control/area.hpp"

#include "base/strings.hpp"

namespace shmtrace::control {
namespace {

using abi::shared;

abi::Switch digest(abi::Settings& settings, std::uint32_t id) noexcept {
  abi::TracepointSettings& own = settings.tracepoints[id];
  const auto has = [&](abi::Action action) {
    return shared(own.triggers[static_cast<std::size_t>(action)].is_set).load() != 0;
  };
  const bool can_turn_on = has(abi::Action::trace_on);
  if (shared(settings.is_off).load() != 0 && !can_turn_on) return 0;
  abi::Switch bits = can_turn_on || has(abi::Action::trace_off) ? abi::kTriggered : 0;
  if (shared(own.is_enabled).load() != 0) {
    bits |= abi::kEnabled | ((shared(own.filter).load() << abi::kFilterShift) & abi::kFilterMask);
  }
  return bits;
}

/// The settings are read after the switch, so of two racing callers the later value wins.
template <class Digest>
abi::Switch refresh(abi::Settings& settings, abi::Switch& target, Digest digest_now) noexcept {
  constexpr int kAttempts = 64;
  abi::Switch wanted = 0;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    abi::Switch seen = shared(target).load();
    const abi::Switch generation = shared(settings.generation).load() << abi::kGenerationShift;
    wanted = digest_now();
    if (wanted != 0) wanted |= generation;
    if (seen == wanted) break;
    // Goes round once more, in case the settings changed while the switch still read as before.
    shared(target).compare_exchange_strong(seen, wanted);
  }
  return wanted;
}

void refresh_heartbeat(abi::Settings& settings, abi::Switches& switches) noexcept {
  refresh(settings, switches[SHMTRACE_ID_STALL], [&]() -> abi::Switch {
    if (shared(settings.is_off).load() != 0) return 0;
    for (std::uint32_t id = SHMTRACE_ID_STALL + 1; id < abi::kMaxTracepoints; ++id) {
      if (shared(settings.tracepoints[id].is_enabled).load() != 0) return abi::kEnabled;
    }
    return 0;
  });
}

}  // namespace

void publish(abi::Settings& settings, abi::Switches& switches) noexcept {
  // The function hooks have missed calls while their switch was off.
  if (shared(switches[SHMTRACE_ID_FUNCTION_EXIT]).load() == 0) {
    shared(settings.functions.epoch).fetch_add(1);
  }
  shared(settings.generation).fetch_add(1);
  for (std::uint32_t id = SHMTRACE_ID_STALL + 1; id < abi::kMaxTracepoints; ++id) {
    refresh(settings, switches[id], [&] { return digest(settings, id); });
  }
  refresh_heartbeat(settings, switches);
}

void publish_one(abi::Settings& settings, abi::Switches& switches, std::uint32_t id) noexcept {
  if (refresh(settings, switches[id], [&] { return digest(settings, id); }) != 0) {
    refresh_heartbeat(settings, switches);
  }
}

void append(abi::Log& log, std::uint64_t tsc, const abi::Scope& scope, std::uint64_t doubtful_types,
            std::string_view text) noexcept {
  abi::LogEntry entry{0, shared(log.count).fetch_add(1) + 1, tsc, scope, doubtful_types, {}};
  set_field_text(entry.text, text);
  entry.checksum = abi::checksum_of(entry);
  copy_shared(log.entries[(entry.number - 1) % log.entries.size()], entry);
}

}  // namespace shmtrace::control
