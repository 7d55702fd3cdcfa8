#include "output/live/top.hpp"

#include <deque>

#include "output/common/sink.hpp"
#include "trace/command.hpp"
#include "trace/live_flags.hpp"
#include "trace/screen.hpp"

namespace shmtrace::app {
namespace {

/// Messages wait while the screen is shown, since they would vanish with it.
struct HeldMessages {
  HeldMessages() = default;
  HeldMessages(const HeldMessages&) = delete;
  HeldMessages& operator=(const HeldMessages&) = delete;
  ~HeldMessages() {
    for (const std::string& text : latest) say(text);
  }

  void add(const std::string& text) {
    constexpr std::size_t kMost = 40;
    if (latest.size() == kMost) latest.pop_front();
    latest.push_back(text);
  }

  std::deque<std::string> latest;
};

class Top : public Command {
 public:
  void declare(Flags& flags) override {
    live_.declare(flags);
    flags.number("-n,--count", "N", count_, "Stop after this many intervals", 1);
    flags.toggle("-b,--batch", is_batch_, "Print each interval below the last, as into a pipe");
    flags.toggle("-j,--json", is_json_, "Print a line of JSON for each interval");
  }

  int run(model::Problems& /*problems*/) override {
    live_.start();
    const bool has_screen = !is_batch_ && !is_json_ && Screen::is_possible();
    HeldMessages held;
    model::Problems::Sink sink = say;
    if (has_screen) sink = [&](const std::string& text) { held.add(text); };
    model::Problems problems(sink);
    capture::Roster roster = live_.roster(problems);
    capture::Monitor monitor(roster, live_.options(true, sink));
    static_cast<void>(monitor.take());  // What the rings held is of no known interval.
    taken_ns_ = monitor.settled_ns();
    if (has_screen) {
      show(monitor, held);
    } else {
      print(monitor);
    }
    return kSuccess;
  }

 private:
  [[nodiscard]] bool is_over() const { return frames_ == count_ || stop_signal() != 0 || is_last_; }

  /// Reads for a moment. Returns whether an interval has ended.
  bool advance(capture::Monitor& monitor, std::uint64_t interval_ns) {
    const std::uint64_t due_ns = std::min(later_by(taken_ns_, interval_ns), live_.end_ns());
    monitor.step(due_ns);
    if (system_ns() < due_ns) return false;
    monitor.catch_up();
    const std::uint64_t now_ns = monitor.settled_ns();
    frame_.readings = monitor.take();
    frame_.interval_ns = now_ns - std::exchange(taken_ns_, now_ns);
    frame_.wall_ns = system_ns(CLOCK_REALTIME);
    for (const auto& [app, reading] : frame_.readings) {
      frame_.all_lost += reading.lost;
      frame_.all_stalls += reading.stalls;
    }
    // A sliver of an interval at the end would only show noise.
    is_last_ = later_by(now_ns, interval_ns / 10) >= live_.end_ns();
    ++frames_;
    return true;
  }

  void print(capture::Monitor& monitor) {
    constexpr std::size_t kMostRows = 10;
    while (!is_over()) {
      if (!advance(monitor, live_.interval_ns())) continue;
      output::print(is_json_ ? output::top_json(frame_)
                             : (frames_ > 1 ? "\n" : "") + output::top_text(frame_, kMostRows));
    }
  }

  void show(capture::Monitor& monitor, const HeldMessages& held) {
    constexpr std::uint64_t kFirstIntervalNs = 200'000'000;
    const Screen screen;
    while (!is_over() && !screen.is_asked_to_quit()) {
      const bool is_new = advance(
          monitor, std::min(live_.interval_ns(), frames_ == 0 ? kFirstIntervalNs : UINT64_MAX));
      if ((!screen.take_staleness() && !is_new) || frames_ == 0) continue;
      const auto [rows, columns] = screen.size();
      screen.draw(
          output::top_screen(frame_, held.latest.empty() ? "" : held.latest.back(), rows, columns));
    }
  }

  LiveFlags live_;
  std::size_t count_ = SIZE_MAX;
  bool is_batch_ = false;
  bool is_json_ = false;
  output::Frame frame_;
  std::size_t frames_ = 0;
  std::uint64_t taken_ns_ = 0;
  bool is_last_ = false;
};

const Registration kTop({"top", Section::analyse,
                         "Show each layer's rate, depth and percentiles as they happen; q quits",
                         "shmtrace top -s nvmf_tgt\n"
                         "shmtrace top -s worker --all --batch --interval 10s >> top.log",
                         make<Top>});

}  // namespace
}  // namespace shmtrace::app
