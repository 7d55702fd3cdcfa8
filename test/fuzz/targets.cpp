#include "fuzz/targets.hpp"

#include "analysis/stalls/stall_log.hpp"
#include "formats/ftrace/text/stack_text.hpp"
#include "formats/segment/segment_file.hpp"
#include "formats/spdk/geometry.hpp"
#include "fuzz/commands.hpp"
#include "fuzz/pieces.hpp"
#include "output/json/calls.hpp"
#include "output/text/stacks.hpp"
#include "shared/filter/compiler.hpp"

namespace shmtrace::fuzz {
namespace {

/// Error is how a parser refuses its input.
template <auto parse>
bool accepts(std::string_view input, [[maybe_unused]] Depth depth) {
  try {
    if constexpr (requires { parse(input, depth); }) {
      parse(input, depth);
    } else {
      parse(input);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

template <File (*unpack)(std::string_view)>
void read_trace(std::string_view input, Depth depth) {
  if (input.empty()) throw Error("no command");
  run_command(static_cast<unsigned char>(input[0]), unpack(input.substr(1)), depth);
}

/// Megabytes of zeros are not worth the text parser's time, and it has a target of its own.
File only_if(bool is_of_its_format, File& file) {
  if (!is_of_its_format) throw Error("of another format");
  return std::move(file);
}

void read_spdk(std::string_view input, Depth depth) {
  if (input.empty()) throw Error("no command");
  File file = unpack_sparse(input.substr(1));
  const std::optional<spdk::Geometry> geometry = spdk::recognise(file);
  // A few bytes can claim megabytes of empty slots, which only the rare deep runs have time for.
  constexpr std::uint64_t kManySlots = 2048;
  const auto is_long = [](const spdk::History& ring) { return ring.slot_count > kManySlots; };
  if (geometry && depth == Depth::reader && std::ranges::any_of(geometry->histories, is_long))
    return;
  run_command(static_cast<unsigned char>(input[0]), only_if(geometry.has_value(), file), depth);
}

File unpack_segment(std::string_view input) {
  File file = unpack_sparse(input);
  reseal_segment(file);
  return only_if(segment::is_segment(file), file);
}

void read_kernel_text(std::string_view input, Depth depth) {
  model::Problems problems;
  const File file = file_of(input);
  if (const auto stacks = ftrace::read_stack_text(file, problems)) {
    check_json(output::stacks_json(*stacks));
  } else if (input.starts_with("cpu\t")) {
    static_cast<void>(analysis::read_stall_log(file, problems));
  } else {
    read_trace<file_of>(input, depth);
  }
}

const std::vector<catalog::Description>& known_tracepoints() {
  using catalog::Type;
  static const std::vector<catalog::Description> known = {
      {16,
       "BDEV_IO_START",
       "bdev",
       3,
       0,
       catalog::Role::begins,
       {"io", 'i'},
       {{"type", Type::unsigned_integer, 1, {{1, "read"}, {2, "write"}}},
        {"status", Type::signed_integer, 4},
        {"ok", Type::boolean, 1},
        {"load", Type::floating},
        {"ctx", Type::pointer},
        {"path", Type::string}},
       {}},
      {17, "FC_POLL", "fc", 9, 70, catalog::Role::none, {}, {{"status", Type::string}}, {}}};
  return known;
}

void run_program(const abi::Program& program) {
  std::size_t steps = 0;
  static_cast<void>(vm::run(program, [&](const abi::Instruction& instruction) {
    require(++steps <= abi::kMaxComparisons, "a verified program ends");
    return vm::compares_text(instruction)
               ? vm::holds_for_text(program, instruction,
                                    "Nvme0n1-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
               : vm::holds_for_number(instruction, 4096);
  }));
}

void compile_expression(std::string_view input) {
  const filter::Expression expression(input);
  for (const filter::Side side : {filter::Side::reader, filter::Side::writer}) {
    filter::check(expression, known_tracepoints(), side);
    for (const catalog::Description& tracepoint : known_tracepoints()) {
      const abi::Program program = filter::compile(expression, tracepoint, side).program;
      require(vm::verify(program), "what the compiler writes passes the verifier");
      run_program(program);
    }
  }
}

void parse_event_list(std::string_view input) {
  const filter::EventList list(input, known_tracepoints());
  for (const filter::EventItem& item : list.items()) {
    const filter::EventItem stored(item.text(), known_tracepoints());
    for (const catalog::Description& tracepoint : known_tracepoints()) {
      require(stored.covers(tracepoint) == item.covers(tracepoint),
              "an item means the same once it is stored as a rule");
    }
  }
  list.require_known(known_tracepoints());
}

void verify_program(std::string_view input) {
  abi::Program program{};
  input.copy(reinterpret_cast<char*>(&program), sizeof program);
  if (program.checksum != 0) program.checksum = abi::checksum_of(program);
  if (!vm::verify(program)) throw Error("invalid");
  run_program(program);
}

constexpr std::array<Target, 7> kTargets = {{
    {"segment", accepts<read_trace<unpack_segment>>},
    {"recording", accepts<read_trace<unpack_chunks>>},
    {"spdk", accepts<read_spdk>},
    {"ftrace", accepts<read_kernel_text>},
    {"expression", accepts<compile_expression>},
    {"event_list", accepts<parse_event_list>},
    {"verifier", accepts<verify_program>},
}};

}  // namespace

std::span<const Target> targets() noexcept { return kTargets; }

}  // namespace shmtrace::fuzz
