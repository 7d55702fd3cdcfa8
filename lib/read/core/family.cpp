#include "read/core/family.hpp"

#include <cctype>

#include "base/strings.hpp"
#include "read/core/merge.hpp"

namespace shmtrace::core {

Family::Family(const std::string& text) : text_(text), is_handle_(text.find('@') == 1) {
  const auto value =
      parse_unsigned(text.substr(std::min<std::size_t>(is_handle_ ? 2 : 1, text.size())));
  if (!value || std::isdigit(static_cast<unsigned char>(text[0])) != 0) {
    throw UsageError("--id: " + in_quotes(text) +
                     " is neither an id like r2128 nor a handle like r@8168586");
  }
  value_ = *value;
}

bool Family::is_wanted(const model::Event& begin, const model::Schema& schema) const {
  return (is_handle_ ? begin.tsc : begin.id.number()) == value_ &&
         schema.prefix_of(begin.id.type()) == text_[0];
}

void Family::find_ancestors(model::Source& source, const Selection& selection) {
  constexpr std::size_t kMaxAncestors = 64;  // A chain of retries may be as long as the trace.
  model::Schema schema(source, selection.ends);
  Merge merge(source, schema);
  Objects objects(schema, source, selection.max_objects);
  std::vector<std::vector<model::ObjectId>> lineages;  // By slot, nearest first.
  bool is_found = false;
  merge.start();
  for (model::Batch batch; merge.next(batch);) {
    objects.link(batch);
    for (const model::Event& event : batch.events) {
      if (event.link != model::Link::begins) continue;
      if (event.slot >= lineages.size()) lineages.resize(event.slot + 1);
      std::vector<model::ObjectId>& lineage = lineages[event.slot];
      lineage.clear();
      if (event.parent) {
        const std::vector<model::ObjectId>& above = lineages[event.parent_slot];
        lineage.push_back(event.parent);
        lineage.insert(lineage.end(), above.begin(),
                       above.end() - (above.size() == kMaxAncestors ? 1 : 0));
      }
      // Several objects may answer to it: types can share a letter, and begins a tick.
      if (!is_wanted(event, schema)) continue;
      is_found = true;
      for (const model::ObjectId ancestor : lineage) ancestors_.insert(ancestor.bits());
    }
  }
  if (is_found) return;
  throw Error(source.info().path + " has no object " + text_ +
              (is_handle_ ? "; its begin may have been overwritten"
                          : "; ids change when a ring wraps, so take a snapshot or use a handle"));
}

bool Family::includes(const model::Event& event, const model::Schema& schema) {
  if (!event.id) return false;
  if (event.link == model::Link::begins &&
      (is_wanted(event, schema) || descendants_.contains(event.parent.bits()))) {
    descendants_.insert(event.id.bits());
  }
  return descendants_.contains(event.id.bits()) || ancestors_.contains(event.id.bits());
}

}  // namespace shmtrace::core
