#include "read/input/decompress.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

namespace shmtrace::input {
namespace {

constexpr std::size_t kBufferBytes = 256 << 10;
constexpr const char* kCutShort = "it is cut short";

}  // namespace

std::string gunzip(const File& file, const Content& take) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  std::string in;
  std::string out(kBufferBytes, '\0');
  bool is_between_members = false;
  for (std::uint64_t at = 0; !(in = file.read_string(at, kBufferBytes)).empty(); at += in.size()) {
    stream.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream.avail_in = static_cast<uInt>(in.size());
    do {
      // Tapes and block devices pad with zeros.
      for (; is_between_members && stream.avail_in != 0 && *stream.next_in == 0; --stream.avail_in)
        ++stream.next_in;
      if (is_between_members && stream.avail_in == 0) break;
      stream.next_out = reinterpret_cast<Bytef*>(out.data());
      stream.avail_out = static_cast<uInt>(out.size());
      const int result = inflate(&stream, Z_NO_FLUSH);
      take({out.data(), out.size() - stream.avail_out});
      is_between_members = result == Z_STREAM_END;
      if (is_between_members) {
        inflateReset(&stream);
      } else if (result != Z_OK && result != Z_BUF_ERROR) {
        return std::string("gzip finds ") + (stream.msg != nullptr ? stream.msg : "damage");
      }
    } while (stream.avail_in != 0 || stream.avail_out == 0);
  }
  return is_between_members ? "" : kCutShort;
}

std::string unzstd(const File& file, const Content& take) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  // A window takes memory only as it fills.
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  std::string in;
  std::string out(kBufferBytes, '\0');
  std::size_t result = 0;
  for (std::uint64_t at = 0; !(in = file.read_string(at, kBufferBytes)).empty(); at += in.size()) {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    for (bool has_more = true; has_more;) {
      // One block at a time, since a call that meets damage does not say what it wrote before.
      ZSTD_outBuffer output{out.data(), ZSTD_DStreamOutSize(), 0};
      result = ZSTD_decompressStream(context.get(), &output, &input);
      if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return "its window does not fit in memory; pack it without zstd's long mode";
      if (ZSTD_isError(result) != 0) return std::string("zstd says: ") + ZSTD_getErrorName(result);
      take({out.data(), output.pos});
      has_more = input.pos < input.size || (result != 0 && output.pos == output.size);
    }
  }
  return result == 0 ? "" : kCutShort;
}

}  // namespace shmtrace::input
