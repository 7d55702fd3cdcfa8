#include "formats/ftrace/live/interrupts.hpp"

#include "base/bytes.hpp"
#include "base/strings.hpp"

namespace shmtrace::tracefs {
namespace {

constexpr std::string_view kKey = "interrupts";

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  std::erase(words, "");
  return words;
}

/// Rows that count again what another row has counted, or that count no interrupts.
bool is_left_out_of_total(std::string_view label) {
  return label == "TLB" || label == "PMI" || label == "MCP" || label == "ERR" || label == "MIS";
}

}  // namespace

void InterruptCounter::add_reading(std::string_view text, std::uint64_t now_ns) {
  const std::vector<std::string_view> lines = split(text, '\n');
  std::vector<std::uint32_t> columns;  // Offline CPUs have none.
  for (const std::string_view word : words_of(lines.front())) {
    const auto cpu = word.starts_with("CPU") ? parse_unsigned(word.substr(3)) : std::nullopt;
    if (cpu) columns.push_back(static_cast<std::uint32_t>(*cpu));
  }
  if (columns.empty()) return;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::vector<std::string_view> words = words_of(line.substr(colon + 1));
    if (words.size() < columns.size()) continue;
    Row& row = rows_[std::string(trim(line.substr(0, colon)))];
    const auto rest = std::span(words).subspan(columns.size());
    row.description = join(std::vector<std::string>(rest.begin(), rest.end()), " ");
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto count = static_cast<std::uint32_t>(parse_unsigned(words[i]).value_or(0));
      // Nearly all are 0, and a large machine has a million of them.
      if (count == 0 && !row.cells.contains(columns[i])) continue;
      Cell& cell = row.cells[columns[i]];
      // A counter also starts again when its device is removed and added.
      const bool has_restarted = count < cell.last && cell.last - count < (1U << 31);
      if (cpus_.contains(columns[i])) cell.total += has_restarted ? count : count - cell.last;
      cell.last = count;
    }
  }
  cpus_.insert(columns.begin(), columns.end());
  first_ns_ = first_ns_.value_or(now_ns);
  last_ns_ = now_ns;
}

void InterruptCounter::attach(const std::set<std::uint32_t>& cpus, model::TraceInfo& info) const {
  if (!first_ns_) return;
  ByteWriter out;
  out.number(last_ns_ - *first_ns_);
  for (const std::uint32_t cpu : cpus) {
    ByteWriter sources;
    for (const auto& [label, row] : rows_) {
      const auto cell = row.cells.find(cpu);
      if (cell == row.cells.end() || cell->second.total == 0) continue;
      sources.text(label).text(row.description).number(cell->second.total);
    }
    out.number(cpu).text(sources.bytes());
  }
  info.attach(kKey, out.bytes());
}

std::optional<InterruptCounts> attached_interrupt_counts(const model::TraceInfo& info) {
  const auto found = info.attachments.find(kKey);
  if (found == info.attachments.end()) return std::nullopt;
  ByteReader in(found->second.bytes);
  InterruptCounts counts{in.number(), {}};
  while (!in.at_end()) {
    CpuInterrupts& cpu = counts.cpus.emplace_back();
    cpu.cpu = in.number32();
    for (ByteReader sources(in.text()); !sources.at_end();) {
      InterruptSource source{std::string(sources.text()), std::string(sources.text()),
                             sources.number()};
      if (!is_left_out_of_total(source.label)) {
        (source.label == "NMI" ? cpu.nmis : cpu.interrupts) += source.count;
      }
      cpu.sources.push_back(std::move(source));
    }
    std::ranges::stable_sort(cpu.sources, std::greater(), &InterruptSource::count);
  }
  return counts;
}

}  // namespace shmtrace::tracefs
