#include "support/json.hpp"

#include "base/error.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

Result tool_with(Command words, const std::string& flag, int status) {
  words.push_back(flag);
  Result result = tool(words);
  if (result.status != status) throw Error("shmtrace ended with " + testing::PrintToString(result));
  return result;
}

}  // namespace

Json tool_json(Command words, int status) {
  return Json::parse(tool_with(std::move(words), "-j", status).out);
}

std::vector<Json> tool_jsonl(Command words, int status) {
  return parse_lines(tool_with(std::move(words), "--jsonl", status));
}

std::vector<Json> parse_lines(const Result& result) {
  std::vector<Json> objects;
  for (const std::string& line : result.lines()) objects.push_back(Json::parse(line));
  return objects;
}

std::vector<Json> named(const std::vector<Json>& events, const std::string& name) {
  std::vector<Json> found;
  for (const Json& event : events) {
    if (event.value("name", "") == name) found.push_back(event);
  }
  return found;
}

std::uint64_t sum_of(const Json& objects, const std::string& key) {
  std::uint64_t sum = 0;
  for (const Json& object : objects) sum += object.value(key, std::uint64_t{0});
  return sum;
}

}  // namespace shmtrace::test
