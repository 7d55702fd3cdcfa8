#include "read/input/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/output/output_file.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "read/input/decompress.hpp"

namespace shmtrace::input {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kPieceBytes = 256 << 10;

/// Fills a temporary file, up to the cap. Runs of zeros, of which segments are full, take no space.
class Copy {
 public:
  explicit Copy(const std::string& name) : file_(File::temporary(name)) {
    if (const auto cap = environment("SHMTRACE_MAX_UNPACKED"))
      cap_ = require_size("SHMTRACE_MAX_UNPACKED", *cap);
  }

  /// Passes over a hole of a sparse file.
  void skip_to(std::uint64_t offset) {
    size_ = std::max(size_, offset);
    write({});
  }

  void write(std::string_view bytes) {
    if (size_ + bytes.size() > cap_) {
      throw Error(file_.name() + " unpacks to more than " + format_size(cap_) +
                  "; unpack it yourself, or raise SHMTRACE_MAX_UNPACKED");
    }
    const bool is_all_zeros = bytes.find_first_not_of('\0') == std::string_view::npos;
    try {
      if (!is_all_zeros) file_.write_at(size_, bytes);
    } catch (const Error& error) {
      throw system_error("cannot unpack " + file_.name() + " into $TMPDIR", error.code());
    }
    size_ += bytes.size();
  }

  [[nodiscard]] bool is_empty() const noexcept { return size_ == 0; }

  File finish() && {
    if (ftruncate(file_.fd(), static_cast<off_t>(size_)) != 0) {
      throw system_error("cannot unpack " + file_.name() + " into $TMPDIR");
    }
    return std::move(file_);
  }

 private:
  File file_;
  std::uint64_t cap_ = kDefaultMaxUnpacked;
  std::uint64_t size_ = 0;
};

File copy_stream(const File& stream) {
  Copy copy(stream.name());
  std::string piece(kPieceBytes, '\0');
  for (ssize_t got = 0; (got = read(stream.fd(), piece.data(), piece.size())) != 0;) {
    if (got < 0 && errno != EINTR) throw system_error("cannot read " + stream.name());
    if (got > 0) copy.write({piece.data(), static_cast<std::size_t>(got)});
  }
  return std::move(copy).finish();
}

enum class Packing { none, gzip, zstd, other_compression, archive };

Packing packing_of(const File& file) {
  constexpr std::size_t kTarMagicAt = 257;
  const std::string start = file.read_string(0, kTarMagicAt + 5);
  if (start.starts_with("\x1f\x8b\x08")) return Packing::gzip;
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18"))
    return Packing::zstd;
  if (start.starts_with("\xfd\x37zXZ\0"sv) || start.starts_with("BZh"))
    return Packing::other_compression;
  const bool is_tar = start.size() > kTarMagicAt && start.substr(kTarMagicAt) == "ustar";
  return is_tar || start.starts_with("PK\x03\x04") ? Packing::archive : Packing::none;
}

/// `why` is empty if `copy` is all of the file's content.
Unpacked conclude(Copy copy, const File& file, const std::string& why) {
  if (why.empty()) return {std::move(copy).finish()};
  const std::string failure = "cannot unpack all of " + file.name() + ": " + why;
  if (copy.is_empty()) throw Error(failure);
  return {std::move(copy).finish(), failure + "; what it gave is shown, and may be wrong"};
}

class Archive {
 public:
  /// Either files or one compressed stream. Undoing both at once would stop at the file's end,
  /// short of the stream's checksum.
  Archive(const File& file, bool holds_files) : file_(file) {
    if (holds_files) {
      archive_read_support_format_tar(get());
      archive_read_support_format_zip(get());
    } else {
      archive_read_support_filter_xz(get());
      archive_read_support_filter_bzip2(get());
      archive_read_support_format_raw(get());
    }
    lseek(file.fd(), 0, SEEK_SET);
    is_open_ = archive_read_open_fd(get(), file.fd(), kPieceBytes) == ARCHIVE_OK;
  }

