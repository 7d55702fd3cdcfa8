#include "output/perfetto/gauges.hpp"

#include <bit>
#include <cmath>

namespace shmtrace::output::perfetto {

void GaugeTracks::add(const model::Event& event) {
  const std::uint64_t bits = event.number(0);
  const catalog::Type type = event.tracepoint->arguments[0].type;
  // Perfetto keeps every counter as a double.
  auto level = static_cast<double>(bits);
  if (type == catalog::Type::floating) level = std::bit_cast<double>(bits);
  if (type == catalog::Type::signed_integer) {
    level = static_cast<double>(static_cast<std::int64_t>(bits));
  }
  if (!event.has_arguments() || !std::isfinite(level)) return canvas_.add_instant(event);

  const std::string& owner =
      owners_.get(event, [&](const model::Event& each) { return owner_name(each); });
  name_ = event.tracepoint->name;
  if (!owner.empty()) name_.append(" (").append(owner).append(")");
  Track& track = tracks_[std::to_string(event.thread->process) + " " + name_];
  if (track == 0) track = canvas_.file().add_counter_track(name_, event.thread->process);
  canvas_.file().counter(track, canvas_.time_of(event.tsc), level);
}

}  // namespace shmtrace::output::perfetto
