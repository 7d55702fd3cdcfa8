#include "shared/control/application.hpp"

#include "support/json.hpp"

namespace shmtrace::test {

Lines history(Command flags) {
  Lines lines;
  for (const Json& event : tool_jsonl(std::move(flags))) {
    std::string line = event.value("name", "LOST");
    if (event.contains("text")) line += " " + event["text"].get<std::string>();
    if (line == "TICK") line += " " + event["args"]["n"].dump();
    lines.push_back(line);
  }
  return lines;
}

std::vector<int> ticks(Command flags) {
  std::vector<int> numbers;
  for (const Json& event : named(tool_jsonl(std::move(flags)), "TICK")) {
    numbers.push_back(event["args"]["n"]);
  }
  return numbers;
}

void WithApplication::start(const std::string& enabled) {
  application_.emplace(Command{program("steered_application")},
                       std::vector<std::string>{"SHMTRACE_ENABLE=" + enabled});
  ASSERT_TRUE(application_->prints("ready 0.")) << application_->err();
  path_ = segments() + "/steered_trace.pid" + std::to_string(application_->pid());
}

void WithApplication::ask(const std::string& commands) {
  application_->send(commands + "\n");
  ASSERT_TRUE(application_->prints("ready " + std::to_string(++asked_) + ".")) << commands;
}

void WithApplication::steer(const Command& words) {
  const Result result = tool(words);
  EXPECT_EQ(result.status, 0) << words.front() << ": " << result;
}

}  // namespace shmtrace::test
