#include "read/core/pass_by_process.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace shmtrace::core {

struct PassByProcess::Part {
  std::pair<std::uint32_t, std::uint32_t> processes;
  std::vector<std::unique_ptr<Analysis>> analyses = {};
  std::uint64_t doubtful_types = 0;
};

void PassByProcess::read(const Reader& whole, Part& part) {
  Reader reader(whole.shared_, whole.parts_, Coverage::everything,
                {.origin = whole.scale().origin(), .processes = part.processes}, {});
  for (model::Batch batch; reader.next(batch);) {
    for (const auto& analysis : part.analyses) analysis->consume(reader, batch);
  }
  part.doubtful_types = reader.doubtful_types();
}

bool PassByProcess::run(Reader& reader, const std::vector<Analysis*>& analyses) {
  constexpr std::uint32_t kMostParts = 64;  // Starting one takes a look at every process.
  const std::uint32_t processes = reader.schema().process_count();
  if (processes == 1 || reader.schema().has_remote_parents() || !reader.query().is_everything() ||
      !std::ranges::all_of(analyses, &Analysis::can_take_processes_apart)) {
    return false;
  }
  std::vector<Part> parts;
  for (std::uint32_t count = std::min(processes, kMostParts), at = 0; at < count; ++at) {
    Part& part = parts.emplace_back(Part{{processes * at / count, processes * (at + 1) / count}});
    for (const Analysis* analysis : analyses) part.analyses.push_back(analysis->fresh());
  }

  // The schema must not grow under another thread's eyes. An ordinary pass then meets the same.
  struct Stopped {};
  reader.shared_->schema.before_growth = [] { throw Stopped(); };
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> has_failed = false;
  const auto work = [&] {
    try {
      for (std::size_t at = 0; !has_failed && (at = next++) < parts.size();)
        read(reader, parts[at]);
    } catch (...) {
      has_failed = true;
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(reader.query().effort.threads, parts.size()))
      others.emplace_back(work);
    work();
  }
  reader.shared_->schema.before_growth = nullptr;
  if (has_failed) return false;

  for (Part& part : parts) {
    for (std::size_t i = 0; i < analyses.size(); ++i)
      analyses[i]->merge_processes(std::move(*part.analyses[i]));
    reader.doubtful_elsewhere_ |= part.doubtful_types;
  }
  reader.phase_ = Reader::Phase::done;
  return true;
}

}  // namespace shmtrace::core
