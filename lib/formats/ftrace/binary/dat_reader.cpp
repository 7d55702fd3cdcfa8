#include "formats/ftrace/binary/dat_reader.hpp"

extern "C" {
#include <event-parse.h>
}
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <unordered_map>

#include "base/clock.hpp"
#include "formats/ftrace/binary/event_layout.hpp"
#include "formats/ftrace/binary/library.h"
#include "formats/ftrace/text/event_table.hpp"
#include "model/cpu_map.hpp"

namespace shmtrace::ftrace {
namespace {

constexpr int kNoPlugins = 1 << 0;
constexpr int kRawTimestamps = 1 << 3;

/// Counts only the time on a CPU, so neither a busy machine nor a slow reader can set it off.
void allow_more_time() noexcept {
  constexpr itimerval kLimit{{0, 0}, {5, 0}};
  setitimer(ITIMER_PROF, &kLimit, nullptr);
}

void confine() noexcept {
  for (const int signal : {SIGPROF, SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPIPE, SIGINT, SIGTERM})
    static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  constexpr rlimit kNoCore{0, 0};
  setrlimit(RLIMIT_CORE, &kNoCore);
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, output);
  allow_more_time();
}

/// One CPU's events in one of the file's buffers.
struct Cursor {
  tracecmd_input* buffer;
  int cpu;
  tep_record* record;
  std::uint64_t end_offset = 0;
};

class DatSender {
 public:
  explicit DatSender(const File& pipe) : pipe_(pipe) {}

  void run(const File& file, std::uint32_t first_cpu) {
    const std::string path = "/proc/self/fd/" + std::to_string(file.fd());
    tracecmd_input* top = tracecmd_open_head(path.c_str(), kNoPlugins);
    const int state = top != nullptr ? tracecmd_init_data(top) : -1;
    if (state > 0) send(DatMessage::Kind::is_text);
    if (state != 0) return;
    parser_ = tracecmd_get_tep(top);
    number_events();
    open_buffers(top);
    for (auto cpu = static_cast<int>(first_cpu); cpu < cpus_; ++cpu) {
      send(DatMessage::Kind::cpu, static_cast<std::uint64_t>(cpu));
      read_cpu(cpu);
    }
    send(DatMessage::Kind::end);
  }

 private:
  struct Type {
    tep_event* event = nullptr;
    std::uint32_t index = 0;
    std::optional<EventLayout> layout = {};
  };

  void send(DatMessage::Kind kind, std::uint64_t number = 0, std::string_view content = {}) const {
    const DatMessage message{kind, static_cast<std::uint32_t>(content.size()), number};
    pipe_.write({reinterpret_cast<const char*>(&message), sizeof message});
    pipe_.write(content);
    allow_more_time();
  }

  /// By the file alone, so that a reader which takes over from a crashed one agrees with it.
  void number_events() {
    std::uint32_t count = 0;
    tep_event** list = tep_list_events(parser_, TEP_EVENT_SORT_ID);
    for (; list != nullptr && *list != nullptr && count < EventTable::kMaxDescriptions; ++list)
      types_[(*list)->id] = {*list, count++};
  }

  void open_buffers(tracecmd_input* top) {
    buffers_ = {top};
    for (int index = 0; index < tracecmd_buffer_instances(top); ++index) {
      if (tracecmd_input* instance = tracecmd_buffer_instance_handle(top, index)) {
        buffers_.push_back(instance);
      } else {
        send(DatMessage::Kind::damage, 0, "one of its instances cannot be read");
      }
    }
    for (tracecmd_input* each : buffers_) cpus_ = std::max(cpus_, tracecmd_cpus(each));
    cpus_ = std::min(cpus_, static_cast<int>(model::kMaxCpus));
    // The kernel's own times are those that an application shares. If trace-cmd was to turn ticks
    // into nanoseconds, the two together give their rate.
    const std::uint64_t converted = first_time();
    for (tracecmd_input* each : buffers_) tracecmd_set_flag(each, kRawTimestamps);
    const std::uint64_t raw = first_time();
    std::uint64_t rate = 0;
    if (converted != 0 && raw != converted) rate = rescale(raw, kNsPerSecond, converted);
    const char* name = tracecmd_get_trace_clock(top);
    send(DatMessage::Kind::clock, rate >= 100'000'000 && rate <= 100'000'000'000 ? rate : 0,
         name != nullptr ? name : "");
  }

  [[nodiscard]] std::uint64_t first_time() const {
    for (tracecmd_input* buffer : buffers_) {
      for (int cpu = 0; cpu < std::min(cpus_, tracecmd_cpus(buffer)); ++cpu) {
        tep_record* record = tracecmd_read_cpu_first(buffer, cpu);
        if (record == nullptr) continue;
        const std::uint64_t time = record->ts;
        tracecmd_free_record(record);
        return time;
      }
    }
    return 0;
  }

