#include "shared/filter/event_list.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "shared/filter_vm/vm.hpp"

namespace shmtrace::filter {
namespace {

constexpr std::size_t kMaxItemBytes = 250;  // With two added "0x", it still fits an abi::Rule.

UsageError malformed(std::string_view item, const std::string& why) {
  return UsageError("event list item " + in_quotes(item) + " " + why +
                    "; items look like all, bdev, 0x18, bdev:0x3 or BDEV_IO_*");
}

/// A scope's own name stands for both of its tracepoints.
const std::string& short_name(const catalog::Description& tracepoint) {
  return tracepoint.form == catalog::Form::scope ? tracepoint.object.name : tracepoint.name;
}

bool is_known_name(const std::string& word, Descriptions known) {
  return std::ranges::any_of(known, [&](const catalog::Description& tracepoint) {
    return lowercase(tracepoint.group) == word || lowercase(tracepoint.name) == word ||
           lowercase(short_name(tracepoint)) == word;
  });
}

bool any_matches(const std::string& glob, const std::vector<std::string>& names) {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return vm::glob_matches(glob, lowercase(name)); });
}

}  // namespace

bool EventItem::Part::covers(std::uint32_t bit, std::string_view name) const {
  if (mask) return bit < 64 && ((*mask >> bit) & 1) != 0;
  const std::string lower = lowercase(name);
  return std::ranges::any_of(globs,
                             [&](const auto& glob) { return vm::glob_matches(glob, lower); });
}

EventItem::Part EventItem::parse_part(std::string_view text, std::string_view item,
                                      Descriptions known) {
  const std::string word = lowercase(trim(text));
  if (word == "all") return {std::nullopt, {"*"}};
  if (!is_known_name(word, known)) {
    if (const auto mask = parse_unsigned(word, 16)) return {mask, {}};
    if (word.starts_with("0x")) throw malformed(item, "has no valid 64-bit hexadecimal mask");
  }
  Part part;
  for (const std::string_view glob : split(word, '+')) {
    if (trim(glob).empty()) throw malformed(item, "lacks a name");
    part.globs.emplace_back(trim(glob));
  }
  return part;
}

EventItem::EventItem(std::string_view text, Descriptions known) : typed_(trim(text)) {
  if (typed_.size() > kMaxItemBytes) {
    throw malformed(typed_.substr(0, 20) + "...",
                    "is longer than " + std::to_string(kMaxItemBytes) + " bytes");
  }
  is_negated_ = typed_.starts_with('!');
  const auto parts = split(std::string_view(typed_).substr(is_negated_ ? 1 : 0), ':');
  if (trim(parts[0]).starts_with('!')) throw malformed(typed_, "has more than one \"!\"");
  if (parts.size() > 2) throw malformed(typed_, "has more than one colon");
  const auto spell = [](const Part& part) {
    return part.mask ? hex(*part.mask) : join(part.globs, "+");
  };
  first_ = parse_part(parts[0], typed_, known);
  text_ = spell(first_);
  if (parts.size() == 2) {
    tracepoints_ = parse_part(parts[1], typed_, known);
    text_ += ":" + spell(*tracepoints_);
  }
  if (text_ == "*" || text_ == "*:*") text_ = "all";
}

bool EventItem::covers(const catalog::Description& tracepoint) const {
  const auto names = [&](const Part& part, std::uint32_t bit) {
    return part.covers(bit, tracepoint.name) ||
           (tracepoint.form == catalog::Form::scope && part.covers(bit, short_name(tracepoint)));
  };
  if (tracepoints_) {
    return first_.covers(tracepoint.group_number, tracepoint.group) &&
           names(*tracepoints_, tracepoint.index_in_group);
  }
  // A bare glob is for tracepoints: BDEV_* must not take in all of a group named bdev_nvme.
  return names(first_, tracepoint.group_number) ||
         std::ranges::count(first_.globs, lowercase(tracepoint.group)) != 0;
}

std::optional<std::string> EventItem::complaint(Descriptions known) const {
  if (is_all() || first_.mask == 0U) return std::nullopt;
  std::vector<std::string> groups;
  std::vector<std::string> names;
  for (const catalog::Description& tracepoint : known) {
    groups.push_back(tracepoint.group);
    if (!tracepoints_ || first_.covers(tracepoint.group_number, tracepoint.group)) {
      names.push_back(tracepoint.name);
      if (tracepoint.form == catalog::Form::scope) names.push_back(short_name(tracepoint));
    }
  }
  if (!tracepoints_) groups.insert(groups.end(), names.begin(), names.end());
  const auto as_typed = [&](const std::string& glob) {
    return in_quotes(
        typed_.substr(lowercase(typed_).find(glob) % (typed_.size() + 1), glob.size()));
  };
  for (const std::string& glob : first_.globs) {
    if (any_matches(glob, groups)) continue;
    return (tracepoints_ ? "no group is named " : "no group or tracepoint is named ") +
           as_typed(glob) + suggestion(glob, groups);
  }
  for (const std::string& glob : tracepoints_.value_or(Part{}).globs) {
    if (any_matches(glob, names)) continue;
    return "no tracepoint of that group is named " + as_typed(glob) + suggestion(glob, names);
  }
  if (std::ranges::any_of(known, [&](const auto& tracepoint) { return covers(tracepoint); }) ||
      (tracepoints_ && tracepoints_->mask == 0U)) {
    return std::nullopt;
  }
  return in_quotes(typed_) + " covers no tracepoint; `shmtrace events` lists the groups and masks";
}

EventList::EventList(std::string_view text, Descriptions known) {
  if (trim(text).empty()) throw malformed(text, "is empty");
  if (trim(text).starts_with('!')) items_.emplace_back("all", known);
  for (const std::string_view item : split(text, ',')) items_.emplace_back(item, known);
}

bool EventList::covers(const catalog::Description& tracepoint) const {
  bool covered = false;
  for (const EventItem& item : items_) {
    if (item.covers(tracepoint)) covered = !item.is_negated();
  }
  return covered;
}

std::vector<std::string> EventList::complaints(Descriptions known) const {
  std::vector<std::string> found;
  for (const EventItem& item : items_) {
    if (auto complaint = item.complaint(known)) found.push_back(std::move(*complaint));
  }
  return found;
}

void EventList::require_known(Descriptions known) const {
  const std::vector<std::string> found = complaints(known);
  if (!found.empty()) throw UnknownName(found.front());
}

}  // namespace shmtrace::filter
