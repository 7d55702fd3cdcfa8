#include "trace/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>

#include "base/strings.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::app {
namespace {

// The alternate screen, without a cursor and without wrapping; and back.
constexpr std::string_view kEnterScreen = "\033[?1049h\033[?25l\033[?7l";
constexpr std::string_view kLeaveScreen = "\033[?7h\033[?25h\033[?1049l";

/// Those that end a program, other than the three that ask it to stop.
constexpr std::array kFatalSignals = {SIGQUIT, SIGILL,  SIGABRT, SIGFPE,  SIGSEGV, SIGBUS,
                                      SIGUSR1, SIGUSR2, SIGALRM, SIGTRAP, SIGXCPU, SIGSYS};

termios saved_modes;
std::array<struct sigaction, NSIG> saved_actions;
volatile std::sig_atomic_t is_screen_stale = 0;

// These two are async-signal-safe.
void enter_screen() {
  termios modes = saved_modes;
  modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
  [[maybe_unused]] const auto sent = write(STDOUT_FILENO, kEnterScreen.data(), kEnterScreen.size());
  is_screen_stale = 1;
}

void leave_screen() {
  [[maybe_unused]] const auto sent = write(STDOUT_FILENO, kLeaveScreen.data(), kLeaveScreen.size());
  tcsetattr(STDOUT_FILENO, TCSANOW, &saved_modes);
}

void on_screen_signal(int number) {
  if (number == SIGWINCH) {
    is_screen_stale = 1;
    return;
  }
  const int saved_errno = errno;
  leave_screen();
  struct sigaction own {};
  sigaction(number, &saved_actions[number], &own);
  static_cast<void>(raise(number));  // After SIGTSTP, this returns when the program goes on.
  sigaction(number, &own, nullptr);
  enter_screen();
  errno = saved_errno;
}

template <class Use>
void for_each_screen_signal(Use use) {
  for (const int number : kFatalSignals) use(number);
  use(SIGTSTP);
  use(SIGWINCH);
}

}  // namespace

bool Screen::is_possible() { return isatty(STDOUT_FILENO) != 0 && environment("TERM") != "dumb"; }

Screen::Screen() {
  tcgetattr(STDOUT_FILENO, &saved_modes);
  struct sigaction action {};
  action.sa_handler = on_screen_signal;
  action.sa_flags = SA_NODEFER | SA_RESTART;
  for_each_screen_signal([&](int number) {
    // One that is handled or ignored does not end the program.
    sigaction(number, nullptr, &saved_actions[number]);
    if (saved_actions[number].sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
  });
  enter_screen();
}

Screen::~Screen() {
  leave_screen();
  for_each_screen_signal([](int number) { sigaction(number, &saved_actions[number], nullptr); });
}

Screen::Size Screen::size() const {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
    return {};
  return {size.ws_row, size.ws_col};
}

bool Screen::take_staleness() const {
  if (is_screen_stale == 0) return false;
  is_screen_stale = 0;
  return true;
}

bool Screen::is_asked_to_quit() const {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, 0) <= 0 || isatty(STDIN_FILENO) == 0) return false;
  std::array<char, 64> keys{};
  const ssize_t count = read(STDIN_FILENO, keys.data(), keys.size());
  return count > 0 &&
         std::string_view(keys.data(), count).find_first_of("qQ") != std::string_view::npos;
}

void Screen::draw(std::string_view text) const {
  std::string commands;
  std::size_t row = 0;
  // Erasing after a full line would take its last character too.
  for (const std::string_view line : split(text, '\n'))
    commands.append("\033[" + std::to_string(++row) + "H\033[K").append(line);
  if (row < size().rows) commands += "\033[" + std::to_string(row + 1) + "H\033[J";
  output::print(commands);
}

}  // namespace shmtrace::app
