// What a trace keeps of the search for its unmarked gaps, so that a copy is not searched again.
#pragma once

#include "model/attachments.hpp"

namespace shmtrace::model {

inline constexpr std::string_view kInferenceKey = "inference";

struct Inference {
  /// abi::type_bit() of each type on a thread whose loss may be anywhere.
  std::uint64_t doubtful_types = 0;
};

/// Nothing if the trace has not been searched.
[[nodiscard]] inline std::optional<Inference> inference_of(const TraceInfo& info) {
  const auto found = info.attachments.find(kInferenceKey);
  if (found == info.attachments.end()) return std::nullopt;
  return Inference{from_bytes<std::uint64_t>(found->second.bytes)};
}

[[nodiscard]] inline bool may_hide_loss(const TraceInfo& info, char prefix) {
  return (inference_of(info).value_or(Inference{}).doubtful_types & abi::type_bit(prefix)) != 0;
}

}  // namespace shmtrace::model
