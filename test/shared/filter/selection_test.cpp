// Which events an expression selects, in the application and when reading.
#include <rapidcheck.h>
#include <shmtrace/shmtrace.hpp>

#include <cmath>

#include "read/core/reader.hpp"
#include "read/input/open.hpp"
#include "support/sandbox.hpp"
#include "support/selection.hpp"

namespace shmtrace::test {
namespace {

using Numbers = std::vector<std::uint64_t>;

enum class Op : std::uint8_t { read, write, trim };

constexpr Group bdev{"bdev", 3};
constexpr OwnerType disk{"disk", 'b'};
Tracepoint sample{bdev,
                  "SAMPLE",
                  arg<std::uint32_t>("number"),
                  arg<std::int8_t>("small"),
                  arg<std::string_view>("text"),
                  arg<std::int64_t>("wait_ns"),
                  arg<std::uint64_t>("wide"),
                  arg<double>("load"),
                  arg<bool>("sync"),
                  arg<Op>("op", {{Op::read, "read"}, {Op::write, "write"}, {Op::trim, "trim"}})};

struct Sample {
  std::size_t owner = 0;  ///< Of Selection::owners_.
  std::uint64_t size = 0;
  std::int8_t small = 0;
  std::string text = {};
  std::int64_t wait_ns = 0;
  std::uint64_t wide = 0;
  double load = 0;
  bool sync = false;
  Op op = Op::read;
};

class Selection : public Sandbox {
 protected:
  Selection() { attach_thread(2); }

  Numbers by_writer(const std::string& expression, const std::vector<Sample>& samples) {
    write(expression, samples);
    return read("");
  }
  Numbers by_reader(const std::string& expression, const std::vector<Sample>& samples) {
    write("", samples);
    return read(expression);
  }

 private:
  void write(const std::string& expression, const std::vector<Sample>& samples) {
    if (const Status status = set_filter("SAMPLE", expression); !status)
      throw Error(status.error());
    clear();
    std::uint32_t number = 0;
    for (const Sample& each : samples) {
      SHMTRACE(sample, {.owner = owners_[each.owner], .size = each.size, .object = each.wide},
               number, each.small, each.text, each.wait_ns, each.wide, each.load, each.sync,
               each.op);
      ++number;
    }
  }

  Numbers read(const std::string& expression) {
    model::Problems problems;
    const auto source = input::open_trace(tracer_.path(), problems);
    test::Selection selection;
    selection.filter = expression;
    core::Reader reader(*source, selection);
    Numbers numbers;
    for (model::Batch batch; reader.next(batch);) {
      for (const model::Event& event : batch.events) {
        if (event.is_selected && event.kind == model::Kind::tracepoint) {
          numbers.push_back(event.number(0));
        }
      }
    }
    return numbers;
  }

