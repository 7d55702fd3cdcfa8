// Replays each fuzzer's corpus, which also holds the input of every past finding.
#include <filesystem>

#include "fuzz/targets.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

class Corpus : public Sandbox, public testing::WithParamInterface<std::size_t> {};

TEST_P(Corpus, EveryInputIsReadOrRefused) {
  const fuzz::Target& target = fuzz::targets()[GetParam()];
  const std::string archive = "test/fuzz/corpus/" + std::string(target.name) + ".tar.zst";
  ASSERT_EQ(run({"tar", "-xf", source_path(archive)}).status, 0);
  int accepted = 0;
  int refused = 0;
  for (const auto& entry : std::filesystem::directory_iterator(".")) {
    EXPECT_NO_THROW(
        ++(target.run(read_file(entry.path()), fuzz::Depth::command) ? accepted : refused))
        << entry.path();
  }
  // A corpus that a change of format has left behind would be refused throughout.
  EXPECT_GE(accepted, 10);
  EXPECT_GE(refused, 1);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Corpus, testing::Range(std::size_t{0}, fuzz::targets().size()),
                         [](const auto& each) {
                           return std::string(fuzz::targets()[each.param].name);
                         });

}  // namespace
}  // namespace shmtrace::test
