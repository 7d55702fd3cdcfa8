#include "symbols/collector.hpp"

#include <array>
#include <span>
#include <unordered_set>

#include "base/bytes.hpp"
#include "model/attachments.hpp"
#include "symbols/symbols.hpp"

namespace shmtrace::symbols {
namespace {

constexpr std::size_t kAttachmentBytes = 16 << 10;
constexpr std::size_t kMaxNameBytes = 4096;
/// Far more than a program has call sites. It bounds what a damaged trace can ask for.
constexpr std::size_t kMaxLocations = std::size_t{1} << 20;

}  // namespace

struct Collector::State {
  explicit State(model::TraceInfo& trace) : info(trace) {}

  void note(abi::Location location) {
    abi::Location& cached = recent[shmtrace_mix(0, location) >> 52];
    if (cached == location) [[likely]] {
      return;
    }
    cached = location;
    if (seen.size() < kMaxLocations && seen.insert(location).second) waiting.push_back(location);
  }

  void note_stacks() {
    model::for_each_attachment(
        info, model::kStacksKey, [&](std::string_view, const model::Attachment& each) {
          if (each.version <= stacks_version) return;
          for (const abi::StackFrame& frame :
               model::from_bytes<model::SavedStack>(each.bytes).snapshot.frames) {
            if (frame.location != 0) note(frame.location - 1);
          }
        });
    stacks_version = info.attachments_version;
  }

  void flush(ByteWriter& names) {
    if (names.bytes().empty()) return;
    std::string key;
    do {
      key = std::string(model::kNamesKey) + std::to_string(serial++);
    } while (info.attachments.contains(key));
    info.attach(key, std::exchange(names, {}).bytes());
  }

  model::TraceInfo& info;
  model::Problems unheard;  ///< Whoever reads the recording is warned instead.
  Symbols symbols{info, unheard};
  std::array<abi::Location, 4096> recent{};
  std::unordered_set<abi::Location> seen;
  std::unordered_set<abi::Location> attached;
  std::vector<abi::Location> waiting;
  std::uint64_t stacks_version = 0;
  std::uint64_t serial = 0;
};

Collector::Collector(model::TraceInfo& info) : state_(std::make_unique<State>(info)) {}

Collector::~Collector() = default;

void Collector::add(model::Record records) {
  if (records.empty() || !state_->info.attachments.contains(model::kTracersKey)) return;
  model::for_each_record(records, [&](model::Record record) {
    const std::uint32_t id = model::record_id(record[0]);
    if (record.size() < 4) return;
    if (id == SHMTRACE_ID_FUNCTION_ENTRY) state_->note(record[3] - 1);
    if (id == SHMTRACE_ID_FUNCTION_ENTRY || id == SHMTRACE_ID_FUNCTION_EXIT)
      state_->note(record[2]);
  });
}

void Collector::attach() {
  State& state = *state_;
  if (state.stacks_version != state.info.attachments_version) state.note_stacks();
  ByteWriter names;
  for (const abi::Location location : std::exchange(state.waiting, {})) {
    if (const Symbol* symbol = state.symbols.find(location)) {
      if (!state.attached.insert(symbol->start).second) continue;
      names.number(symbol->start).number(symbol->size).text(symbol->name.substr(0, kMaxNameBytes));
    } else if (!state.symbols.lacks_files(location)) {
      names.number(location).number(0).text("");
    }
    if (names.bytes().size() > kAttachmentBytes) state.flush(names);
  }
  state.flush(names);
}

}  // namespace shmtrace::symbols
