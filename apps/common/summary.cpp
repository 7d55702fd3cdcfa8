#include "common/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.hpp"
#include "common/program.hpp"
#include "output/text/summary.hpp"
#include "output/text/table.hpp"

namespace shmtrace::app {

model::Account total_of(const std::deque<recording::Writer>& writers) {
  model::Account total;
  for (const recording::Writer& writer : writers) {
    const model::Account own = writer.accounts().total();
    total.kept += own.kept;
    total.lost += own.lost;
    total.cleared += own.cleared;
  }
  return total;
}

std::string summarise(const std::deque<recording::Writer>& writers, const std::string& path) {
  constexpr std::size_t kMostRows = 256;
  const bool has_several = std::ranges::count_if(writers, [](const recording::Writer& each) {
                             return !each.accounts().current().empty();
                           }) > 1;
  auto table =
      has_several
          ? output::Table({"process", ">pid", ">lcore", "thread", ">events", ">lost", ">bytes"})
          : output::Table({">lcore", "thread", ">events", ">lost", ">bytes"});
  std::size_t rows = 0;
  for (const recording::Writer& writer : writers) {
    const std::vector<model::Account> accounts = writer.accounts().sorted();
    std::map<std::size_t, std::uint64_t> kept_in_lane;
    for (const model::Account& account : accounts) kept_in_lane[account.lane] += account.kept;
    for (const model::Account& account : accounts) {
      if (account.thread.is_log() || ++rows > kMostRows) continue;
      // Threads that had one ring in turn share its chunks.
      const std::uint64_t bytes = rescale(writer.lane_bytes(account.lane), account.kept,
                                          std::max<std::uint64_t>(kept_in_lane[account.lane], 1));
      std::vector<std::string> row = {output::thread_label(account.thread), account.thread.name,
                                      std::to_string(account.kept), std::to_string(account.lost),
                                      std::to_string(bytes)};
      const model::Process& process = writer.info().process;
      if (has_several) row.insert(row.begin(), {process.name, std::to_string(process.pid)});
      table.add(std::move(row));
    }
  }
  const recording::Writer& writer = writers.front();
  std::string text = rows != 0 ? table.text() : "";
  if (rows > kMostRows)
    text += fmt::format("and {} more threads, which `shmtrace info` lists\n", rows - kMostRows);
  const model::Account total = total_of(writers);
  text += fmt::format("{}: {}{} events, {} lost, {}", path,
                      has_several ? fmt::format("{} processes, ", writers.size()) : "", total.kept,
                      total.lost, format_size(writer.file_bytes()));
  if (writer.has_wrapped()) return text + "; it holds only the newest of them\n";
  if (total.kept == 0) return text + "\n";
  return text +
         fmt::format(" ({:.2f} bytes per event)\n",
                     static_cast<double>(writer.file_bytes()) / static_cast<double>(total.kept));
}

void warn_of_no_events(const model::TraceInfo& info) {
  say(info.path + " holds no events; " + std::string(info.rules->how_to_enable_events));
}

}  // namespace shmtrace::app
