// Runs spin on ring.pml.
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Protocol : public Sandbox {
 protected:
  void SetUp() override { SKIP_WITHOUT_COMMAND("spin"); }

  static std::string verify(const std::string& definitions) {
    const Result result =
        shell("cp " + source_path("test/writer/protocol/ring.pml") + " . && spin " + definitions +
              " -a ring.pml && cc -w -DSAFETY pan.c -o pan && ./pan");
    return result.out + result.err;
  }
};

TEST_F(Protocol, NoInterleavingGivesATornBlock) {
  const std::string report = verify("");
  EXPECT_THAT(report, HasSubstr("errors: 0"));
  EXPECT_THAT(report, testing::Not(HasSubstr("Search not completed")));
  EXPECT_THAT(report, testing::Not(HasSubstr("max search depth too small")));
}

TEST_F(Protocol, FailsWithoutEitherOfTheReadersSteps) {
  EXPECT_THAT(verify("-DNO_VALIDATION"), HasSubstr("assertion violated"));
  EXPECT_THAT(verify("-DNO_EARLY_COMMIT"), HasSubstr("assertion violated"));
}

}  // namespace
}  // namespace shmtrace::test
