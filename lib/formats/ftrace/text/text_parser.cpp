#include "formats/ftrace/text/text_parser.hpp"

#include <algorithm>

#include "base/line_reader.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/text/event_table.hpp"
#include "formats/ftrace/text/open_calls.hpp"

namespace shmtrace::ftrace {
namespace {

constexpr std::string_view kMarker = "tracing_mark_write";

class TextParser {
 public:
  TextParser(const File& file, TextClock& clock, model::Source& trace, CpuLanes& lanes)
      : file_(file),
        clock_(clock),
        trace_(trace),
        lanes_(lanes),
        table_(trace.info().tracepoints),
        calls_(file) {}

  void run() {
    constexpr std::size_t kQuotedBytes = 120;
    std::uint64_t unread = 0;
    std::string first_unread;
    LineReader lines(file_);
    while (const auto line = lines.next()) {
      if (take_line(*line) || unread++ != 0) continue;
      first_unread = "line " + std::to_string(lines.number()) + ": " +
                     in_quotes(unindented(*line).substr(0, kQuotedBytes));
    }
    finish_stack();
    lanes_.finish();
    if (unread == 0) return;
    trace_.problems().damage(file_.name() + ": skipped " + std::to_string(unread) +
                             (unread == 1 ? " line that is not ftrace text, "
                                          : " lines that are not ftrace text; the first is ") +
                             first_unread);
  }

 private:
  /// A stack trace, whose frames follow on lines of their own.
  struct Stack {
    std::string_view event;
    std::string task_name;
    EventLine at;
    std::string frames = {};
  };

  bool take_line(std::string_view line) {
    if (stack_) [[unlikely]] {
      if (Scanner in(unindented(line)); in.take("=> ")) {
        if (stack_->frames.size() < kMaxLineBytes) {
          stack_->frames.append(stack_->frames.empty() ? "" : " <- ").append(trim(in.rest()));
        }
        return true;
      }
      if (!line.empty()) finish_stack();
    }
    if (EventLine event; parse_event_line(line, event)) [[likely]] {
      return clock_.accepts(event.stamp.form) && take_event(event);
    }
    if (const auto graph = parse_graph_line(line)) {
      const Task task = graph->task ? *graph->task : calls_.task_on(graph->cpu);
      return clock_.accepts(graph->stamp.form) &&
             take_step({task, graph->cpu, graph->stamp, {}}, graph->step);
    }
    return take_other(line);
  }

  bool take_other(std::string_view line) {
    if (const auto loss = parse_loss_line(line)) {
      lanes_.lose(*loss);
      calls_.forget();
    } else if (const auto banner = parse_switch_banner(line)) {
      calls_.switch_task(*banner);
    } else if (const auto counts = parse_buffer_counts(line)) {
      note_overwritten(*counts);
    } else if (line.ends_with(" buffer started ####")) {
      if (!has_counts_) lanes_.lose_oldest(0);
    } else {
      // What is above the first event is a title, unless it is the rest of an event.
      return says_nothing(line) || (!lanes_.has_events() && !has_timestamp(line));
    }
    return true;
  }

  void note_overwritten(const BufferCounts& counts) {
    if (counts.overwritten == 0) return;
    has_counts_ = true;
    lanes_.lose_oldest(counts.cpus == 1 ? counts.overwritten : 0);
    trace_.info().add_note("the kernel overwrote its " + std::to_string(counts.overwritten) +
                           " oldest events; a larger buffer_size_kb keeps more");
  }

  bool take_event(const EventLine& event) {
    Scanner in(event.body);
    std::string_view name = in.dotted_name();
    if (name.empty() || !in.take(':')) return take_unnamed(event, name, in.rest());
    const std::string_view padded = in.rest();
    in.blanks();
    if (name == "print" && in.take(kMarker) && in.take(':')) {
      name = kMarker;
      in.blanks();
    } else if (name == "funcgraph_entry" || name == "funcgraph_exit") {
      const auto kind = name == "funcgraph_exit" ? GraphStep::Kind::exit : GraphStep::Kind::entry;
      std::optional<GraphStep> step = parse_graph_fields(in.rest(), kind);
      if (!step) step = parse_graph_step(padded);
      if (step && step->kind != GraphStep::Kind::comment) return take_step(event, *step);
    } else if (name.ends_with("_stack") && begin_stack(event, in.rest())) {
      return true;
    }
    return add_text(event, name, in.rest());
  }

