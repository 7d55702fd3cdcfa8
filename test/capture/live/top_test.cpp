// `shmtrace top`, in a pseudo-terminal and into a pipe.
#include "output/live/top.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "base/strings.hpp"
#include "capture/watch/target.hpp"
#include "support/json.hpp"

namespace shmtrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A terminal that `top` runs in, and that knows the few commands which it sends.
class Terminal {
 public:
  Terminal() : master_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
    unlockpt(master_.get());
    slave_ = Descriptor(open(ptsname(master_.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    resize(24, 80);
    const std::string tool = program("shmtrace");
    top.emplace([&] {
      setsid();
      ioctl(slave_.get(), TIOCSCTTY, 0);
      for (const int fd : {0, 1, 2}) dup2(slave_.get(), fd);
      // What started the tests may ignore these.
      for (const int number : {SIGINT, SIGQUIT, SIGHUP, SIGTSTP})
        static_cast<void>(std::signal(number, SIG_DFL));
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      setenv("TERM", "xterm", 1);
      return execl(tool.c_str(), "shmtrace", "top", "-s", "watched", "-d", "50ms", nullptr);
    });
  }

  void resize(unsigned short rows, unsigned short columns) const {
    const winsize size{rows, columns, 0, 0};
    ioctl(master_.get(), TIOCSWINSZ, &size);
  }
  void type(char key) const { ASSERT_EQ(write(master_.get(), &key, 1), 1); }

  const std::string& received() {
    std::array<char, 4096> bytes{};
    for (ssize_t count = 0; (count = read(master_.get(), bytes.data(), bytes.size())) > 0;)
      received_.append(bytes.data(), count);
    return received_;
  }

  /// The last whole screen, with a newline after each line.
  std::string screen() {
    constexpr std::string_view kHome = "\033[1H";
    const std::size_t end = received().rfind(kHome);
    if (end == std::string::npos || end == received_.find(kHome)) return "";
    const std::size_t start = received_.rfind(kHome, end - 1);
    std::string text;
    for (const auto piece : split(std::string_view(received_).substr(start, end - start), '\033')) {
      if (piece.starts_with("[K")) text.append(piece.substr(2)).push_back('\n');
    }
    return text;
  }
  [[nodiscard]] bool shows(const testing::Matcher<std::string>& wanted) {
    return wait_until([&] { return wanted.Matches(shown = screen()); });
  }

  [[nodiscard]] bool is_cooked() const {
    termios modes{};
    tcgetattr(slave_.get(), &modes);
    return (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
  }
  [[nodiscard]] bool is_restored() {
    return wait_until([&] { return received().ends_with("\033[?7h\033[?25h\033[?1049l"); }) &&
           wait_until([&] { return is_cooked(); });
  }

  std::string shown;

 private:
  Descriptor master_;
  Descriptor slave_;
  std::string received_;

 public:
  std::optional<Process> top;
};

using Top = Sandbox;

TEST_F(Top, ShowsAProcessThatStartsLaterFollowsAResizeAndQuits) {
  Terminal terminal;
  ASSERT_TRUE(terminal.shows(HasSubstr("waiting for the application"))) << terminal.received();
  EXPECT_FALSE(terminal.is_cooked());
  Target target;
  target.obey("begin 7");
  target.obey("disks 40");
  target.obey("stall 2");
  ASSERT_TRUE(terminal.shows(testing::AllOf(
      ContainsRegex("layer +rate/s +depth +p50 +p99 +max +oldest +untimed\nrequest +0 +1\\.0 "),
      HasSubstr("0 events lost, 1 stall\n"))))
      << terminal.shown;
  EXPECT_THAT(terminal.shown, HasSubstr("watched (pid " + std::to_string(target.pid()) + ")"));
  EXPECT_THAT(terminal.shown, HasSubstr(R"(d0 "\\n\x1b[31m\xff$(touch ran))"));
  EXPECT_LE(std::ranges::count(terminal.shown, '\n'), 24);
  EXPECT_THAT(terminal.received(), Not(HasSubstr("\033[31m")));

  terminal.resize(5, 30);
  EXPECT_TRUE(terminal.shows(testing::MatchesRegex("([^\n]{0,30}\n){4}request[^\n]{22}>\n")))
      << terminal.shown;
  terminal.resize(60, 100);
  EXPECT_TRUE(terminal.shows(HasSubstr("d39 "))) << terminal.shown;

  terminal.type('q');
  EXPECT_TRUE(terminal.is_restored());
  EXPECT_EQ(terminal.top->wait().status, 0);
}

TEST_F(Top, RestoresTheTerminalWhateverEndsIt) {
  for (const auto& [number, status] : {std::pair(SIGINT, 0),
                                       {SIGTERM, 0},
                                       {SIGHUP, 0},
                                       {SIGQUIT, 128 + SIGQUIT},
                                       {SIGABRT, 128 + SIGABRT}}) {
    Terminal terminal;
    ASSERT_TRUE(terminal.shows(HasSubstr("waiting")));
    terminal.top->signal(number);
    EXPECT_TRUE(terminal.is_restored()) << number;
    EXPECT_EQ(terminal.top->wait().status, status);
  }
}

TEST_F(Top, PrintsPlainlyIntoAPipeAndEndsWithIt) {
  const Target target;
  const Result result = shell("shmtrace top -d 10ms | head -n 12");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("no object has begun"));
  EXPECT_THAT(result.out, Not(HasSubstr("\033")));
  EXPECT_EQ(tool({"top", "-n", "3", "-d", "10ms", "-j"}).lines().size(), 3U);
}

TEST_F(Top, IntervalsAddUpToWhatHappenedSinceItStarted) {
  Target target(64 << 10);
  target.obey("fast 500");
  Process top({program("shmtrace"), "top", "-j", "-d", "10ms"});
  ASSERT_TRUE(top.prints("\n"));
  target.obey("disks 3");
  target.obey("slow 50");
  top.pause();
  target.obey("fast 20000");
  top.signal(SIGCONT);
  std::uint64_t events = 0;
  std::uint64_t lost = 0;
  ASSERT_TRUE(wait_until([&] {
    events = lost = 0;
    const std::string text = top.out();
    for (const Json& frame : parse_lines({0, text.substr(0, text.rfind('\n') + 1), ""})) {
      events += sum_of(frame["apps"], "events");
      lost += sum_of(frame["apps"], "lost");
    }
    return events + lost >= 40'011;
  }));
  EXPECT_EQ(events + lost, 40'011U);
  EXPECT_GT(lost, 0U);
}

TEST(TopText, NestsLayersAndRanksOwners) {
  output::Frame frame{.interval_ns = 2'000'000'000, .all_lost = 9};
  analysis::Reading& app = frame.readings["app"] = {.pids = {1, 2}, .events = 90'000, .lost = 4};
  app.layers[{"request", ""}].total.add(3000);
  app.layers[{"io", "request"}] = {.outcomes = {0, 0, 0, 6}, .busy_ns = 5e9};
  app.layers[{"io", ""}] = {};  // Orphans of an earlier interval.
  app.layers[{"device", ""}].open = 1;
  app.layers[{"device", "io"}].open = 1;
  app.owners[{"quiet", "io"}].add(1000);
  for (int i = 0; i < 4; ++i) app.owners[{"the busiest", "io"}].add(2000);
  app.layers[{"request", ""}].outcomes[0] = 1;
  const std::string text = output::top_text(frame, 1);
  EXPECT_EQ(text.substr(text.find("  the last")),
            "  the last 2 s; since the start 9 events lost, 0 stalls\n"
            "\n"
            "app (2 processes): 45k events/s, 4 lost, 0 stalls\n"
            "LOSS: the figures lack objects; raise the size of the rings\n"
            "layer       rate/s  depth   p50   p99   max  oldest  untimed\n"
            "request        0.5    0.0  3 us  3 us  3 us       -        0\n"
            "  io             0    2.5     -     -     -       -        6\n"
            "    device       0    0.0     -     -     -       -        0\n"
            "device           0    0.0     -     -     -       -        0\n"
            "\n"
            "owner        type  rate/s   p50   p99   max\n"
            "the busiest  io       2.0  2 us  2 us  2 us\n"
            "and 1 more\n");
  for (const std::size_t size : {1, 2, 3})
    EXPECT_LE(output::top_screen(frame, "a message", size, size).size(), size * (size + 1) - 1);
}

}  // namespace
}  // namespace shmtrace::test
