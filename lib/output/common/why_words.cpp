#include "output/common/why_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"

namespace shmtrace::output {
namespace {

using analysis::Condition;
using analysis::FieldKind;
using analysis::Finding;
using analysis::Remark;

bool is_set(const analysis::FieldValue& value) noexcept { return value.index() != 0; }

std::string place_text(const analysis::Place& place) { return place.from + " -> " + place.to; }

std::string time_text(const model::TimeScale& scale, std::uint64_t tsc) {
  const std::int64_t ns = scale.offset_ns(tsc);
  return offset_text(ns, std::min<std::uint64_t>(std::abs(ns / 10), kNsPerSecond / 10));
}

/// "owner Nvme5", "size 65536 or more", "from 1.2 s to 1.4 s"
std::string condition_text(const Condition& condition, const model::TimeScale& scale) {
  if (condition.kind == FieldKind::times) {
    return fmt::format("{} {} times or more", condition.event, analysis::text_of(condition.min));
  }
  if (condition.kind == FieldKind::tsc) {
    const auto time = [&](const analysis::FieldValue& value) {
      return time_text(scale, std::get<std::uint64_t>(value));
    };
    if (!is_set(condition.min)) return "before " + time(condition.max);
    if (!is_set(condition.max)) return "after " + time(condition.min);
    return "between " + time(condition.min) + " and " + time(condition.max);
  }
  const std::string name = condition.field + " ";
  if (is_set(condition.equals)) {
    return name + analysis::text_of(condition.equals) +
           (condition.word.empty() ? "" : " (" + condition.word + ")") +
           (condition.process != 0 ? fmt::format(" of process {}", condition.process) : "");
  }
  if (!is_set(condition.min)) return name + analysis::text_of(condition.max) + " or less";
  if (!is_set(condition.max)) return name + analysis::text_of(condition.min) + " or more";
  return name + analysis::text_of(condition.min) + " to " + analysis::text_of(condition.max);
}

bool is_of_inner_layer(const Condition& condition, const Finding& finding) {
  return condition.layer && condition.layer->type != finding.root;
}

/// "whose bdev_io has owner Nvme5 and that began after 1.2 s"
std::string clauses_of(const Finding& finding, const model::TimeScale& scale) {
  std::vector<std::string> clauses;
  for (const Condition& condition : finding.where) {
    const std::string lead = condition.kind == FieldKind::times   ? "that write "
                             : condition.kind == FieldKind::tsc   ? "that began "
                             : condition.kind == FieldKind::lcore ? "on "
                             : is_of_inner_layer(condition, finding)
                                 ? "whose " + condition.layer->type.title + " has "
                                 : "with ";
    const bool comes_first = lead == "with " || lead == "on ";
    clauses.insert(comes_first ? clauses.begin() : clauses.end(),
                   lead + condition_text(condition, scale));
  }
  return join(clauses, " and ");
}

/// "9 times, every 104 ms"
std::string recurrence_text(const analysis::Episodes& episodes) {
  return (episodes.count == 1 ? "once" : fmt::format("{} times", episodes.count)) +
         (episodes.every_ns ? ", every " + format_duration(*episodes.every_ns) : "");
}

std::string standstill_sentence(const Finding& finding, const model::TimeScale& scale) {
  std::uint64_t longest = 0;
  for (const analysis::Episodes::Span& span : finding.episodes.longest) {
    longest = std::max(longest, span.end_tsc - span.start_tsc);
  }
  const bool is_one = !finding.where.empty();
  return fmt::format(
      "{} {} {}, for {}{}, while requests waited in {}.",
      is_one ? "L" + condition_text(finding.where[0], scale).substr(1) : "Several threads",
      finding.kind == Finding::Kind::stall ? "stalled"
      : is_one                             ? "was silent"
                                           : "were silent",
      recurrence_text(finding.episodes), finding.episodes.count == 1 ? "" : "up to ",
      format_duration(scale.ns(longest)), place_text(*finding.place));
}

std::string when_text(const analysis::Episodes& episodes, const model::TimeScale& scale) {
  std::vector<analysis::Episodes::Span> spans = episodes.longest;
  std::ranges::stable_sort(spans, std::greater(),
                           [](const auto& span) { return span.end_tsc - span.start_tsc; });
  std::vector<std::string> times;
  for (const analysis::Episodes::Span& span : spans) {
    if (times.size() < 3) times.push_back(time_text(scale, span.start_tsc));
  }
  if (times.size() <= 1) return "At " + join(times, "") + ".";
  return "The longest at " + times[0] + ", then at " + join(std::span(times).subspan(1), " and ") +
         ".";
}

std::string few_sentence(const Remark& remark) {
  if (!remark.root) {
    return "Cannot tell: no request is complete. Record with the tracepoints that begin and end "
           "them.";
  }
  if (remark.is_aside) {
    return fmt::format("Too few to tell: {} has {} of the {} requests that it takes.",
                       title_of({*remark.root}), remark.complete,
                       analysis::Diagnosis::kLeastRequests);
  }
  return fmt::format(
      "Cannot tell for {}: it takes {} complete requests, and there {} {}. {}",
      title_of({*remark.root}), analysis::Diagnosis::kLeastRequests,
      remark.complete == 1 ? "is" : "are", remark.complete,
      remark.cut > remark.complete
          ? fmt::format("Gaps cut {}; record with larger rings.", remark.cut)
          : "Record for longer, or name an inner type with " + spelled(Setting::object_type) + ".");
}

}  // namespace

std::string title_of(const analysis::LayerName& layer) {
  analysis::Layer named;
  named.type = layer.type;
  named.parent = layer.parent;
  return layer_title(named);
}

std::string rough_percent(double part) {
  if (part > 0 && part < 0.0005) return "under 0.1%";
  return fmt::format("{:.{}f}%", 100 * part, part > 0 && part < 0.0095 ? 1 : 0);
}

std::string offset_text(std::int64_t ns, std::uint64_t precision_ns) {
  const auto size = std::max(std::abs(static_cast<double>(ns)), static_cast<double>(precision_ns));
  const auto [unit, name] = size >= 1e9   ? std::pair(1e9, "s")
                            : size >= 1e6 ? std::pair(1e6, "ms")
                                          : std::pair(1e3, "us");
  const double step = std::max(static_cast<double>(precision_ns) / 100, 1.0);
  const int decimals = std::max(static_cast<int>(std::ceil(std::log10(unit / step) - 1e-9)), 0);
  return fmt::format("{:.{}f} {}", static_cast<double>(ns) / unit, decimals, name);
}

std::string tail_sentence(const analysis::Tail& tail) {
  return fmt::format("{}: {} of {} took over {}; the median is {}.", title_of({tail.type}),
                     tail.tail_count == 0 ? "none" : fmt::format("the slowest {}", tail.tail_count),
                     tail.count, format_duration(tail.threshold_ns), format_duration(tail.p50_ns));
}

std::string finding_sentence(const Finding& finding, const model::TimeScale& scale) {
  const std::string place = place_text(*finding.place);
  switch (finding.kind) {
    case Finding::Kind::stall:
    case Finding::Kind::silence:
      return standstill_sentence(finding, scale);
    case Finding::Kind::blocking:
      return fmt::format("Requests waited in {} behind one {}, which was slow in {}.", place,
                         clauses_of(finding, scale), place_text(finding.leader_place.value()));
    case Finding::Kind::burst:
      return fmt::format(
          "Requests came in a burst {}, and queued in {}: {} or more began within the tail's "
          "latency, where {} are usual.",
          recurrence_text(finding.episodes), place, finding.least_arrivals, finding.usual_arrivals);
    default:
      return fmt::format("Requests {} are slow in {}.", clauses_of(finding, scale), place);
  }
}

std::string comparison_sentence(const Finding& finding) {
  return fmt::format("{} of the tail {}, against {} of the rest; {} there, against {}.",
                     rough_percent(finding.prevalence.tail),
                     finding.kind <= Finding::Kind::burst ? "waited then" : "has this",
                     rough_percent(finding.prevalence.rest), format_duration(finding.marked_ns),
                     format_duration(finding.unmarked_ns));
}

std::vector<std::string> finding_details(const Finding& finding, const model::TimeScale& scale) {
  std::vector<std::string> lines;
  if (finding.kind <= Finding::Kind::burst) lines.push_back(when_text(finding.episodes, scale));
  const std::string kernel = describe(finding.kernel);
  if (!kernel.empty()) {
    lines.push_back(fmt::format("Kernel, over {} in all: {}.",
                                format_duration(finding.kernel.duration_ns), kernel));
  } else if (finding.kind == Finding::Kind::silence) {
    lines.back() += " With no heartbeat, the trace cannot say whether it was running.";
  } else if (finding.kind == Finding::Kind::stall) {
    lines.back() += " For the cause, record with " + spelled(Setting::kernel) + ".";
  }
  std::vector<std::string> others;
  for (const auto& [condition, prevalence] : finding.also) {
    others.push_back(
        fmt::format("{}{} ({} of the tail, {} of the rest)",
                    is_of_inner_layer(condition, finding) ? condition.layer->type.title + " " : "",
                    condition_text(condition, scale), rough_percent(prevalence.tail),
                    rough_percent(prevalence.rest)));
  }
  if (!others.empty()) lines.push_back("Also: " + join(others, "; ") + ".");
  return lines;
}

std::string remark_sentence(const Remark& remark) {
  if (remark.kind == Remark::Kind::few) return few_sentence(remark);
  if (remark.kind == Remark::Kind::left_out) return "Left out: " + remark.what + ".";
  if (remark.kind == Remark::Kind::loss) {
    return fmt::format(
        "Cannot tell all for {}: the trace lost {}, and gaps cut {} of {} requests, the slow ones "
        "first. Record with larger rings or fewer tracepoints.",
        title_of({remark.root.value()}), counted(remark.lost_events, "event"), remark.cut,
        remark.cut + remark.complete);
  }
  const std::string start = fmt::format(
      "{} lies in {}{}", rough_percent(remark.share), place_text(remark.place.value()),
      remark.visitors < 0.5 ? ", which " + rough_percent(remark.visitors) + " of requests pass"
                            : "");
  if (remark.kind == Remark::Kind::queue) {
    return fmt::format(
        "{}, where several waited at once {}, and nothing in the trace says for what.", start,
        recurrence_text(remark.episodes));
  }
  return start + (remark.kind == Remark::Kind::spread
                      ? ", as a little more time for many requests."
                      : ", and nothing in the trace marks the requests that have it.");
}

std::string verdict_sentence(const analysis::Diagnosis& diagnosis, const analysis::Tail& tail) {
  const bool is_lossy = std::ranges::any_of(diagnosis.remarks, [&](const Remark& remark) {
    return remark.kind == Remark::Kind::loss && remark.root == tail.type;
  });
  return is_lossy ? "No cause found in what is left of the trace." : "No cause found.";
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("@%+=:,./_-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool is_printable = escaped(text) == text;
  std::string word = is_printable ? "'" : "$'";
  for (const char letter : text) {
    if (is_printable) {
      word += letter == '\'' ? "'\\''" : std::string(1, letter);
    } else {
      const auto byte = static_cast<unsigned char>(letter);
      word += is_plain(byte) ? std::string(1, letter) : fmt::format("\\x{:02x}", byte);
    }
  }
  return word + "'";
}

std::string example_command(const std::string& dump_command,
                            const analysis::Excess::Example& example) {
  return dump_command + " " + spelled(Setting::object) + " " + shell_word(example.handle);
}

}  // namespace shmtrace::output
