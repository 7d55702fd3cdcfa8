// A log's format comes from a file, and may be any text.
#include "model/log_text.hpp"

#include <bit>

#include "support/json.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"
#include "support/synthetic.hpp"

namespace shmtrace::test {
namespace {

/// With the arguments 7, "text" and 0.5.
std::string applied(const std::string& format) {
  model::Tracepoint log;
  log.arguments = {{"a"}, {"b", catalog::Type::string}, {"c", catalog::Type::floating}};
  log.log.format = format;
  model::Words words;
  model::RecordWriter(words, 0, 0).number(7).text("text").number(std::bit_cast<std::uint64_t>(0.5));
  model::Event event{};
  event.tracepoint = &log;
  event.payload = words.data() + 2;
  event.payload_words = 3;
  return model::log_text(event);
}

TEST(LogText, UnsafeOrMismatchedConversionsStayTextAndLoseNoArgument) {
  EXPECT_EQ(applied("%d %s %g\n"), "7 text 0.5");
  EXPECT_EQ(applied("%n %s %g"), "%n text 0.5 [7]");
  EXPECT_EQ(applied("%999999999999d %s %.999f"), "%999999999999d text %.999f [7, 0.5]");
  EXPECT_EQ(applied("%s %d %x"), "%s %d %x [7, text, 0.5]");
  EXPECT_EQ(applied("%d %s %g %s %*d"), "7 text 0.5 %s %*d");
  EXPECT_EQ(applied("%d"), "7 [text, 0.5]");
  EXPECT_EQ(applied("%2$s %m %d %*f %"), "%2$s %m 7 %*f % [text, 0.5]");
  EXPECT_EQ(applied("%*s%hhhl"), "   text%hhhl [0.5]");
}

TEST(LogText, AnyFormatGivesTextOfBoundedLength) {
  expect_property([] {
    const auto format =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("%%%%*.-#0199lhsdfnc$")));
    RC_ASSERT(applied(format).size() <= format.size() + 3 * 600);
  });
}

using LogOutput = Sandbox;

TEST_F(LogOutput, StaysTextInEveryForm) {
  SyntheticTrace trace;
  const std::uint32_t id = trace.define("LOG", catalog::Role::none, 0, {{"arg1"}});
  catalog::Description& log = trace.info().tracepoints.back();
  log.form = catalog::Form::log;
  log.log = {"\x1b[2J\"%c\n" + std::string(4000, '\x01'), "dir/\x1b.c", 3};
  trace.event(0, 10, id, {0, {'\r'}});
  trace.save("trace");
  const std::string text = "\x1b[2J\"\r\n" + std::string(4000, '\x01');
  EXPECT_EQ(tool_jsonl({"-f", "trace"}).at(0)["text"], text);
  EXPECT_EQ(tool_json({"-f", "trace"})["entries"][0]["text"], text);
  for (const char* command : {"dump", "events"}) {
    const std::string out = tool({command, "-f", "trace"}).out;
    EXPECT_THAT(out, testing::HasSubstr(".c:3: "));
    EXPECT_EQ(out.find_first_of("\x1b\r\x01"), std::string::npos);
  }
}

}  // namespace
}  // namespace shmtrace::test
