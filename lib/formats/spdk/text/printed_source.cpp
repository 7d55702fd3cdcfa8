#include "formats/spdk/text/printed_source.hpp"

#include <algorithm>
#include <map>

#include "base/clock.hpp"
#include "base/line_reader.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/text/event_line.hpp"
#include "formats/spdk/tables.hpp"
#include "formats/spdk/text/line.hpp"
#include "model/spool.hpp"

namespace shmtrace::spdk {
namespace {

using catalog::Role;
using catalog::Type;

/// The tick of the time 0, since the tick 0 means "never".
constexpr std::uint64_t kOrigin = 1;

std::string group_of(std::string_view name) {
  constexpr auto kGroups =
      std::to_array<std::pair<std::string_view, const char*>>({{"BDEV_NVME_", "bdev_nvme"},
                                                               {"BDEV_RAID_", "bdev_raid"},
                                                               {"NVME_PCIE_", "nvme_pcie"},
                                                               {"NVME_TCP_", "nvme_tcp"},
                                                               {"RDMA_", "nvmf_rdma"},
                                                               {"TCP_", "nvmf_tcp"},
                                                               {"FC_", "nvmf_fc"},
                                                               {"ISCSI_", "iscsi_conn"}});
  for (const auto& [start, group] : kGroups) {
    if (name.starts_with(start)) return group;
  }
  return lowercase(name.substr(0, name.find('_')));
}

catalog::NamedType type_with(char prefix) {
  return {std::to_string(static_cast<std::uint8_t>(prefix)), prefix};
}

std::pair<Type, std::uint64_t> value_of(std::string_view text) {
  if (text.starts_with("0x")) {
    if (const auto bits = parse_unsigned(text, 16)) return {Type::pointer, *bits};
  }
  const bool is_negative = text.starts_with('-');
  const auto size = parse_unsigned(text.substr(is_negative ? 1 : 0));
  if (!size) return {Type::string, 0};
  return {Type::signed_integer, is_negative ? 0 - *size : *size};
}

/// What only the whole text shows.
struct Overview {
  std::uint64_t rate = 0;
  bool has_ticks = true;
  bool has_deltas = false;                            ///< Each time counts from the line before.
  std::map<std::string, char, std::less<>> prefixes;  ///< Of each tracepoint's objects.

  explicit Overview(const File& file) {
    constexpr std::size_t kMostNames = 4096;
    std::uint64_t events = 0;
    std::uint64_t decreases = 0;
    std::uint64_t previous = 0;
    PrintedEvent event;
    for (LineReader lines(file); const auto line = lines.next();) {
      if (ftrace::Scanner in(trim(*line)); in.take("TSC Rate: ")) in.number(rate, model::kMaxRate);
      if (!parse_printed_event(*line, event)) continue;
      ++events;
      has_ticks = has_ticks && event.ticks;
      decreases += event.ns < std::exchange(previous, event.ns) ? 1 : 0;
      if (event.id && prefixes.size() < kMostNames && !prefixes.contains(event.name))
        prefixes.emplace(event.name, event.id->prefix);
    }
    has_deltas = decreases > 1 && 8 * decreases > events;
    has_ticks = has_ticks && rate != 0 && !has_deltas;
  }
};

class PrintedSource : public model::Spool {
 public:
  PrintedSource(const File& file, model::Problems& problems) : Spool(problems), overview_(file) {
    info().path = file.name();
    info().format = kPrintedFormat;
    info().process.dialect = model::Dialect::spdk;
    info().process.tsc_rate = overview_.has_ticks ? overview_.rate : kNsPerSecond;
    info().process.origin = kOrigin;
    read_lines(file);
    for (auto& [lcore, lane] : lanes_) append(lane.index, lane.words);
    add_missing_types(info().tracepoints);
    if (has_lone_steps_) {
      info().add_note(
          "some objects' first lines are missing, so their other events have the printed id and "
          "time only as arguments");
    }
    if (has_gone_back_) info().add_note("its times go back, as when two outputs are joined");
  }

 private:
  struct LaneWords {
    std::size_t index;
    model::Words words = {};
  };

