#include "options.hpp"

#include <getopt.h>
#include <sched.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <stdexcept>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "io.hpp"

namespace target {
namespace {

constexpr const char* kHelp = R"(A polled-mode storage target that generates its own load.
Usage: storage_target [FLAGS]

Tracing
  -e, --events LIST      What to trace: 0xFFFF, all, or some of target,bdev,uring (nothing)
  -i, --shm-id ID        Name the trace by this id instead of the process id
      --ring-size SIZE   Trace memory per poller (64M, or less if that does not fit)
Load
  -c, --cores LIST       One poller on each of these CPUs, such as 2,3 (the last allowed one)
  -q, --queue-depth N    I/Os in flight per poller (16)
  -o, --io-size SIZE     A multiple of 512 (4k)
  -w, --workload NAME    read, write, rw, randread, randwrite or randrw (randread)
  -t, --duration TIME    A bare number is seconds, and 0 is until a signal (5, or 0 with -n)
  -n, --count N          Stop after this many I/Os per poller
Storage
      --file PATH        An existing file, which writes overwrite (a temporary one in $TMPDIR)
      --file-size SIZE   Of the temporary file (64M)
      --direct           Bypass the page cache
      --no-uring         Use pread and pwrite, as where io_uring is refused
Faults; each poller numbers its I/Os from 1
      --slow STAGE       Hold I/Os up, while the poller goes on with others:
                           parse   REQ_NEW to REQ_EXECUTING
                           queue   BDEV_IO_START to BDEV_IO_SUBMIT
                           device  URING_SUBMIT to URING_COMPLETE
                           reply   REQ_EXECUTED to REQ_COMPLETED
      --slow-by TIME     For this long (30us)
      --slow-every N     Only each Nth I/O (1)
      --slow-lbas A-B    Only I/Os that start in these blocks, as on a worn part of a disk
      --hang N           The device never completes the Nth I/O
      --fail-every N     The device fails each Nth I/O with EIO
      --stall TIME       Block the poller for this long, while it parses the 100th I/O
      --stall-every N    In each Nth I/O instead
)";

/// A flag as it was typed, with its value.
struct Given {
  std::string flag;
  std::string_view text;

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw std::invalid_argument(flag + ": " + shmtrace::in_quotes(text) + " is not " + wanted);
  }
  [[nodiscard]] std::uint64_t number(std::uint64_t least, std::uint64_t most = INT64_MAX) const {
    const auto value = shmtrace::parse_unsigned(text);
    if (value && *value >= least && *value <= most) return *value;
    refuse("a number from " + std::to_string(least) +
           (most != INT64_MAX ? " to " + std::to_string(most) : ""));
  }
  [[nodiscard]] std::uint64_t size() const {
    if (const auto bytes = shmtrace::parse_size(text)) return *bytes;
    refuse("a size such as 4096 or 64k");
  }
  [[nodiscard]] std::uint64_t time(std::uint64_t bare_unit_ns = 0) const {
    const auto ns = shmtrace::parse_duration(text, bare_unit_ns);
    if (ns && *ns <= INT64_MAX / 2) return *ns;
    refuse("a time such as 30us or 2s");
  }
};

void set_cores(Options& options, const Given& given) {
  options.cores.clear();
  for (const std::string_view item : shmtrace::split(given.text, ',')) {
    const auto core = static_cast<unsigned>(Given{given.flag, item}.number(0, CPU_SETSIZE - 1));
    if (std::ranges::count(options.cores, core) != 0) given.refuse("a list of different CPUs");
    options.cores.push_back(core);
  }
}

void set_io_size(Options& options, const Given& given) {
  const std::uint64_t bytes = given.size();
  if (bytes == 0 || bytes % kBlockBytes != 0 || bytes > 16 << 20) {
    given.refuse("a multiple of 512 up to 16M");
  }
  options.io_size = static_cast<std::uint32_t>(bytes);
}

void set_workload(Options& options, const Given& given) {
  options.is_random = given.text.starts_with("rand");
  const std::string_view mix = given.text.substr(options.is_random ? 4 : 0);
  if (mix != "read" && mix != "write" && mix != "rw") {
    given.refuse("read, write, rw, randread, randwrite or randrw");
  }
  options.read_percent = mix == "read" ? 100 : mix == "rw" ? 50 : 0;
}

void set_slow_stage(Options& options, const Given& given) {
  constexpr std::array<std::string_view, 4> kNames = {"parse", "queue", "device", "reply"};
  const auto* found = std::ranges::find(kNames, given.text);
  if (found == kNames.end()) given.refuse("parse, queue, device or reply");
  options.slow_stage = static_cast<Stage>(found - kNames.begin() + 1);
}

void set_slow_lbas(Options& options, const Given& given) {
  const auto ends = shmtrace::split(given.text, '-');
  if (ends.size() != 2) given.refuse("a range such as 60000-60500");
  options.slow_first_lba = Given{given.flag, ends[0]}.number(0);
  options.slow_last_lba = Given{given.flag, ends[1]}.number(options.slow_first_lba);
}

struct Flag {
  const char* name;
  char letter;
  bool takes_value;
  void (*store)(Options&, const Given&);
};

