#include "formats/ftrace/text/graph_line.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::ftrace {
namespace {

using StepKind = GraphStep::Kind;

bool take_bar(Scanner& in) noexcept {
  in.blanks();
  return in.take('|');
}

std::optional<std::uint32_t> take_graph_cpu(Scanner& in) noexcept {
  Scanner ahead = in;
  ahead.blanks();
  std::uint64_t cpu = 0;
  if (!ahead.number(cpu, model::kMaxCpus - 1) || !ahead.take(')')) return std::nullopt;
  in = ahead;
  return static_cast<std::uint32_t>(cpu);
}

/// A name, a dash and an id, and then `end`, which is taken too.
std::optional<Task> take_graph_task(Scanner& in, std::string_view end) noexcept {
  constexpr std::size_t kLongestName = 16;
  const std::string_view text = unindented(in.rest());
  const std::string_view front = text.substr(0, kLongestName + 1);
  for (std::size_t dash = front.find('-'); dash < front.size(); dash = front.find('-', dash + 1)) {
    Scanner ahead(text.substr(dash + 1));
    std::uint64_t id = 0;
    if (!ahead.number(id, UINT32_MAX)) continue;
    ahead.blanks();
    if (end.empty() ? !ahead.at_end() : !ahead.take(end)) continue;
    in = ahead;
    return Task{text.substr(0, dash), static_cast<std::uint32_t>(id)};
  }
  return std::nullopt;
}

/// The column may be blank. Returns false if there is none.
bool take_duration(Scanner& in, std::optional<std::uint64_t>& duration) noexcept {
  Scanner ahead = in;
  ahead.take_while([](char mark) { return std::string_view(" \t+!#*@$").find(mark) < 8; });
  std::optional<std::uint64_t> found;
  if (std::uint64_t whole = 0; ahead.number(whole, UINT64_MAX / 2000)) {
    found = whole * 1000 + (ahead.take('.') ? ahead.fraction(1000) : 0);
    ahead.blanks();
    if (!ahead.take("us")) return false;
  }
  if (!take_bar(ahead)) return false;
  duration = found;
  in = ahead;
  return true;
}

/// The column that the latency-format option adds. Before Linux 5.1 no bar follows it.
void skip_graph_flags(Scanner& in) noexcept {
  Scanner ahead = in;
  ahead.blanks();
  if (ahead.dotted_name().size() < 4) return;
  Scanner further = ahead;
  if (take_bar(further)) {
    in = further;
  } else if (std::optional<std::uint64_t> duration; take_duration(further, duration)) {
    in = ahead;
  }
}

/// "5012.340000 |", or the latency tracers' "12 us |", which only the CPU's column tells from a
/// duration.
void take_graph_stamp(Scanner& in, Stamp& stamp) noexcept {
  Scanner ahead(unindented(in.rest()));
  Stamp found;
  if (!take_stamp(ahead, found)) return;
  const bool is_relative = found.form == Stamp::Form::count && ahead.take(" us");
  // Under every clock the kernel prints these times as seconds.
  if ((!is_relative && found.form != Stamp::Form::seconds) || !take_bar(ahead)) return;
  if (is_relative) {
    Scanner further = ahead;
    if (found.value > UINT64_MAX / 1000 || !take_graph_cpu(further)) return;
    found = {Stamp::Form::relative, found.value * 1000};
  }
  stamp = found;
  in = ahead;
}

/// The kernel prints no arguments, or with funcgraph-args each as "name=value".
bool are_graph_arguments(std::string_view text) noexcept {
  Scanner in(text);
  return text.starts_with(')') || text.starts_with("0x") || (!in.name().empty() && in.take('='));
}

bool read_call(std::string_view text, GraphStep& step) noexcept {
  Scanner in(text);
  if (in.take("/*")) {
    step.is_unclosed = text.size() < 4 || !text.ends_with("*/");
    if (!step.is_unclosed) text.remove_suffix(2);
    step.kind = StepKind::comment;
    step.text = trim(text.substr(2));
    return true;
  }
  if (in.take('}')) {
    step.kind = StepKind::exit;
    in.blanks();
    if (!in.take("/* ")) return in.at_end() || in.peek() == '(';
    step.text = in.word();
    in.blanks();
    if (step.text.find('=') != std::string_view::npos) step.text = {};  // Only a return value.
    return true;
  }
  step.text = in.take_while([](char letter) { return is_name_letter(letter) || letter == '.'; });
  if (in.take(" [") && (in.name().empty() || !in.take(']'))) return false;  // Its module.
  if (step.text.empty() || !in.take('(') || !are_graph_arguments(in.rest())) return false;
  const std::size_t opens = in.rest().find(") {");
  step.kind = opens != std::string_view::npos ? StepKind::entry : StepKind::leaf;
  return step.kind == StepKind::entry || in.rest().find(");") != std::string_view::npos;
}

}  // namespace

