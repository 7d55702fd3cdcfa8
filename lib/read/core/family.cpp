#include "read/core/family.hpp"

#include "read/core/awaited.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::core {

void Family::find_ancestors(const TraceSet& traces, const Query& query) {
  constexpr std::size_t kMaxAncestors = 64;  // A chain of retries may be as long as the trace.
  Reader reader(traces, query.widened());
  std::vector<std::vector<model::ObjectId>> lineages;  // By slot, nearest first.
  bool is_found = false;
  AwaitedSearch search([&, roots = std::size_t{0}](const model::Event& begin) mutable {
    return key_.names(begin.id, begin.tsc, reader.schema()) ? std::optional(roots++) : std::nullopt;
  });
  for (model::Batch batch; reader.next(batch);) {
    if (reader.schema().has_waits()) search.take(batch);
    lineages.resize(reader.tracker().slots());
    for (const model::Event& event : batch.events) {
      if (event.link != model::Link::begins) continue;
      std::vector<model::ObjectId>& lineage = lineages[event.life->slot];
      lineage.clear();
      if (event.parent) {
        const std::vector<model::ObjectId>& above = lineages[event.life->parent_life->slot];
        lineage.push_back(event.parent);
        lineage.insert(lineage.end(), above.begin(),
                       above.end() - (above.size() == kMaxAncestors ? 1 : 0));
      }
      if (!key_.names(event.id, event.tsc, reader.schema())) continue;
      is_found = true;
      for (const model::ObjectId ancestor : lineage) ancestors_.insert(ancestor.bits());
    }
  }
  for (const Awaited& awaited : search.found()) awaited_.insert(awaited.id.bits());
  if (is_found) return;
  throw Error(reader.info().path + " has no object " + key_.text() +
              (key_.is_handle
                   ? "; its begin may have been overwritten"
                   : "; ids change when a ring wraps, so take a snapshot or use a handle"));
}

bool Family::includes(const model::Event& event, const model::Schema& schema) {
  if (!event.id) return false;
  if (event.link == model::Link::begins &&
      (key_.names(event.id, event.tsc, schema) || descendants_.contains(event.parent.bits()) ||
       awaited_.contains(event.id.bits()))) {
    descendants_.insert(event.id.bits());
  }
  return descendants_.contains(event.id.bits()) || ancestors_.contains(event.id.bits());
}

}  // namespace shmtrace::core
