#include "formats/segment/segment_source.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "formats/segment/segment_file.hpp"
#include "formats/segment/switch_states.hpp"
#include "formats/segment/tracer_states.hpp"
#include "formats/segment/used_entries.hpp"
#include "shared/catalog/ringless.hpp"

namespace shmtrace::segment {
namespace {

constexpr std::uint64_t kPairingIntervalNs = kNsPerSecond;
constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 28;

}  // namespace

SegmentSource::SegmentSource(File file, model::Problems& problems)
    : LiveSource(problems), view_{std::move(file), problems}, decoder_(info()) {
  view_.was_live = is_live(view_.file);
  header_ = read_header(view_.file);
  if (view_.file.size() < abi::rings_offset(header_.identity)) {
    problems.damage(fmt::format("{} is cut short at byte {}, before its first ring; copy it again",
                                view_.file.name(), view_.file.size()));
  }
  describe_process();
  view_.has_exited = header_.progress.has_exited != 0;
  static_cast<void>(view_.file.read_value(
      offsetof(abi::Head, control) + offsetof(abi::Control, clear_tsc), view_.clear_tsc));
  for (const auto kind : {model::ThreadKind::changes, model::ThreadKind::marks}) {
    lanes_.emplace_back([this, kind] { return open_log_lane(view_, kind); });
  }
  read_slots();
  read_ringless();
  read_catalog();
  owners_.read(view_.file, header_.identity, view_.was_live, info());
  attach_switch_states(view_.file, info());
  read_tracers();
}

void SegmentSource::describe_process() {
  const abi::Identity& own = header_.identity;
  model::TraceInfo& trace = info();
  trace.path = view_.file.name();
  trace.format = "segment";
  trace.state = run_state(view_.file, header_, view_.was_live);
  trace.clock_pairs.push_back(own.start);
  if (header_.progress.has_exited != 0) trace.clock_pairs.push_back(header_.progress.exit);
  model::Process& process = trace.process;
  process.name = field_text(own.name);
  process.host = field_text(own.host);
  process.pid = own.pid;
  if (own.shm_id >= 0) process.shm_id = own.shm_id;
  process.clock = own.clock;
  process.tsc_rate = own.tsc_rate;
  process.origin = own.start.tsc;
  process.layout = fmt::format("shmtrace {}.{}", header_.major, header_.minor);
}

std::uint64_t SegmentSource::now() const { return read_clock(header_.identity.clock); }

void SegmentSource::read_progress() {
  if (!view_.file.read_value(offsetof(abi::Header, progress), header_.progress) ||
      view_.file.size() < abi::rings_offset(header_.identity)) {
    throw Error(view_.file.name() + " was truncated while it was being read");
  }
}

bool SegmentSource::refresh(model::Reach reach) {
  ++view_.round;
  if (!view_.was_live) return false;
  // Liveness first: if the writer is gone, all that follows is final.
  const bool is_running = is_live(view_.file);
  read_progress();
  view_.reach = is_running ? reach : model::Reach::last;
  info().state = run_state(view_.file, header_, is_running);
  std::vector<abi::ClockPair>& pairs = info().clock_pairs;
  if (view_.reach == model::Reach::last ||
      system_ns() - pairs.back().monotonic_ns > kPairingIntervalNs) {
    pairs.push_back(pair_clocks(header_.identity.clock));
    read_tracers();
  }
  if (view_.reach == model::Reach::last) attach_switch_states(view_.file, info());
  read_slots();
  read_ringless();
  return is_running;
}

void SegmentSource::refresh_metadata() {
  if (!view_.was_live) return;
  read_progress();
  if (header_.progress.catalog_bytes > catalog_read_) read_catalog();
  owners_.read(view_.file, header_.identity, true, info());
  if (header_.progress.modules > modules_) read_tracers();
}

void SegmentSource::read_tracers() {
  attach_tracer_states(view_.file, info());
  modules_ = attach_modules(view_.file, modules_, info());  // Last, to cover the stacks.
}

void SegmentSource::read_catalog() {
  // A copy may hold entries that are newer than its header.
  const std::uint64_t stated =
      std::min<std::uint64_t>(header_.progress.catalog_bytes, abi::kCatalogBytes);
  const std::uint64_t end = view_.was_live ? std::max(stated, catalog_read_) : abi::kCatalogBytes;
  const auto bytes = read_used_entries<char>(
      view_.file, offsetof(abi::Head, catalog) + catalog_read_, stated, end - catalog_read_);
  try {
    catalog_read_ += catalog::for_each_frame({bytes.data(), bytes.size()}, std::ref(decoder_));
  } catch (const Error& error) {
    problems().damage(info().path + ": a description is damaged: " + error.what());
  }
  if (view_.has_exited && catalog_read_ < stated) {
    problems().damage(fmt::format("{}: the descriptions are damaged from byte {} on", info().path,
                                  offsetof(abi::Head, catalog) + catalog_read_));
  }
}

void SegmentSource::read_slots() {
  const std::uint32_t most = header_.identity.max_threads;
  const std::size_t count = view_.was_live ? std::min(header_.progress.rings, most) : most;
  view_.slots.resize(std::max(view_.slots.size(), count));
  has_lane_.resize(view_.slots.size());
  view_.file.read_at(abi::kSlotsOffset, view_.slots.data(),
                     view_.slots.size() * sizeof(abi::RingSlot));

  for (std::size_t index = 0; index < view_.slots.size(); ++index) {
    const abi::RingSlot& slot = view_.slots[index];
    if (has_lane_[index] || slot.offset == 0) continue;
    // Rings never overlap, which also bounds the work that a damaged table can ask for.
    const bool overlaps = std::ranges::any_of(extents_, [&](const auto& extent) {
      return slot.offset < extent.second &&
             extent.first < slot.offset + slot.blocks * sizeof(abi::Block);
    });
    has_lane_[index] = true;
    if (slot.blocks == 0 || slot.blocks > kMaxBlocks || slot.offset % abi::kMapAlignment != 0 ||
        slot.offset < abi::rings_offset(header_.identity) || slot.offset > INT64_MAX || overlaps) {
      problems().damage(fmt::format("{}: the place of ring {} is damaged; its events are not shown",
                                    info().path, index));
      continue;
    }
    extents_.emplace_back(slot.offset, slot.offset + slot.blocks * sizeof(abi::Block));
    lanes_.emplace_back(
        [this, index, first = slot] { return open_ring_lane(view_, index, first); });
  }
}

void SegmentSource::read_ringless() {
  for (; ringless_ < std::min(header_.progress.ringless, abi::kRinglessEntries); ++ringless_) {
    abi::Ringless entry{};
    if (!view_.file.read_value(ringless_offset(ringless_), entry)) return;
    if (ringless_ == 0) info().add_note(catalog::describe_ringless(entry, header_.identity));
    lanes_.emplace_back([this, index = ringless_] { return open_ringless_lane(view_, index); });
  }
}

}  // namespace shmtrace::segment
