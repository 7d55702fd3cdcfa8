#include "model/event.hpp"

namespace shmtrace::model {

void append_event(Words& out, const Event& event) {
  const std::size_t start = out.size();
  RecordWriter record(out, event.tracepoint->id, event.tsc, event.owner);
  if (event.has_object) record.object(event.object, true);
  if (event.size != 0) record.size(event.size);
  for (const std::uint64_t word : event.arguments()) record.number(word);
  if (event.is_truncated) out[start] |= SHMTRACE_RECORD_TRUNCATED;
}

}  // namespace shmtrace::model