  /// Moves to the next regular file and returns its name. macOS adds "._NAME" beside each.
  std::optional<std::string> next_file() {
    archive_entry* entry = nullptr;
    while (is_open_) {
      const int result = archive_read_next_header(get(), &entry);
      if (result == ARCHIVE_EOF) return std::nullopt;
      if (result != ARCHIVE_OK && result != ARCHIVE_WARN) break;
      const char* path = archive_entry_pathname(entry);
      const std::string name = path != nullptr ? path : "";
      if (archive_entry_filetype(entry) == AE_IFREG &&
          !name.substr(name.rfind('/') + 1).starts_with("._"))
        return name;
    }
    is_open_ = false;
    return std::nullopt;
  }

  Unpacked extract() {
    Copy copy(file_.name());
    int result = ARCHIVE_OK;
    // By blocks, since archive_read_data() drops what it has gathered when it meets damage.
    while (result == ARCHIVE_OK) {
      const void* block = nullptr;
      std::size_t bytes = 0;
      la_int64_t offset = 0;
      result = archive_read_data_block(get(), &block, &bytes, &offset);
      if (result < ARCHIVE_OK) break;
      copy.skip_to(static_cast<std::uint64_t>(std::max<la_int64_t>(offset, 0)));
      if (block != nullptr) copy.write({static_cast<const char*>(block), bytes});
    }
    return conclude(std::move(copy), file_, result == ARCHIVE_EOF ? "" : failure());
  }

  [[nodiscard]] bool has_failed() const noexcept { return !is_open_; }
  [[nodiscard]] std::string failure() const {
    const char* why = archive_error_string(get());
    return why != nullptr ? why : "it is damaged";
  }

 private:
  [[nodiscard]] archive* get() const noexcept { return archive_.get(); }

  const File& file_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  bool is_open_ = false;
};

Unpacked unpack_once(const File& file, Packing packing) {
  if (packing == Packing::gzip || packing == Packing::zstd) {
    Copy copy(file.name());
    const std::string why = (packing == Packing::gzip ? gunzip : unzstd)(
        file, [&](std::string_view bytes) { copy.write(bytes); });
    return conclude(std::move(copy), file, why);
  }
  Archive archive(file, packing == Packing::archive);
  const auto first = archive.next_file();
  if (!first) {
    throw Error(archive.has_failed() ? "cannot unpack " + file.name() + ": " + archive.failure()
                                     : file.name() + " holds no trace, nor any other file");
  }
  Unpacked unpacked = archive.extract();
  if (const auto second = archive.next_file()) {
    throw Error(file.name() + " holds several files (" + *first + ", " + *second +
                "); extract the trace and name that");
  }
  return unpacked;
}

File open_seekable(const std::string& path) {
  if (path == "-" && isatty(STDIN_FILENO) != 0) {
    throw UsageError("standard input is a terminal; redirect a trace into it, or name a file");
  }
  File file = path == "-"
                  ? File(Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)), "standard input")
                  : File::open(path);
  protect_input(file.fd());
  const mode_t mode = file.status().st_mode;
  if (S_ISDIR(mode)) throw Error(path + " is a directory; name a trace file in it");
  // Files in /proc and /sys give their size as 0.
  return S_ISREG(mode) && file.size() != 0 ? std::move(file) : copy_stream(file);
}

}  // namespace

Unpacked open_unpacked(const std::string& path) {
  constexpr int kMostOfEachKind = 3;  // Archives, and compressions.
  std::array<int, 2> layers{};
  Unpacked result{open_seekable(path)};
  for (Packing packing{}; (packing = packing_of(result.file)) != Packing::none;) {
    if (layers[packing == Packing::archive ? 0 : 1]++ == kMostOfEachKind)
      throw Error(path + " holds no trace, or one packed too many times over");
    Unpacked inner = unpack_once(result.file, packing);
    result = {std::move(inner.file), result.damage.empty() ? inner.damage : result.damage};
  }
  return result;
}

}  // namespace shmtrace::input
