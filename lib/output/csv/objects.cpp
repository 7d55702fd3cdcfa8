#include "output/csv/objects.hpp"

#include <fmt/format.h>

#include "output/csv/cell.hpp"

namespace shmtrace::output {

CsvObjects::CsvObjects(const core::Reader& reader)
    : reader_(reader), json_(reader), owners_(csv_cell) {}

std::string CsvObjects::heading() const {
  return "process,type,prefix,id,handle,parent,parent_handle,waits_for,outcome,begin_tsc,begin_ns,"
         "duration_ns,lcore,owner,size,args,stages\n";
}

void CsvObjects::flush_cell(Buffer& out) {
  out.append(",");
  append_csv_cell(cell_.view(), out);
  cell_.clear();
}

void CsvObjects::append_names(model::ObjectId id, std::uint64_t begin_tsc, Buffer& out) {
  if (!id) return out.append(",,");
  cell_.commit(put_id(cell_.reserve(2 * kOvershoot), reader_.schema(), id));
  flush_cell(out);
  cell_.commit(put_handle(cell_.reserve(2 * kOvershoot), reader_.schema(), id, begin_tsc));
  flush_cell(out);
}

void CsvObjects::append(const model::Life& life, Buffer& out) {
  constexpr std::size_t kMostFixedBytes = 160;
  const Piece& opening = openings_.get(*life.first, [](const model::Tracepoint& first) {
    return Piece(fmt::format("{},{},{}", first.process, csv_cell(first.object.name),
                             csv_cell({first.object.prefix})));
  });
  out.commit(put(out.reserve(opening.size()), opening));
  append_names(life.id, life.begin_tsc, out);
  append_names(life.parent, life.parent_begin_tsc, out);
  json_.append_waits(life, cell_);
  flush_cell(out);
  cell_.append(name_of(life.outcome));
  flush_cell(out);

  const model::TimeScale& scale = reader_.scale();
  const Piece& owner = owners_.of(life);
  char* at = put(out.reserve(kMostFixedBytes + owner.size()), ",");
  if (life.id) at = put_unsigned(at, reader_.schema().own_tsc(life.type(), life.begin_tsc));
  at = put(at, ",");
  if (life.id) at = put_signed(at, scale.offset_ns(life.begin_tsc));
  at = put(at, ",");
  if (life.outcome == model::Outcome::complete) at = put_unsigned(at, scale.ns(life.ticks()));
  at = put(put(put(put_unsigned(put(at, ","), life.thread->lcore), ","), owner), ",");
  out.commit(life.fields.size() != 0 ? put_unsigned(at, life.fields.size()) : at);
  json_.append_arguments(life, cell_);
  flush_cell(out);
  json_.append_stages(life, cell_);
  flush_cell(out);
  out.append("\n");
}

}  // namespace shmtrace::output
