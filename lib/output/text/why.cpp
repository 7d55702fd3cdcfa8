#include "output/text/why.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "output/common/buffer.hpp"
#include "output/common/why_words.hpp"

namespace shmtrace::output {
namespace {

std::string finding_paragraph(const analysis::Finding& finding, std::size_t number,
                              const model::TimeScale& scale, const std::string& dump_command) {
  std::string text = fmt::format("\n{}. {}\n   {} of the tail's excess. {}\n", number,
                                 escaped(finding_sentence(finding, scale)),
                                 rough_percent(finding.share), comparison_sentence(finding));
  for (const std::string& line : finding_details(finding, scale))
    text += "   " + escaped(line) + "\n";
  if (finding.example) text += "   " + example_command(dump_command, *finding.example) + "\n";
  return text;
}

std::string remark_line(const analysis::Remark& remark) {
  return (remark.place ? "Remark: " : "") + escaped(remark_sentence(remark)) + "\n";
}

}  // namespace

std::string why_text(const analysis::Diagnosis& diagnosis, const std::string& dump_command) {
  std::string text;
  std::size_t number = 0;
  // Processes may have types of one name, whose findings are then listed under the first.
  std::vector<analysis::TypeName> shown;
  for (const analysis::Tail& tail : diagnosis.tails) {
    text += (text.empty() ? "" : "\n") + escaped(tail_sentence(tail)) + "\n";
    if (std::ranges::count(shown, tail.type) != 0) continue;
    shown.push_back(tail.type);
    const std::size_t before = number;
    for (const analysis::Finding& finding : diagnosis.findings) {
      if (finding.root != tail.type) continue;
      text += finding_paragraph(finding, ++number, diagnosis.scale, dump_command);
    }
    if (number == before) text += verdict_sentence(diagnosis, tail) + "\n";
    std::string remarks;
    for (const analysis::Remark& remark : diagnosis.remarks) {
      if (remark.root == tail.type) remarks += remark_line(remark);
    }
    if (!remarks.empty()) text += "\n" + remarks;
  }
  std::string others;
  for (const analysis::Remark& remark : diagnosis.remarks) {
    if (!remark.root || std::ranges::count(shown, *remark.root) == 0) others += remark_line(remark);
  }
  return text + (text.empty() || others.empty() ? "" : "\n") + others;
}

}  // namespace shmtrace::output
