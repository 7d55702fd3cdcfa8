// The traces of a client and a server, on hosts whose clocks are known.
#pragma once

#include <cmath>
#include <random>

#include "support/json.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {

struct Host {
  std::uint64_t boot_ticks = 5'000'000'000;  ///< Its counter at the true time 0.
  std::uint64_t rate = 1'000'000'000;
  double drift_ppm = 0;
  std::int64_t wall_error_ns = 0;

  [[nodiscard]] std::uint64_t tsc(std::uint64_t true_ns) const {
    return boot_ticks + std::llround(static_cast<double>(true_ns) * (1 + drift_ppm / 1e6) *
                                     static_cast<double>(rate) / 1e9);
  }
};

/// Its one kind of object is an `rpc` (c) for a client, and a `put` (p) under one for a server.
class Party : public SyntheticTrace {
 public:
  enum Role { client, server };

  Party(Role role, std::uint32_t pid, const Host& host = {}) : host_(host), role_(role) {
    constexpr std::int64_t kWallNs = 1'800'000'000'000'000'000;
    const char prefix = role == client ? 'c' : 'p';
    begin_ =
        define(role == client ? "RPC_SEND" : "PUT_NEW", catalog::Role::begins, prefix, {{"call"}});
    if (role == server) info().tracepoints.back().remote_parents.push_back({0, {"c_type", 'c'}});
    end_ = define(role == client ? "RPC_DONE" : "PUT_DONE", catalog::Role::ends, prefix);
    info().process.name = role == client ? "client" : "server";
    info().process.pid = pid;
    info().process.clock = abi::Clock::x86_tsc;
    info().process.tsc_rate = host.rate;
    info().process.origin = host.tsc(0);
    info().clock_pairs.push_back({host.tsc(0), host.boot_ticks * 1000 / (host.rate / 1'000'000),
                                  static_cast<std::uint64_t>(kWallNs + host.wall_error_ns)});
    owner_ = add_owner("disk of " + std::to_string(pid));
  }

  /// The times are true ones.
  void begin(std::uint64_t id, std::uint64_t ns) {
    event(0, host_.tsc(ns), begin_, {object_of(id), {id}, 0, owner_});
  }
  void end(std::uint64_t id, std::uint64_t ns) { event(0, host_.tsc(ns), end_, {object_of(id)}); }
  void handle(std::uint64_t id, std::uint64_t from_ns, std::uint64_t until_ns) {
    begin(id, from_ns);
    end(id, until_ns);
  }

 private:
  [[nodiscard]] std::uint64_t object_of(std::uint64_t id) const {
    return role_ == client ? id : 0x9000 + id;
  }

  Host host_;
  Role role_;
  std::uint32_t begin_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t owner_ = 0;
};

/// One call after another, about 10 ms apart, with 20 to 60 us on the wire each way.
inline void exchange(Party& client, Party& server, std::uint64_t calls, unsigned seed = 1,
                     std::uint64_t ids = UINT64_MAX) {
  std::mt19937_64 random(seed);
  std::uint64_t now = 0;
  for (std::uint64_t call = 0; call < calls; ++call) {
    const std::uint64_t sent = now += random() % 20'000'000;
    const std::uint64_t arrived = now += 20'000 + random() % 40'000;
    const std::uint64_t answered = now += 50'000 + random() % 200'000;
    client.handle(1 + call % ids, sent, now += 20'000 + random() % 40'000);
    server.handle(1 + call % ids, arrived, answered);
  }
}

/// The `put`s that have a parent.
inline std::size_t count_linked(Command words) {
  words.insert(words.begin(), "objects");
  std::size_t count = 0;
  for (const Json& row : tool_jsonl(words)) count += row["parent"].is_null() ? 0 : 1;
  return count;
}

}  // namespace shmtrace::test
