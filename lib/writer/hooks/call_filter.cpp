#include "writer/hooks/call_filter.hpp"

#include "shared/control/area.hpp"
#include "shared/control/tracers.hpp"
#include "shared/filter_vm/vm.hpp"
#include "writer/hooks/names.hpp"

namespace shmtrace::functions {
namespace {

bool any_glob_matches(const abi::Globs& globs, std::string_view name) noexcept {
  bool matches = false;
  control::for_each_glob(
      globs, [&](std::string_view glob) { matches = matches || vm::glob_matches(glob, name); });
  return matches;
}

}  // namespace

void CallFilter::load(const abi::FunctionFilter& shared) noexcept {
  control::copy_shared(filter_, shared);
  if (filter_.checksum != abi::checksum_of(filter_)) filter_ = {};
  has_globs_ = filter_.root[0] != '\0' || filter_.only[0] != '\0' || filter_.skip[0] != '\0';
  clear_verdicts();
}

void CallFilter::clear_verdicts() noexcept {
  if (known_ != 0) verdicts_.fill(0);
  known_ = 0;
}

std::uint64_t CallFilter::match(const OpenCall& call) noexcept {
  const std::string_view name = function_name(call.entry.function, call.location, name_);
  const auto allows = [&](const abi::Globs& globs) {
    return globs[0] == '\0' || any_glob_matches(globs, name);
  };
  const bool is_wanted = allows(filter_.only) && !any_glob_matches(filter_.skip, name);
  return kIsKnown | (allows(filter_.root) ? kIsRoot : 0) | (is_wanted ? kIsWanted : 0);
}

std::uint64_t CallFilter::verdict_on(const OpenCall& call) noexcept {
  if (known_ > verdicts_.size() * 3 / 4) clear_verdicts();
  for (std::size_t at = shmtrace_mix(0, call.location) >> (64 - kTableBits);; ++at) {
    std::uint64_t& entry = verdicts_[at % verdicts_.size()];
    if (entry == 0) {
      ++known_;
      entry = call.location | match(call);
    }
    if ((entry & ~(kIsRoot | kIsWanted)) == (call.location | kIsKnown)) return entry;
  }
}

void CallFilter::decide(OpenCall& call, const OpenCall& caller) noexcept {
  const std::uint64_t verdict = has_globs_ ? verdict_on(call) : kIsRoot | kIsWanted;
  call.is_in_root = caller.is_in_root || (verdict & kIsRoot) != 0;
  call.is_written = call.is_in_root && (verdict & kIsWanted) != 0 &&
                    (filter_.max_depth == 0 || caller.callee_depth < filter_.max_depth);
}

}  // namespace shmtrace::functions