  void read_lines(const File& file) {
    constexpr std::size_t kQuotedBytes = 120;
    std::uint64_t unread = 0;
    std::string first;
    PrintedEvent event;
    for (LineReader lines(file); const auto line = lines.next();) {
      const bool is_event = parse_printed_event(*line, event);
      const std::string_view text = trim(*line);
      if (is_event ? take(event)
                   : lanes_.empty() || ftrace::says_nothing(text) ||
                         text.starts_with("Trace Size of ") || text.starts_with("TSC Rate: ")) {
        continue;
      }
      if (unread++ != 0) continue;
      first = std::to_string(lines.number()) + ": " + in_quotes(text.substr(0, kQuotedBytes));
    }
    if (unread == 0) return;
    problems().damage(file.name() + ": skipped " + std::to_string(unread) +
                      " of its lines that are not spdk_trace's; the first is line " + first);
  }

  /// spdk_trace prints times as floats, which after 10 ms no longer hold every nanosecond. An age
  /// is smaller, and so more exact.
  std::uint64_t time_of(const PrintedEvent& event, std::optional<std::uint64_t> begin) {
    if (overview_.has_ticks) return kOrigin + event.ticks.value_or(0);
    has_gone_back_ = has_gone_back_ || (!overview_.has_deltas && kOrigin + event.ns < now_);
    now_ = (overview_.has_deltas ? now_ : kOrigin) + event.ns;
    if (!begin || !event.age_ns) return now_;
    const std::uint64_t by_age = *begin + *event.age_ns;
    if (!overview_.has_deltas) return by_age;
    now_ = std::max(now_, by_age);
    return by_age;
  }

  bool take(PrintedEvent& event) {
    constexpr std::size_t kPieceWords = 4096;
    constexpr std::size_t kMostBegins = 1 << 18;
    std::optional<std::uint64_t> begin;
    const bool begins = event.id && !event.age_ns;
    if (event.id && !begins) {
      const auto found = begins_.find({event.id->number, event.id->prefix});
      if (found != begins_.end()) begin = found->second;
      if (!begin) keep_id_as_arguments(event);
    }
    const std::uint64_t tsc = time_of(event, begin);
    if (begins) begins_[{event.id->number, event.id->prefix}] = tsc;
    if (begins_.size() > kMostBegins) begins_.erase(begins_.begin());

    const std::optional<std::uint32_t> id = id_of(event, begins);
    if (!id) return false;
    const auto [entry, is_new] = lanes_.try_emplace(event.lcore, LaneWords{lanes_.size()});
    LaneWords& lane = entry->second;
    if (is_new) {
      const auto kind = event.thread.empty() ? model::ThreadKind::lcore : model::ThreadKind::named;
      model::append_thread(lane.words,
                           {.kind = kind, .lcore = event.lcore, .name = std::string(event.thread)});
    }
    model::RecordWriter record(lane.words, *id, tsc, owner_of(event.owner));
    if (event.id || event.address != 0)
      record.object(event.id ? event.id->number : event.address, event.id.has_value());
    if (event.size != 0) record.size(event.size);
    for (const PrintedArgument& argument : event.arguments) {
      const auto [type, bits] = value_of(argument.value);
      type == Type::string ? record.text(argument.value) : record.number(bits);
    }
    if (event.parent) record.number(event.parent->number);
    if (lane.words.size() < kPieceWords) return true;
    append(lane.index, lane.words);
    lane.words.clear();
    return true;
  }

  void keep_id_as_arguments(PrintedEvent& event) {
    has_lone_steps_ = true;
    lone_id_ = event.id ? event.id->prefix + std::to_string(event.id->number) : "";
    lone_age_ = std::to_string(event.age_ns.value_or(0));
    event.arguments.insert(event.arguments.end(),
                           {{"printed_id", lone_id_}, {"time_ns", lone_age_}});
    event.id.reset();
  }

  /// "b00" is a letter and a number. Since v24.05 an owner may have a description instead.
  static std::optional<std::uint64_t> number_of(std::string_view owner) {
    const bool is_short = owner.size() >= 3 && owner.size() <= 6 && !ftrace::is_digit(owner[0]);
    return is_short ? parse_unsigned(owner.substr(1)) : std::nullopt;
  }

