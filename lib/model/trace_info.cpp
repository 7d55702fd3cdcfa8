#include "model/trace_info.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace shmtrace::model {
namespace {

using Member = std::uint64_t abi::ClockPair::*;

struct Axis {
  Member member;
  std::uint64_t rate;
};

std::optional<std::uint64_t> convert(const std::vector<abi::ClockPair>& pairs, std::uint64_t value,
                                     Axis from, Axis to) {
  if (pairs.empty()) return std::nullopt;
  const auto distance = [&](const abi::ClockPair& pair) {
    return std::max(pair.*from.member, value) - std::min(pair.*from.member, value);
  };
  const abi::ClockPair& nearest = *std::ranges::min_element(pairs, {}, distance);
  const std::uint64_t offset = rescale(distance(nearest), to.rate, from.rate);
  const std::uint64_t anchor = nearest.*to.member;
  return value >= nearest.*from.member ? anchor + std::min(offset, UINT64_MAX - anchor)
                                       : anchor - std::min(offset, anchor);
}

}  // namespace

std::optional<std::uint32_t> TraceInfo::cpu_of(const Thread& thread) const {
  if (thread.kind == ThreadKind::kernel) return thread.lcore;
  if (!thread.is_application()) return std::nullopt;
  if (const auto mapped = cpu_map.find(thread.lcore); mapped != cpu_map.end())
    return mapped->second;
  return rules->pins_lcores && thread.kind == ThreadKind::lcore ? thread.lcore : thread.cpu;
}

std::string TraceInfo::label_as(std::size_t number) const {
  const std::string file = path.substr(path.rfind('/') + 1);
  return std::to_string(number) + ":" +
         (process.name.empty() ? file.substr(0, file.find(".trace")) : process.name);
}

void TraceInfo::attach(std::string_view key, std::string_view bytes) {
  const auto [entry, is_new] = attachments.try_emplace(std::string(key));
  if (is_new || entry->second.bytes != bytes)
    entry->second = {std::string(bytes), ++attachments_version};
}

void TraceInfo::add_note(std::string_view text) {
  constexpr std::size_t kMaxNotes = 256;
  if (notes.size() < kMaxNotes && std::ranges::count(notes, text) == 0) notes.emplace_back(text);
}

std::optional<std::uint64_t> TraceInfo::wall_ns_of(std::uint64_t tsc) const {
  return convert(clock_pairs, tsc, {&abi::ClockPair::tsc, process.tsc_rate},
                 {&abi::ClockPair::wall_ns, kNsPerSecond});
}

std::optional<std::uint64_t> TraceInfo::tsc_of_wall(std::uint64_t wall_ns) const {
  return convert(clock_pairs, wall_ns, {&abi::ClockPair::wall_ns, kNsPerSecond},
                 {&abi::ClockPair::tsc, process.tsc_rate});
}

std::optional<std::uint64_t> TraceInfo::tsc_of_monotonic(std::uint64_t monotonic_ns) const {
  return convert(clock_pairs, monotonic_ns, {&abi::ClockPair::monotonic_ns, kNsPerSecond},
                 {&abi::ClockPair::tsc, process.tsc_rate});
}

}  // namespace shmtrace::model
