#include "formats/ftrace/live/cpu_lane.hpp"

#include <algorithm>

namespace shmtrace::tracefs {

CpuLane::CpuLane(std::uint32_t cpu, std::vector<CpuBuffer> buffers, Decoder& decoder,
                 std::uint64_t since, std::optional<std::uint64_t> missed_from)
    : decoder_(decoder), since_(since) {
  for (CpuBuffer& buffer : buffers) inputs_.push_back({std::move(buffer), since});
  model::append_thread(opening_, {.kind = model::ThreadKind::kernel, .lcore = cpu, .cpu = cpu});
  if (missed_from) model::append_loss(opening_, {.from = *missed_from, .until = since});
}

void CpuLane::reach(std::uint64_t tsc, bool is_last) noexcept {
  reach_ = tsc;
  must_finish_ = is_last;
  for (Input& input : inputs_) input.is_drained = false;
}

CpuLane::Input* CpuLane::oldest() {
  Input* found = nullptr;
  std::uint64_t found_tsc = 0;
  for (Input& input : inputs_) {
    const CpuBuffer::Item* item = input.is_drained ? nullptr : input.buffer.peek();
    if (item == nullptr || item->tsc > reach_) {
      input.is_drained = true;
    } else if (found == nullptr || item->tsc < found_tsc) {
      found = &input;
      found_tsc = item->tsc;
    }
  }
  return found;
}

void CpuLane::take(Input& input, model::Words& out) {
  const CpuBuffer::Item& item = *input.buffer.peek();
  if (item.tsc >= since_) {
    if (item.lost_before) model::append_loss(out, {input.last_tsc, item.tsc, *item.lost_before});
    decoder_.decode(item.event, item.tsc, out);
    input.last_tsc = item.tsc;
  }
  input.buffer.pop();
}

/// Events that the kernel drops rather than overwrites are only counted, and have no known place.
void CpuLane::finish(model::Words& out) {
  for (Input& input : inputs_) {
    if (const std::uint64_t count = input.buffer.take_lost_count()) {
      model::append_loss(out, {input.last_tsc, UINT64_MAX, count});
    }
  }
}

bool CpuLane::read(model::Words& out) {
  constexpr std::size_t kMostWords = 1 << 14;
  const std::size_t start = out.size();
  model::append(out, opening_);
  opening_.clear();
  while (out.size() - start < kMostWords) {
    Input* input = oldest();
    if (input == nullptr) {
      if (std::exchange(must_finish_, false)) finish(out);
      if (is_broken_off_ && !std::exchange(has_shown_break_, true)) {
        const auto least = std::ranges::min_element(inputs_, {}, &Input::last_tsc);
        model::append_loss(out, {least->last_tsc, UINT64_MAX});
      }
      break;
    }
    take(*input, out);
  }
  return out.size() != start;
}

}  // namespace shmtrace::tracefs
