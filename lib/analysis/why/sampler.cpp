#include "analysis/why/sampler.hpp"

#include <bit>
#include <tuple>

namespace shmtrace::analysis::why {
namespace {

constexpr std::size_t kMostPauses = 4096;

std::uint64_t hash_of(const model::Life& life) noexcept {
  const model::MixingHash mix;
  return mix(mix(life.begin_tsc) ^ life.address) * 0xd6e8feb86659fd93;
}

void keep_longest(std::vector<Span>& pauses) {
  if (pauses.size() <= kMostPauses) return;
  std::ranges::nth_element(pauses, pauses.begin() + kMostPauses, std::greater(),
                           [](const Span& pause) { return std::pair(pause.ticks(), pause.start); });
  pauses.resize(kMostPauses);
}

}  // namespace

std::uint64_t Sample::choose_tail(std::uint64_t count) {
  if (rows.empty()) return 0;
  count = std::min<std::uint64_t>(count, rows.size() - 1);
  const auto next = rows.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(rows, next, std::greater(),
                           [](const Row& row) { return std::pair(row.ticks, row.hash); });
  for (std::size_t at = 0; at < rows.size(); ++at) rows[at].is_tail = at < count;
  const std::uint64_t threshold = next->ticks;
  least_in_tail = std::max(least_in_tail, threshold);
  rows.erase(std::remove_if(next + 1, rows.end(),
                            [](const Row& row) { return !row.is_sampled && row.delays.empty(); }),
             rows.end());
  spare = 0;
  return threshold;
}

Sampler::Arrivals::Arrivals(std::uint64_t window)
    : shift_(static_cast<unsigned>(std::bit_width(window >> 7))),
      length_(std::max<std::uint64_t>(window >> shift_, 1)) {}

std::uint32_t Sampler::Arrivals::add(std::uint64_t tsc) noexcept {
  const std::uint64_t bucket = std::max(tsc >> shift_, newest_);
  const std::uint64_t passed = std::min(bucket - newest_, length_);
  for (std::uint64_t i = 1; i <= passed; ++i) {
    sum_ -= std::exchange(counts_[(newest_ + i - length_) % counts_.size()], 0);
  }
  newest_ = bucket;
  ++counts_[bucket % counts_.size()];
  return sum_++;
}

void Sampler::Walked::start(Places& numbers) {
  places = &numbers;
  for (const std::uint32_t place : visited) by_place[place] = {};
  visited.clear();
  objects.clear();
}

void Sampler::Walked::on_piece(const Piece& piece) {
  const std::uint32_t place = places->number(place_of(piece));
  if (place == Places::kNone) return;
  InPlace& in = by_place[place];
  const Span span{piece.start_tsc, piece.end_tsc};
  if (in.ticks == 0) visited.push_back(place);
  in.ticks += span.ticks();
  if (span.ticks() > in.longest.ticks()) in = {in.ticks, span, &piece.node, piece.thread};
}

struct Sampler::Visitor {
  Sampler& sampler;

  void on_event(const model::Event& event) {
    const std::uint64_t ticks = sampler.clock_.pause_before(event);
    OfThread& thread = sampler.threads_[event.thread->index];
    if (ticks >= thread.least_pause) [[unlikely]] {
      add_pause(thread, {event.tsc - ticks, event.tsc});
    }
  }
  void on_begin(Node& request) {
    if (OfType* type = sampler.type_of(request))
      request.arrivals = type->arrivals.add(request.begin_tsc);
  }
  void on_end(const Node& request, const model::Life& life) {
    OfType* type = sampler.type_of(request);
    if (type == nullptr || !life.is_selected) return;
    const std::uint64_t hash = hash_of(life);
    const bool is_sampled = hash <= type->plan->sample_below;
    const std::uint64_t ticks = request.end_tsc() - request.begin_tsc;
    if (is_sampled || ticks >= std::min(type->least_delayed, type->sample.least_in_tail)) {
      sampler.add_row(*type, request,
                      {request.begin_tsc, ticks, hash, life.id, request.arrivals, is_sampled});
    }
  }
};

Sampler::Sampler(const std::vector<bool>& is_request, const std::vector<Plan>& plans)
    : is_request_(is_request), plans_(plans), paths_(is_request) {
  types_.reserve(plans.size());
  for (const Plan& plan : plans) {
    OfType& type = types_.emplace_back(
        OfType{&plan, plan.places, Arrivals(plan.threshold), {}, plan.least_delay});
    type.sample.least_in_tail = plan.threshold - std::min(plan.threshold, plan.threshold / 128 + 8);
    by_type_.resize(std::max<std::size_t>(by_type_.size(), plan.type + 1));
    by_type_[plan.type] = &type;
    least_stall_ = std::min(least_stall_, plan.least_delay);
    threads_.resize(plan.least_silence.size());
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      threads_[index].least_pause =
          std::min(threads_[index].least_pause, plan.least_silence[index]);
    }
  }
}

