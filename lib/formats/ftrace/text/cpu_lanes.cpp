#include "formats/ftrace/text/cpu_lanes.hpp"

#include <algorithm>

namespace shmtrace::ftrace {

CpuLanes::Cpu& CpuLanes::cpu_at(std::uint32_t number) {
  if (number >= cpus_.size()) cpus_.resize(number + 1);
  Cpu& cpu = cpus_[number];
  if (!cpu.is_used) [[unlikely]] {
    cpu.is_used = true;
    used_.insert(std::ranges::upper_bound(used_, number), number);
    model::append_thread(cpu.words,
                         {.kind = model::ThreadKind::kernel, .lcore = number, .cpu = number});
    cpu.lost = oldest_lost_.value_or(0);
    cpu.has_uncounted_loss = oldest_lost_ == 0U;
  }
  return cpu;
}

void CpuLanes::place_losses(Cpu& cpu, std::uint64_t until) {
  if (cpu.lost != 0) {
    model::append_loss(cpu.words, {cpu.previous_tsc, until, std::exchange(cpu.lost, 0)});
  }
  if (std::exchange(cpu.has_uncounted_loss, false)) {
    model::append_loss(cpu.words, {cpu.previous_tsc, until});
  }
}

model::Words& CpuLanes::words_for(std::uint32_t number, std::uint64_t tsc) {
  constexpr std::size_t kPieceWords = 4096;
  Cpu& cpu = cpu_at(number);
  if (cpu.words.size() >= kPieceWords) {
    spool_.append(number, cpu.words);
    cpu.words.clear();
  }
  place_losses(cpu, tsc);
  if (tsc < cpu.previous_tsc) [[unlikely]] {
    const std::uint64_t count = ++backward_steps_.count;
    if (cpu.previous_tsc - tsc > backward_steps_.longest_ticks)
      backward_steps_ = {count, cpu.previous_tsc - tsc, number};
  }
  cpu.previous_tsc = tsc;
  first_tsc_ = std::min(first_tsc_, tsc);
  last_tsc_ = std::max(last_tsc_, tsc);
  last_record_ = cpu.words.size();
  return cpu.words;
}

void CpuLanes::add(std::uint32_t number, std::uint64_t tsc, std::uint32_t id, const Task& task,
                   const Fields& fields) {
  model::RecordWriter record(words_for(number, tsc), id, tsc, task.id);
  record.text(task.name);
  for (const Field& field : fields) {
    if (field.type == FieldType::text) {
      record.text(field.text);
    } else {
      record.number(field.number);
    }
  }
}

void CpuLanes::add(std::uint32_t number, std::uint64_t tsc, model::Record record) {
  model::Words& words = words_for(number, tsc);
  model::append(words, record);
  words[last_record_ + 1] = tsc;
}

void CpuLanes::lose(const LossLine& loss) {
  Cpu& cpu = cpu_at(loss.cpu);
  cpu.lost += std::min(loss.count, UINT64_MAX - cpu.lost);
  cpu.has_uncounted_loss |= loss.count == 0;
}

void CpuLanes::finish() {
  for (const std::uint32_t number : used_) {
    place_losses(cpus_[number], UINT64_MAX);
    spool_.append(number, cpus_[number].words);
  }
  cpus_.clear();
}

}  // namespace shmtrace::ftrace
