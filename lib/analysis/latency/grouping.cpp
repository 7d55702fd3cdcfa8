#include "analysis/latency/grouping.hpp"

#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"

namespace shmtrace::analysis {

Grouping::Grouping(const core::Reader& reader, const std::string& field)
    : labels_(reader.traces()), owners_(reader.info()), values_(kOtherValues + 1) {
  constexpr std::string_view kArgumentPrefix = "args.";
  if (field == "owner") {
    field_ = Field::owner;
  } else if (field == "lcore") {
    field_ = Field::lcore;
  } else if (field == "size") {
    field_ = Field::size;
  } else {
    find_argument(reader.schema(),
                  field.substr(field.starts_with(kArgumentPrefix) ? kArgumentPrefix.size() : 0));
  }
}

void Grouping::find_argument(const model::Schema& schema, const std::string& name) {
  std::vector<std::string> known = {"owner", "lcore", "size"};
  bool is_found = false;
  for (const model::Tracepoint& tracepoint : schema.tracepoints()) {
    std::size_t& place = arguments_.emplace_back(kNoArgument);
    names_.emplace_back(tracepoint);
    if (tracepoint.type == model::kNoType) continue;
    for (std::size_t i = 0; i < tracepoint.arguments.size(); ++i) {
      known.push_back(tracepoint.arguments[i].name);
      if (known.back() == name) place = i;
    }
    is_found = is_found || place != kNoArgument;
  }
  if (is_found) return;
  throw UsageError(spelled(Setting::group_by) + ": " + in_quotes(name) +
                   " is neither owner, lcore or size, nor an argument of an object's tracepoint" +
                   suggestion(name, known) + " (see `shmtrace events " +
                   spelled(Setting::field_formats) + "`)");
}

std::uint32_t Grouping::number(const FieldValue& value) {
  if (const auto found = groups_.find(value); found != groups_.end()) return found->second;
  if (groups_.size() == kMostValues) return kOtherValues;
  values_.push_back(value);
  return groups_[value] = static_cast<std::uint32_t>(values_.size() - 1);
}

std::uint32_t Grouping::group_of(const model::Event& event) {
  if (field_ == Field::lcore) return number(std::uint64_t{event.thread->lcore});
  if (field_ == Field::size) return event.size != 0 ? number(event.size) : kNoValue;
  if (field_ == Field::owner) {
    if (OwnerLabels::names_queue(*event.tracepoint)) return number(labels_.connection_of(event));
    return owners_.get(event, [&](const model::Event& each) {
      const std::string name = labels_.of(each);
      return name.empty() ? kNoValue : number(name);
    });
  }
  const std::size_t argument = arguments_[event.tracepoint->index];
  if (argument == kNoArgument || !event.has_arguments()) return kNoValue;
  const std::string_view name = names_[event.tracepoint->index].of(event, argument);
  return number(name.empty() ? argument_value(event, argument) : FieldValue(std::string(name)));
}

}  // namespace shmtrace::analysis
