#include "formats/ftrace/binary/dat_parser.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/setting.hpp"
#include "formats/ftrace/binary/dat_mending.hpp"
#include "formats/ftrace/binary/dat_reader.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::ftrace {
namespace {

/// The process that runs send_dat(), until this is destroyed.
class ReadingProcess {
 public:
  ReadingProcess(const File& file, std::uint32_t first_cpu) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot read " + file.name());
    input_ = Descriptor(ends[0]);
    const File output(Descriptor{ends[1]}, "a pipe");
    pid_ = fork();
    if (pid_ < 0) throw system_error("cannot start a process to read " + file.name());
    if (pid_ != 0) return;
    input_ = Descriptor();
    send_dat(file, first_cpu, output);
  }
  ReadingProcess(const ReadingProcess&) = delete;
  ReadingProcess& operator=(const ReadingProcess&) = delete;
  ~ReadingProcess() {
    kill(pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  /// Returns false once the process is gone, or makes no sense.
  bool receive(DatMessage& message, model::Words& content) const {
    constexpr std::uint32_t kMostBytes = 1 << 24;
    if (!read_all(&message, sizeof message) || message.bytes > kMostBytes) return false;
    content.resize((message.bytes + 7) / 8);
    return read_all(content.data(), message.bytes);
  }

 private:
  bool read_all(void* out, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t got = read(input_.get(), static_cast<char*>(out) + done, bytes - done);
      if (got == 0 || (got < 0 && errno != EINTR)) return false;
      done += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    }
    return true;
  }

  Descriptor input_;
  pid_t pid_ = 0;
};

class DatParser {
 public:
  DatParser(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes)
      : file_(file), clock_(clock), trace_(trace), lanes_(lanes) {}

  /// Where the library fails on one CPU, another process goes on with the next.
  void run() {
    constexpr int kMostFailures = 4;
    for (int failures = 0; !read_rest();) {
      if (!cpu_) return damage("libtracecmd cannot read its headers, so no event can be read");
      lanes_.lose({*cpu_});
      const bool gives_up = ++failures == kMostFailures;
      damage(
          fmt::format("libtracecmd failed on the events of cpu {}, so its later ones{} are missing",
                      *cpu_, gives_up ? " and those of higher CPUs" : ""));
      if (gives_up) return;
    }
  }

 private:
  void damage(const std::string& what) const {
    trace_.problems().damage(file_.name() + " is damaged: " + what);
  }

  bool read_rest() {
    using Kind = DatMessage::Kind;
    const ReadingProcess process(file_, cpu_ ? *cpu_ + 1 : 0);
    DatMessage message;
    for (model::Words words; process.receive(message, words);) {
      const std::string_view text(reinterpret_cast<const char*>(words.data()), message.bytes);
      if (message.kind == Kind::end) return true;
      if (message.kind == Kind::is_text) refuse_text();
      if (message.kind == Kind::damage) damage(std::string(text));
      if (message.kind == Kind::clock && !std::exchange(has_clock_, true))
        clock_.take_name(std::string(text), message.number);
      if (message.kind == Kind::description && !describe(text)) return false;
      if (message.kind != Kind::cpu && message.kind != Kind::records) continue;
      if (message.number >= model::kMaxCpus) return false;
      cpu_ = static_cast<std::uint32_t>(message.number);
      if (!add(*cpu_, model::Record(words).first(message.bytes / 8))) return false;
    }
    return false;
  }

  [[noreturn]] void refuse_text() const {
    throw Error(file_.name() +
                " holds a latency tracer's text; read it with `trace-cmd report -i " +
                file_.name() + " | shmtrace " + spelled(Setting::file) + " -`");
  }

  bool describe(std::string_view bytes) {
    try {
      ByteReader in(bytes);
      catalog::Description description = catalog::decode_description(in);
      if (description.id < model::kFirstKernelId || description.id > UINT16_MAX) return false;
      if (!is_described_[description.id]) {
        is_described_[description.id] = true;
        trace_.info().tracepoints.push_back(std::move(description));
      }
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// The library may have overwritten the sender's memory, so this checks what lanes take on trust.
  bool add(std::uint32_t cpu, model::Record records) {
    while (!records.empty()) {
      const std::size_t length = abi::record_words(records[0]);
      if (length < 2 || length > records.size()) return false;
      const model::Record record = records.first(length);
      if (model::record_id(record[0]) == model::kLossId) {
        lanes_.lose({cpu, model::read_loss(record).count});
      } else if (is_described_[model::record_id(record[0])]) {
        lanes_.add(cpu, clock_.ticks(record[1]), record);
      } else {
        return false;
      }
      records = records.subspan(length);
    }
    return true;
  }

  const File& file_;
  SavedClock& clock_;
  model::Source& trace_;
  CpuLanes& lanes_;
  std::optional<std::uint32_t> cpu_;
  bool has_clock_ = false;
  std::vector<bool> is_described_ = std::vector<bool>(UINT16_MAX + 1);
};

}  // namespace

bool is_dat(const File& file) { return file.read_string(0, kDatMagic.size()) == kDatMagic; }

void parse_dat(const File& file, SavedClock& clock, model::Source& trace, CpuLanes& lanes) {
  const MendedDat mended = mend_dat(file);
  if (!mended.damage.empty()) trace.problems().damage(file.name() + " " + mended.damage);
  if (mended.is_hopeless) return;
  DatParser(mended.copy ? *mended.copy : file, clock, trace, lanes).run();
  for (const std::uint32_t cpu : mended.cut_cpus) lanes.lose({cpu});
}

}  // namespace shmtrace::ftrace
