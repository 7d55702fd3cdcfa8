#include "read/core/split_parents.hpp"

#include <algorithm>

namespace shmtrace::core {

const SplitParents::Shape& SplitParents::shape_of(const model::Tracepoint& tracepoint) {
  if (tracepoint.index >= shapes_.size()) shapes_.resize(tracepoint.index + 1);
  std::optional<Shape>& shape = shapes_[tracepoint.index];
  if (shape) return *shape;
  const model::Rules::Splitting& rule = tracepoint.rules->splitting;
  const auto with = [&](Part part, const std::array<std::string_view, 4>& names) {
    Shape made{part};
    std::ranges::transform(names, made.arguments.begin(),
                           [&](std::string_view name) { return tracepoint.number_named(name); });
    return made;
  };
  if (tracepoint.is_named(rule.io)) return shape.emplace(with(Part::io, rule.io_arguments));
  if (tracepoint.is_named(rule.command))
    return shape.emplace(with(Part::command, rule.command_arguments));
  return shape.emplace(Shape{tracepoint.is_named(rule.carrier) ? Part::carrier : Part::none});
}

/// Nothing unless it begins a read or a write.
std::optional<SplitParents::Extent> SplitParents::extent_of(const model::Event& begin) {
  const auto& [part, arguments] = shape_of(*begin.tracepoint);
  if (!begin.has_arguments() || !arguments[0] || !arguments[1]) return std::nullopt;
  const model::Rules::Splitting& rule = begin.tracepoint->rules->splitting;
  const auto [read, write] = part == Part::io ? rule.io_directions : rule.command_directions;
  const std::uint64_t direction = begin.number(*arguments[0]);
  if (direction != read && direction != write) return std::nullopt;
  const std::uint64_t first = begin.number(*arguments[1]);
  if (part == Part::io) {
    return Extent{direction == write, first,
                  arguments[2] ? begin.number(*arguments[2]) : begin.size};
  }
  // Owner 0 is the queue for administration, whose numbers mean other things.
  if (begin.owner == 0 || !arguments[2] || !arguments[3]) return std::nullopt;
  return Extent{direction == write, first + (begin.number(*arguments[2]) << 32),
                (begin.number(*arguments[3]) & 0xffff) + 1};
}

SplitParents::Known& SplitParents::known_of(const model::Life& life) {
  if (life.slot >= known_.size()) known_.resize(life.slot + 1);
  return known_[life.slot];
}

const model::Life* SplitParents::parent_of(const model::Event& begin) {
  if (begin.thread->index >= carriers_.size() || shape_of(*begin.tracepoint).part != Part::command)
    return nullptr;
  const std::optional<Extent> part = extent_of(begin);
  if (!part) return nullptr;
  std::vector<Carrier>& carriers = carriers_[begin.thread->index];
  std::erase_if(carriers, [](const Carrier& each) { return !each.is_open(); });
  for (const Carrier& carrier : carriers) {
    const Known& known = known_of(*carrier.life);
    const Extent& whole = known.extent;
    if (whole.is_write == part->is_write && part->first >= whole.first &&
        part->count <= whole.count && part->first - whole.first <= whole.count - part->count &&
        std::ranges::count(known.taken, part->first) == 0) {
      return carrier.life;
    }
  }
  return nullptr;
}

void SplitParents::note(const model::Event& begin) {
  const Part part = shape_of(*begin.tracepoint).part;
  const model::Life& life = *begin.life;
  if (part == Part::io) {
    if (const auto extent = extent_of(begin)) known_of(life) = {life.id, *extent};
    return;
  }
  if (part == Part::none || !life.parent || known_of(*life.parent_life).id != life.parent) return;
  if (part == Part::command) {
    constexpr std::size_t kMostParts = 4096;
    std::vector<std::uint64_t>& taken = known_of(*life.parent_life).taken;
    if (const auto extent = extent_of(begin); extent && taken.size() < kMostParts)
      taken.push_back(extent->first);
    return;
  }
  const Extent extent = known_of(*life.parent_life).extent;
  Known& own = known_of(life);
  own.id = life.id;
  own.extent = extent;
  own.taken.clear();
  if (begin.thread->index >= carriers_.size()) carriers_.resize(begin.thread->index + 1);
  std::vector<Carrier>& carriers = carriers_[begin.thread->index];
  if (carriers.size() == carriers.capacity()) {
    std::erase_if(carriers, [](const Carrier& each) { return !each.is_open(); });
    carriers.reserve(2 * carriers.size());
  }
  carriers.push_back({&life, life.id});
}

}  // namespace shmtrace::core
