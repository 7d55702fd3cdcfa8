// The switches of the function and stack tracers. The caller holds the control lock.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace shmtrace::control {

/// Each item is a glob, or several joined by commas.
struct FunctionChoice {
  std::vector<std::string> root = {};
  std::vector<std::string> only = {};
  std::vector<std::string> skip = {};
  std::size_t max_depth = 0;
};

/// Throws UsageError if the globs are empty or do not fit.
[[nodiscard]] abi::FunctionFilter make_function_filter(const FunctionChoice& choice);

/// Replaces the filter. Threads forget the calls that they have open.
void start_function_tracer(abi::Head& head, const abi::FunctionFilter& filter) noexcept;
void stop_function_tracer(abi::Head& head) noexcept;
void set_stack_tracer(abi::Head& head, bool is_on) noexcept;
void reset_stack_tracer(abi::Head& head) noexcept;

/// Visits each of a filter's globs. It allocates nothing.
template <class Visit>
void for_each_glob(const abi::Globs& globs, Visit visit) {
  std::string_view rest(globs.data(), globs.size());
  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
    visit(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
}

}  // namespace shmtrace::control
