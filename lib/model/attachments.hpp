// How a trace carries its modules, stacks and function settings: as the segment's own structures.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <cstring>
#include <string>
#include <string_view>

#include "model/trace_info.hpp"

namespace shmtrace::model {

inline constexpr std::string_view kModulesKey = "modules/";  ///< Then the module's number.
inline constexpr std::string_view kStacksKey = "stacks/";    ///< Then the stack area's index.
inline constexpr std::string_view kNamesKey = "symbols/";    ///< Then a serial number.
inline constexpr std::string_view kTracersKey = "tracers";

struct SavedStack {
  abi::ThreadIdentity thread;
  abi::StackSnapshot snapshot;  ///< Frames that are not in use are left off.
};

/// The state of the function and stack tracers.
struct Tracers {
  std::uint32_t traces_functions;
  std::uint32_t traces_stacks;
  std::uint64_t threads_not_shown;
  abi::FunctionSettings settings;
};

template <class T>
[[nodiscard]] std::string_view bytes_of(const T& value, std::size_t size = sizeof(T)) noexcept {
  return {reinterpret_cast<const char*>(&value), size};
}

/// What `bytes` lacks is zero, and what it has too much is ignored.
template <class T>
[[nodiscard]] T from_bytes(std::string_view bytes) noexcept {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

/// Calls `visit` with the rest of each key that starts with `prefix`, and its attachment.
template <class Visit>
void for_each_attachment(const model::TraceInfo& info, std::string_view prefix, Visit visit) {
  for (auto entry = info.attachments.lower_bound(prefix);
       entry != info.attachments.end() && entry->first.starts_with(prefix); ++entry) {
    visit(std::string_view(entry->first).substr(prefix.size()), entry->second);
  }
}

/// All zeros for a trace that does not say.
[[nodiscard]] inline Tracers tracers_of(const model::TraceInfo& info) {
  const auto found = info.attachments.find(kTracersKey);
  return found != info.attachments.end() ? from_bytes<Tracers>(found->second.bytes) : Tracers{};
}

}  // namespace shmtrace::model
