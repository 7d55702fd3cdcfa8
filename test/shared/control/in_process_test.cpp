// The application's own calls, and its writers under controllers that race, die or scribble.
#include <shmtrace/shmtrace.hpp>

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <random>
#include <thread>

#include "base/clock.hpp"
#include "formats/segment/controller.hpp"
#include "read/core/reader.hpp"
#include "read/input/open.hpp"
#include "shared/control/application.hpp"
#include "shared/control/area.hpp"

namespace shmtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Group net{"net", 4};
constexpr OwnerType port{"port", 'p'};
Tracepoint tick{net, "TICK", arg<std::uint32_t>("n"), arg<std::string_view>("text")};

void write_ticks(std::initializer_list<std::uint32_t> numbers) {
  for (const std::uint32_t n : numbers) SHMTRACE(tick, {}, n, "");
}

using OwnCalls = Sandbox;

TEST_F(OwnCalls, SteerTheProcessFromCxx) {
  EXPECT_THAT(on().error(), HasSubstr("no tracer is running"));
  const Tracer tracer;
  ASSERT_TRUE(attach_thread(1));
  EXPECT_THAT(enable("nett").error(), HasSubstr("did you mean \"net\"?"));
  EXPECT_TRUE(enable_future("net,later"));
  write_ticks({100});
  EXPECT_TRUE(clear());
  write_ticks({1});
  EXPECT_TRUE(disable("all"));
  write_ticks({101});
  EXPECT_TRUE(enable("all") && off());
  write_ticks({102});
  EXPECT_TRUE(on() && cpumask("0x1"));
  write_ticks({103});
  EXPECT_TRUE(cpumask("all") && set_filter("net", "n < 100"));
  EXPECT_THAT(set_filter("net", "n <").error(), HasSubstr("expected a value"));
  write_ticks({104, 2});
  EXPECT_TRUE(set_filter("net") && mark("note") && set_trigger("net", "traceoff if n == 3"));
  write_ticks({3, 105});
  EXPECT_THAT(ticks(), ElementsAre(1, 2, 3));
  EXPECT_THAT(history(), testing::Contains("MARK note"));
}

TEST_F(OwnCalls, MoreFiltersOrRulesThanFitAreRefusedAndTheOldOnesHold) {
  const Tracer tracer{{.enable = "net"}};
  std::deque<Tracepoint<>> others;
  const auto name = [](int i) { return "OTHER_" + std::to_string(i); };
  for (int i = 1; i < 127; ++i) others.emplace_back(net, name(i).c_str());
  for (int i = 1; i < 127; ++i) ASSERT_TRUE(set_filter(name(i), "size == " + std::to_string(i)));
  ASSERT_TRUE(set_filter("TICK", "n == 1"));
  EXPECT_THAT(set_filter("TICK", "n == 2").error(), HasSubstr("more than 127"));

  std::string many = "later";
  for (int i = 0; i < 128; ++i) many += ",later_" + std::to_string(i);
  EXPECT_THAT(enable_future(many).error(), HasSubstr("more than 128 rules"));
  write_ticks({1, 2});
  EXPECT_THAT(ticks(), ElementsAre(1));
}

/// A thread that writes TICK 0 to 7, over and over, at full speed.
class Flood {
 public:
  explicit Flood(unsigned lcore)
      : thread_([this, lcore](const std::stop_token& stop) {
          attach_thread(lcore);
          const Owner owner{port, "eth0"};
          while (!stop.stop_requested()) {
            for (std::uint32_t n = 0; n < 8; ++n) SHMTRACE(tick, {.owner = owner}, n, "text");
            heartbeat();
            laps_.fetch_add(1, std::memory_order_release);
          }
        }) {}

  /// Waits for a lap that begins after this call.
  [[nodiscard]] bool goes_on() const {
    const std::uint64_t before = laps_.load();
    return wait_until([&] { return laps_.load() > before + 1; });
  }

 private:
  std::atomic<std::uint64_t> laps_ = 0;
  std::jthread thread_;
};

class ConcurrentControl : public Sandbox {
 protected:
  /// Whatever state the area is in, the commands bring it back and a filter then holds.
  void expect_recovery(std::optional<Flood>& flood) {
    {
      segment::Controller controller(tracer.path());
      control::Panel& panel = controller.panel();
      panel.set_trigger("all", "traceon:0");
      panel.set_trigger("all", "traceoff:0");
      panel.set_filter("all", "n == 5");
      panel.enable("all", control::Names::must_exist);
      panel.set_cpumask("all");
      panel.set_writing(true);
      ASSERT_TRUE(flood->goes_on());
      panel.clear();
    }
    ASSERT_TRUE(flood->goes_on());
    flood.reset();
    const std::set<std::uint64_t> seen = numbers_written();
    EXPECT_THAT(seen, ElementsAre(5));
  }

