#include "common/program.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/stream_write.hpp"
#include "base/strings.hpp"
#include "common/setting_flags.hpp"
#include "output/common/buffer.hpp"
#include "output/common/sink.hpp"

namespace shmtrace::app {
namespace {

std::string_view program_name;
volatile std::sig_atomic_t caught_signal = 0;
volatile std::sig_atomic_t caught_code = 0;

void note_stop(int signal, siginfo_t* details, void* /*context*/) {
  // The first signal asks for the rest to be written, which a slow reader may take a while over.
  limit_wait_for_readers(caught_signal == 0 ? 10'000 : 1000);
  caught_code = details->si_code;
  caught_signal = signal;
}

}  // namespace

void print_error(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

void say(std::string_view text) {
  std::string message = std::string(program_name) + ": ";
  for (const std::string_view line : split(text, '\n')) message += output::escaped(line) + "\n";
  print_error(message);
}

int run_program(std::string_view name, int argc, char** argv, const Body& body) {
  program_name = name;
  spell_settings_with(flag_of);
  // Both then come back as errors from write().
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  model::Problems problems(say);
  try {
    const int status = body({argv + std::min(argc, 1), argv + argc}, problems);
    return status == kSuccess && problems.is_damaged() ? kDamaged : status;
  } catch (const output::ClosedPipe&) {
    return problems.is_damaged() ? kDamaged : kSuccess;
  } catch (const UsageError& error) {
    say(error.what());
    return kWrongUsage;
  } catch (const std::bad_alloc&) {
    say("out of memory");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return kFailure;
}

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_sigaction = note_stop;
  action.sa_flags = SA_SIGINFO;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(signal, nullptr, &before);
    const bool is_under_nohup = signal == SIGHUP && before.sa_handler == SIG_IGN;
    if (!is_under_nohup) sigaction(signal, &action, nullptr);
  }
}

int stop_signal() noexcept { return caught_signal; }
bool is_stop_from_terminal() noexcept { return caught_code == SI_KERNEL; }

void allow_many_files() noexcept {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void declare_segment_flags(Flags& flags, input::Wanted& wanted) {
  flags.text("-s,--name", "NAME", wanted.name, "The application's name");
  flags.number("-p,--pid", "PID", wanted.pid, "Its process id");
  flags.number("-i,--shm-id", "ID", wanted.shm_id, "Its segment id");
}

}  // namespace shmtrace::app
