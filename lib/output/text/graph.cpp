#include "output/text/graph.hpp"

#include <fmt/format.h>

#include <deque>

#include "analysis/common/field_value.hpp"
#include "model/log_text.hpp"
#include "output/common/buffer.hpp"

namespace shmtrace::output {
namespace {

using analysis::Call;
using analysis::CallEnd;
using analysis::CallStack;

/// "! 184.996 us". As in ftrace, a long time gives up its last decimals.
std::string duration_cell(std::uint64_t ns) {
  constexpr std::string_view kMarks = " +!#*@$";
  std::size_t mark = 0;
  for (std::uint64_t limit = 10'000; mark + 1 < kMarks.size() && ns > limit; limit *= 10) ++mark;
  std::string digits = in_us(ns);
  const std::size_t point = digits.size() - 4;
  digits.resize(point >= 7 ? point : std::min<std::size_t>(digits.size(), 8));
  return fmt::format("{} {} us", kMarks[mark], digits);
}

std::string comment_on(const model::Event& event, const core::Reader& reader) {
  switch (event.kind) {
    case model::Kind::stall:
      return "[STALL " + in_us(reader.scale().ns(event.number(0))) + " us]";
    case model::Kind::mark:
      return "[MARK] " + std::string(event.text(0));
    case model::Kind::change:
      return "[CONTROL] " + std::string(event.change().text);
    default:
      break;
  }
  if (event.tracepoint->form == catalog::Form::log) return model::log_text(event);
  const bool is_kernel = event.kind == model::Kind::kernel;
  std::string text = event.tracepoint->name + ":";
  if (event.id) text += " id=" + reader.schema().name_of(event.id);
  if (!is_kernel && event.has_owner()) text += " owner=" + owner_name(event);
  if (event.size != 0) text += " size=" + std::to_string(event.size);
  const std::vector<analysis::NamedValue> values = analysis::argument_values(event);
  // A kernel event's first is its task's name.
  for (std::size_t i = is_kernel ? 1 : 0; i < values.size(); ++i) {
    text += " " + values[i].name + "=" + analysis::text_of(values[i].value);
  }
  if (text.ends_with(':')) text.pop_back();
  return text;
}

class GraphWriter : public analysis::CallVisitor {
 public:
  GraphWriter(const core::Reader& reader, std::uint64_t min_ns, const Sink& sink)
      : reader_(reader),
        min_ns_(min_ns),
        sink_(sink),
        marks_kernel_(!reader.info().process.name.empty()) {}

  void begin(const CallStack& stack) override {
    Pending& pending = pending_[stack.index];
    // Its caller is no leaf. A line that waited for the call's end would be out of time order.
    if (min_ns_ == 0) open(stack, pending, stack.open.size() - 1);
  }

  void end(const CallStack& stack, const Call& call, CallEnd how) override {
    Pending& pending = pending_[stack.index];
    const std::size_t level = stack.open.size();
    const bool is_open = call.has_entry && pending.opened > level;
    const std::uint64_t known_ns = call.duration_ns.value_or(
        reader_.scale().ns(call.end_tsc - std::min(call.end_tsc, call.begin_tsc)));
    if (is_open) pending.opened = level;
    // A call that opened unselected, and whose exit is selected, closes as one without an entry.
    const bool has_brace = is_open && pending.braces[level];
    if (!has_brace && (!call.is_selected || known_ns < min_ns_)) {
      while (!pending.comments.empty() && pending.comments.back().level > level) {
        pending.comments.pop_back();
      }
      return;
    }
    ++shown_;
    open(stack, pending, level);
    const std::string cell = call.duration_ns ? duration_cell(*call.duration_ns) : "";
    const std::string name = name_of(call);
    if (call.has_entry && !is_open) {
      if (pending.comments.empty() && how == CallEnd::returned) {
        return line(stack, cell, call.depth, name + "();");
      }
      line(stack, "", call.depth, name + "() {");
      write_comments(stack, pending, SIZE_MAX);
    }
    if (how == CallEnd::open) return;
    if (how == CallEnd::unseen) return line(stack, "", call.depth, "} /* " + name + ": no exit */");
    const bool shows_entry = has_brace || (call.has_entry && !is_open);
    line(stack, cell, call.depth, shows_entry ? "}" : "} /* " + name + " */");
  }

  void add(const model::Event& event, const CallStack* stack) {
    if (event.kind == model::Kind::loss) return add_loss(event, stack);
    if (event.thread->is_log()) {
      return append(fmt::format("{:18}|  /* {} */\n", "", escaped(comment_on(event, reader_))));
    }
    if (stack == nullptr ||
        (stack->open.empty() && (min_ns_ != 0 || event.kind == model::Kind::kernel))) {
      return;
    }
    Pending& pending = pending_[stack->index];
    const std::size_t level = stack->open.size();
    pending.comments.push_back({level, level != 0 ? stack->open.back().depth + 1 : 0,
                                "/* " + escaped(comment_on(event, reader_)) + " */"});
    // Comments wait only while it is not known whether their call is long enough.
    if (level == 0 || pending.comments.size() > kMostWaitingComments ||
        reader_.scale().ns(event.tsc - stack->open.back().begin_tsc) >= min_ns_) {
      open(*stack, pending, level);
    }
  }

  /// Returns the number of calls that were shown.
  std::uint64_t finish() {
    if (shown_ != 0) sink_(text_);
    return shown_;
  }

 private:
  static constexpr std::size_t kMostWaitingComments = 4096;
  static constexpr std::uint32_t kDeepestIndent = 64;

  struct Comment {
    std::size_t level;  ///< How many calls were open.
    std::uint32_t depth;
    std::string text;
  };
  /// An entry is held back until it is known to be shown, and to be no leaf.
  struct Pending {
    std::size_t opened = 0;    ///< How many of the open calls have had their turn.
    std::vector<bool> braces;  ///< Whether each of those was printed.
    std::deque<Comment> comments;
  };

  [[nodiscard]] std::string name_of(const Call& call) const {
    const analysis::Function& function = *call.function;
    return escaped(function.name) +
           (marks_kernel_ && function.module == "kernel" ? " [kernel]" : "");
  }

  /// Writes what waits of the outermost `count` calls.
  void open(const CallStack& stack, Pending& pending, std::size_t count) {
    for (; pending.opened < count; ++pending.opened) {
      write_comments(stack, pending, pending.opened);
      const Call& call = stack.open[pending.opened];
      pending.braces.resize(pending.opened);
      pending.braces.push_back(call.is_selected);
      if (call.is_selected) line(stack, "", call.depth, name_of(call) + "() {");
    }
    write_comments(stack, pending, count);
  }

  void write_comments(const CallStack& stack, Pending& pending, std::size_t most_level) {
    for (; !pending.comments.empty() && pending.comments.front().level <= most_level;
         pending.comments.pop_front()) {
      line(stack, "", pending.comments.front().depth, pending.comments.front().text);
    }
  }

  void add_loss(const model::Event& event, const CallStack* stack) {
    const model::Loss loss = event.loss();
    if (event.thread->is_log()) return;
    // The call must not pass for a leaf.
    if (stack != nullptr) open(*stack, pending_[stack->index], stack->open.size());
    append_process(*event.thread);
    append(fmt::format("CPU:{} [LOST {}EVENTS]\n", event.thread->lcore,
                       loss.count != 0 ? std::to_string(loss.count) + " " : ""));
  }

  void line(const CallStack& stack, std::string_view cell, std::uint32_t depth,
            std::string_view text) {
    const std::uint32_t core = stack.thread->lcore;
    if (stack.thread->kind == model::ThreadKind::kernel && stack.task != 0 &&
        std::exchange(tasks_[core], stack.task) != stack.task) {
      append(fmt::format("{:2})  => {}-{}\n", core, escaped(stack.task_name), stack.task));
    }
    if (depth == UINT32_MAX) depth = 0;
    append_process(*stack.thread);
    append(fmt::format("{:2}) {:14}|  {:{}}{}{}\n", core, cell, "",
                       2 * std::min(depth, kDeepestIndent),
                       depth > kDeepestIndent ? fmt::format("[{}] ", depth) : "", text));
  }

  void append_process(const model::Thread& thread) {
    if (!thread.process_label.empty())
      append(fmt::format("{:<16} ", escaped(thread.process_label)));
  }

  void append(std::string_view text) {
    text_ += text;
    if (text_.size() >= kSinkBytes) sink_(std::exchange(text_, {}));
  }

  const core::Reader& reader_;
  std::uint64_t min_ns_;
  const Sink& sink_;
  bool marks_kernel_;
  std::unordered_map<std::uint32_t, Pending> pending_;      ///< By stack.
  std::unordered_map<std::uint32_t, std::uint32_t> tasks_;  ///< The last shown, by CPU.
  std::uint64_t shown_ = 0;
  std::string text_ =
      "# CPU  DURATION                  FUNCTION CALLS\n"
      "# |     |   |                     |   |   |   |\n";
};

}  // namespace

GraphTotals write_graph(analysis::CallPass& pass, std::uint64_t min_ns, const Sink& sink) {
  GraphWriter writer(pass.reader(), min_ns, sink);
  const std::uint64_t records = pass.run(
      writer, [&](const model::Event& event, const CallStack* stack) { writer.add(event, stack); });
  return {records, writer.finish()};
}

}  // namespace shmtrace::output
