#include "common/summary.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "common/program.hpp"
#include "output/text/summary.hpp"
#include "output/text/table.hpp"

namespace shmtrace::app {

std::string summarise(const recording::Writer& writer, const std::string& path) {
  constexpr std::size_t kMostRows = 256;
  const std::vector<model::Account> accounts = writer.accounts().sorted();
  std::map<std::size_t, std::uint64_t> kept_in_lane;
  for (const model::Account& account : accounts) kept_in_lane[account.lane] += account.kept;

  output::Table table({">lcore", "thread", ">events", ">lost", ">bytes"});
  std::size_t rows = 0;
  for (const model::Account& account : accounts) {
    if (account.thread.is_log() || ++rows > kMostRows) continue;
    // Threads that had one ring in turn share its chunks.
    const std::uint64_t bytes = rescale(writer.lane_bytes(account.lane), account.kept,
                                        std::max<std::uint64_t>(kept_in_lane[account.lane], 1));
    table.add({output::thread_label(account.thread), account.thread.name,
               std::to_string(account.kept), std::to_string(account.lost), std::to_string(bytes)});
  }
  std::string text = rows != 0 ? table.text() : "";
  if (rows > kMostRows)
    text += fmt::format("and {} more threads, which `shmtrace info` lists\n", rows - kMostRows);
  const model::Account total = writer.accounts().total();
  text += fmt::format("{}: {} events, {} lost, {}", path, total.kept, total.lost,
                      format_size(writer.file_bytes()));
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
