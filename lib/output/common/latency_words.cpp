#include "output/common/latency_words.hpp"

#include <fmt/format.h>

#include <set>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::output {
namespace {

using model::Outcome;

/// The tracepoints with this role, of one type or of any, or their groups.
std::string list_tracepoints(const model::TraceInfo& info, catalog::Role role,
                             const catalog::NamedType* type,
                             std::string catalog::Description::*part, std::string_view separator) {
  constexpr std::size_t kMostNames = 8;
  std::vector<std::string> names;
  for (const catalog::Description& tracepoint : info.tracepoints) {
    if (tracepoint.role != role || (type != nullptr && tracepoint.object != *type)) continue;
    if (names.size() < kMostNames && std::ranges::count(names, tracepoint.*part) == 0) {
      names.push_back(tracepoint.*part);
    }
  }
  return join(names, separator);
}

std::string why_no_objects(const analysis::Latencies& latencies, const model::TraceInfo& info) {
  if (latencies.objects != 0 || latencies.has_unread_objects)
    return "no object matches the selection";
  const std::string groups =
      list_tracepoints(info, catalog::Role::begins, nullptr, &catalog::Description::group, ",");
  if (groups.empty()) {
    return info.path + " holds no objects, since none of its tracepoints begins one; " +
           std::string(info.rules->how_to_have_objects);
  }
  return fmt::format(
      "{} holds {}; the groups that have objects were probably off, so {}", info.path,
      latencies.events == 0 ? "no events" : counted(latencies.events, "event") + " but no objects",
      fmt::format(fmt::runtime(info.rules->how_to_enable_objects), fmt::arg("groups", groups)));
}

std::string why_none_complete(const analysis::Layer& layer, const model::TraceInfo& info) {
  const auto names = [&](catalog::Role role) {
    return list_tracepoints(info, role, &layer.type, &catalog::Description::name, " or ");
  };
  if (!layer.has_end) {
    return info.rules->has_guessed_ends
               ? "no tracepoint is known to end them; name one with " + spelled(Setting::ends)
               : "no tracepoint ends them; declare one with ends()";
  }
  const auto commonest =
      static_cast<Outcome>(std::ranges::max_element(layer.outcomes) - layer.outcomes.begin());
  switch (commonest) {
    case Outcome::cut:
      return "lost events or changed switches cut them; use larger rings";
    case Outcome::no_begin:
      return "their begins are missing; was " + names(catalog::Role::begins) +
             " switched off, filtered out or overwritten?";
    case Outcome::abandoned:
      return "they were freed without an answer, as at a disconnect";
    case Outcome::open:
      return "they were still in flight (see " + spelled(Setting::open_objects) + "), or " +
             names(catalog::Role::ends) + " was switched off";
    default:
      return "their ends are missing; was " + names(catalog::Role::ends) +
             " switched off or filtered out?";
  }
}

}  // namespace

std::string type_title(const analysis::TypeName& type) {
  return fmt::format("{}{}{} ({})", type.process_label, type.process_label.empty() ? "" : " ",
                     type.title, type.prefix);
}

std::string layer_title(const analysis::Layer& layer) {
  std::string title = type_title(layer.type);
  if (!layer.parent) return title;
  if (layer.parent->process_label != layer.type.process_label)
    return title + " under " + type_title(*layer.parent);
  if (layer.parent->number) return title + " under " + layer.parent->prefix;
  return fmt::format("{} under {} ({})", title, layer.parent->title, layer.parent->prefix);
}

std::string loss_remark(std::uint64_t lost_events, std::uint64_t gaps) {
  return fmt::format("the trace lost {} in {}; what happened there is not shown",
                     lost_events != 0 ? counted(lost_events, "event") : "events",
                     counted(gaps, "gap"));
}

std::string unmatched_waits_remark(std::uint64_t waits) {
  return counted(waits, "wait") + (waits == 1 ? " is" : " are") +
         " for an object that never appears: it had ended before the wait, began after the "
         "waiter's end, or was not traced";
}

std::string outcomes_text(const analysis::Breakdown& breakdown) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < breakdown.outcomes.size(); ++i) {
    if (i != 0 && breakdown.outcomes[i] == 0) continue;
    parts.push_back(fmt::format("{} {}", breakdown.outcomes[i],
                                static_cast<Outcome>(i) == Outcome::no_begin
                                    ? "without a begin"
                                    : model::kOutcomeNames[i]));
  }
  return join(parts, ", ");
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string details_text(const analysis::Timeline& timeline, const analysis::TimelineEvent& event) {
  const auto same = std::ranges::find(timeline.events, event.id, &analysis::TimelineEvent::id);
  std::vector<std::string> parts;
  if (!event.owner.empty() && (&*same == &event || same->owner != event.owner)) {
    parts.push_back(event.owner);
  }
  if (event.size != 0) parts.push_back(fmt::format("size={}", event.size));
  for (const analysis::NamedValue& argument : event.arguments) {
    parts.push_back(
        argument.name + "=" +
        (argument.word.empty() ? analysis::text_of(argument.value) : std::string(argument.word)));
  }
  return join(parts, " ");
}

