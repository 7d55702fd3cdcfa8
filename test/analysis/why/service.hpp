// A service of two reactors and four disks, in which a test plants a fault.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <random>

#include "support/synthetic.hpp"

namespace shmtrace::test {

/// Lcore 0 takes a request about every 50 us, and hands it to a reactor, which parses one at a time
/// and then issues an I/O.
class Service : public SyntheticTrace {
 public:
  static constexpr std::uint64_t kUs = 1000;
  static constexpr std::uint64_t kMs = 1000 * kUs;

  struct Request {
    std::uint64_t number, begin, reactor, disk, op, offset, size;
    std::uint64_t parse_ns, device_ns;
    int retries = 0;
    bool has_company = true;  ///< Whether the usual time passes before the next request.
  };

  explicit Service(std::uint64_t seed = 1) : random_(seed) {
    for (const char* name : {"disk0", "disk1", "disk2", "disk3"}) disks_.push_back(add_owner(name));
  }

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  /// The reactor writes nothing from `start` for `ns`, but with a heartbeat a stall at the end.
  void stop(std::uint32_t reactor, std::uint64_t start, std::uint64_t ns, bool has_heartbeat) {
    stops_.push_back({reactor, start, start + ns});
    if (has_heartbeat) emit(reactor, start + ns, SHMTRACE_ID_STALL, {.numbers = {ns}});
  }

  Service& run(
      const std::function<void(Request&)>& fault = [](Request&) {}, std::uint64_t count = 6000) {
    std::uint64_t now = kMs;
    for (std::uint64_t number = 1; number <= count; ++number) {
      Request request{number,
                      now,
                      1 + below(2),
                      below(4),
                      below(5),
                      below(1'000'000),
                      std::uint64_t{4096} << below(3),
                      4 * kUs + below(4 * kUs),
                      60 * kUs + below(40 * kUs)};
      fault(request);
      serve(request);
      now += request.has_company ? below(100 * kUs) : 100;
    }
    for (const auto& [tsc, write] : events_) write();
    return *this;
  }

 private:
  struct Stop {
    std::uint32_t reactor;
    std::uint64_t start, end;
  };

  std::uint64_t emit(std::uint32_t lcore, std::uint64_t tsc, std::uint32_t id,
                     const Fields& fields) {
    for (const Stop& each : stops_) {
      if (each.reactor == lcore && tsc > each.start && tsc < each.end) tsc = each.end + 1;
    }
    events_.emplace(tsc, [=, this] { event(lcore, tsc, id, fields); });
    return tsc;
  }

  void serve(const Request& request) {
    const auto lcore = static_cast<std::uint32_t>(request.reactor);
    const std::uint64_t self = request.number;
    emit(0, request.begin, new_,
         {self, {request.op, request.offset, request.number}, request.size});
    std::uint64_t now = emit(lcore, std::max(request.begin + kUs, free_at_[lcore]), start_, {self});
    now = free_at_[lcore] = emit(lcore, now + request.parse_ns, parsed_, {self});
    now = emit(lcore, now + 100, io_start_,
               {.object = self, .numbers = {self}, .owner = disks_[request.disk]});
    for (int retry = 0; retry < request.retries; ++retry) {
      now = emit(lcore, now + 300 * kUs, io_retry_, {self});
    }
    now = emit(lcore, now + request.device_ns, io_done_, {self, {request.device_ns}});
    emit(lcore, now + 2 * kUs, done_, {self});
  }

  using Role = catalog::Role;
  const std::uint32_t new_ =
      define("REQ_NEW", Role::begins, 'r', {{"op"}, {"offset"}, {"sequence"}});
  const std::uint32_t start_ = define("REQ_START", Role::step, 'r');
  const std::uint32_t parsed_ = define("REQ_PARSED", Role::step, 'r');
  const std::uint32_t done_ = define("REQ_DONE", Role::ends, 'r');
  const std::uint32_t io_start_ = define_child("IO_START", 'i', 'r');
  const std::uint32_t io_retry_ = define("IO_RETRY", Role::step, 'i');
  const std::uint32_t io_done_ = define("IO_DONE", Role::ends, 'i', {{"took"}});

  std::mt19937_64 random_;
  std::vector<std::uint32_t> disks_;
  std::vector<Stop> stops_;
  std::map<std::uint32_t, std::uint64_t> free_at_;
  std::multimap<std::uint64_t, std::function<void()>> events_;
};

}  // namespace shmtrace::test
