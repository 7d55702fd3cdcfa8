#include "model/event.hpp"

#include "shared/filter_vm/vm.hpp"

namespace shmtrace::model {

bool Tracepoint::is_named(std::string_view glob) const {
  return !glob.empty() && vm::glob_matches(glob, name);
}

std::optional<std::uint32_t> Tracepoint::number_named(std::string_view argument) const {
  for (std::uint32_t i = 0; i < arguments.size() && !argument.empty(); ++i) {
    if (arguments[i].name == argument && arguments[i].type != catalog::Type::string) return i;
  }
  return std::nullopt;
}

void append_event(Words& out, const Event& event) {
  const std::size_t start = out.size();
  RecordWriter record(out, event.tracepoint->id, event.tsc, event.owner);
  if (event.has_object) record.object(event.object, true);
  if (event.size != 0) record.size(event.size);
  for (const std::uint64_t word : event.arguments()) record.number(word);
  if (event.is_truncated) out[start] |= SHMTRACE_RECORD_TRUNCATED;
}

}  // namespace shmtrace::model