  std::set<std::uint64_t> numbers_written() const {
    model::Problems problems;
    const auto source = input::open_trace(tracer.path(), problems);
    core::Reader reader(*source, {});
    std::set<std::uint64_t> seen;
    for (model::Batch batch; reader.next(batch);) {
      for (const model::Event& event : batch.events) {
        if (event.kind == model::Kind::tracepoint) seen.insert(event.number(0));
      }
    }
    return seen;
  }

  const Tracer tracer{{.enable = "all", .ring_size = 1 << 18}};
};

TEST_F(ConcurrentControl, FilterSwapsNeitherCrashNorHangAWriter) {
  std::optional<Flood> flood(0);
  ASSERT_TRUE(flood->goes_on());
  {
    segment::Controller controller(tracer.path());
    const std::array<const char*, 4> expressions = {"n == 1", "text ~ \"t*\" && n > 6",
                                                    "owner == \"eth0\" || n & 2", "0"};
    for (int swap = 0; swap < FILTER_SWAPS; ++swap) {
      controller.panel().set_filter("TICK", expressions[swap % expressions.size()]);
    }
  }
  expect_recovery(flood);
}

TEST_F(ConcurrentControl, RandomBytesOverTheControlAreaNeitherCrashNorHangAWriter) {
  std::optional<Flood> flood(0);
  std::mt19937_64 random(1);
  const auto scribble = [&](auto& target) {
    using Word [[gnu::may_alias]] = std::uint64_t;
    auto* words = reinterpret_cast<Word*>(&target);
    for (std::size_t i = 0; i < sizeof target / 8; ++i) {
      __atomic_store_n(words + i, random(), __ATOMIC_RELAXED);
    }
  };
  for (int round = 0; round < 40; ++round) {
    segment::Controller controller(tracer.path());
    abi::Head& head = controller.head();
    abi::Settings& settings = head.control.settings;
    scribble(head.control);
    scribble(head.switches);
    if (round % 2 == 1) {
      // Pure noise would stop at the first check, so these rounds get further in.
      abi::shared(settings.is_off).store(0);
      abi::shared(settings.muted_lcores[0]).store(0);
      for (abi::Program& target : settings.programs) {
        abi::Program program = target;
        program.length = 1 + random() % 2;
        for (abi::Instruction& step : program.code) {
          step = {random() % 600 | random() % 600 << 32,
                  static_cast<std::uint8_t>(random() % 74),
                  static_cast<std::uint8_t>(random() % 4),
                  static_cast<std::uint8_t>(random() % 8),
                  abi::kAccept,
                  round % 4 == 1 ? abi::kReject : std::uint8_t{1},
                  {}};
        }
        program.checksum = abi::checksum_of(program);
        control::copy_shared(target, program);
      }
      control::publish(settings, head.switches);
    }
    const Tracepoint late{net, ("LATE_" + std::to_string(round)).c_str(), arg<std::uint32_t>("n")};
    ASSERT_TRUE(flood->goes_on());
  }
  for (const char* command : {"events", "info", "dump"}) EXPECT_LT(tool({command}).status, 4);
  expect_recovery(flood);
}

TEST_F(ConcurrentControl, TriggersOfSeveralThreadsFireExactlyTheirCount) {
  const Flood first(0);
  const Flood second(1);
  ASSERT_TRUE(set_trigger("TICK", "traceoff:20 if n == 3"));
  for (int round = 0; round < 25; ++round) {
    ASSERT_TRUE(first.goes_on() && second.goes_on());
    ASSERT_TRUE(on());
  }
  ASSERT_TRUE(off());
  const Result dump = shell("shmtrace -e MARK | grep -c 'traceoff triggered'");
  EXPECT_EQ(dump.out, "20\n") << dump;
}

using KilledController = WithApplication;

TEST_F(KilledController, LeavesAnApplicationThatRunsOnAndCanBeSteered) {
  start("all");
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    Process controller([&]() -> int {
      segment::Controller held(path());
      File(Descriptor(dup(STDOUT_FILENO)), "output").write("locked");
      for (unsigned turn = 0;; ++turn) {
        held.panel().set_filter("net", "n != " + std::to_string(turn));
        held.panel().set_trigger("net", "traceoff:1 if n == " + std::to_string(turn));
        held.panel().disable("bdev,IO_*", control::Names::must_exist);
        held.panel().set_writing(true);
        held.panel().enable("all", control::Names::must_exist);
      }
    });
    ASSERT_TRUE(controller.prints("locked"));
    application().send("flood 100000;");
    ask("");
    sleep_ns(random() % 200'000);
    ASSERT_EQ(controller.stop(SIGKILL).status, 128 + SIGKILL);
  }
  steer({"trigger", "net", "traceoff:0"});
  steer({"filter", "net", "n == 2"});
  steer({"on"});
  steer({"clear"});
  ask("tick 1 2");
  EXPECT_THAT(history(), ElementsAre("CHANGE clear", "TICK 2"));
}

}  // namespace
}  // namespace shmtrace::test
