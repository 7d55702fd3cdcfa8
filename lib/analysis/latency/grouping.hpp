// Numbers the values that one field takes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/common/field_value.hpp"
#include "analysis/common/owner_labels.hpp"
#include "model/number_names.hpp"
#include "model/owner_cache.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::analysis {

class Grouping {
 public:
  static constexpr std::uint32_t kNoValue = 0;
  /// Stands for every value after the first kMostValues.
  static constexpr std::uint32_t kOtherValues = 1;
  static constexpr std::size_t kMostValues = 1024;

  /// `field` is owner, lcore, size or an argument's name; args.NAME is always an argument. TYPE.
  /// before it keeps to one type's events, and /WIDTH after it rounds numbers down to multiples.
  /// Throws UsageError if no object's tracepoint has it.
  Grouping(const core::Reader& reader, const std::string& field);

  [[nodiscard]] bool is_of_one_type() const noexcept { return !is_chosen_.empty(); }
  /// kNoValue if the event lacks the field.
  [[nodiscard]] std::uint32_t group_of(const model::Event& event);
  [[nodiscard]] const FieldValue& value_of(std::uint32_t group) const { return values_[group]; }

  [[nodiscard]] bool is_by_process() const noexcept { return field_ == Field::process; }

 private:
  enum class Field : std::uint8_t { process, owner, lcore, size, argument };
  static constexpr std::size_t kNoArgument = SIZE_MAX;

  std::string take_width(const std::string& field);
  std::string take_type(const model::Schema& schema, const std::string& field);
  [[nodiscard]] bool speaks(const model::Tracepoint& tracepoint) const;
  [[nodiscard]] FieldValue bucket_of(const model::Event& event, std::size_t argument) const;
  [[nodiscard]] std::uint64_t rounded(std::uint64_t value) const noexcept {
    return width_ == 0 ? value : value - value % width_;
  }
  void find_argument(const model::Schema& schema, const std::string& name);
  std::uint32_t number(const FieldValue& value);

  OwnerLabels labels_;
  Field field_ = Field::argument;
  std::uint64_t width_ = 0;                ///< Of a bucket, or 0.
  std::vector<bool> is_chosen_;            ///< By type; empty for all.
  std::vector<std::size_t> arguments_;     ///< By Tracepoint::index.
  std::vector<model::NumberNames> names_;  ///< Likewise.
  model::OwnerCache<std::uint32_t> owners_;
  std::map<FieldValue, std::uint32_t> groups_;
  std::vector<FieldValue> values_;
};

}  // namespace shmtrace::analysis