  std::uint32_t owner_of(std::string_view owner) {
    constexpr std::uint32_t kFirstDescribed = 100'000;
    constexpr std::size_t kMostOwners = 1 << 16;
    if (owner.empty()) return 0;
    if (const auto number = number_of(owner)) return static_cast<std::uint32_t>(*number);
    if (const auto found = owners_.find(owner); found != owners_.end()) return found->second;
    if (owners_.size() == kMostOwners) return 0;
    const auto handle = static_cast<std::uint32_t>(kFirstDescribed + owners_.size());
    info().owners.add({handle, 0, UINT64_MAX, std::string(owner)});
    return owners_[std::string(owner)] = handle;
  }

  /// A description for each set of columns that a name comes with.
  std::optional<std::uint32_t> id_of(const PrintedEvent& event, bool begins) {
    constexpr std::size_t kMostDescriptions = 8192;
    const char owner_prefix = number_of(event.owner) ? event.owner[0] : '\0';
    shape_.assign(event.name) +=
        {' ', begins ? 'b' : 's', owner_prefix, event.id ? event.id->prefix : '\0',
         event.parent ? event.parent->prefix : '\0'};
    if (!event.id) {
      if (const auto found = overview_.prefixes.find(event.name); found != overview_.prefixes.end())
        shape_[event.name.size() + 3] = found->second;
    }
    for (const PrintedArgument& argument : event.arguments)
      shape_.append(argument.name) += {' ', static_cast<char>(value_of(argument.value).first)};
    if (const auto found = ids_.find(shape_); found != ids_.end()) return found->second;
    if (ids_.size() == kMostDescriptions) return std::nullopt;

    catalog::Description& added = info().tracepoints.emplace_back();
    added.id = SHMTRACE_ID_FIRST_USER + static_cast<std::uint32_t>(ids_.size());
    added.name = event.name;
    added.group = group_of(event.name);
    added.owner_prefix = owner_prefix;
    if (const char prefix = shape_[event.name.size() + 3]) {
      added.object = type_with(prefix);
      added.role = begins ? Role::begins : (is_end(event.name) ? Role::ends : Role::step);
    }
    const auto add_argument = [&](std::string name, Type type) {
      while (std::ranges::count(added.arguments, name, &catalog::Argument::name) != 0) name += '_';
      added.arguments.push_back(
          {name, type, type == Type::string ? unsigned{SHMTRACE_MAX_STRING} : 8U});
    };
    for (const PrintedArgument& argument : event.arguments)
      add_argument(std::string(argument.name), value_of(argument.value).first);
    if (event.parent) {
      added.relations.push_back(
          {static_cast<std::uint32_t>(added.arguments.size()), type_with(event.parent->prefix)});
      add_argument("parent", Type::unsigned_integer);
    }
    return ids_[shape_] = added.id;
  }

  Overview overview_;
  std::map<std::uint32_t, LaneWords> lanes_;  ///< By lcore.
  std::map<std::string, std::uint32_t> ids_;
  std::map<std::string, std::uint32_t, std::less<>> owners_;
  std::map<std::pair<std::uint64_t, char>, std::uint64_t> begins_;
  std::string shape_;
  std::string lone_id_;
  std::string lone_age_;
  std::uint64_t now_ = kOrigin;
  bool has_lone_steps_ = false;
  bool has_gone_back_ = false;
};

}  // namespace

bool is_printed(const File& file) {
  constexpr std::uint64_t kJudgedBytes = 1 << 20;
  LineReader lines(file);
  PrintedEvent event;
  for (auto line = lines.next(); line && lines.bytes_read() <= kJudgedBytes; line = lines.next()) {
    if (line->starts_with("TSC Rate: ") ||
        (parse_printed_event(*line, event) && event.name.find('_') != std::string_view::npos)) {
      return true;
    }
  }
  return false;
}

std::unique_ptr<model::Source> open_printed(const File& file, model::Problems& problems) {
  return std::make_unique<PrintedSource>(file, problems);
}

}  // namespace shmtrace::spdk
