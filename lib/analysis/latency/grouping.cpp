#include "analysis/latency/grouping.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/common/names.hpp"
#include "base/error.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::analysis {

namespace {

constexpr std::string_view kArgumentPrefix = "args.";

/// An argument's own name may hold a dot or a slash.
bool names_argument(const model::Schema& schema, std::string_view field) {
  if (field.starts_with(kArgumentPrefix)) field.remove_prefix(kArgumentPrefix.size());
  return std::ranges::any_of(schema.tracepoints(), [&](const model::Tracepoint& tracepoint) {
    return std::ranges::count(tracepoint.arguments, field, &catalog::Argument::name) != 0;
  });
}

UsageError without_buckets(const std::string& field) {
  return UsageError(spelled(Setting::group_by) + ": " + in_quotes(field) +
                    " is no number, so it has no buckets");
}

}  // namespace

Grouping::Grouping(const core::Reader& reader, const std::string& given)
    : labels_(reader.traces()), values_(kOtherValues + 1) {
  std::string field = given;
  if (!names_argument(reader.schema(), field)) field = take_width(field);
  if (!names_argument(reader.schema(), field)) field = take_type(reader.schema(), field);
  if (field == "owner") {
    if (width_ != 0) throw without_buckets(field);
    field_ = Field::owner;
  } else if (field == "lcore") {
    field_ = Field::lcore;
  } else if (field == "process" && !names_argument(reader.schema(), field)) {
    field_ = Field::process;
  } else if (field == "size") {
    field_ = Field::size;
  } else {
    find_argument(reader.schema(),
                  field.substr(field.starts_with(kArgumentPrefix) ? kArgumentPrefix.size() : 0));
  }
}

std::string Grouping::take_width(const std::string& field) {
  const std::size_t slash = field.rfind('/');
  if (slash == std::string::npos) return field;
  const std::string_view width = trim(std::string_view(field).substr(slash + 1));
  width_ = parse_size(width).value_or(parse_duration(width).value_or(0));
  if (width_ == 0) {
    throw UsageError(spelled(Setting::group_by) + ": " + in_quotes(width) +
                     " is not the width of a bucket, such as 100, 4k or 1G");
  }
  return std::string(trim(std::string_view(field).substr(0, slash)));
}

std::string Grouping::take_type(const model::Schema& schema, const std::string& field) {
  const std::size_t dot = std::min(field.find(".args."), field.rfind('.'));
  if (dot == std::string::npos || field.starts_with(kArgumentPrefix)) return field;
  const std::string word = field.substr(0, dot);
  std::vector<std::string> known;
  for (std::size_t type = 0; type < schema.types().size(); ++type) {
    known.push_back(schema.title_of(static_cast<std::uint16_t>(type)));
    is_chosen_.push_back(schema.is_called(static_cast<std::uint16_t>(type), word));
  }
  if (std::ranges::count(is_chosen_, true) == 0) {
    throw UsageError(spelled(Setting::group_by) + ": the trace has no type " + in_quotes(word) +
                     suggestion(word, known));
  }
  return field.substr(dot + 1);
}

bool Grouping::speaks(const model::Tracepoint& tracepoint) const {
  return is_chosen_.empty() || (tracepoint.type < is_chosen_.size() && is_chosen_[tracepoint.type]);
}

FieldValue Grouping::bucket_of(const model::Event& event, std::size_t argument) const {
  const std::uint64_t bits = event.number(argument);
  const catalog::Type type = event.tracepoint->arguments[argument].type;
  if (type == catalog::Type::pointer) return hex(rounded(bits));
  if (type == catalog::Type::floating) {
    const auto width = static_cast<double>(width_);
    const double floor = std::floor(std::bit_cast<double>(bits) / width) * width;
    return std::isfinite(floor) ? floor + 0.0 : argument_value(event, argument);
  }
  if (type != catalog::Type::signed_integer || static_cast<std::int64_t>(bits) >= 0)
    return rounded(bits);
  const __int128_t floor = -__int128_t{rounded(~bits)} - width_;
  return static_cast<std::int64_t>(std::max<__int128_t>(floor, INT64_MIN));
}

void Grouping::find_argument(const model::Schema& schema, const std::string& name) {
  std::vector<std::string> known = {"owner", "lcore", "size", "process"};
  bool is_found = false;
  for (const model::Tracepoint& tracepoint : schema.tracepoints()) {
    std::size_t& place = arguments_.emplace_back(kNoArgument);
    names_.emplace_back(tracepoint);
    if (tracepoint.type == model::kNoType || !speaks(tracepoint)) continue;
    for (std::size_t i = 0; i < tracepoint.arguments.size(); ++i) {
      known.push_back(tracepoint.arguments[i].name);
      if (known.back() == name) place = i;
    }
    if (place == kNoArgument) continue;
    is_found = true;
    if (width_ != 0 && tracepoint.arguments[place].type == catalog::Type::string)
      throw without_buckets(name);
  }
  if (is_found) return;
  throw UsageError(spelled(Setting::group_by) + ": " + in_quotes(name) +
                   " is neither owner, lcore or size, nor an argument of " +
                   (is_of_one_type() ? "that type's tracepoints" : "an object's tracepoint") +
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
  if (!speaks(*event.tracepoint)) return kNoValue;
  if (field_ == Field::lcore) return number(rounded(event.thread->lcore));
  if (field_ == Field::process) return number(rounded(event.thread->process));
  if (field_ == Field::size) return event.size != 0 ? number(rounded(event.size)) : kNoValue;
  if (field_ == Field::owner) {
    if (OwnerLabels::names_queue(*event.tracepoint)) return number(labels_.connection_of(event));
    return owners_.get(event, [&](const model::Event& each) {
      const std::string name = labels_.of(each);
      return name.empty() ? kNoValue : number(name);
    });
  }
  const std::size_t argument = arguments_[event.tracepoint->index];
  if (argument == kNoArgument || !event.has_arguments()) return kNoValue;
  if (width_ != 0) return number(bucket_of(event, argument));
  const std::string_view name = names_[event.tracepoint->index].of(event, argument);
  return number(name.empty() ? argument_value(event, argument) : FieldValue(std::string(name)));
}

}  // namespace shmtrace::analysis
