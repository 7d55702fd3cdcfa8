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

  /// `field` is owner, lcore, size or an argument's name; args.NAME is always an argument. Throws
  /// UsageError if no object's tracepoint has it.
  Grouping(const core::Reader& reader, const std::string& field);

  /// kNoValue if the event lacks the field.
  [[nodiscard]] std::uint32_t group_of(const model::Event& event);
  [[nodiscard]] const FieldValue& value_of(std::uint32_t group) const { return values_[group]; }

 private:
  enum class Field : std::uint8_t { owner, lcore, size, argument };
  static constexpr std::size_t kNoArgument = SIZE_MAX;

  void find_argument(const model::Schema& schema, const std::string& name);
  std::uint32_t number(const FieldValue& value);

  OwnerLabels labels_;
  Field field_ = Field::argument;
  std::vector<std::size_t> arguments_;     ///< By Tracepoint::index.
  std::vector<model::NumberNames> names_;  ///< Likewise.
  model::OwnerCache<std::uint32_t> owners_;
  std::map<FieldValue, std::uint32_t> groups_;
  std::vector<FieldValue> values_;
};

}  // namespace shmtrace::analysis
