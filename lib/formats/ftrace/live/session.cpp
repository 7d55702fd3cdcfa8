#include "formats/ftrace/live/session.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/clock.hpp"
#include "base/setting.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/live/graph_tracer.hpp"

namespace shmtrace::tracefs {
namespace {

constexpr std::string_view kPrefix = "shmtrace-";
constexpr std::string_view kGraphMark = "-graph-";

/// Nothing if `operation` has LOCK_NB and another process holds the lock.
std::optional<File> lock_directory(const std::string& path, int operation) {
  File directory = File::open(path, O_RDONLY | O_DIRECTORY);
  if (flock(directory.fd(), operation) == 0) return directory;
  if (errno == EWOULDBLOCK) return std::nullopt;
  throw system_error("cannot lock " + path);
}

bool is_ours(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '-');
  return name.starts_with(kPrefix) && parts.size() >= 3 && parse_unsigned(parts[1]) &&
         parts[2].size() == 8 && parse_unsigned(parts[2], 16);
}

/// The instance goes last, since its name is what lets a later run try again.
void remove_instance(const Instance& top, const std::string& name) {
  if (const std::size_t mark = name.find(kGraphMark); mark != std::string::npos) {
    restore_graph_tracer(top, name.substr(mark + kGraphMark.size()));
  }
  const std::string path = top.path() + "/instances/" + name;
  if (rmdir(path.c_str()) != 0) throw system_error("cannot remove " + path);
}

std::size_t page_bytes(const Instance& tracer) {
  const auto kibibytes = parse_unsigned(tracer.read("buffer_subbuf_size_kb"));  // Since Linux 6.8.
  return kibibytes ? *kibibytes * 1024 : static_cast<std::size_t>(getpagesize());
}

}  // namespace

Session::Session(const Request& request, model::Problems& problems)
    : problems_(problems),
      proc_(request.proc),
      top_(find_directory()),
      choice_(choose_events(top_.path(), request.events, request.filters)),
      decoder_(top_.path(), proc_),
      has_graph_(!request.graph_functions.empty()) {
  try {
    // Keeps others from taking a new instance for abandoned, or the top-level tracer for idle.
    const auto turn = lock_directory(top_.path() + "/instances", LOCK_EX);
    remove_abandoned_instances();
    if (has_graph_) require_idle_graph_tracer(top_);
    create_instance();
    set_up(request);
  } catch (...) {
    put_back();
    throw;
  }
  for (const std::string& note : choice_.notes) problems.warn(note);
}

Session::~Session() { put_back(); }

void Session::remove_abandoned_instances() {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(top_.path() + "/instances")) {
    if (is_ours(entry.path().filename().string())) paths.push_back(entry.path());
  }
  for (const std::filesystem::path& path : paths) {
    try {
      if (const auto lock = lock_directory(path, LOCK_EX | LOCK_NB)) {
        remove_instance(top_, path.filename());
        problems_.warn("removed " + path.string() + ", which a killed capture left behind");
      }
    } catch (const Error& error) {
      if (error.code() != ENOENT) problems_.warn(error.what());
    }
  }
}

void Session::create_instance() {
  // Process ids alone repeat between containers.
  std::string name = fmt::format("{}{}-{:08x}", kPrefix, getpid(), std::random_device()());
  if (has_graph_) name.append(kGraphMark).append(save_graph_tracer(top_));
  const std::string path = top_.path() + "/instances/" + name;
  if (mkdir(path.c_str(), 0750) != 0) throw system_error("cannot create " + path);
  name_ = name;
  lock_ = lock_directory(path, LOCK_EX);
  tracers_.push_back(&own_.emplace(top_.path(), name_));
  if (has_graph_) tracers_.push_back(&top_);
  cpus_ = own_->cpus();
}

