// What results call a layer.
#pragma once

#include "analysis/common/names.hpp"

namespace shmtrace::analysis {

struct LayerName {
  TypeName type = {};
  std::optional<TypeName> parent = {};
};

[[nodiscard]] inline LayerName layer_name(const model::Schema& schema, std::uint16_t type,
                                          std::uint16_t parent_type) {
  if (parent_type == model::kNoType) return {type_name(schema, type)};
  return {type_name(schema, type), type_name(schema, parent_type)};
}

}  // namespace shmtrace::analysis
