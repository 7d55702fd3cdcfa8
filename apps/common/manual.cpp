#include "common/manual.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"

namespace shmtrace::app {
namespace {

constexpr std::string_view kCommonSections = R"(.SH ENVIRONMENT
.TP
.B SHMTRACE_DIR
The directory of segments, in place of /dev/shm.
.TP
.B SHMTRACE_CACHE
The folder for the indexes of long traces, in place of $XDG_CACHE_HOME/shmtrace, or \fBoff\fR.
.TP
.B TMPDIR
Where live rings and packed input are copied while they are read.
.SH EXIT STATUS
0 for success, 1 for failure, 2 for wrong usage, and 3 if the input was damaged and all that could
be read was used.
.SH SEE ALSO
.BR shmtrace (1),
.BR shmtrace_record (1),
and the pages in the package's doc directory.
)";

std::string roff(std::string_view text) {
  std::string result = "\\&";  // So that a leading dot or quote is text.
  for (const char letter : text) {
    if (letter == '-') {
      result += "\\-";
    } else if (letter == '\'') {
      result += "\\(aq";
    } else {
      result += letter == '\\' ? "\\e" : std::string(1, letter);
    }
  }
  return result;
}

}  // namespace

std::string manual_page(const Flags& flags, const Usage& usage) {
  std::string name = usage.program;
  std::ranges::replace(name, ' ', '-');
  std::string operands;
  std::string options;
  for (const Flag& flag : flags.all()) {
    const bool is_operand = !flag.names.starts_with('-');
    const std::string spelled =
        flag.value_name.empty() ? flag.names : flag.names + " " + flag.value_name;
    if (is_operand || flag.is_required)
      operands += flag.is_required ? " " + spelled : " [" + spelled + "]";
    options += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelled), roff(flag.help));
  }
  std::string page =
      fmt::format(".TH {} 1 \"\" \"shmtrace " SHMTRACE_VERSION
                  "\"\n.SH NAME\n{} \\- {}\n"
                  ".SH SYNOPSIS\n\\fB{}\\fR [OPTIONS]{}\n.SH OPTIONS\n{}.SH USAGE\n.nf\n",
                  name, name, roff(usage.summary), usage.program, roff(operands), options);
  for (const std::string_view line : split(usage.footer, '\n')) page += roff(line) + "\n";
  return page + ".fi\n" + std::string(kCommonSections);
}

}  // namespace shmtrace::app
