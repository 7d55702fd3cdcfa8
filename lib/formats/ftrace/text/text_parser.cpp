#include "formats/ftrace/text/text_parser.hpp"

#include <algorithm>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/text/event_writer.hpp"
#include "formats/ftrace/text/patterns.hpp"
#include "formats/ftrace/text/stack_text.hpp"
#include "formats/ftrace/text/wrapping.hpp"

namespace shmtrace::ftrace {
namespace {

constexpr std::string_view kDumpHeading = "Dumping ftrace buffer";

class TextParser {
 public:
  TextParser(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes)
      : file_(file), trace_(trace), lanes_(lanes), lines_(file), out_(file, clock, trace, lanes) {}

  void run() {
    while (const auto line = lines_.next()) {
      if (!take_line(*line)) count_unread(*line, lines_.reader().number());
    }
    finish_open(false);
    if (unread_ == 0) return;
    trace_.problems().damage(file_.name() + ": skipped " + std::to_string(unread_) +
                             (unread_ == 1 ? " line that is not ftrace text, "
                                           : " lines that are not ftrace text; the first is ") +
                             first_unread_);
  }

 private:
  /// An event that the next lines may add to.
  struct Open {
    enum class Kind : std::uint8_t {
      none,
      message,  ///< It has been written, and is replaced if it has more lines.
      pairs,    ///< The same, but it looks like a tracepoint's, so it takes more evidence.
      stack,
    };
    Kind kind = Kind::none;
    bool takes_frames = false;  ///< As perf prints them, under any event.
    bool is_comment = false;
    EventLine at;
    std::string task_name, name, text;
    std::vector<std::pair<std::string, std::uint64_t>> more;  ///< Lines and their numbers.
  };

  void count_unread(std::string_view line, std::uint64_t number) {
    constexpr std::size_t kQuotedBytes = 120;
    if (unread_++ != 0) return;
    first_unread_ = "line " + std::to_string(number) + ": " +
                    in_quotes(unindented(line).substr(0, kQuotedBytes));
  }

  bool take_line(std::string_view line) {
    EventLine event;
    if (line.starts_with(' ') && parse_event_line(line, event)) [[likely]]
      return take_event(event);
    const BareLine bare = without_prefix(line);
    line = bare.text;
    is_in_dump_ = is_in_dump_ || bare.is_from_log;
    if (parse_event_line(line, event)) return take_event(event);
    if (take_frame(line)) return true;
    if (const auto graph = parse_graph_line(line)) return take_graph_line(*graph);
    if (parse_perf_line(line, event)) return take_perf_event(event);
    if (take_bookkeeping(line)) return true;
    if (take_more_of_message(line)) return true;
    if (!line.empty()) finish_open(false);
    if (says_nothing(line)) return true;
    // What is above the first event is a title, and a log or a page has other things to say.
    return (!lanes_.has_events() || bare.is_from_log || lines_.is_page()) && !has_timestamp(line);
  }

  bool take_bookkeeping(std::string_view line) {
    if (const auto loss = parse_loss_line(line)) {
      lose(*loss);
    } else if (const auto banner = parse_switch_banner(line)) {
      out_.calls().switch_task(*banner);
    } else if (const auto counts = parse_buffer_counts(line)) {
      note_overwritten(*counts);
    } else if (line.ends_with(" buffer started ####")) {
      if (!has_counts_) lanes_.lose_oldest(0);
    } else if (unindented(line).starts_with("# tracer: ")) {
      finish_open(false);
      out_.begin_section();
      is_in_dump_ = false;
      may_lack_callers_ = unindented(line) == "# tracer: function";
    } else if (unindented(line).starts_with(kDumpHeading)) {
      is_in_dump_ = true;
    } else {
      return false;
    }
    return true;
  }

  void lose(const LossLine& loss) {
    finish_open(true);
    lanes_.lose(loss);
    out_.calls().forget();
  }

  void note_overwritten(const BufferCounts& counts) {
    if (counts.overwritten == 0) return;
    has_counts_ = true;
    lanes_.lose_oldest(counts.cpus == 1 ? counts.overwritten : 0);
    trace_.info().add_note("the kernel overwrote its " + std::to_string(counts.overwritten) +
                           " oldest events; a larger buffer_size_kb keeps more");
  }

  bool begin_line(Stamp& stamp) {
    if (open_.kind != Open::Kind::none || open_.takes_frames) finish_open(true);
    // A dump has the layout of the latency format, but counts from the clock's own start.
    if (is_in_dump_ && stamp.form == Stamp::Form::relative) stamp.form = Stamp::Form::seconds;
    return out_.place(stamp);
  }

  bool take_event(EventLine& event) { return begin_line(event.stamp) && take_body(event); }

