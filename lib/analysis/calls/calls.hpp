// Pairs the entries and exits of functions, the application's and the kernel's, as they stream by.
//
// A duration is never worked out from two events. The exit carries it, so it stays true whatever is
// missing in between; an exit closes an open call only if that is provably the same one.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "read/core/reader.hpp"
#include "symbols/symbols.hpp"

namespace shmtrace::analysis {

struct Function {
  std::uint32_t index;  ///< Dense within a Calls, for tables beside it.
  std::string name;     ///< Not escaped.
  std::string module;   ///< "kernel" for the kernel's.
};

struct Call {
  const Function* function;
  std::uint32_t depth;  ///< How many traced calls were around it, even if the trace lacks them.
  std::uint64_t begin_tsc;
  std::uint64_t end_tsc = 0;  ///< Without an exit: the last time that it is known to have run.
  std::optional<std::uint64_t> duration_ns = {};  ///< Nothing without an exit.
  std::optional<std::uint64_t> self_ns = {};      ///< Nothing if a callee's time may be missing.
  bool has_entry = true;
  /// The trace has only exits, as under tracing_thresh. Those of the calls inside it came just
  /// before it, and it lacks only the short ones.
  bool is_of_exits = false;
  bool is_selected = true;  ///< Its entry or its exit is.
};

/// The calls of one thread, or of one task in the kernel.
struct CallStack {
  std::uint32_t index;          ///< Dense within a Calls.
  const model::Stream* thread;  ///< For a task: the CPU of its latest event.
  std::uint32_t task = 0;
  std::string task_name = {};
  std::vector<Call> open = {};  ///< Outermost first.
};

/// Why a call is closed.
enum class CallEnd {
  returned,
  unseen,  ///< A later event shows that it is over: its exit was lost, or it never had one.
  open,    ///< The trace ends first.
};

class CallVisitor {
 public:
  virtual ~CallVisitor() = default;
  /// The new call is the last of `stack.open`.
  virtual void begin(const CallStack& /*stack*/) {}
  /// `stack.open` holds the calls around it. One without an entry has had no begin().
  virtual void end(const CallStack& stack, const Call& call, CallEnd how) = 0;
};

class Calls {
 public:
  Calls(const core::Reader& reader, CallVisitor& visitor);

  /// Takes every event, selected or not, in order. Returns whether it was an entry or an exit.
  bool add(const model::Event& event);
  /// Closes what is still open.
  void finish();

  /// The calls that an event happened in, or null if there have been none on its thread.
  [[nodiscard]] const CallStack* stack_of(const model::Event& event) const;

 private:
  struct Stack : CallStack {
    std::uint64_t last_tsc = 0;
    /// In a trace of exits: by depth, the time of the calls whose caller is still to come.
    std::map<std::uint32_t, std::uint64_t> ended_ns;
  };
  struct Program {
    Program(const model::TraceInfo& info, model::Problems& problems) : symbols(info, problems) {}
    symbols::Symbols symbols;
    std::unordered_map<abi::Location, const Function*> by_location;
  };
  /// Where a kernel event has what a call needs.
  struct KernelFields {
    enum class Role { unknown, other, entry, exit } role = Role::unknown;
    std::optional<std::size_t> function, depth, duration;
  };

  [[nodiscard]] static std::uint64_t key_of(const model::Event& event) noexcept;
  Stack& stack_for(const model::Event& event);
  const Function& function_at(std::uint32_t process, abi::Location location);
  const Function& kernel_function(std::string_view name);
  bool add_kernel(const model::Event& event);
  void enter(Stack& stack, const Call& call);
  void leave(Stack& stack, Call call, bool is_kernel);
  void close_from(Stack& stack, std::uint32_t depth, CallEnd how);
  void doubt(const model::Event& gap);

  const core::Reader& reader_;
  CallVisitor& visitor_;
  std::deque<Function> functions_;
  std::deque<Program> programs_;  ///< By process.
  std::map<std::string, const Function*, std::less<>> by_kernel_name_;
  std::vector<KernelFields> kernel_fields_;  ///< By Tracepoint::index.
  std::map<std::uint64_t, Stack> stacks_;
  std::size_t open_calls_ = 0;
  bool has_only_exits_ = true;
};

}  // namespace shmtrace::analysis
