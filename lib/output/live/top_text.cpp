#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "output/common/buffer.hpp"
#include "output/common/latency_words.hpp"
#include "output/live/top.hpp"
#include "output/text/table.hpp"

namespace shmtrace::output {
namespace {

using analysis::NamePair;
using analysis::Reading;

/// "0.5", "812", "44.9k", "1.25M"
std::string short_number(double value) {
  if (value >= 999'500) return fmt::format("{:.2f}M", value / 1e6);
  if (value >= 9999.5) return fmt::format("{:.3g}k", value / 1e3);
  return value > 0 && value < 99.95 ? fmt::format("{:.1f}", value) : fmt::format("{:.0f}", value);
}

void add_percentiles(std::vector<std::string>& cells, const model::Distribution& latencies) {
  const model::Statistics all = latencies.statistics();
  for (const std::uint64_t ns : {all.p50_ns, all.p99_ns, all.max_ns})
    cells.push_back(all.count != 0 ? format_duration(ns) : "-");
}

class LayerRows {
 public:
  LayerRows(const Frame& frame, const Reading& reading) : frame_(frame), reading_(reading) {
    for (const auto& [types, layer] : reading.layers) {
      if (types.second.empty() && !has_parents_too(types.first)) add(types, types.first, 0);
    }
    // The start of a ring leaves a few orphans, which should neither stay nor take the children.
    for (const auto& [types, layer] : reading.layers) {
      const bool is_busy = layer.total.count() + layer.incomplete() + layer.open != 0;
      if (types.second.empty() && is_busy) add(types, types.first, 0);
    }
    for (const auto& [types, layer] : reading.layers) {
      if (!types.second.empty()) add(types, types.first + " under " + types.second, 0);
    }
  }
  [[nodiscard]] std::string text() const { return table_.text(); }

 private:
  [[nodiscard]] bool has_parents_too(const std::string& type) const {
    const auto next = reading_.layers.upper_bound({type, ""});
    return next != reading_.layers.end() && next->first.first == type;
  }

  void add_children(const std::string& parent, std::size_t level) {
    for (const auto& [types, layer] : reading_.layers) {
      if (types.second == parent) add(types, types.first, level);
    }
  }

  void add(const NamePair& types, const std::string& title, std::size_t level) {
    if (!listed_.insert(types).second) return;
    const analysis::LayerReading& layer = reading_.layers.at(types);
    std::vector<std::string> cells = {
        std::string(2 * level, ' ') + title + (layer.is_doubtful ? "?" : ""),
        short_number(frame_.per_second(layer.total.count())),
        fmt::format("{:.1f}", frame_.depth_of(layer))};
    add_percentiles(cells, layer.total);
    cells.push_back(layer.oldest_open_ns != 0 ? format_duration(layer.oldest_open_ns) : "-");
    cells.push_back(std::to_string(layer.incomplete()));
    table_.add(std::move(cells));
    add_children(types.first, level + 1);
  }

  const Frame& frame_;
  const Reading& reading_;
  std::set<NamePair> listed_;
  Table table_{"layer", ">rate/s", ">depth", ">p50", ">p99", ">max", ">oldest", ">untimed"};
};

std::string rest_line(std::size_t all, std::size_t listed) {
  return all > listed ? fmt::format("and {} more\n", all - listed) : "";
}

std::string owners_text(const Frame& frame, const Reading& reading, std::size_t most) {
  std::vector<const std::pair<const NamePair, model::Distribution>*> busiest;
  for (const auto& each : reading.owners) busiest.push_back(&each);
  std::ranges::stable_sort(busiest, std::greater(),
                           [](auto* each) { return each->second.count(); });
  busiest.resize(std::min(busiest.size(), most));
  if (busiest.empty()) return "";
  Table table{"owner", "type", ">rate/s", ">p50", ">p99", ">max"};
  for (const auto* each : busiest) {
    std::vector<std::string> cells = {each->first.first, each->first.second,
                                      short_number(frame.per_second(each->second.count()))};
    add_percentiles(cells, each->second);
    table.add(std::move(cells));
  }
  return "\n" + table.text() + rest_line(reading.owners.size(), most);
}

std::string gauges_text(const Reading& reading, std::size_t most) {
  if (reading.gauges.empty() || most == 0) return "";
  Table table{"gauge", "owner", ">value"};
  std::size_t listed = 0;
  for (const auto& [names, level] : reading.gauges) {
    if (listed++ < most) table.add({names.first, names.second, fmt::format("{}", level)});
  }
  return "\n" + table.text() + rest_line(reading.gauges.size(), most);
}

std::string processes_text(const std::vector<std::uint32_t>& pids) {
  if (pids.empty()) return "ended";
  if (pids.size() > 1) return fmt::format("{} processes", pids.size());
  return pids[0] != 0 ? fmt::format("pid {}", pids[0]) : "running";
}

std::string app_text(const Frame& frame, const std::string& app, const Reading& reading,
                     std::size_t most_rows) {
  std::string text =
      fmt::format("\n{} ({}): {} events/s, {} lost, {}", escaped(app), processes_text(reading.pids),
                  short_number(frame.per_second(reading.events)), reading.lost,
                  counted(reading.stalls, "stall"));
  if (reading.stalls != 0) text += " of up to " + format_duration(reading.longest_stall_ns);
  text += "\n";
  if (reading.lost != 0) text += "LOSS: the figures lack objects; raise the size of the rings\n";
  if (reading.layers.empty()) {
    text += "no object has begun; `shmtrace enable` switches tracepoints on\n";
  } else {
    text += LayerRows(frame, reading).text();
  }
  if (std::ranges::any_of(reading.layers, [](auto& each) { return each.second.is_doubtful; }))
    text += "? a filter drops some begins and ends, so pairs may be wrong\n";
  return text + owners_text(frame, reading, most_rows) + gauges_text(reading, most_rows);
}

/// `line` is UTF-8. One that is cut ends in '>'.
std::string clipped(std::string_view line, std::size_t columns) {
  if (display_width(line) <= columns) return std::string(line);
  std::size_t end = 0;
  for (std::size_t kept = 0; (line[end] & 0xc0) == 0x80 || ++kept < columns;) ++end;
  return std::string(line.substr(0, end)) + ">";
}

}  // namespace

std::string top_text(const Frame& frame, std::size_t most_rows) {
  const auto seconds = static_cast<std::time_t>(frame.wall_ns / kNsPerSecond);
  std::tm local{};
  localtime_r(&seconds, &local);
  std::string text =
      fmt::format("{:02}:{:02}:{:02}  the last {}; since the start {} lost, {}\n", local.tm_hour,
                  local.tm_min, local.tm_sec, format_duration(frame.interval_ns),
                  counted(frame.all_lost, "event"), counted(frame.all_stalls, "stall"));
  if (frame.readings.empty()) text += "\nwaiting for the application to start\n";
  for (const auto& [app, reading] : frame.readings)
    text += app_text(frame, app, reading, most_rows);
  return text;
}

std::string top_screen(const Frame& frame, const std::string& message, std::size_t rows,
                       std::size_t columns) {
  const std::size_t room = rows - (rows > 1 && !message.empty() ? 1 : 0);
  std::string text;
  // Owners and gauges give way to the layers.
  for (std::size_t most = room + 1; most-- > 0; most -= most / 4) {
    text = top_text(frame, most);
    if (static_cast<std::size_t>(std::ranges::count(text, '\n')) <= room) break;
  }
  text.pop_back();
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.emplace_back(line);
  if (lines.size() > room && room > 1)
    lines[room - 1] = fmt::format("and {} more lines", lines.size() - room + 1);
  lines.resize(std::min(lines.size(), room));
  if (room < rows) lines.push_back(escaped(message));
  for (std::string& line : lines) line = clipped(line, columns);
  return join(lines, "\n");
}

}  // namespace shmtrace::output