  bool take_perf_event(EventLine& event) {
    if (Scanner in(event.body); in.take("PERF_RECORD_")) {
      std::uint64_t count = 0;
      if (in.take("LOST lost ") && in.number(count)) lose({event.cpu, count});
      return true;
    }
    if (!take_event(event)) return false;
    if (open_.kind == Open::Kind::none) remember(event);
    open_.takes_frames = true;
    return true;
  }

  bool take_graph_line(const GraphLine& graph) {
    EventLine at{graph.task ? *graph.task : out_.calls().task_on(graph.cpu), graph.cpu, graph.stamp,
                 graph.step.text};
    if (!begin_line(at.stamp)) return false;
    if (graph.step.kind != GraphStep::Kind::comment) return out_.add_step(at, graph.step);
    Scanner in(at.body);
    const bool is_named = !in.name().empty() && in.take(": ");
    if (!(is_named ? take_body(at) : take_unnamed(at) || add_text(at, kMarker, at.body)))
      return false;
    open_.is_comment = true;
    if (!graph.step.is_unclosed && open_.kind != Open::Kind::stack) open_.kind = Open::Kind::none;
    return true;
  }

  bool take_body(const EventLine& event) {
    Scanner in(event.body);
    std::string_view name = in.dotted_name();
    if (name.empty() || is_digit(name[0]) || !in.take(':')) [[unlikely]] {
      // The kernel prints the caller of trace_printk by its address, offset or module, on request.
      return take_unnamed(event) || take_printk(event) || take_call_without_caller(event);
    }
    const std::string_view padded = in.rest();
    in.blanks();
    if (is_same(name, "print") && in.take(kMarker) && in.take(':')) {
      name = kMarker;
      in.blanks();
    } else if (is_same(name, "funcgraph_entry") || is_same(name, "funcgraph_exit")) {
      const auto kind = name == "funcgraph_exit" ? GraphStep::Kind::exit : GraphStep::Kind::entry;
      std::optional<GraphStep> step = parse_graph_fields(in.rest(), kind);
      if (!step) step = parse_graph_step(padded);
      if (step && step->kind != GraphStep::Kind::comment) return out_.add_step(event, *step);
    } else if (name.ends_with("_stack") && begin_stack(event, in.rest())) {
      return true;
    }
    return add_text(event, name, in.rest());
  }

  /// "0xffffffffc0a01234: text", "f+0x1c/0x90 [nvme]: text"
  bool take_printk(const EventLine& event) {
    Scanner in(event.body);
    const std::string_view name = in.dotted_name();
    if (in.take("+0x"))
      in.take_while([](char each) { return is_name_letter(each) || each == '/'; });
    if (in.take(" [") && (in.name().empty() || !in.take(']'))) return false;
    if (name.empty() || !in.take(':')) return false;
    return add_text(event, name, unindented(in.rest()));
  }

  /// As the option noprint-parent has it. Anywhere else, a lone name is a line that was cut.
  bool take_call_without_caller(const EventLine& event) {
    return may_lack_callers_ && is_name_letter(event.body.front()) &&
           add_text(event, "function", "ip=" + std::string(event.body));
  }

  /// The lines of tracers, system calls and stack traces do not start with "name:".
  bool take_unnamed(const EventLine& event) {
    Scanner in(event.body);
    const std::string_view word = in.dotted_name();
    const std::string_view rest = in.rest();
    if (word.starts_with("sys_") && rest.starts_with('(') && rest.ends_with(')')) {
      return add_text(event, "sys_enter_" + std::string(word.substr(4)),
                      rest.substr(1, rest.size() - 2));
    }
    if (word.starts_with("sys_") && rest.starts_with(" -> "))
      return add_text(event, "sys_exit_" + std::string(word.substr(4)), rest.substr(4));
    if (event.body.starts_with('#') || (!word.empty() && is_digit(word[0]))) {
      const std::string_view name = event_of_tracer_line(event.body, tracer_text_);
      if (!name.empty()) return out_.add_text(event, name, tracer_text_);
    }
    if (!word.empty() && rest.find(" <-") != std::string_view::npos) {
      may_lack_callers_ = false;
      const bool repeats = rest.ends_with(')') && rest.find(" (repeats: ") != rest.npos;
      return add_text(event, repeats ? "func_repeats" : "function", event.body);
    }
    return begin_stack(event, event.body);
  }

  bool add_text(const EventLine& at, std::string_view name, std::string_view text) {
    if (!out_.add_text(at, name, text)) return false;
    if (out_.wording() == Wording::fixed) return true;
    remember(at);
    if (text.ends_with("=STACK:")) [[unlikely]] {  // A synthetic event's field, with frames below.
      open_stack("kernel_stack");
      return true;
    }
    open_.kind = out_.wording() == Wording::free ? Open::Kind::message : Open::Kind::pairs;
    open_.name = name;
    open_.text = text;
    return true;
  }

