// Writes the events that its standard input asks for, one command a line, and answers each.
#include <sched.h>
#include <shmtrace/shmtrace.hpp>

#include <iostream>
#include <map>
#include <optional>
#include <sstream>
#include <thread>

namespace {

constexpr shmtrace::Group bdev{"bdev", 3};
constexpr shmtrace::Group net{"net", 4};
constexpr shmtrace::Group plugin{"plugin", 5};
constexpr shmtrace::ObjectType bdev_io{"bdev_io", 'i'};
constexpr shmtrace::OwnerType disk{"disk", 'b'};

shmtrace::Tracepoint io_start{bdev, "IO_START", shmtrace::begins(bdev_io)};
shmtrace::Tracepoint io_done{bdev, "IO_DONE", shmtrace::ends(bdev_io),
                             shmtrace::arg<std::int32_t>("status")};
shmtrace::Tracepoint tick{net, "TICK", shmtrace::arg<std::uint32_t>("n")};
std::optional<shmtrace::Tracepoint<>> plugged;

std::map<std::string, shmtrace::Owner> disks;
shmtrace_owner owner = 0;

void obey(const std::string& verb, std::istream& in) {
  std::uint32_t number = 0;
  std::int32_t status = 0;
  if (verb == "tick") {
    while (in >> number) SHMTRACE(tick, {.owner = owner}, number);
  } else if (verb == "start" && in >> number) {
    SHMTRACE(io_start, {.owner = owner, .size = 4096, .object = number});
  } else if (verb == "done" && in >> number >> status) {
    SHMTRACE(io_done, {.owner = owner, .object = number}, status);
  } else if (verb == "flood" && in >> number) {
    for (std::uint32_t n = 0; n < number; ++n) SHMTRACE(tick, {}, n);
  } else if (std::string name; verb == "disk" && in >> name) {
    owner = disks.try_emplace(name, disk, name).first->second;
  } else if (verb == "release" && in >> name) {
    disks.erase(name);
  } else if (verb == "plugin") {
    if (!plugged) plugged.emplace(plugin, "PLUGGED");
    SHMTRACE(*plugged);
  } else if ((verb == "lcore" || verb == "cpu") && in >> number >> name) {
    std::thread([&] {
      cpu_set_t set{};
      CPU_SET(number, &set);
      if (verb == "cpu" && sched_setaffinity(0, sizeof set, &set) != 0) std::abort();
      shmtrace::attach_thread(number);
      obey(name, in);
    }).join();
  } else {
    std::abort();
  }
}

}  // namespace

int main() {
  const shmtrace::Tracer tracer{{.name = "steered", .ring_size = 1 << 18, .mode = 0644}};
  if (!tracer || !shmtrace::attach_thread(0)) return 1;
  int answered = 0;
  std::cout << "ready " << answered << '.' << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream in(line);
    for (std::string command; std::getline(in, command, ';');) {
      std::istringstream words(command);
      if (std::string verb; words >> verb) obey(verb, words);
    }
    std::cout << "ready " << ++answered << '.' << std::endl;
  }
}
