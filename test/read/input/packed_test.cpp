// Traces as people send them.
#include "formats/spdk/spdk_writer.hpp"
#include "support/sandbox.hpp"

namespace shmtrace::test {
namespace {

using testing::HasSubstr;

class Packed : public Sandbox {
 protected:
  Packed() {
    SpdkWriter writer("t", 'G', {{0, 16384}});
    define_storage_tracepoints(writer, 'G');
    for (std::uint64_t i = 1; i <= 16000; ++i) {
      writer.write(0, {i, kRequestNew, i * 0x9e3779b97f4a7c15, {i}});
    }
    plain_ = tool({"-f", "t"}).out;
  }

  void expect_same(const std::string& script) const {
    const Result result = shell(script);
    EXPECT_EQ(result.status, 0) << script << result.err;
    EXPECT_GT(result.out.size(), 100'000U);
    EXPECT_TRUE(result.out == plain_) << script;
  }
  static void expect_refusal(const std::string& script, const std::string& message) {
    const Result result = shell(script);
    EXPECT_EQ(result.status, 1) << script;
    EXPECT_THAT(result.err, HasSubstr(message));
  }

  std::string plain_;
};

class Compressed : public Packed, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { SKIP_WITHOUT_COMMAND(GetParam()); }
  std::string pack_ = GetParam() + " -1";
};
INSTANTIATE_TEST_SUITE_P(With, Compressed, testing::Values("gzip", "xz", "zstd"),
                         [](const auto& each) { return each.param; });

TEST_P(Compressed, ReadsAsThePlainFileWhateverItsName) {
  expect_same(pack_ + " <t >p && shmtrace -f p");
  expect_same(pack_ + " <t | shmtrace -f -");
  expect_same("tar -c t | " + pack_ + " >p && shmtrace -f p");
  expect_same(pack_ + " <t >p && tar -cf p.tar p && shmtrace -f p.tar");
  expect_same("(head -c 300000 t | " + pack_ + "; tail -c +300001 t | " + pack_ +
              ") >p && shmtrace -f p");
}

TEST_P(Compressed, CutShortGivesWhatCameBefore) {
  const Result result = shell(pack_ + " <t >p && truncate -s -20000 p && shmtrace -f p");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("cannot unpack all of p"));
  EXPECT_GT(result.lines().size(), 5000U);
  EXPECT_TRUE(plain_.starts_with(result.out.substr(0, 100'000)));
}

TEST_P(Compressed, WrongChecksumAtTheEndIsReported) {
  for (const std::string content : {"cat t", "tar -c t"}) {
    std::string packed = shell(content + " | " + pack_).out;
    // gzip's CRC, zstd's checksum, and the check of xz's footer.
    packed[packed.size() - (GetParam() == "gzip" ? 6 : GetParam() == "zstd" ? 2 : 10)] ^= 4;
    write_file("p", packed);
    const Result result = tool({"info", "-f", "p"});
    EXPECT_EQ(result.status, 3) << content << result.err;
    EXPECT_THAT(result.err, HasSubstr("cannot unpack all of p"));
  }
}

TEST_F(Packed, ReadsZstdsLongestWindowAndPaddedGzip) {
  expect_same("(gzip -1 <t; head -c 999 /dev/zero) | shmtrace -f -");
  SKIP_WITHOUT_COMMAND("zstd");
  expect_same("cat t | zstd -1 --long=30 | shmtrace -f -");
}

TEST_P(Compressed, StopsAtTheCap) {
  expect_refusal(pack_ + " <t >p && SHMTRACE_MAX_UNPACKED=1M shmtrace -f p",
                 "p unpacks to more than 1");
}

TEST_F(Packed, ReadsStandardInputAndPipes) {
  expect_same("shmtrace -f - <t");
  expect_same("cat t | shmtrace -f -");
  expect_same("shmtrace -f <(cat t)");
  expect_refusal("SHMTRACE_MAX_UNPACKED=1M shmtrace -f - < <(cat t)", "SHMTRACE_MAX_UNPACKED");
}

TEST_F(Packed, ReadsTheOneFileOfATarFile) {
  expect_same("mkdir d && cp t d && echo x >d/._t && tar -cf p d && shmtrace -f p");
  expect_same("cp --sparse=always t s && tar -cSf p s && shmtrace -f p");
}

TEST_F(Packed, CapCoversTheHolesOfASparseFile) {
  expect_refusal("truncate -s 1G s && tar -cSf p s && SHMTRACE_MAX_UNPACKED=1M shmtrace -f p",
                 "unpacks to more than");
}

TEST_F(Packed, ReadsARecordingToo) {
  const std::string expected = shell("shmtrace snapshot -q -f t -o r && shmtrace -f r").out;
  ASSERT_NE(expected, "");
  EXPECT_TRUE(shell("gzip <r | shmtrace -f -").out == expected);
}

TEST_F(Packed, SaysWhyThereIsNoTraceToRead) {
  expect_refusal("cp t u && tar -cf p t u && shmtrace -f p", "holds several files (t, u)");
  expect_refusal("mkdir d && tar -cf p d && shmtrace -f p", "holds no trace");
  expect_refusal("tar -cf a t && tar -cf b a && tar -cf c b && tar -cf p c && shmtrace -f p",
                 "packed too many times");
  expect_refusal("gzip <t >p && truncate -s 12 p && shmtrace -f p", "cannot unpack");
  expect_refusal("echo hello | gzip | shmtrace -f -", "is not a trace");
  expect_refusal("shmtrace -f - </dev/null", "is empty");
  expect_refusal("mkdir bare && shmtrace -f bare", "is a folder that holds no trace");
  expect_refusal("shmtrace -f missing", "No such file");
}

}  // namespace
}  // namespace shmtrace::test
