#include "formats/ftrace/requests/requests.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "formats/ftrace/requests/matcher.hpp"
#include "formats/ftrace/text/scanner.hpp"
#include "model/spool.hpp"
#include "model/wrapped_source.hpp"

namespace shmtrace::ftrace {
namespace {

/// "8,32" or "8:32", as the number that the kernel has for it.
std::uint64_t device_number(std::string_view text) noexcept {
  constexpr unsigned kMinorBits = 20;
  Scanner in(text);
  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  in.number(major);
  if (in.take(',') || in.take(':')) in.number(minor);
  return major << kMinorBits | minor;
}

/// The operation's letter in "FWFS". A flush that is to come first is dropped on the way.
std::uint64_t direction_of(std::string_view letters) noexcept {
  if (letters.size() > 1 && letters[0] == 'F' && std::string_view("RWDN").find(letters[1]) < 4)
    letters.remove_prefix(1);
  return letters.empty() ? 0 : static_cast<std::uint8_t>(letters[0]);
}

/// A description whose events belong to requests.
struct Reading {
  enum class Use : std::uint8_t { none, first, second, position, length, direction };

  catalog::Description description;
  std::size_t rule;
  RequestEvent::Action action;
  std::vector<Use> uses = {};                 ///< By argument.
  std::array<std::uint32_t, 4> by_role = {};  ///< The ids of its copies, or 0.

  /// Returns false if an argument that the rule needs is missing.
  bool find_uses(const RequestRule& wanted) {
    uses.assign(description.arguments.size(), Use::none);
    const auto find = [&](std::array<std::string_view, 2> names, Use use) {
      const bool may_be_text = use == Use::first || use == Use::direction;
      for (std::size_t i = 1; i < uses.size(); ++i) {
        const catalog::Argument& argument = description.arguments[i];
        if (std::ranges::count(names, argument.name) == 0 ||
            (argument.type == catalog::Type::string && !may_be_text)) {
          continue;
        }
        uses[i] = use;
        return true;
      }
      return names[0].empty();
    };
    find(wanted.key[0], Use::first);
    find({wanted.length}, Use::length);
    return find(wanted.key[1], Use::second) && find(wanted.key[2], Use::position) &&
           find({wanted.direction}, Use::direction);
  }

  [[nodiscard]] RequestEvent read(model::Record record, const RequestRule& wanted) const {
    RequestEvent event{action, {rule << 8}, {}, record[1]};
    if (!wanted.length.empty()) event.length = 0;
    model::ArgumentReader in(record.subspan(2));
    for (std::size_t i = 0; i < uses.size(); ++i) {
      std::uint64_t value = 0;
      if (description.arguments[i].type != catalog::Type::string) {
        value = in.number();
      } else if (const std::string_view text = in.text(); uses[i] != Use::none) {
        value = uses[i] == Use::direction ? direction_of(text) : device_number(text);
      }
      if (uses[i] == Use::direction) event.key[0] |= value & UINT8_MAX;
      if (uses[i] == Use::length) event.length = value;
      if (uses[i] >= Use::first && uses[i] <= Use::position)
        event.key[static_cast<std::size_t>(uses[i])] = value;
    }
    // A flush or a command has no position, which kernels print as 0 or as -1.
    if (event.length == 0U) event.key.back() = UINT64_MAX;
    return event;
  }
};
using Readings = std::unordered_map<std::uint32_t, Reading>;

Readings find_readings(const model::TraceInfo& info, std::span<const RequestRule> rules) {
  Readings readings;
  for (const catalog::Description& each : info.tracepoints) {
    if (each.id < model::kFirstKernelId) continue;
    if (each.role != catalog::Role::none) return {};
    for (std::size_t index = 0; index < rules.size(); ++index) {
      const RequestRule& rule = rules[index];
      const std::array names = {rule.queued, rule.issued, rule.requeued, rule.completed};
      const auto* name = std::ranges::find(names, each.name);
      if (name == names.end() || name->empty()) continue;
      Reading reading{each, index, static_cast<RequestEvent::Action>(name - names.begin())};
      if (reading.find_uses(rule)) readings.emplace(each.id, std::move(reading));
    }
  }
  return readings;
}

/// One of the kernel's lanes, a record at a time.
struct LaneCopy {
  std::size_t index;
  std::unique_ptr<model::Lane> lane;
  model::Words input = {};
  std::size_t at = 0;
  model::Words output = {};

  bool fill() {
    if (at < input.size()) return true;
    input.clear();
    at = 0;
    while (input.empty() && lane->read(input)) continue;
    return !input.empty();
  }
  [[nodiscard]] model::Record record() const { return {&input[at], abi::record_words(input[at])}; }
};

class RequestSource : public model::WrappedSource {
 public:
  RequestSource(std::unique_ptr<model::Source> trace, std::span<const RequestRule> rules,
                Readings readings)
      : WrappedSource(std::move(trace)), rules_(rules), readings_(std::move(readings)) {
    for (const catalog::Description& each : info().tracepoints)
      next_id_ = std::max(next_id_, each.id + 1);
    for (const RequestRule& rule : rules) types_.push_back(type_of(rule));
    RequestMatcher first({});
    rewrite(first);
    // That a request is to be left out shows only after its first events have been written.
    if (RequestMatcher second(first.left_out()); !first.left_out().empty()) rewrite(second);
    if (first.twins() == 0) return;
    info().add_note(std::to_string(first.twins()) +
                    " block requests are no objects, since each seems to be in flight with another "
                    "for the same sector; if not, their requeues or completions were not traced");
  }

  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return is_rewritten_.at(index) ? spool_->open_lane(index) : WrappedSource::open_lane(index);
  }

