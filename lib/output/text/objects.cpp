#include "output/text/objects.hpp"

#include <fmt/format.h>

#include <iterator>

#include "output/common/values.hpp"

namespace shmtrace::output {
namespace {

template <class... Cells>
void add_object_columns(std::string& line, const Cells&... cells) {
  fmt::format_to(std::back_inserter(line), "{:>14} {:>13} {:>5}  {:<9} {:<12} {:<10} {:<10} {:<20}",
                 cells...);
}

}  // namespace

TextObjects::TextObjects(const core::Reader& reader)
    : reader_(reader),
      owners_([](const std::string& name) { return name.empty() ? name : " " + escaped(name); }) {}

std::string TextObjects::heading() const {
  std::string line;
  add_object_columns(line, "begin (us)", "duration (us)", "lcore", "outcome", "type", "id",
                     "parent", "handle");
  return line + " owner, fields and longest stage\n";
}

void TextObjects::append(const model::Life& life, Buffer& out) {
  const model::Schema& schema = reader_.schema();
  const model::TimeScale& scale = reader_.scale();
  line_.clear();
  add_object_columns(line_, life.id ? microseconds(scale.offset_ns(life.begin_tsc)) : "-",
                     life.outcome == model::Outcome::complete ? in_us(scale.ns(life.ticks())) : "-",
                     life.thread->lcore, name_of(life.outcome),
                     escaped(schema.title_of(life.type())), life.id ? schema.name_of(life.id) : "-",
                     life.parent ? schema.name_of(life.parent) : "-",
                     life.id ? schema.handle_of(life.id, life.begin_tsc) : "-");
  const Piece& owner = owners_.of(life);
  line_.append(owner.data(), owner.size());
  if (life.fields.size() != 0) line_.append(" size=").append(std::to_string(life.fields.size()));
  for (const model::Life::Wait& wait : life.waits) {
    line_.append(" waits_for=").append(wait.id ? schema.name_of(wait.id) : "?");
  }
  out.append(line_);
  arguments_.for_each(life, [&](const model::Event& event, std::size_t index,
                                model::ArgumentReader& in) {
    const catalog::Argument& argument = event.tracepoint->arguments[index];
    char* at = out.reserve(most_name_bytes(*event.tracepoint) + most_value_bytes(event));
    out.commit(put_text_value(put(put_escaped(put(at, " "), argument.name), "="), argument, in));
  });
  const std::vector<StageSums::Sum>& stages = stages_.of(life);
  const auto longest = std::ranges::max_element(stages, {}, &StageSums::Sum::ns);
  if (longest != stages.end()) {
    out.append(
        escaped(fmt::format(" [{} -> {}: {} us]", schema.tracepoints()[longest->key.from].name,
                            schema.tracepoints()[longest->key.to].name, in_us(longest->ns))));
  } else {
    out.append(escaped(" [last: " + life.last->name + "]"));
  }
  out.append("\n");
}

}  // namespace shmtrace::output
