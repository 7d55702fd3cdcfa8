#include "formats/ftrace/text/stack_text.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/line_reader.hpp"
#include "base/strings.hpp"
#include "formats/ftrace/text/scanner.hpp"

namespace shmtrace::ftrace {
namespace {

/// "  4)     2568    1040   mas_wr_bnode+0x503/0x11b0 [module]"
std::optional<model::Frame> parse_frame(std::string_view line) {
  Scanner in(unindented(line));
  model::Frame frame;
  std::uint64_t index = 0;
  if (!in.number(index) || !in.take(')') || in.blanks() == 0 || !in.number(frame.depth) ||
      in.blanks() == 0 || !in.number(frame.size) || in.blanks() == 0 || in.at_end()) {
    return std::nullopt;
  }
  const std::string_view location = in.word();
  frame.function = location;
  const std::size_t plus = location.rfind('+');
  const std::size_t slash = location.rfind('/');
  if (plus < slash && slash != std::string_view::npos) {
    const auto offset = parse_unsigned(location.substr(plus + 1, slash - plus - 1), 16);
    const auto size = parse_unsigned(location.substr(slash + 1), 16);
    if (!offset || !size) return std::nullopt;
    frame.function = location.substr(0, plus);
    frame.offset = *offset;
    frame.function_size = *size;
  }
  in.blanks();
  if (in.take('[')) frame.module = in.take_while([](char c) { return c != ']' && c != ' '; });
  return frame;
}

/// The N of "(N entries)", or 0.
std::uint64_t stated_entries(std::string_view heading) {
  std::uint64_t count = 0;
  Scanner(heading.substr(heading.rfind('(') + 1)).number(count);
  return count;
}

}  // namespace

bool is_stack_heading(std::string_view line) noexcept {
  Scanner in(unindented(line));
  return in.take("Depth") && in.blanks() != 0 && in.take("Size") && in.blanks() != 0 &&
         in.take("Location");
}

std::optional<model::Stacks> read_stack_text(const File& file, model::Problems& problems) {
  constexpr std::uint64_t kMostBytes = 1 << 20;
  model::Stacks stacks;
  std::vector<std::uint64_t> stated;
  LineReader lines(file);
  for (auto line = lines.next(); line; line = lines.next()) {
    if (lines.bytes_read() > kMostBytes) {
      if (stated.empty()) break;
      throw Error(file.name() + " is over 1 MiB, so it is not just the kernel's stack_trace");
    }
    if (is_stack_heading(*line)) {
      stacks.is_on = true;
      stacks.threads.emplace_back();
      stated.push_back(stated_entries(*line));
    } else if (stated.empty()) {
      continue;
    } else if (auto frame = parse_frame(*line)) {
      stacks.threads.back().frames.push_back(std::move(*frame));
    } else if (line->ends_with("Stack tracer disabled")) {
      stacks.is_on = false;
      stated.back() = 0;  // After a reset the heading still counts the old frames.
    }
  }
  if (stated.empty()) return std::nullopt;
  for (std::size_t table = 0; table < stated.size(); ++table) {
    const std::size_t found = stacks.threads[table].frames.size();
    if (found >= stated[table]) continue;
    problems.damage(file.name() + " announces " + std::to_string(stated[table]) +
                    " frames, and only " + std::to_string(found) +
                    " can be read; save stack_trace again");
  }
  std::erase_if(stacks.threads, [](const model::StackUse& use) { return use.frames.empty(); });
  std::ranges::stable_sort(stacks.threads, std::greater(), &model::StackUse::bytes);
  return stacks;
}

}  // namespace shmtrace::ftrace
