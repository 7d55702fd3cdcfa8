// The commands that steer a process. The tools and the application's own calls both use them.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "shared/catalog/description.hpp"
#include "shared/filter/expression.hpp"

namespace shmtrace::control {

/// Waits a bounded time for the control lock on `file`, which holds it until it is closed.
void lock_control(const File& file);

/// Whether an event list may name tracepoints that have not registered yet.
enum class Names { must_exist, may_come_later };

/// The caller holds the control lock. A command that throws Error has changed nothing.
///
/// A change is logged before it takes effect. An object that it interrupts then always has the log
/// entry between its begin and any later event, even if the controller is killed half-way.
class Panel {
 public:
  using Catalog = std::function<std::vector<catalog::Description>()>;

  /// `catalog` gives the tracepoints that are registered at the time of the call.
  Panel(abi::Head& head, Catalog catalog);

  void enable(std::string_view list, Names names) { set_enabled(list, true, names); }
  void disable(std::string_view list, Names names) { set_enabled(list, false, names); }
  /// As enable(), for a segment that has no events yet. It logs nothing.
  void enable_at_start(std::string_view list);
  void set_writing(bool is_on);
  void set_cpumask(std::string_view mask);
  /// These two return the tracepoints that were left alone because they lack a field.
  std::vector<std::string> set_filter(std::string_view list, std::string_view expression);
  std::vector<std::string> set_trigger(std::string_view list, std::string_view trigger);
  void mark(std::string_view text);
  void clear();

  /// Logs a change of the settings, which the caller then makes and publishes.
  void log_change(const abi::Scope& scope, std::string_view text);
  void publish();

 private:
  struct Assignment {
    const catalog::Description* tracepoint;
    std::uint32_t program;
  };

  void set_enabled(std::string_view list, bool enables, Names names);
  void apply_list(std::string_view list, bool enables, bool is_logged);
  /// Stores `expression`, if any, for each tracepoint of `list` in a program that nothing uses.
  std::vector<Assignment> assign(std::string_view list, const filter::Expression* expression,
                                 std::vector<std::string>& skipped);
  [[nodiscard]] std::vector<bool> programs_in_use() const;
  [[nodiscard]] std::uint64_t doubtful_types(const std::vector<Assignment>& new_filters) const;

  abi::Head& head_;
  abi::Settings& settings_;
  Catalog catalog_;
  std::vector<catalog::Description> known_;
};

}  // namespace shmtrace::control