 private:
  [[nodiscard]] catalog::NamedType type_of(const RequestRule& rule) const {
    const auto* free = std::ranges::find_if(rule.letters, [&](char letter) {
      return std::ranges::none_of(info().tracepoints, [&](const catalog::Description& each) {
        return each.object.prefix == letter;
      });
    });
    return {std::string(rule.type), free != rule.letters.end() ? *free : rule.letters[0]};
  }

  std::vector<LaneCopy> open_kernel_lanes() {
    std::vector<LaneCopy> lanes;
    is_rewritten_.resize(lane_count());
    for (std::size_t index = 0; index < lane_count(); ++index) {
      LaneCopy copy{index, WrappedSource::open_lane(index)};
      if (!copy.fill() || model::record_id(copy.record()[0]) != model::kThreadId ||
          model::read_thread(copy.record()).kind != model::ThreadKind::kernel) {
        continue;
      }
      is_rewritten_[index] = true;
      lanes.push_back(std::move(copy));
    }
    return lanes;
  }

  void rewrite(RequestMatcher& matcher) {
    constexpr std::size_t kPieceWords = 4096;
    spool_ = std::make_unique<model::Spool>(problems());
    std::vector<LaneCopy> lanes = open_kernel_lanes();
    using Head = std::tuple<std::uint64_t, bool, std::size_t>;  // Time, has waited, lane.
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    for (std::size_t i = 0; i < lanes.size(); ++i) heads.emplace(0, false, i);
    while (!heads.empty()) {
      const auto [tsc, has_waited, index] = heads.top();
      heads.pop();
      LaneCopy& lane = lanes[index];
      // Text has only microseconds, so two CPUs' events of one request often have the same time.
      const bool may_wait = !has_waited && !heads.empty() && std::get<0>(heads.top()) == tsc;
      if (!copy(lane, matcher, may_wait)) {
        heads.emplace(tsc, true, index);
        continue;
      }
      const bool has_more = lane.fill();
      if (has_more) heads.emplace(lane.record()[1], false, index);
      if (has_more && lane.output.size() < kPieceWords) continue;
      spool_->append(lane.index, lane.output);
      lane.output.clear();
    }
  }

  bool copy(LaneCopy& lane, RequestMatcher& matcher, bool may_wait) {
    constexpr std::uint64_t kObjectOrSize = SHMTRACE_RECORD_OBJECT | SHMTRACE_RECORD_SIZE;
    const model::Record record = lane.record();
    const std::uint32_t id = model::record_id(record[0]);
    if (id == model::kLossId) matcher.lose(model::read_loss(record).until);
    const auto found = readings_.find(id);
    RequestMatcher::Match match;
    std::uint64_t bytes = 0;
    if (found != readings_.end() && (record[0] & kObjectOrSize) == 0 &&
        record.size() + 2 <= SHMTRACE_RECORD_WORDS_MASK) {
      const RequestRule& rule = rules_[found->second.rule];
      const RequestEvent event = found->second.read(record, rule);
      if (may_wait && matcher.is_early(event)) return false;
      match = matcher.take(event);
      bytes = event.length.value_or(0) * rule.unit_bytes;
    }
    lane.at += record.size();
    const std::uint32_t new_id =
        match.role != catalog::Role::none ? id_with_role(found->second, match.role) : 0;
    if (new_id == 0) {
      model::append(lane.output, record);
      return true;
    }
    const std::size_t start = lane.output.size();
    model::RecordWriter writer(
        lane.output, new_id, record[1],
        static_cast<std::uint32_t>(record[0] >> SHMTRACE_RECORD_OWNER_SHIFT));
    writer.object(match.request, false);
    if (bytes != 0) writer.size(bytes);
    for (const std::uint64_t word : record.subspan(2)) writer.number(word);
    lane.output[start] |= record[0] & SHMTRACE_RECORD_TRUNCATED;
    return true;
  }

  /// 0 if no id is left.
  std::uint32_t id_with_role(Reading& reading, catalog::Role role) {
    std::uint32_t& id = reading.by_role.at(static_cast<std::size_t>(role));
    if (id != 0 || next_id_ > UINT16_MAX) return id;
    catalog::Description& added = info().tracepoints.emplace_back(reading.description);
    added.id = id = next_id_++;
    added.role = role;
    added.object = types_[reading.rule];
    return id;
  }

  std::span<const RequestRule> rules_;
  std::vector<catalog::NamedType> types_;  ///< By rule.
  Readings readings_;
  std::uint32_t next_id_ = 0;
  std::unique_ptr<model::Spool> spool_;
  std::vector<bool> is_rewritten_;
};

}  // namespace

std::unique_ptr<model::Source> with_requests(std::unique_ptr<model::Source> trace,
                                             std::span<const RequestRule> rules) {
  Readings readings = find_readings(trace->info(), rules);
  if (readings.empty()) return trace;
  return std::make_unique<RequestSource>(std::move(trace), rules, std::move(readings));
}

}  // namespace shmtrace::ftrace