void Session::set_up(const Request& request) {
  own_->write("tracing_on", "0");
  // An instance inherits the top level's options. These would drop events unmarked, or slow them.
  own_->write("options/overwrite", "1");
  if (own_->has("options/stacktrace")) own_->write("options/stacktrace", "0");
  if (request.buffer_bytes != 0) {
    own_->write("buffer_size_kb", std::to_string((request.buffer_bytes - 1) / 1024 + 1));
  }
  // If this process is killed, the kernel then stops the instance and frees its memory.
  own_->write("options/disable_on_free", "1");
  free_buffer_ = File::open(own_->path() + "/free_buffer", O_WRONLY);
  for (const ChosenEvent& event : choice_.events) enable(event);
  if (has_graph_) {
    for (const std::string name : {"funcgraph_entry", "funcgraph_exit"}) {
      decoder_.add_event("ftrace", top_.read("events/ftrace/" + name + "/format"));
    }
  }
  if (!decoder_.load_symbols()) {
    choice_.notes.push_back("kernel functions show as addresses, since " + proc_ +
                            "/kallsyms hides them; run as root with kernel.kptr_restrict below 2");
  }
  if (has_graph_) {
    set_up_graph_tracer(top_, request.graph_functions);
    for (const std::string& setting : graph_restrictions(top_)) {
      choice_.notes.push_back("the kernel's calls are limited by its " + setting);
    }
  }
  // Changing the clock takes the kernel tens of milliseconds, so the likely one is set now.
  const bool expects_tsc =
      environment("SHMTRACE_CLOCK") != "monotonic" && own_->offers("trace_clock", "x86-tsc");
  set_clock(expects_tsc ? "x86-tsc" : "mono");
}

void Session::enable(const ChosenEvent& event) {
  decoder_.add_event(event.system, top_.read(event.file("format")));
  try {
    if (!event.filter.empty()) own_->write(event.file("filter"), event.filter);
  } catch (const Error& error) {
    const std::string explanation = own_->read(event.file("filter"));
    throw UsageError("the kernel refuses the filter for " + event.name + ":\n" +
                     (explanation == "none" ? error.what() : explanation));
  }
  own_->write(event.file("enable"), "1");
}

void Session::set_clock(const std::string& name) const {
  for (const Instance* tracer : tracers_) {
    if (tracer->clock() != name) tracer->write("trace_clock", name);
  }
}

void Session::start(const model::Process& process) {
  // SPDK's files do not name their clock, which on x86 is the TSC.
  const abi::Clock clock = process.clock.value_or(abi::Clock::x86_tsc);
  const bool is_on_tsc = clock == abi::Clock::x86_tsc && own_->offers("trace_clock", "x86-tsc");
  set_clock(is_on_tsc ? "x86-tsc" : "mono");
  if (!is_on_tsc && clock != abi::Clock::monotonic) {
    bridged_clock_ = clock;
    bridge_.emplace(process.tsc_rate, pair_clocks(clock));
  }
  for (const Instance* tracer : tracers_) tracer->write("tracing_on", "1");
}

void Session::read_clocks() {
  if (bridge_) bridge_->add(pair_clocks(bridged_clock_));
}

void Session::stop() const {
  for (const Instance* tracer : tracers_) tracer->write("tracing_on", "0");
}

bool Session::is_switched_off() const {
  return std::ranges::any_of(
      tracers_, [](const Instance* tracer) { return tracer->read("tracing_on") == "0"; });
}

void Session::limit_to(const std::set<std::uint32_t>& cpus) const {
  std::vector<std::uint32_t> words(cpus.empty() ? 1 : *cpus.rbegin() / 32 + 1);
  for (const std::uint32_t cpu : cpus) words[cpu / 32] |= 1U << (cpu % 32);
  std::string mask = fmt::format("{:x}", words.back());
  for (std::size_t i = words.size() - 1; i-- > 0;) mask += fmt::format(",{:08x}", words[i]);
  own_->write("tracing_cpumask", mask);
}

std::vector<CpuBuffer> Session::open_buffers(std::uint32_t cpu) const {
  std::vector<CpuBuffer> buffers;
  buffers.reserve(tracers_.size());
  for (const Instance* tracer : tracers_) {
    buffers.emplace_back(fmt::format("{}/per_cpu/cpu{}", tracer->path(), cpu), page_bytes(*tracer),
                         bridge_ ? &*bridge_ : nullptr);
  }
  return buffers;
}

void Session::put_back() noexcept {
  if (name_.empty()) return;
  free_buffer_.reset();
  try {
    remove_instance(top_, name_);
  } catch (const std::exception& error) {
    problems_.warn(std::string(error.what()) + "; the next run with " + spelled(Setting::kernel) +
                   " tries again");
  }
}

}  // namespace shmtrace::tracefs