// clang-format off
constexpr Flag kFlags[] = {
    {"events",      'e', true,  [](Options& o, const Given& g) { o.events = g.text; }},
    {"shm-id",      'i', true,  [](Options& o, const Given& g) { o.shm_id = static_cast<int>(g.number(0, INT_MAX)); }},
    {"ring-size",   0,   true,  [](Options& o, const Given& g) { o.ring_size = g.size(); }},
    {"cores",       'c', true,  set_cores},
    {"queue-depth", 'q', true,  [](Options& o, const Given& g) { o.queue_depth = static_cast<std::uint32_t>(g.number(1, 4096)); }},
    {"io-size",     'o', true,  set_io_size},
    {"workload",    'w', true,  set_workload},
    {"duration",    't', true,  [](Options& o, const Given& g) { o.duration_ns = g.time(shmtrace::kNsPerSecond); }},
    {"count",       'n', true,  [](Options& o, const Given& g) { o.count = g.number(1); }},
    {"file",        0,   true,  [](Options& o, const Given& g) { o.file = g.text; }},
    {"file-size",   0,   true,  [](Options& o, const Given& g) { o.file_size = g.size(); }},
    {"direct",      0,   false, [](Options& o, const Given&) { o.is_direct = true; }},
    {"no-uring",    0,   false, [](Options& o, const Given&) { o.avoids_uring = true; }},
    {"slow",        0,   true,  set_slow_stage},
    {"slow-by",     0,   true,  [](Options& o, const Given& g) { o.slow_ns = g.time(); }},
    {"slow-every",  0,   true,  [](Options& o, const Given& g) { o.slow_every = g.number(1); }},
    {"slow-lbas",   0,   true,  set_slow_lbas},
    {"hang",        0,   true,  [](Options& o, const Given& g) { o.hang = g.number(1); }},
    {"fail-every",  0,   true,  [](Options& o, const Given& g) { o.fail_every = g.number(1); }},
    {"stall",       0,   true,  [](Options& o, const Given& g) { o.stall_ns = g.time(); }},
    {"stall-every", 0,   true,  [](Options& o, const Given& g) { o.stall_every = g.number(1); }},
    {"help",        'h', false, nullptr},
};
// clang-format on

/// What getopt_long() returns for it.
int code_of(const Flag& flag) {
  return flag.letter != 0 ? flag.letter : 256 + static_cast<int>(&flag - kFlags);
}

unsigned last_allowed_cpu() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  unsigned cpu = CPU_SETSIZE - 1;
  while (cpu > 0 && CPU_ISSET(cpu, &allowed) == 0) --cpu;
  return cpu;
}

/// At full speed 64 MiB lasts long enough for a recorder that is held up to lose nothing.
std::uint64_t default_ring_size(std::size_t pollers) {
  struct statvfs space {};
  const std::string directory = shmtrace::environment("SHMTRACE_DIR").value_or("/dev/shm");
  if (statvfs(directory.c_str(), &space) != 0) return 0;
  return std::min<std::uint64_t>(64 << 20, space.f_bavail * space.f_frsize / 2 / pollers);
}

void complete(Options& options, const std::vector<std::string_view>& seen) {
  const auto has = [&](std::string_view name) { return std::ranges::count(seen, name) != 0; };
  if ((has("slow-by") || has("slow-every") || has("slow-lbas")) && !has("slow")) {
    throw std::invalid_argument("--slow-by, --slow-every and --slow-lbas need --slow STAGE");
  }
  if (has("stall-every") && !has("stall")) {
    throw std::invalid_argument("--stall-every needs --stall TIME");
  }
  if (!has("duration") && !has("count")) options.duration_ns = 5 * shmtrace::kNsPerSecond;
  if (options.cores.empty()) options.cores = {last_allowed_cpu()};
  if (options.ring_size == 0) options.ring_size = default_ring_size(options.cores.size());
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
  std::string letters = ":";
  std::vector<option> names;
  for (const Flag& flag : kFlags) {
    if (flag.letter != 0) letters.append(1, flag.letter).append(flag.takes_value ? ":" : "");
    names.push_back(
        {flag.name, flag.takes_value ? required_argument : no_argument, nullptr, code_of(flag)});
  }
  names.push_back({});

  Options options;
  std::vector<std::string_view> seen;
  for (int code = 0;
       (code = getopt_long(argc, argv, letters.c_str(), names.data(), nullptr)) > 0;) {
    const Flag* flag = std::ranges::find(kFlags, code, code_of);
    if (flag == std::end(kFlags)) {
      throw std::invalid_argument(shmtrace::in_quotes(argv[optind - 1]) +
                                  (code == ':' ? " needs a value" : " is not a flag"));
    }
    if (flag->store == nullptr) {
      std::fputs(kHelp, stdout);
      return std::nullopt;
    }
    flag->store(options, {std::string("--") + flag->name, flag->takes_value ? optarg : ""});
    seen.emplace_back(flag->name);
  }
  if (optind < argc)
    throw std::invalid_argument(shmtrace::in_quotes(argv[optind]) + " is not a flag");
  complete(options, seen);
  return options;
}

}  // namespace target