  void read_cpu(int cpu) {
    constexpr std::size_t kWordsAtOnce = 4096;
    std::vector<Cursor> cursors;
    for (tracecmd_input* buffer : buffers_) {
      if (cpu >= tracecmd_cpus(buffer)) continue;
      tep_record* first = tracecmd_read_cpu_first(buffer, cpu);
      if (first == nullptr) continue;
      const auto bytes = static_cast<std::uint64_t>(tracecmd_get_cpu_file_size(buffer, cpu));
      cursors.push_back({buffer, cpu, first, page_of(buffer, first->offset) + bytes});
    }
    learned_names_.clear();
    skipped_ = 0;
    while (!cursors.empty()) {
      const auto oldest = std::ranges::min_element(
          cursors, {}, [](const Cursor& cursor) { return cursor.record->ts; });
      take(*oldest->record);
      if (!advance(*oldest)) cursors.erase(oldest);
      if (words_.size() >= kWordsAtOnce || cursors.empty()) {
        send(DatMessage::Kind::records, static_cast<std::uint64_t>(cpu),
             {reinterpret_cast<const char*>(words_.data()), 8 * words_.size()});
        words_.clear();
      }
    }
    if (skipped_ == 0) return;
    send(DatMessage::Kind::damage, 0,
         fmt::format("skipped {} damaged events or pages of cpu {}", skipped_, cpu));
  }

  static std::uint64_t page_of(tracecmd_input* buffer, std::uint64_t offset) {
    return offset & ~(static_cast<std::uint64_t>(tracecmd_page_size(buffer)) - 1);
  }

  /// The library stops at a bad page as it does at the end, but then its cursor is still ahead.
  bool advance(Cursor& cursor) {
    const std::uint64_t offset = cursor.record->offset;
    tracecmd_free_record(cursor.record);
    cursor.record = tracecmd_read_data(cursor.buffer, cursor.cpu);
    if (cursor.record != nullptr && cursor.record->offset > offset) [[likely]]
      return true;
    const std::uint64_t stop = tracecmd_get_cursor(cursor.buffer, cursor.cpu);
    const std::uint64_t bad_page = page_of(cursor.buffer, std::max(stop, offset));
    if (cursor.record == nullptr && (stop <= offset || bad_page >= cursor.end_offset)) return false;
    skip();
    const auto step = static_cast<std::uint64_t>(tracecmd_page_size(cursor.buffer));
    for (std::uint64_t page = bad_page + step; page < cursor.end_offset; page += step) {
      int cpu = 0;
      cursor.record = tracecmd_read_at(cursor.buffer, page, &cpu);
      if (cursor.record != nullptr && cpu == cursor.cpu && cursor.record->offset > offset)
        return true;
    }
    return false;
  }

  void skip() {
    ++skipped_;
    if (!std::exchange(is_skipping_, true)) model::append_loss(words_, {});
  }

  void take(tep_record& record) {
    constexpr int kCommonBytes = 8;
    if (record.missed_events != 0) {
      model::append_loss(
          words_, {.count = static_cast<std::uint64_t>(std::max(record.missed_events, 0LL))});
    }
    const bool has_size = record.size >= kCommonBytes && record.size <= kMostEventBytes;
    const Type* type = has_size ? type_of(tep_data_type(parser_, &record)) : nullptr;
    const std::string_view event(static_cast<const char*>(record.data),
                                 has_size ? static_cast<std::size_t>(record.size) : 0);
    if (type == nullptr || !type->layout || event.size() < type->layout->least_bytes())
      return skip();
    is_skipping_ = false;
    const EventLayout& layout = *type->layout;
    layout.for_each_named_task(event, [&](std::uint32_t task, std::string_view name) {
      if (saved_name(task) == nullptr) learned_names_[task] = name;
    });
    const std::uint32_t task = layout.task_in(event);
    model::RecordWriter writer(words_, model::kFirstKernelId + type->index, record.ts, task);
    writer.text(name_of(task));
    layout.append_fields(event, writer);
  }

  const Type* type_of(int id) {
    const auto found = types_.find(id);
    if (found == types_.end()) return nullptr;
    Type& type = found->second;
    if (type.event == nullptr) return &type;
    type.layout = EventLayout::of(*std::exchange(type.event, nullptr), true);
    if (!type.layout) return &type;
    ByteWriter description;
    catalog::encode(description, type.layout->describe(type.index));
    send(DatMessage::Kind::description, 0, description.bytes());
    return &type;
  }

  [[nodiscard]] const char* saved_name(std::uint32_t task) const {
    const char* name = tep_data_comm_from_pid(parser_, static_cast<int>(task));
    return std::string_view(name) != "<...>" ? name : nullptr;
  }

  [[nodiscard]] std::string_view name_of(std::uint32_t task) const {
    if (const char* saved = saved_name(task)) return saved;
    const auto learned = learned_names_.find(task);
    return learned != learned_names_.end() ? std::string_view(learned->second) : "<...>";
  }

  static constexpr int kMostEventBytes = 1 << 20;

  const File& pipe_;
  tep_handle* parser_ = nullptr;
  std::vector<tracecmd_input*> buffers_;
  int cpus_ = 0;
  std::unordered_map<int, Type> types_;
  /// Of the tasks that the kernel had forgotten when the file was saved.
  std::unordered_map<std::uint32_t, std::string> learned_names_;
  model::Words words_;
  std::uint64_t skipped_ = 0;
  bool is_skipping_ = false;
};

}  // namespace

void send_dat(const File& file, std::uint32_t first_cpu, const File& pipe) noexcept {
  confine();
  try {
    DatSender(pipe).run(file, first_cpu);
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace shmtrace::ftrace
