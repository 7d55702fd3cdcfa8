// Reads a text through the tool, as the file "k".
#pragma once

#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {

class KernelText : public Sandbox {
 protected:
  static std::vector<Json> read(std::string_view text, Command words = {}, int status = 0) {
    write_file("k", text);
    words.insert(words.begin(), {"-f", "k"});
    return tool_jsonl(words, status);
  }
  /// The name and the arguments of each body, as the text of an event.
  static Json bodies(const std::vector<std::string>& texts) {
    std::string text;
    for (const std::string& body : texts) text += "a-1 [000] 1.000000: " + body + "\n";
    Json result;
    for (const Json& event : read(text)) {
      result.push_back({{event["name"], event.value("args", Json())}});
    }
    return result;
  }
  /// "task-tid function depth", with ">" in front of an entry and the duration after an exit.
  static std::vector<std::string> calls(std::string_view text, const Command& words = {}) {
    std::vector<std::string> result;
    for (const Json& event : read(text, words)) {
      if (!event.contains("args") || !event["args"].contains("func")) {
        result.push_back(event.value("name", "lost"));
        continue;
      }
      const Json& args = event["args"];
      result.push_back((event["name"] == "funcgraph_entry" ? ">" : "") +
                       event["task"].get<std::string>() + "-" + event["tid"].dump() + " " +
                       args["func"].get<std::string>() + " " + args["depth"].dump() +
                       (args.contains("duration_ns") ? " " + args["duration_ns"].dump() : ""));
    }
    return result;
  }
  static void expect_refusal(const Command& words, int status, const std::string& message) {
    const Result result = tool(words);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::HasSubstr(message));
  }
};

}  // namespace shmtrace::test
