// The keys that name a layer.
#pragma once

#include "analysis/common/layer_name.hpp"
#include "output/json/document.hpp"
#include "output/json/latency.hpp"

namespace shmtrace::output {

/// As `latency` has them.
[[nodiscard]] inline Json layer_name_json(const analysis::LayerName& name) {
  analysis::Layer layer;
  layer.type = name.type;
  layer.parent = name.parent;
  return layer_json(layer);
}

}  // namespace shmtrace::output
