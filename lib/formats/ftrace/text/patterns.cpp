#include "formats/ftrace/text/patterns.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/strings.hpp"

namespace shmtrace::ftrace {
namespace {

/// Far more than two task names can need, and a bound on what a made-up line costs.
constexpr int kMostTries = 256;

bool convert_result(Field& field) {
  constexpr std::uint64_t kLeastErrorIn32Bits = 0xffff'f001;
  const std::optional<std::uint64_t> bits = parse_unsigned(field.text, 16);
  if (!bits || !field.text.starts_with("0x")) return false;
  field.type = FieldType::integer;
  field.number = *bits;
  if (*bits >= kLeastErrorIn32Bits && *bits <= UINT32_MAX) field.number |= ~std::uint64_t{0} << 32;
  return true;
}

bool convert_fraction(Field& field) {
  constexpr std::uint64_t kScale = 1'000'000;
  Scanner in(field.text);
  std::uint64_t whole = 0;
  if (!in.number(whole, UINT32_MAX) || !in.take('.')) return false;
  field.type = FieldType::fraction;
  field.number = std::bit_cast<std::uint64_t>(
      static_cast<double>(whole * kScale + in.fraction(kScale)) / static_cast<double>(kScale));
  return in.at_end();
}

bool convert(char kind, Field& field) {
  if (kind == 's') return true;
  if (kind == 'w') return field.text.find(' ') == std::string_view::npos;
  if (kind == 'x') return convert_result(field);
  if (kind == 'f') return convert_fraction(field);
  const bool is_named = (kind == 'R' && find_named(field, FieldType::irq_result)) ||
                        (kind == 'S' && (find_named(field, FieldType::task_state) ||
                                         find_named(field, FieldType::old_task_state)));
  if (!is_named) find_type(field);
  return true;
}

constexpr std::string_view kSentRequests =
    "block_rq_insert block_rq_issue block_rq_merge block_io_start block_io_done";
constexpr std::string_view kReturnedRequests =
    "block_rq_complete block_rq_requeue block_rq_error block_rq_abort";
constexpr std::string_view kWakeups = "sched_wakeup sched_wakeup_new sched_waking";

/// Each is from the event's TP_printk, or from the plugin of trace-cmd and perf that replaces it.
constexpr auto kPatterns = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"sched_switch",
     "prev_comm={s prev_comm} prev_pid={d prev_pid} prev_prio={d prev_prio} prev_state={S "
     "prev_state} ==> next_comm={s next_comm} next_pid={d next_pid} next_prio={d next_prio}"},
    {"sched_switch",
     "{s prev_comm}:{d prev_pid} [{d prev_prio}] {S prev_state} ==> {s next_comm}:{d next_pid} "
     "[{d next_prio}]"},
    {kWakeups, "comm={s comm} pid={d pid} prio={d prio} target_cpu={d target_cpu}"},
    {kWakeups, "{s comm}:{d pid} [{d prio}] CPU:{d target_cpu}"},
    {kWakeups, "{s comm}:{d pid} [{d prio}] success={d success} CPU:{d target_cpu}"},
    {"nmi_handler", "{s handler}() delta_ns: {d delta_ns} handled: {d handled}"},
    {"irq_handler_entry", "irq={d irq} name={s name}"},
    {"irq_handler_exit", "irq={d irq} ret={R ret}"},
    {"softirq_entry softirq_exit softirq_raise", "vec={d vec} [action={s action}]"},
    {"ipi_entry ipi_exit", "({s reason})"},
    {"ipi_raise", "target_mask={w target_mask} ({s reason})"},
    {"workqueue_execute_*", "work struct {v work}: function {s function}"},
    {"function", "{s ip} <-- {s parent_ip}"},
    {"function", "{s ip} <-{s parent_ip}"},
    {"func_repeats", "{s ip} <-{s parent_ip} (repeats: {d count}, last_ts: {s last_ts})"},
    {"tracing_mark_write", "{s buf}"},
    {"kernel_stack user_stack", "{s caller}"},

    {"sys_enter", "NR {d id} ({s args})"},
    {"sys_exit", "NR {d id} = {d ret}"},
    {"sys_exit_*", "{x ret}"},

    {"irq_noise", "{s desc}:{d vector} start {w start} duration {d duration} ns"},
    {"softirq_noise", "{s action}:{d vector} start {w start} duration {d duration} ns"},
    {"thread_noise", "{s comm}:{d pid} start {w start} duration {d duration} ns"},
    {"nmi_noise", "start {w start} duration {d duration} ns"},
    {"sample_threshold", "start {w start} duration {d duration} ns interference {d interference}"},

