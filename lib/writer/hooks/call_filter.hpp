// One thread's copy of the function filter, and what that says of the functions it has met.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include "writer/hooks/call_stack.hpp"

namespace shmtrace::functions {

/// It lives in zeroed memory, of which an empty filter touches little.
class CallFilter {
 public:
  /// Copies the filter from the control area, which is not trusted.
  void load(const abi::FunctionFilter& shared) noexcept;
  [[nodiscard]] bool is_empty() const noexcept { return !has_globs_ && filter_.max_depth == 0; }

  /// Sets is_written and is_in_root of a call that has its entry and location.
  void decide(OpenCall& call, const OpenCall& caller) noexcept;

 private:
  /// An entry is a location with these bits, which no module's number reaches.
  static constexpr std::uint64_t kIsKnown = std::uint64_t{1} << 63;
  static constexpr std::uint64_t kIsRoot = std::uint64_t{1} << 62;
  static constexpr std::uint64_t kIsWanted = std::uint64_t{1} << 61;
  static constexpr unsigned kTableBits = 14;

  [[nodiscard]] std::uint64_t verdict_on(const OpenCall& call) noexcept;
  [[nodiscard]] std::uint64_t match(const OpenCall& call) noexcept;
  void clear_verdicts() noexcept;

  abi::FunctionFilter filter_;
  bool has_globs_;
  std::size_t known_;
  std::array<std::uint64_t, std::size_t{1} << kTableBits> verdicts_;
  std::array<char, 8192> name_;
};

}  // namespace shmtrace::functions
