#include "output/prometheus/metrics.hpp"

#include <future>

#include "base/output/output_file.hpp"
#include "output/prometheus/endpoint.hpp"
#include "trace/command.hpp"
#include "trace/live_flags.hpp"

namespace shmtrace::app {
namespace {

class Metrics : public Command {
 public:
  void declare(Flags& flags) override {
    live_.declare(flags);
    flags.checked_text(
        "--listen", "[HOST:]PORT", "Serve /metrics here; the host is loopback",
        [this](const std::string& text) { address_ = output::Address::parse("--listen", text); });
    flags.text("--textfile", "FILE", textfile_, "Keep the metrics in this file, for node_exporter");
    flags.toggle("-q,--quiet", is_quiet_, "Print only warnings and errors");
  }

  int run(model::Problems& problems) override {
    if (!address_ && textfile_.empty())
      throw UsageError("say where the metrics go, with --listen 9464 or --textfile FILE");
    live_.start();
    capture::Roster roster = live_.roster(problems);
    capture::Monitor monitor(roster, live_.options(false, say));
    update(monitor);
    std::optional<output::Endpoint> endpoint;
    if (address_) endpoint.emplace(*address_, metrics_);
    write_textfile();
    if (!is_quiet_ && endpoint) say("serving " + endpoint->url());
    if (!is_quiet_ && !textfile_.empty()) say("writing " + textfile_);

    for (std::uint64_t due_ns = later_by(system_ns(), live_.interval_ns()); !live_.should_stop();) {
      monitor.step(std::min(due_ns, live_.end_ns()));
      if (system_ns() < due_ns) continue;
      due_ns = later_by(system_ns(), live_.interval_ns());
      update(monitor);
      start_writing();
    }
    monitor.catch_up();
    update(monitor);
    if (writing_.valid()) writing_.wait();
    write_textfile();
    return kSuccess;
  }

 private:
  void update(capture::Monitor& monitor) {
    analysis::Readings readings = monitor.take();
    // Counters that start at 0 before the application does show their first rise.
    if (!live_.wanted().name.empty()) readings.try_emplace(live_.wanted().name);
    metrics_.add(readings);
  }

  void write_textfile() const {
    if (textfile_.empty()) return;
    write_output(
        textfile_, [this](File file) { file.write(metrics_.text()); }, Appears::over);
  }

  /// A ring holds milliseconds, so reading cannot wait for the disk.
  void start_writing() {
    if (textfile_.empty()) return;
    if (writing_.valid()) {
      if (writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
      try {
        writing_.get();
        is_failing_ = false;
      } catch (const Error& error) {
        if (!std::exchange(is_failing_, true)) say(std::string(error.what()) + "; trying again");
      }
    }
    writing_ = std::async(std::launch::async, [this] { write_textfile(); });
  }

  LiveFlags live_;
  std::optional<output::Address> address_;
  std::string textfile_;
  bool is_quiet_ = false;
  bool is_failing_ = false;
  output::Metrics metrics_;
  std::future<void> writing_;  ///< Last, so that its thread ends before the rest goes.
};

const Registration kMetrics(
    {"metrics", Section::analyse, "Give Prometheus the latencies, stalls and losses as they happen",
     "shmtrace metrics -s storage --listen 9464\n"
     "shmtrace metrics -s worker --all --textfile /var/lib/prometheus/node-exporter/shmtrace.prom",
     make<Metrics>});

}  // namespace
}  // namespace shmtrace::app
