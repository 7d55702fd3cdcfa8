#include "output/dump/objects.hpp"

#include "analysis/common/names.hpp"
#include "output/arrow/objects.hpp"
#include "output/csv/objects.hpp"
#include "output/text/objects.hpp"

namespace shmtrace::output {
namespace {

std::unique_ptr<ObjectFormatter> make_object_formatter(const core::Reader& reader, RowForm form) {
  if (form == RowForm::text) return std::make_unique<TextObjects>(reader);
  if (form == RowForm::csv) return std::make_unique<CsvObjects>(reader);
  return std::make_unique<JsonObjects>(reader);
}

template <class Write>
ObjectTotals for_each_row(core::Reader& reader, const std::vector<bool>& is_listed, Write write) {
  ObjectTotals totals;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event* event : batch.others) {
      if (event->kind != model::Kind::loss || !event->is_selected ||
          !reader.schema().may_have_objects(*event->thread))
        continue;
      totals.lost_events += event->loss().count;
      ++totals.gaps;
    }
    for (const model::Life* life : batch.finished) {
      if (!life->is_selected || !is_listed[life->type()]) continue;
      ++totals.rows;
      totals.missing_waits.add(*life);
      write(*life);
    }
  }
  return totals;
}

}  // namespace

ObjectTotals write_objects(const core::TraceSet& traces, const core::Query& query,
                           const std::vector<std::string>& types, RowForm form, const Sink& sink) {
  core::Reader reader(traces, query, kPartsOfRows, core::Coverage::selected_objects);
  const std::vector<bool> is_listed = analysis::choose_types(reader.schema(), types);
  if (form == RowForm::arrow) {
    ArrowObjects table(reader, is_listed, sink);
    const ObjectTotals totals =
        for_each_row(reader, is_listed, [&](const model::Life& life) { table.append(life); });
    table.finish();
    return totals;
  }
  const std::unique_ptr<ObjectFormatter> formatter = make_object_formatter(reader, form);
  Buffer text;
  text.append(formatter->heading());
  const ObjectTotals totals = for_each_row(reader, is_listed, [&](const model::Life& life) {
    formatter->append(life, text);
    if (text.view().size() < kSinkBytes) return;
    sink(text.view());
    text.clear();
  });
  sink(text.view());
  return totals;
}

}  // namespace shmtrace::output
