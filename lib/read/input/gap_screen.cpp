#include "read/input/gap_screen.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "model/address_map.hpp"

namespace shmtrace::input {
namespace {

using model::Sighting;

/// Past this, the closer look takes less memory.
constexpr std::size_t kMostScreened = std::size_t{1} << 18;

/// What one part of a lane did at one address.
struct Usage {
  AddressState state;
  std::uint64_t last_tsc;
  std::uint32_t losses;  ///< Those of its part before its last event.
  Sighting first;
};
using KeyedUsage = std::pair<std::uint64_t, Usage>;

class PartScreen {
 public:
  explicit PartScreen(const std::vector<WitnessRole>& roles) : roles_(roles) {
    usages_.reserve(1024);
  }

  void take(std::span<const Sighting> sightings) {
    if (has_doubt) return;
    Usage* usage = nullptr;
    std::uint64_t last_key = 0;
    bool is_contradicted = false;
    for (const Sighting& each : sightings) {
      const WitnessRole& role = roles_[each.record_id];
      // Types that share a key can only raise a doubt.
      const std::uint64_t key = each.object ^ (std::uint64_t{role.type} << 52);
      if (usage == nullptr || key != last_key) {
        const auto found = usages_.find(last_key = key);
        usage = found != usages_.end() ? &found.value() : add(key, each);
      }
      is_contradicted |= usage->losses == losses_ &&
                         usage->state.is_contradicted(role, each.object, each.argument);
      usage->state.follow(role, each.argument);
      usage->last_tsc = each.tsc;
      usage->losses = losses_;
    }
    has_doubt = is_contradicted || usages_.size() > kMostScreened;
  }

  /// A marked loss explains whatever follows it.
  void take_loss() noexcept { ++losses_; }
  [[nodiscard]] const model::AddressMap<Usage>& usages() const noexcept { return usages_; }

  bool has_doubt = false;

 private:
  [[gnu::noinline]] Usage* add(std::uint64_t key, const Sighting& first) {
    return &usages_.emplace(key, Usage{{}, 0, losses_ - 1, first}).first.value();
  }

  const std::vector<WitnessRole>& roles_;
  model::AddressMap<Usage> usages_;
  std::uint32_t losses_ = 0;
};

/// Returns false for a lane from which a selection has taken events, so that it proves nothing.
bool screen_records(model::Lane& lane, std::span<const model::Interest> interests,
                    PartScreen& screen) {
  bool is_whole = true;
  bool has_events = false;
  bool has_left_out = false;
  std::vector<Sighting> sightings;
  for (model::Words words; lane.read(words); words.clear()) {
    model::for_each_record(words, [&](model::Record record) {
      const std::uint32_t id = model::record_id(record[0]);
      if (id == model::kLossId) {
        has_left_out |= has_events && model::read_loss(record).kind == model::LossKind::cleared;
        screen.take(std::exchange(sightings, {}));
        screen.take_loss();
      }
      if (id >= interests.size() || !interests[id].is_wanted) return;
      has_events = true;
      is_whole = !has_left_out;
      if ((record[0] & SHMTRACE_RECORD_OBJECT) == 0 || record.size() < 3) return;
      const std::size_t at =
          ((record[0] & SHMTRACE_RECORD_SIZE) != 0 ? 4 : 3) + interests[id].argument.value_or(0);
      sightings.push_back({record[1], record[2], at < record.size() ? record[at] : record[2], id});
    });
    screen.take(sightings);
    sightings.clear();
  }
  return is_whole;
}

/// Whether the parts contradict each other where they meet.
bool has_doubtful_seam(std::vector<KeyedUsage>& usages, const std::vector<WitnessRole>& roles) {
  std::ranges::sort(usages, {}, [](const KeyedUsage& each) {
    return std::pair(each.first, each.second.first.tsc);
  });
  const KeyedUsage* latest = nullptr;
  for (const KeyedUsage& each : usages) {
    if (latest == nullptr || latest->first != each.first) {
      latest = &each;
      continue;
    }
    const Usage& before = latest->second;
    const Usage& next = each.second;
    const WitnessRole& role = roles[next.first.record_id];
    if (next.first.tsc >= before.last_tsc) {
      if (before.state.is_contradicted(role, next.first.object, next.first.argument)) return true;
    } else if (role.role != catalog::Role::begins ||
               (next.last_tsc < before.last_tsc ? next : before).state.is_open) {
      return true;  // Threads that take turns at an address must each leave it ended.
    }
    if (next.last_tsc >= before.last_tsc) latest = &each;
  }
  return false;
}

std::size_t usable_cpus() {
  cpu_set_t cpus{};
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

}  // namespace

bool may_have_witness(model::Source& source, const model::Glancer* glancer,
                      const std::vector<WitnessRole>& roles) {
  std::vector<model::Interest> interests;
  for (const WitnessRole& role : roles)
    interests.push_back({role.can_witness && !role.may_follow_end, role.context});
  if (std::ranges::none_of(interests, &model::Interest::is_wanted)) return false;
  std::vector<std::pair<std::size_t, std::size_t>> parts;
  for (std::size_t lane = 0; lane < source.lane_count(); ++lane) {
    const std::size_t count = glancer != nullptr ? glancer->part_count(lane) : 1;
    for (std::size_t part = 0; part < count; ++part) parts.emplace_back(lane, part);
  }

  std::atomic<std::size_t> next = 0;
  std::atomic<bool> has_doubt = false;
  std::atomic<bool> is_whole = true;
  const auto work = [&] {
    std::vector<KeyedUsage> usages;
    for (std::size_t index = 0; (index = next++) < parts.size();) {
      const auto [lane, part] = parts[index];
      PartScreen screen(roles);
      if (glancer == nullptr) {
        if (!screen_records(*source.open_lane(lane), interests, screen)) is_whole = false;
      } else if (!has_doubt) {
        glancer->glance(lane, part, interests, [&](auto sightings) { screen.take(sightings); });
      }
      if (screen.has_doubt || usages.size() > kMostScreened) has_doubt = true;
      if (!has_doubt) usages.insert(usages.end(), screen.usages().begin(), screen.usages().end());
    }
    return usages;
  };
  const std::size_t threads = source.is_shareable() ? std::min(usable_cpus(), parts.size()) : 1;
  std::vector<std::future<std::vector<KeyedUsage>>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work));
  std::vector<KeyedUsage> usages = work();
  for (auto& other : others) std::ranges::copy(other.get(), std::back_inserter(usages));
  return is_whole && (has_doubt || has_doubtful_seam(usages, roles));
}

}  // namespace shmtrace::input