  const Tracer tracer_{{.enable = "all", .ring_size = 1 << 16}};
  const std::array<Owner, 4> owners_ = {Owner(), Owner(disk, "Nvme0n1"), Owner(disk, "Nvme7n1"),
                                        Owner(disk, "Malloc0")};
};

TEST_F(Selection, EachFormMeansWhatTheManualSays) {
  const std::vector<Sample> samples = {
      {},
      {1, 4096, -128, "log flusher", -5, 8, 0.5, true, Op::write},
      {2, 65536, 127, "poller_0", 10'000, UINT64_MAX, -1.5, false, Op::trim},
      {3, 10, -1, "poller_7", 10'001, 10, NAN, true, Op::read}};
  const std::vector<std::pair<std::string, Numbers>> cases = {
      {"size >= 4k", {1, 2}},
      {"size == 0x10000", {2}},
      {"wide == 010", {1}},
      {"wide > 9223372036854775807", {2}},
      {"object == 10", {3}},
      {"small < 0", {1, 3}},
      {"small == -128", {1}},
      {"small & 0x80", {1, 3}},
      {"wait_ns > -5", {0, 2, 3}},
      {"wait_ns > 10us", {3}},
      {"load <= 0.5", {0, 1, 2}},
      {"load != 0", {1, 2, 3}},
      {"sync == true", {1, 3}},
      {"op == trim || op == \"write\"", {1, 2}},
      {"text == 'log flusher'", {1}},
      {"text == \"\"", {0}},
      {"text ~ \"poller_[0-3]\"", {2}},
      {"text ~ \"!poller*\"", {0, 1}},
      {"owner ~ \"Nvme*\"", {1, 2}},
      {"owner == \"\"", {0}},
      {"lcore == 2 && common_pid != 0 && comm ~ \"?*\"", {0, 1, 2, 3}},
      {"number == 0 || number == 1 && number == 2", {0}},
      {"(number == 0 || number == 1) && number != 0", {1}},
      {"!number == 1 && !(number == 2 || !!number == 3)", {0}}};
  for (const auto& [expression, expected] : cases) {
    EXPECT_EQ(by_writer(expression, samples), expected) << expression;
    EXPECT_EQ(by_reader(expression, samples), expected) << expression;
  }
}

template <class T>
T one_of(std::vector<T> choices) {
  return *rc::gen::elementOf(std::move(choices));
}
std::string word(std::vector<std::string> choices) { return one_of(std::move(choices)); }

Sample any_sample() {
  return {one_of<std::size_t>({0, 1, 2, 3}),
          one_of<std::uint64_t>({0, 1, 512, 4096, 1ULL << 40}),
          one_of<std::int8_t>({-128, -1, 0, 1, 127}),
          word({"", "a", "ab", "abc", "b*", "Nvme0n1", std::string(300, 'a') + "c"}),
          one_of<std::int64_t>({INT64_MIN, -1, 0, 1000, INT64_MAX}),
          one_of<std::uint64_t>({0, 1, 4096, 1ULL << 63, UINT64_MAX}),
          one_of<double>({-1.5, -0.0, 0.5, INFINITY, NAN}),
          one_of<int>({0, 1}) != 0,
          one_of<Op>({Op::read, Op::write, Op::trim})};
}

std::string any_comparison() {
  const std::string order = word({"==", "!=", "<", "<=", ">", ">="});
  const std::string test = word({order, order, order, "&"});
  const std::string match = word({"==", "!=", "~", "~"});
  return word({
      word({"size", "wide", "object"}) + test + word({"0", "1", "4k", "0x8000000000000000"}),
      word({"small", "wait_ns"}) + test + word({"-128", "-1", "0", "1", "0177"}),
      word({"lcore", "CPU", "common_pid", "number"}) + test + word({"0", "2", "7"}),
      "load" + order + word({"-1.5", "0", "0.5", "1e300"}),
      "sync" + test + word({"true", "0"}),
      "op" + test + word({"read", "write", "2"}),
      word({"text", "owner", "comm"}) + match + "'" +
          word({"", "a", "a*", "*c", "?b*", "[ab]*", "!a*", "b\\*", "Nvme0n1", "Nvme?n1"}) + "'",
  });
}

std::string any_expression(int depth) {
  const int shape = depth == 0 ? 0 : one_of<int>({0, 1, 2, 2, 2});
  if (shape == 0) return any_comparison();
  if (shape == 1) return "!(" + any_expression(depth - 1) + ")";
  const std::string both =
      any_expression(depth - 1) + word({" && ", " || "}) + any_expression(depth - 1);
  return word({both, "(" + both + ")"});
}

TEST_F(Selection, IsTheSameInTheWriterAndTheReaderForAnyExpression) {
  setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  int partial = 0;
  EXPECT_TRUE(rc::check([&] {
    const std::string expression = any_expression(3);
    std::vector<Sample> samples(12);
    std::ranges::generate(samples, any_sample);
    RC_LOG() << expression;
    const Numbers written = by_writer(expression, samples);
    RC_ASSERT(written == by_reader(expression, samples));
    partial += !written.empty() && written.size() < samples.size() ? 1 : 0;
  }));
  EXPECT_GT(partial, 200) << "too few expressions told the samples apart";
}

}  // namespace
}  // namespace shmtrace::test