    // Linux 6.11 added the priority.
    {kSentRequests, "{w dev} {w rwbs} {d bytes} ({s cmd}) {u sector} + {d nr_sector} [{s comm}]"},
    {kSentRequests,
     "{w dev} {w rwbs} {d bytes} ({s cmd}) {u sector} + {d nr_sector} {w ioprio} [{s comm}]"},
    {kReturnedRequests, "{w dev} {w rwbs} ({s cmd}) {u sector} + {d nr_sector} [{d error}]"},
    {kReturnedRequests,
     "{w dev} {w rwbs} ({s cmd}) {u sector} + {d nr_sector} {w ioprio} [{d error}]"},
    {"block_bio_complete block_rq_complete block_rq_requeue",
     "{w dev} {w rwbs} {u sector} + {d nr_sector} [{d error}]"},
    {"block_rq_complete block_rq_requeue", "{w dev} {w rwbs} {u sector} [{d error}]"},
    {"block_*", "{w dev} {w rwbs} {u sector} + {d nr_sector} [{s comm}]"},
    {"block_bio_remap block_rq_remap",
     "{w dev} {w rwbs} {u sector} + {d nr_sector} <- ({w old_dev}) {u old_sector}"},
    {"block_rq_remap",
     "{w dev} {w rwbs} {u sector} + {d nr_sector} <- ({w old_dev}) {u old_sector} {d nr_bios}"},
    {"block_split", "{w dev} {w rwbs} {u sector} / {u new_sector} [{s comm}]"},
    {"block_plug", "[{s comm}]"},
    {"block_unplug", "[{s comm}] {d nr_rq}"},
    {"block_touch_buffer block_dirty_buffer", "{w dev} sector={u sector} size={d size}"},
    // The blk tracer's, for what has no sectors.
    {"block_unplug", "{w dev} {w rwbs} [{s comm}] {d nr_rq}"},
    {"block_*", "{w dev} {w rwbs} [{s comm}]"},
    {"block_message", "{w dev} {w rwbs} {s text}"},

    {"wakeup",
     "{d prev_pid}:{d prev_prio}:{w prev_state} + [{d next_cpu}] {d next_pid}:{d next_prio}:{w "
     "next_state} {s next_comm}"},
    {"context_switch",
     "{d prev_pid}:{d prev_prio}:{w prev_state} ==> [{d next_cpu}] {d next_pid}:{d next_prio}:{w "
     "next_state} {s next_comm}"},
    {"hwlat", "#{d seqnum} inner/outer(us):{d inner}/{d outer} ts:{w ts}"},
    {"hwlat", "#{d seqnum} inner/outer(us):{d inner}/{d outer} ts:{w ts} count:{d count}"},
    {"hwlat", "#{d seqnum} inner/outer(us):{d inner}/{d outer} ts:{w ts} nmi-count:{d nmi_count}"},
    {"hwlat",
     "#{d seqnum} inner/outer(us):{d inner}/{d outer} ts:{w ts} count:{d count} nmi-count:{d "
     "nmi_count}"},
    {"hwlat",
     "#{d seqnum} inner/outer(us):{d inner}/{d outer} ts:{w ts} nmi-total:{d nmi_total} "
     "nmi-count:{d nmi_count}"},
    {"hwlat",
     "#{d seqnum} inner/outer(us):{d inner}/{d outer} ts:{w ts} count:{d count} nmi-total:{d "
     "nmi_total} nmi-count:{d nmi_count}"},
    {"osnoise",
     "{d runtime} {d noise} {f available} {d max_sample} {d hw_count} {d nmi_count} {d irq_count} "
     "{d softirq_count} {d thread_count}"},
    {"timerlat", "#{d seqnum} context {w context} timer_latency {d timer_latency} ns"},
});

/// The blk tracer prints a letter for the tracepoint that it was called from.
std::string_view event_of_blk_action(std::string_view action) {
  constexpr auto kActions =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"Q", "block_bio_queue"},
                                                                    {"M", "block_bio_backmerge"},
                                                                    {"F", "block_bio_frontmerge"},
                                                                    {"G", "block_getrq"},
                                                                    {"S", "block_sleeprq"},
                                                                    {"R", "block_rq_requeue"},
                                                                    {"D", "block_rq_issue"},
                                                                    {"C", "block_rq_complete"},
                                                                    {"P", "block_plug"},
                                                                    {"U", "block_unplug"},
                                                                    {"UT", "block_unplug"},
                                                                    {"I", "block_rq_insert"},
                                                                    {"X", "block_split"},
                                                                    {"B", "block_bio_bounce"},
                                                                    {"A", "block_bio_remap"},
                                                                    {"m", "block_message"}});
  for (const auto& [letters, event] : kActions) {
    if (letters == action) return event;
  }
  return {};
}