  /// The function tracer's lines, system calls and stack traces do not start with "name:".
  bool take_unnamed(const EventLine& event, std::string_view word, std::string_view rest) {
    if (word.starts_with("sys_") && rest.starts_with('(') && rest.ends_with(')')) {
      return add_text(event, "sys_enter_" + std::string(word.substr(4)),
                      rest.substr(1, rest.size() - 2));
    }
    if (word.starts_with("sys_") && rest.starts_with(" -> ")) {
      return add_text(event, "sys_exit_" + std::string(word.substr(4)),
                      "ret=" + std::string(rest.substr(4)));
    }
    if (!word.empty() && rest.find(" <-") != std::string_view::npos) {
      return add_text(event, "function", event.body);
    }
    return begin_stack(event, event.body);
  }

  bool begin_stack(const EventLine& event, std::string_view text) {
    const bool is_users = text.starts_with("<user stack trace");
    if (!is_users && !text.starts_with("<stack trace")) return false;
    stack_ = Stack{is_users ? "user_stack" : "kernel_stack", std::string(event.task.name), event};
    return true;
  }

  void finish_stack() {
    if (!stack_) return;
    stack_->at.task.name = stack_->task_name;
    add_text(stack_->at, stack_->event, stack_->frames);
    stack_.reset();
  }

  bool take_step(EventLine at, const GraphStep& step) {
    using Kind = GraphStep::Kind;
    if (step.kind == Kind::arrow) return true;
    std::uint64_t& time = at.stamp.value;
    if (at.stamp.form == Stamp::Form::absent) time = laid_out_until_;
    if (step.kind == Kind::comment) {
      Scanner in(step.text);
      const std::string_view name = in.name();
      return !name.empty() && in.take(": ") ? add_text(at, name, unindented(in.rest()))
                                            : add_text(at, kMarker, step.text);
    }
    fields_ = {{"func", FieldType::text, 0, step.text}, {"depth", FieldType::integer, step.depth}};
    if (step.kind != Kind::exit && !add(at, table_.id_of("funcgraph_entry", fields_))) return false;
    if (step.kind == Kind::entry) {
      calls_.enter(at.cpu, at.task.id, {std::string(step.text), step.depth, time});
      return true;
    }
    const std::optional<OpenCalls::Call> call = calls_.leave(at.cpu, at.task.id, step.depth);
    if (step.text.empty()) fields_[0].text = call ? std::string_view(call->function) : "?";
    if (step.duration) {
      fields_.push_back({"duration_ns", FieldType::large_integer, clock_.ns(*step.duration)});
      if (step.kind == Kind::leaf) {
        if (at.cpu >= leaf_ends_.size()) leaf_ends_.resize(at.cpu + 1);
        leaf_ends_[at.cpu] = {time, after_leaves(at) + *step.duration};
        time = leaf_ends_[at.cpu].second;
      } else if (at.stamp.form == Stamp::Form::absent) {
        time = std::max(time, (call ? call->time : 0) + *step.duration);
      }
    }
    laid_out_until_ = time;
    return add(at, table_.id_of("funcgraph_exit", fields_));
  }

  bool add_text(const EventLine& at, std::string_view name, std::string_view text) {
    return add(at, table_.parse(name, text, fields_));
  }

  bool add(const EventLine& at, std::optional<std::uint32_t> id) {
    if (!id) return false;
    lanes_.add(at.cpu, clock_.ticks(after_leaves(at)), *id, at.task, fields_);
    return true;
  }

  [[nodiscard]] std::uint64_t after_leaves(const EventLine& at) const noexcept {
    if (at.cpu >= leaf_ends_.size()) return at.stamp.value;
    const auto [start, end] = leaf_ends_[at.cpu];
    return at.stamp.value >= start ? std::max(at.stamp.value, end) : at.stamp.value;
  }

  const File& file_;
  TextClock& clock_;
  model::Source& trace_;
  CpuLanes& lanes_;
  EventTable table_;
  OpenCalls calls_;
  Fields fields_;
  std::optional<Stack> stack_;
  bool has_counts_ = false;
  /// The present, in a graph without timestamps.
  std::uint64_t laid_out_until_ = 0;
  /// For each CPU, the stamp and the end of its last leaf call. Stamps are rounded down and
  /// durations are not, so the next line may seem to lie inside it.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> leaf_ends_;
};

}  // namespace

void parse_text(const File& file, TextClock& clock, model::Source& trace, CpuLanes& lanes) {
  TextParser(file, clock, trace, lanes).run();
}

}  // namespace shmtrace::ftrace
