#include "support/json.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;
using KernelStack = Sandbox;

constexpr const char* kTable = R"(        Depth    Size   Location    (3 entries)
        -----    ----   --------
  0)      400      16   queue_rq+0x5/0x20 [nvme]
  1)      384     304   submit.isra.0+0x11a8/0x15d0
  2)       80      80   0xffffffffc0123456
)";

TEST_F(KernelStack, GivesTheSameTableAndJsonHoweverItWasSaved) {
  write_file("clean", kTable);
  EXPECT_EQ(tool({"stack", "-f", "clean"}).out, kTable);
  const Json document = tool_json({"stack", "-f", "clean"});
  EXPECT_EQ(document["threads"][0]["max_bytes"], 400);
  EXPECT_EQ(document["threads"][0]["frames"][0],
            Json::parse(R"({"depth":400,"size":16,"function":"queue_rq","offset":5,
                            "function_size":32,"module":"nvme","frames":1})"));
  const Result saved = shell(
      R"({ printf '\xef\xbb\xbf# cat stack_trace\r\n\r\n'; sed 's/^/\t/; s/$/\r/' clean; printf '# '; } |
         gzip | shmtrace stack -f -)");
  EXPECT_EQ(saved.status, 0);
  EXPECT_EQ(saved.out, kTable);
}

TEST_F(KernelStack, ThatLacksFramesIsDamaged) {
  write_file("whole", kTable);
  const Result cut = shell("head -4 whole | shmtrace stack -f -");
  EXPECT_EQ(cut.status, 3);
  EXPECT_THAT(cut.err, HasSubstr("announces 3 frames"));
  EXPECT_THAT(cut.out, HasSubstr("submit.isra.0"));
}

TEST_F(KernelStack, RealCapturesPrintAsTheKernelDid) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string on = shared_path("ftrace/guest/stack-on.txt");
  EXPECT_EQ(tool({"stack", "-f", on}).out, read_file(on));
  const Result off = tool({"stack", "-f", shared_path("ftrace/guest/stack-off.txt")});
  EXPECT_EQ(off.status, 0);
  EXPECT_THAT(off.err, HasSubstr("stack --kernel on"));
  EXPECT_EQ(tool({"stack", "-f", shared_path("ftrace/guest/stack-transcript.txt")}).status, 0);
}

}  // namespace
}  // namespace shmtrace::test
