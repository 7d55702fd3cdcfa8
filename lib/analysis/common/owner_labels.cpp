#include "analysis/common/owner_labels.hpp"

#include "model/schema.hpp"

namespace shmtrace::analysis {

OwnerLabels::OwnerLabels(const core::TraceSet& traces) : processes_(traces.sources().size()) {
  for (std::size_t index = 0; index < processes_.size(); ++index) {
    OfProcess& process = processes_[index];
    process.source = traces.sources()[index];
    if (!process.source->info().rules->has_numbered_owners) continue;
    process.source->info().owners.for_each_since(0, [&](const model::Owner& owner) {
      std::uint32_t& handle =
          process.handles.emplace(owner.description, owner.handle).first->second;
      if (handle != owner.handle) handle = 0;
    });
  }
}

std::string OwnerLabels::of(const model::Event& event) const {
  const OfProcess& process = processes_[event.tracepoint->process];
  std::string name = owner_name(event);
  const auto found = process.handles.find(name);
  if (name.empty() || found == process.handles.end() || found->second != 0) return name;
  const std::string id = owner_id(event);
  return name + " (" + (id.empty() ? std::to_string(event.owner) : id) + ")";
}

std::string OwnerLabels::connection_of(const model::Event& event) const {
  const OfProcess& process = processes_[event.tracepoint->process];
  std::call_once(process.is_read, [&] { process.connections.emplace(*process.source); });
  const auto number = process.connections ? process.connections->of(event) : std::nullopt;
  if (!number) return of(event);
  return owner_id(event) + " connection " + std::to_string(*number);
}

}  // namespace shmtrace::analysis
