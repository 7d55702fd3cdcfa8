// Gauges as counter tracks: one for each name and owner.
#pragma once

#include <map>
#include <string>

#include "output/perfetto/canvas.hpp"

namespace shmtrace::output::perfetto {

class GaugeTracks {
 public:
  explicit GaugeTracks(Canvas& canvas) : canvas_(canvas) {}

  void add(const model::Event& event);

 private:
  Canvas& canvas_;
  model::OwnerCache<std::string> owners_;
  std::map<std::string, Track> tracks_;
  std::string name_;
};

}  // namespace shmtrace::output::perfetto