  void remember(const EventLine& at) {
    open_.task_name = at.task.name;
    open_.at = at;
    open_.at.task.name = open_.task_name;
    open_.is_comment = false;
  }

  bool begin_stack(const EventLine& event, std::string_view text) {
    const bool is_users = text.starts_with("<user stack trace");
    if (!is_users && !text.starts_with("<stack trace")) return false;
    remember(event);
    open_stack(is_users ? "user_stack" : "kernel_stack");
    return true;
  }

  void open_stack(std::string_view name) {
    open_.kind = Open::Kind::stack;
    open_.name = name;
    open_.text.clear();
  }

  bool take_frame(std::string_view line) {
    std::optional<std::string_view> frame;
    if (open_.takes_frames && open_.more.empty()) frame = parse_perf_frame(line);
    if (frame && open_.kind != Open::Kind::stack) open_stack("kernel_stack");
    if (Scanner in(unindented(line)); open_.kind == Open::Kind::stack && in.take("=> "))
      frame = trim(in.rest());
    if (frame && open_.text.size() < kMaxLineBytes)
      open_.text.append(open_.text.empty() ? "" : " <- ").append(*frame);
    return frame.has_value();
  }

  bool take_more_of_message(std::string_view line) {
    constexpr std::size_t kMostLines = 256;
    if (open_.kind != Open::Kind::message && open_.kind != Open::Kind::pairs) return false;
    if (open_.more.size() == kMostLines) return false;
    if (!line.empty()) {
      if (has_timestamp(line) || says_nothing(line)) return false;
      Scanner in(line);
      const bool goes_on = in.blanks() != 0 || (!in.name().empty() && in.take('='));
      if (open_.kind == Open::Kind::pairs && !goes_on && !open_.is_comment) return false;
    }
    open_.more.emplace_back(line, lines_.reader().number());
    return true;
  }

  /// Unless the trace goes on, a blank line may as well part it from the prose below.
  void finish_open(bool goes_on) {
    const Open::Kind kind = std::exchange(open_.kind, Open::Kind::none);
    open_.takes_frames = false;
    if (kind == Open::Kind::stack) out_.add_text(open_.at, open_.name, open_.text);
    if (open_.more.empty()) return;
    bool is_over = !goes_on && kind == Open::Kind::pairs && !open_.is_comment;
    std::size_t length = 0;
    for (const auto& [line, number] : open_.more) {
      is_over = is_over || (!goes_on && line.empty());
      if (is_over && !line.empty()) count_unread(line, number);
      if (is_over) continue;
      open_.text.append("\n").append(line);
      if (!line.empty()) length = open_.text.size();
    }
    open_.more.clear();
    std::string_view text(open_.text.data(), length);
    if (open_.is_comment && text.ends_with("*/")) text = trim(text.substr(0, text.size() - 2));
    if (length != 0) out_.replace_text(open_.at, open_.name, text);
  }

  const File& file_;
  model::Source& trace_;
  CpuLanes& lanes_;
  TraceLines lines_;
  EventWriter out_;
  Open open_;
  std::string tracer_text_;
  bool has_counts_ = false;
  bool is_in_dump_ = false;
  bool may_lack_callers_ = false;
  std::uint64_t unread_ = 0;
  std::string first_unread_;
};

}  // namespace

bool is_text(const File& file) {
  constexpr std::uint64_t kJudgedBytes = 1 << 20;
  // A log may hold days of other messages before its dump.
  constexpr std::uint64_t kJudgedLogBytes = 1 << 28;
  TraceLines lines(file);
  std::uint64_t most_bytes = lines.is_page() ? UINT64_MAX : kJudgedBytes;
  for (auto line = lines.next(); line && lines.reader().bytes_read() <= most_bytes;
       line = lines.next()) {
    const BareLine bare = without_prefix(*line);
    const std::string_view text = unindented(bare.text);
    if (EventLine event; parse_event_line(bare.text, event) || parse_graph_line(bare.text) ||
                         parse_perf_line(bare.text, event) || parse_loss_line(bare.text) ||
                         text.starts_with("# tracer: ") || text.starts_with(kDumpHeading)) {
      return true;
    }
    if (bare.is_from_log) most_bytes = std::max(most_bytes, kJudgedLogBytes);
    if (is_stack_heading(text)) {
      throw Error(file.name() + " is the kernel's stack_trace, which has no events; read it with " +
                  "`shmtrace stack " + spelled(Setting::file) + " " + file.name() + "`");
    }
  }
  return false;
}

void parse_text(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes) {
  TextParser(file, clock, trace, lanes).run();
}

}  // namespace shmtrace::ftrace