std::vector<std::string> findings(const analysis::Timeline& timeline,
                                  const model::TimeScale& scale) {
  const analysis::Timeline::Wait& wait = timeline.longest_wait;
  const std::uint64_t wait_ns = scale.ns(wait.end_tsc - wait.start_tsc);
  const auto whole = static_cast<double>(std::max<std::uint64_t>(timeline.latency_ns, 1));
  const std::string from = wait.from + (wait.from_id != wait.to_id ? " of " + wait.from_id : "");
  std::vector<std::string> sentences = {
      fmt::format("{} ({}) passed between {} and {} of {}.", format_duration(wait_ns),
                  percent(static_cast<double>(wait_ns) / whole), from, wait.to, wait.to_id)};
  constexpr std::size_t kMostNamed = 6;
  std::vector<std::string> waits;
  for (const analysis::Timeline::Awaited& awaited : timeline.awaited) {
    if (waits.size() == kMostNamed) {
      waits.emplace_back("and more");
      break;
    }
    // A small one is the application's own count, and a large one an address or a key.
    const std::string value =
        awaited.object <= UINT32_MAX ? std::to_string(awaited.object) : hex(awaited.object);
    waits.push_back(fmt::format("{} waited for {} {} ({})", awaited.waiter, awaited.type.title,
                                value, awaited.name.id));
  }
  if (!waits.empty()) sentences.push_back("Waits: " + join(waits, "; ") + ".");
  for (const analysis::Timeline::Stalled& stalled : timeline.stalled) {
    const std::string poller = fmt::format(
        "The poller on lcore {} was stalled for {}{}", stalled.lcore,
        timeline.has_unfollowed_stretches ? "at least " : "", format_duration(stalled.ns));
    sentences.push_back(
        stalled.in_longest_wait_ns == stalled.ns
            ? poller + " of it."
            : fmt::format("{} between the begin and the end, {} of that during this wait.", poller,
                          stalled.in_longest_wait_ns == 0
                              ? "none"
                              : format_duration(stalled.in_longest_wait_ns)));
  }
  const std::string causes = describe(timeline.explanation);
  if (!causes.empty()) sentences.push_back("Kernel, from begin to end: " + causes + ".");
  return sentences;
}

std::vector<std::string> latency_remarks(const analysis::Latencies& latencies,
                                         const core::TraceSet& traces) {
  std::vector<std::string> remarks;
  if (latencies.layers.empty()) remarks.push_back(why_no_objects(latencies, traces.first().info()));
  // A type is remarked on once, and not if another of its layers has complete objects.
  std::set<std::string> settled;
  std::set<std::string> doubted;
  bool has_other_values = false;
  for (const analysis::Layer& layer : latencies.layers) {
    if (layer.count(Outcome::complete) != 0)
      settled.insert(layer.type.name + type_title(layer.type));
    has_other_values |= std::ranges::any_of(layer.groups, &analysis::ValueGroup::is_other);
  }
  for (const analysis::Layer& layer : latencies.layers) {
    const std::string title = layer_title(layer);
    if (settled.insert(layer.type.name + type_title(layer.type)).second) {
      remarks.push_back("no object of " + title + " is complete: " +
                        why_none_complete(layer, traces.sources().at(layer.type.process)->info()));
    }
    if (layer.is_doubtful && doubted.insert(layer.type.name + type_title(layer.type)).second) {
      remarks.push_back(
          layer.may_hide_loss
              ? "the latencies of " + title +
                    " are doubtful, since its thread lost events and nothing shows where"
              : "a filter in the application dropped begins and ends of " + title +
                    ", so some may be paired wrongly; filter by owner or lcore, or with " +
                    spelled(Setting::filter) + " when reading");
    }
  }
  if (latencies.loss_count != 0 && latencies.count(Outcome::cut) != 0) {
    remarks.push_back(fmt::format(
        "{} cut and left out, and slow ones are the likeliest to be; the trace lacks {} in {}",
        counted(latencies.count(Outcome::cut), "object") +
            (latencies.count(Outcome::cut) == 1 ? " is" : " are"),
        counted(latencies.lost_events, "event"), counted(latencies.loss_count, "gap")));
  } else if (latencies.loss_count != 0) {
    remarks.push_back(loss_remark(latencies.lost_events, latencies.loss_count));
  }
  if (const std::uint64_t waits = latencies.missing_waits.unmatched) {
    remarks.push_back(unmatched_waits_remark(waits));
  }
  if (has_other_values) {
    remarks.push_back(latencies.by +
                      " has too many values, so the later ones share the row (other); narrow it "
                      "with " +
                      spelled(Setting::filter));
  }
  return remarks;
}

}  // namespace shmtrace::output