std::optional<GraphStep> parse_graph_step(std::string_view text) noexcept {
  GraphStep step;
  const std::string_view arrow = unindented(text);
  if (arrow.starts_with("==========>") || arrow.starts_with("<==========")) return step;
  Scanner in(text);
  const std::size_t margin = take_duration(in, step.duration) ? 2 : 1;
  step.depth = static_cast<std::uint32_t>((std::max(in.blanks(), margin) - margin) / 2);
  if (!read_call(in.rest(), step)) return std::nullopt;
  return step;
}

std::optional<GraphLine> parse_graph_line(std::string_view line) noexcept {
  GraphLine graph;
  Scanner in(line);
  take_graph_stamp(in, graph.stamp);
  const std::optional<std::uint32_t> cpu = take_graph_cpu(in);
  graph.cpu = cpu.value_or(0);
  graph.task = take_graph_task(in, "|");
  const bool has_place = cpu || graph.task || graph.stamp.form != Stamp::Form::absent;
  // C has bars too, so a line needs a column that the kernel would print.
  std::optional<std::uint64_t> duration;
  if (Scanner ahead = in; !has_place && !take_duration(ahead, duration)) return std::nullopt;
  if (has_place) skip_graph_flags(in);
  const std::optional<GraphStep> step = parse_graph_step(in.rest());
  if (!step) return std::nullopt;
  const bool is_timed = step->kind == StepKind::leaf || step->kind == StepKind::exit;
  if (!has_place && is_timed && !duration) return std::nullopt;
  graph.step = *step;
  return graph;
}

std::optional<GraphStep> parse_graph_fields(std::string_view text, GraphStep::Kind kind) {
  GraphStep step;
  step.kind = kind;
  std::optional<std::uint64_t> depth;
  std::optional<std::uint64_t> called;
  std::optional<std::uint64_t> returned;
  for (Scanner in(text); !in.at_end(); in.blanks()) {
    if (in.peek() == '(' && !in.word().empty()) continue;  // The same number in decimal.
    const std::string_view key = in.name();
    if (!in.take('=')) return std::nullopt;
    const std::string_view value = in.word();
    const auto number = parse_unsigned(value, value.starts_with("0x") ? 16 : 10);
    if (key == "func") step.text = value;
    if (key == "depth") depth = number;
    if (key == "calltime") called = number;
    if (key == "rettime") returned = number;
  }
  if (step.text.empty() || !depth || *depth > UINT16_MAX) return std::nullopt;
  step.depth = static_cast<std::uint32_t>(*depth);
  if (called && returned && *returned >= *called) step.duration = *returned - *called;
  return step;
}

std::optional<SwitchBanner> parse_switch_banner(std::string_view line) noexcept {
  Scanner in(line);
  const std::optional<std::uint32_t> cpu = take_graph_cpu(in);
  const std::optional<Task> from = cpu ? take_graph_task(in, "=>") : std::nullopt;
  const std::optional<Task> to = from ? take_graph_task(in, "") : std::nullopt;
  if (!cpu || !from || !to) return std::nullopt;
  return SwitchBanner{*cpu, *from, *to};
}

}  // namespace shmtrace::ftrace
