// A random application, the trace that is left of it, and what truly happened.
#pragma once

#include <map>
#include <random>
#include <set>
#include <vector>

#include "support/io_trace.hpp"

namespace shmtrace::test {

/// The chances are in thousandths of a turn.
struct Habits {
  std::uint64_t seed = 1;
  unsigned threads = 2;
  unsigned turns = 600;
  unsigned addresses = 6;  ///< Of each type. Few, so that they are reused.
  unsigned hand_overs = 0;
  unsigned losses = 0;
  unsigned switches = 0;
  unsigned leaks = 0;  ///< An address is taken again without an end.
  unsigned stalls = 0;
  unsigned owner_changes = 0;
  unsigned parked = 0;        ///< How many requests begin first and stay in flight.
  bool stamps_turns = false;  ///< Threads stamp several events with one tick.
};

/// Requests, each with a step or two and perhaps a child.
class ModelApplication : public IoTrace {
 public:
  struct Object {
    char prefix;
    std::uint64_t address;
    std::uint64_t begin_tsc;
    std::string owner;
    std::uint64_t end_tsc = 0;  ///< 0 if it never ended.
    bool is_begin_kept = false;
  };

  explicit ModelApplication(const Habits& habits);

  [[nodiscard]] const std::vector<Object>& objects() const noexcept { return objects_; }

 private:
  struct InFlight {
    std::size_t object;
    std::uint32_t lcore;
  };
  struct Loser {
    std::uint64_t last_kept_tsc = 0;
    std::uint64_t lost = 0;
    unsigned to_lose = 0;
  };

  bool happens(unsigned thousandths) { return random_() % 1000 < thousandths; }
  void take_turn();
  void begin(char prefix, std::uint64_t address, std::uint32_t lcore);
  bool emit(std::uint32_t lcore, std::uint32_t id, const Fields& fields);
  void toggle_writing();
  void replace_owner();

  Habits habits_;
  std::mt19937_64 random_;
  std::uint64_t now_ = 1000;
  bool is_writing_ = true;
  std::uint32_t owner_ = 0;
  std::string owner_name_;
  std::vector<Object> objects_;
  std::map<std::pair<char, std::uint64_t>, InFlight> in_flight_;
  std::vector<Loser> threads_;
};

}  // namespace shmtrace::test