/// "8,0 Q WS 2048 + 8 [fio]", perhaps with a cgroup after the device. Takes both out of `text`.
std::string_view event_of_blk_line(std::string& text) {
  Scanner in(text);
  std::uint64_t number = 0;
  if (!in.number(number) || !in.take(',') || !in.number(number) || !in.take(' ')) return {};
  const std::size_t start = text.size() - in.rest().size();
  std::string_view event = event_of_blk_action(in.word());
  if (event.empty() && in.take(' ')) event = event_of_blk_action(in.word());
  if (event.empty() || !in.take(' ')) return {};
  text.erase(start, text.size() - in.rest().size() - start);
  return event;
}

}  // namespace

Pattern::Pattern(std::string_view events, std::string_view format) : events_(events) {
  std::size_t open = format.find('{');
  opening_ = format.substr(0, open);
  while (open != std::string_view::npos) {
    const std::size_t close = format.find('}', open);
    const std::size_t next = format.find('{', close);
    holes_.push_back({format[open + 1], format.substr(open + 3, close - open - 3),
                      format.substr(close + 1, next - close - 1)});
    open = next;
  }
}

bool Pattern::is_of(std::string_view event) const {
  for (Scanner in(events_); !in.at_end(); in.blanks()) {
    const std::string_view name = in.word();
    if (name.ends_with('*') ? event.starts_with(name.substr(0, name.size() - 1)) : event == name)
      return true;
  }
  return false;
}

bool Pattern::match(std::string_view text, Fields& fields) const {
  Scanner in(text);
  if (!in.take(opening_)) return false;
  fields.resize(holes_.size());
  int tries = kMostTries;
  return match_from(0, in.rest(), fields, tries);
}

bool Pattern::match_from(std::size_t index, std::string_view text, Fields& fields,
                         int& tries) const {
  for (; index < holes_.size() && (holes_[index].kind == 'd' || holes_[index].kind == 'u');
       ++index) {
    Scanner in(text);
    const bool has_sign = holes_[index].kind == 'd';
    Field& field = fields[index];
    field = {holes_[index].name, has_sign ? FieldType::integer : FieldType::large_integer};
    if (!(has_sign ? take_integer(in, field.number) : in.number(field.number)) ||
        !in.take(holes_[index].then)) {
      return false;
    }
    text = in.rest();
  }
  if (index == holes_.size()) return text.empty();
  const Hole& hole = holes_[index];
  // A task's name may hold what follows it, so each place where that occurs is tried.
  for (std::size_t end = hole.then.empty() ? text.size() : text.find(hole.then);
       end != std::string_view::npos && --tries > 0; end = text.find(hole.then, end + 1)) {
    fields[index] = {hole.name, FieldType::text, 0, text.substr(0, end)};
    if (!convert(hole.kind, fields[index])) return false;
    if (match_from(index + 1, text.substr(end + hole.then.size()), fields, tries)) return true;
  }
  return false;
}

std::vector<const Pattern*> patterns_of(std::string_view event) {
  static const std::vector<Pattern> all = [] {
    std::vector<Pattern> made;
    made.reserve(kPatterns.size());
    for (const auto& [events, format] : kPatterns) made.emplace_back(events, format);
    return made;
  }();
  std::vector<const Pattern*> found;
  for (const Pattern& pattern : all) {
    if (pattern.is_of(event)) found.push_back(&pattern);
  }
  return found;
}

std::string_view event_of_tracer_line(std::string_view body, std::string& text) {
  // Their numbers are padded to columns.
  text.clear();
  for (Scanner in(unindented(body)); !in.at_end(); in.blanks()) {
    if (!text.empty() && !text.ends_with(':')) text += ' ';
    text += in.word();
  }
  static const std::vector<std::pair<std::string_view, std::vector<const Pattern*>>> tracers = {
      {"timerlat", patterns_of("timerlat")},
      {"osnoise", patterns_of("osnoise")},
      {"hwlat", patterns_of("hwlat")},
      {"wakeup", patterns_of("wakeup")},
      {"context_switch", patterns_of("context_switch")}};
  Fields fields;
  for (const auto& [event, patterns] : tracers) {
    for (const Pattern* pattern : patterns) {
      if (pattern->match(text, fields)) return event;
    }
  }
  return event_of_blk_line(text);
}

}  // namespace shmtrace::ftrace
