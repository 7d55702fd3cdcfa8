#include <filesystem>

#include "support/io_trace.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Report : public Sandbox {
 protected:
  std::string page(Command flags = {}) {
    flags.insert(flags.end(), {"report", "-f", trace_.save("trace"), "-o", "page.html"});
    const Result result = tool(flags);
    EXPECT_EQ(result.status, 0) << result;
    return read_file("page.html");
  }

  void write_eventful_trace() {
    const std::string markup = "<img src=x>\"'&</title></svg>";
    const std::uint32_t odd = trace_.define(markup, catalog::Role::step, 'r');
    const std::uint32_t owner = trace_.add_owner(markup);
    trace_.info().process.name = trace_.info().process.host = markup;
    trace_.info().add_note(markup);
    for (std::uint64_t at = 1'000'000; at <= 50'000'000; at += 1'000'000) {
      const std::uint64_t ns = at == 7'000'000 ? 900'000 : 20'000;
      trace_.event(0, at, trace_.req_new, {.object = 1, .owner = owner});
      trace_.event(0, at + 100, odd, {1});
      if (ns > 20'000) trace_.stall(0, at + 200, at + ns - 100);
      trace_.event(0, at + ns, trace_.req_done, {1});
      if (at == 30'000'000) trace_.loss(0, {at + ns, at + 1'000'000, 1234});
    }
  }

  IoTrace trace_;
};

TEST_F(Report, HasEveryPartAndRefersToNoOtherFile) {
  write_eventful_trace();
  const std::string markup = page();
  for (const char* part : {"Latency over time", "r6 took 900 us", "--id r@7000000", "longest stall",
                           "<b>1,234</b>events lost", "class=\"loss\""}) {
    EXPECT_THAT(markup, HasSubstr(part));
  }
  for (const char* part : {"<img", "<script", "<link", "http:", "https:", "url("}) {
    EXPECT_THAT(markup, Not(HasSubstr(part)));
  }
}

TEST_F(Report, OpensInChromiumWithTheTracesStringsAsText) {
  SKIP_WITHOUT_COMMAND("chromium");
  write_eventful_trace();
  page();
  const Result browser = shell(
      "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --dump-dom "
      "file://$PWD/page.html");
  ASSERT_EQ(browser.status, 0) << browser.err;
  EXPECT_THAT(browser.out,
              HasSubstr("<h1>&lt;img src=x&gt;\"'&amp;&lt;/title&gt;&lt;/svg&gt;</h1>"));
  EXPECT_THAT(browser.out, Not(HasSubstr("<img")));
  // An unclosed element would swallow the sections that follow it.
  EXPECT_THAT(browser.out, HasSubstr("</section>\n<h2 id=\"losses\">"));
}

TEST_F(Report, SaysWhyItIsEmpty) {
  EXPECT_THAT(page(), HasSubstr("the groups that have objects were probably off"));
}

TEST_F(Report, StaysSmallForManyLayersLongNamesAndLongLives) {
  std::uint64_t at = 0;
  for (char prefix = 'A'; prefix <= 'Z'; ++prefix) {
    const std::string stem = prefix + std::string(200, '<');
    const std::uint32_t begin = trace_.define(stem + "B", catalog::Role::begins, prefix);
    const std::uint32_t end = trace_.define(stem + "E", catalog::Role::ends, prefix);
    std::vector<std::uint32_t> steps;
    while (steps.size() < 60) {
      steps.push_back(
          trace_.define(stem + std::to_string(steps.size()), catalog::Role::step, prefix));
    }
    trace_.event(0, ++at, begin, {1});
    for (std::size_t i = 0; i < 600; ++i) trace_.event(0, at += 1000, steps[i * i % 60], {1});
    trace_.event(0, ++at, end, {1});
  }
  EXPECT_LT(page({"--slowest", "20"}).size(), 5'000'000U);
  EXPECT_THAT(read_file("page.html"), HasSubstr("more; <code>shmtrace latency"));
}

TEST_F(Report, WrongSelectionLeavesTheOldPage) {
  write_file("page.html", "old");
  EXPECT_EQ(tool({"report", "-f", trace_.save("trace"), "-o", "page.html", "-e", "nope"}).status,
            2);
  EXPECT_EQ(read_file("page.html"), "old");
  EXPECT_EQ(tool({"report", "-f", "trace", "-o", "trace"}).status, 2);
}

}  // namespace
}  // namespace shmtrace::test
