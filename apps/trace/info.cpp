#include <fmt/core.h>

#include "common/summary.hpp"
#include "model/accounts.hpp"
#include "output/common/buffer.hpp"
#include "output/common/sink.hpp"
#include "output/json/document.hpp"
#include "output/text/table.hpp"
#include "read/core/reader.hpp"
#include "read/core/time_bound.hpp"
#include "trace/command.hpp"
#include "trace/interrupts.hpp"
#include "trace/trace_flags.hpp"

namespace shmtrace::app {
namespace {

using output::Json;
using output::or_null;

std::string_view clock_name(const std::optional<abi::Clock>& clock) {
  if (clock == abi::Clock::monotonic) return "monotonic";
  if (clock == abi::Clock::x86_tsc) return "x86-tsc";
  return clock == abi::Clock::arm_counter ? "arm-counter" : "unknown";
}

struct Facts {
  const model::TraceInfo& info;
  model::TimeScale scale;
  std::vector<model::Account> threads = {};
  std::uint64_t marks = 0;
  std::uint64_t changes = 0;
  std::optional<std::uint64_t> selected = {};
};

Facts gather(core::Reader& reader, const core::Selection& selection) {
  Facts facts{reader.info(), reader.scale()};
  for (model::Account& account : count_events(reader.source()).sorted()) {
    if (account.thread.is_log()) {
      (account.thread.kind == model::ThreadKind::marks ? facts.marks : facts.changes) +=
          account.kept;
    } else if (reader.selector().includes(account.thread)) {
      facts.threads.push_back(std::move(account));
    }
  }
  if (selection.is_everything()) return facts;
  std::uint64_t selected = 0;
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Event& event : batch.events) {
      if (event.is_selected && event.kind < model::Kind::mark) ++selected;
    }
  }
  facts.selected = selected;
  return facts;
}

Json as_json(const model::Account& account, const model::TimeScale& scale) {
  const model::Thread& thread = account.thread;
  Json json = {{"lcore", thread.lcore},        {"tid", thread.tid},
               {"name", thread.name},          {"cpu", or_null(thread.cpu)},
               {"written", account.written()}, {"kept", account.kept},
               {"lost", account.lost},         {"cleared", account.cleared}};
  if (account.has_uncounted_loss) json["uncounted_loss"] = true;
  if (account.kept != 0) {
    json["first_ns"] = scale.offset_ns(account.first_tsc);
    json["last_ns"] = scale.offset_ns(account.last_tsc);
  }
  return json;
}

Json as_json(const Facts& facts) {
  const model::Process& process = facts.info.process;
  Json json = {{"path", facts.info.path},
               {"format", facts.info.format},
               {"layout", process.layout},
               {"name", process.name},
               {"pid", process.pid != 0 ? Json(process.pid) : Json(nullptr)},
               {"shm_id", or_null(process.shm_id)},
               {"host", process.host},
               {"state", name_of(facts.info.state)},
               {"clock", clock_name(process.clock)},
               {"tsc_rate", process.tsc_rate},
               {"origin_tsc", facts.scale.origin()},
               {"origin_wall_ns", or_null(facts.info.wall_ns_of(facts.scale.origin()))},
               {"marks", facts.marks},
               {"changes", facts.changes},
               {"notes", facts.info.notes},
               {"threads", Json::array()}};
  if (facts.selected) json["selected"] = *facts.selected;
  for (const model::Account& account : facts.threads) {
    json[account.thread.is_application() ? "threads" : "kernel_cpus"].push_back(
        as_json(account, facts.scale));
  }
  add_interrupts(facts.info, json);
  return json;
}

std::string as_text(const Facts& facts) {
  const model::Process& process = facts.info.process;
  output::Table head({"", ""});
  head.add({"Trace:", fmt::format("{} ({})", facts.info.path, facts.info.format)});
  if (!process.layout.empty()) head.add({"Layout:", process.layout});
  if (!process.name.empty()) {
    head.add({"Process:", process.name +
                              (process.pid != 0 ? fmt::format(", pid {}", process.pid) : "") +
                              (process.shm_id ? fmt::format(", id {}", *process.shm_id) : "")});
  }
  if (!process.host.empty()) head.add({"Host:", process.host});
  const bool is_past =
      facts.info.format == "recording" && facts.info.state == model::RunState::running;
  head.add({"State:",
            is_past ? "running when the recording ended" : std::string(name_of(facts.info.state))});
  if (const auto wall_ns = facts.info.wall_ns_of(facts.scale.origin()))
    head.add({"Time 0:", core::format_wall_time(*wall_ns)});
  head.add({"Clock:", fmt::format("{}, {} Hz", clock_name(process.clock), process.tsc_rate)});
  if (facts.marks + facts.changes != 0)
    head.add({"Log:", fmt::format("{} marks, {} changes", facts.marks, facts.changes)});
  if (facts.selected) head.add({"Selected:", fmt::format("{} events", *facts.selected)});

  output::Table table({">lcore", ">tid", "name", ">cpu", ">written", ">kept", ">lost", ">cleared",
                       ">first (us)", ">last (us)"});
  for (const model::Account& account : facts.threads) {
    const model::Thread& thread = account.thread;
    const auto time = [&](std::uint64_t tsc) {
      return account.kept != 0 ? output::microseconds(facts.scale.offset_ns(tsc)) : "-";
    };
    table.add({thread_label(thread), thread.tid != 0 ? std::to_string(thread.tid) : "-",
               thread.name, thread.cpu ? std::to_string(*thread.cpu) : "-",
               std::to_string(account.written()), std::to_string(account.kept),
               std::to_string(account.lost) + (account.has_uncounted_loss ? "+" : ""),
               std::to_string(account.cleared), time(account.first_tsc), time(account.last_tsc)});
  }
  return head.text() + "\n" +
         (facts.threads.empty() ? "No thread has written an event.\n" : table.text()) +
         interrupts_text(facts.info);
}

class Info : public Command {
 public:
  void declare(Flags& flags) override {
    trace_.declare(flags);
    flags.toggle("-j,--json", is_json_, "Print JSON");
  }

  int run(model::Problems& problems) override {
    const auto source = trace_.open(problems);
    core::Reader reader(*source, trace_.selection());
    const Facts facts = gather(reader, trace_.selection());
    output::print(is_json_ ? output::json_text(as_json(facts)) : as_text(facts));
    return kSuccess;
  }

 private:
  TraceFlags trace_;
  bool is_json_ = false;
};

const Registration kInfo({"info", Section::read,
                          "Show the process, the clock, and what each thread wrote, kept and lost",
                          "shmtrace info -f run.trace", make<Info>});

}  // namespace
}  // namespace shmtrace::app