void Sampler::add_row(OfType& type, const Node& request, Row row) {
  const Plan& plan = *type.plan;
  walked_.start(type.places);
  walk_path(request, request.begin_tsc, walked_);
  for (const std::uint32_t place : walked_.visited) {
    const Walked::InPlace& in = walked_.by_place[place];
    if (in.ticks < plan.typical[place] || in.ticks - plan.typical[place] < plan.least_delay)
      continue;
    const std::string owner = fields_->owner_of(*in.node);
    row.delays.push_back({in.longest, owner.empty() ? 0 : std::hash<std::string>()(owner),
                          static_cast<float>(in.ticks - plan.typical[place]), place, in.thread});
  }
  const bool is_spare = !row.is_sampled && row.delays.empty();
  if (is_spare && row.ticks < type.sample.least_in_tail) return;
  has_guessed_arrivals_ |= !knows_arrivals(request);
  row.spent.reserve(walked_.visited.size());
  for (const std::uint32_t place : walked_.visited) {
    const Walked::InPlace& in = walked_.by_place[place];
    row.spent.push_back({static_cast<float>(in.ticks), place & 0x7ff, in.thread & 0x1f'ffff});
  }
  row.values = fields_->values_of(walked_.objects, type.sample.texts);
  type.sample.rows.push_back(std::move(row));
  // Where many take just as long as the threshold, as under a coarse clock.
  constexpr std::size_t kMostSpare = 24'576;
  if (is_spare && ++type.sample.spare > kMostSpare) type.sample.choose_tail(plan.tail_count);
}

void Sampler::add_pause(OfThread& thread, Span pause) {
  thread.longest.push_back(pause);
  if (thread.longest.size() == 2 * kMostPauses) keep_longest(thread.longest);
}

void Sampler::consume(const core::Reader& reader, const model::Batch& batch) {
  threads_.resize(std::max(threads_.size(), reader.streams().size()));
  clock_.meet(threads_.size());
  if (!fields_) fields_.emplace(reader.schema());
  Visitor visitor{*this};
  paths_.take<true>(reader, batch, visitor);
  for (const model::Event* event : batch.others) {
    if (event->kind != model::Kind::stall || event->number(0) < least_stall_) continue;
    add_pause(threads_[event->thread->index],
              {event->tsc - std::min(event->tsc, event->number(0)), event->tsc});
  }
}

void Sampler::warm_up(const core::Reader& reader, const model::Batch& batch) {
  struct : Visitor {
    void on_event(const model::Event& event) {
      if (event.life != nullptr) sampler.warm_since_ = std::min(sampler.warm_since_, event.tsc);
    }
    void on_end(const Node& /*request*/, const model::Life& /*life*/) {}
  } arrivals_only{{*this}};
  paths_.take<true>(reader, batch, arrivals_only);
}

std::unique_ptr<core::Analysis> Sampler::fresh() const {
  auto slice = std::make_unique<Sampler>(is_request_, plans_);
  slice->warm_since_ = UINT64_MAX;
  return slice;
}

bool Sampler::knows_arrivals(const Node& request) const noexcept {
  const OfType* type = type_of(request);
  return warm_since_ == 0 || !request.is_request || type == nullptr ||
         (request.begin_tsc > warm_since_ &&
          request.begin_tsc - warm_since_ > type->plan->threshold);
}

bool Sampler::can_merge(const Analysis& later) const {
  const auto& other = static_cast<const Sampler&>(later);
  return !other.has_guessed_arrivals_ &&
         !other.paths_.any_open([&](const Node& node) { return !other.knows_arrivals(node); });
}

void Sampler::merge(Analysis&& later) {
  auto& other = static_cast<Sampler&>(later);
  paths_ = std::move(other.paths_);
  for (std::size_t plan = 0; plan < types_.size(); ++plan) {
    Sample& to = types_[plan].sample;
    Sample from = other.take_sample(plan);
    to.texts.merge(from.texts);
    types_[plan].arrivals = other.types_[plan].arrivals;
    std::ranges::move(from.rows, std::back_inserter(to.rows));
    if (to.rows.size() > plans_[plan].tail_count) to.choose_tail(plans_[plan].tail_count);
  }
  threads_.resize(std::max(threads_.size(), other.threads_.size()));
  for (std::size_t index = 0; index < other.threads_.size(); ++index) {
    for (const Span& pause : other.threads_[index].longest) add_pause(threads_[index], pause);
  }
  clock_.merge(other.clock_, [&](std::size_t thread, std::uint64_t start, std::uint64_t end) {
    if (end - start >= threads_[thread].least_pause) add_pause(threads_[thread], {start, end});
  });
}

std::vector<std::vector<Span>> Sampler::take_pauses() {
  std::vector<std::vector<Span>> pauses;
  for (OfThread& thread : threads_) {
    keep_longest(thread.longest);
    std::ranges::sort(thread.longest);
    pauses.push_back(std::move(thread.longest));
  }
  return pauses;
}

}  // namespace shmtrace::analysis::why
