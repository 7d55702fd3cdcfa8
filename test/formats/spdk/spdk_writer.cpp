#include "formats/spdk/spdk_writer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>

#include "base/error.hpp"
#include "base/file.hpp"

namespace shmtrace::test {
namespace {

constexpr std::uint16_t kOwnerCount = 16384;
constexpr std::uint16_t kDescriptionBytes = 119;
constexpr std::size_t kOwnerBytes = 8 + 1 + kDescriptionBytes;
constexpr std::size_t kSectionHeadBytes = 128;
constexpr std::size_t kSlotBytes = 32;
constexpr std::size_t kChainedBytes = kSlotBytes - 8 - 2;
constexpr std::size_t kNameBytes = 16;
constexpr std::size_t kTypeCount = 256;

}  // namespace

template <class T>
void SpdkWriter::put(std::size_t offset, T value) {
  std::memcpy(bytes_ + offset, &value, sizeof value);
}

void SpdkWriter::put_text(std::size_t offset, const std::string& text, std::size_t room) {
  std::memset(bytes_ + offset, 0, room);
  text.copy(bytes_ + offset, room);
}

void SpdkWriter::add(std::size_t offset, std::uint64_t amount) {
  const std::atomic_ref counter(*reinterpret_cast<std::uint64_t*>(bytes_ + offset));
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  std::atomic_thread_fence(std::memory_order_release);
}

std::size_t SpdkWriter::take(std::size_t bytes) { return std::exchange(size_, size_ + bytes); }

std::size_t SpdkWriter::record_bytes() const {
  if (layout_ == 'A') return 64;
  if (layout_ == 'B') return 40;
  return 24 + 2 + 4 + 16 * (layout_ >= 'E' ? 8 : 5) + (layout_ >= 'D' ? 16 * 2 : 0);
}

void SpdkWriter::plan_header(std::uint32_t lcore_count) {
  if (layout_ >= 'F') take(8);  // The file's size.
  rate_ = take(8);
  take(std::size_t{8} * id_count_ / 64);  // Masks.
  if (layout_ >= 'F') names_ = take(lcore_count * kNameBytes);
  owner_types_ = take(kTypeCount * 2);
  object_types_ = take(kTypeCount * 2);
  tracepoints_ = take(id_count_ * record_bytes());
  if (layout_ >= 'F') owner_header_ = take(8);
  lcores_ = take(std::size_t{8} * lcore_count);
  histories_end_ = take(8);
}

void SpdkWriter::plan_sections(std::uint32_t lcore_count) {
  take(16 + 7 * 8);
  rate_ = take(512);
  sections_.emplace_back(rate_, 0);
  const auto section = [&](std::size_t count, std::size_t item_bytes) {
    sections_.emplace_back(take(kSectionHeadBytes), count);
    return take(count * item_bytes);
  };
  owners_ = section(kOwnerCount, kOwnerBytes);
  owner_header_ = owners_ - kSectionHeadBytes;
  section(id_count_ / 64, 8);
  owner_types_ = section(kTypeCount, 2);
  object_types_ = section(kTypeCount, 2);
  tracepoints_ = section(id_count_, record_bytes());
  lcores_ = section(lcore_count, 8);
}

void SpdkWriter::plan_history(std::uint32_t lcore, std::uint64_t slots) {
  History& history = histories_[lcore];
  history.size = slots;
  history.start = take(layout_ == 'H' ? 4 + kNameBytes + 4 : 8);
  history.slot_count = take(8);
  if (layout_ == 'H') {
    take(8);  // The number of counters.
    history.written = take(8);
  }
  history.counters = take(std::size_t{8} * id_count_);
  if (layout_ != 'H') history.written = take(8);
  history.slots = take(slots * kSlotBytes);
}

SpdkWriter::SpdkWriter(const std::string& path, char layout,
                       const std::map<std::uint32_t, std::uint64_t>& slots)
    : layout_(layout), id_count_((layout >= 'G' ? 20 : 16) * 64) {
  const std::uint32_t lcore_count = layout >= 'F' ? 1024 : 128;
  if (layout == 'H') {
    plan_sections(slots.rbegin()->first + 1);
  } else {
    plan_header(lcore_count);
  }
  for (std::uint32_t lcore = 0; lcore < lcore_count; ++lcore) {
    if (slots.contains(lcore)) {
      plan_history(lcore, slots.at(lcore));
    } else if (layout <= 'D') {
      plan_history(lcore, slots.begin()->second);
    }
  }
  const std::size_t end = size_;
  if (layout == 'F' || layout == 'G') owners_ = take(kOwnerCount * kOwnerBytes);

  const File file = File::open(path, O_RDWR | O_CREAT | O_TRUNC);
  if (ftruncate(file.fd(), static_cast<off_t>(size_)) != 0) throw system_error(path);
  void* mapping = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd(), 0);
  if (mapping == MAP_FAILED) throw system_error(path);
  madvise(mapping, size_, MADV_DONTFORK);  // Or a child would keep the file live.
  bytes_ = static_cast<char*>(mapping);
  if (layout != 'H') put(histories_end_, end);
  fill_tables();
}

SpdkWriter::~SpdkWriter() { munmap(bytes_, size_); }

void SpdkWriter::fill_tables() {
  set_rate(1'000'000'000);
  if (layout_ >= 'F') {
    put(0, size_);
    put(owner_header_, kOwnerCount);
    put(owner_header_ + 2, kDescriptionBytes);
  }
  if (layout_ == 'H') put(8, sections_.size());
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    put(16 + 8 * i, sections_[i].first);
    if (i != 0) put(sections_[i].first, sections_[i].second);
  }
  for (const auto& [lcore, history] : histories_) {
    put(lcores_ + std::size_t{8} * lcore, history.start);
    put(history.start, lcore);
    put(history.slot_count, history.size);
    if (layout_ == 'H') put(history.slot_count + 8, std::uint64_t{id_count_});
  }
}

void SpdkWriter::define(const Tracepoint& tracepoint) {
  defined_.insert_or_assign(tracepoint.id, tracepoint);
  std::size_t at = tracepoints_ + tracepoint.id * record_bytes();
  const auto next = [&](std::size_t bytes) { return std::exchange(at, at + bytes); };
  const std::size_t name_bytes = layout_ == 'A' ? 44 : 24;
  put_text(next(name_bytes), tracepoint.name, name_bytes);
  if (layout_ == 'A') next(4);  // A short name.
  put(next(2), tracepoint.id);
  put(next(1), tracepoint.owner_type);
  put(next(1), tracepoint.object_type);
  put(next(1), tracepoint.begins);
  if (layout_ <= 'B') {
    if (tracepoint.arguments.empty()) return;
    put(next(2), tracepoint.arguments[0].type);
    return put_text(at, tracepoint.arguments[0].name + ": ", 7);
  }
  put(next(1), static_cast<std::uint8_t>(tracepoint.arguments.size()));
  const std::size_t relations = at + (layout_ >= 'E' ? 8 : 5) * std::size_t{16};
  for (const Argument& argument : tracepoint.arguments) {
    put_text(next(14), argument.name, 14);
    put(next(1), argument.type);
    put(next(1), argument.size);
  }
  if (layout_ == 'C' || tracepoint.parent_type == 0) return;
  put(relations, tracepoint.parent_type);
  put(relations + 1, static_cast<std::uint8_t>(tracepoint.arguments.size() - 1));
}

void SpdkWriter::define_owner_type(std::uint8_t type, char prefix) {
  put(owner_types_ + std::size_t{2} * type, std::array{static_cast<char>(type), prefix});
}

void SpdkWriter::define_object_type(std::uint8_t type, char prefix) {
  put(object_types_ + std::size_t{2} * type, std::array{static_cast<char>(type), prefix});
}

void SpdkWriter::describe_owner(std::uint16_t id, std::uint64_t tsc,
                                const std::string& description) {
  put(owners_ + id * kOwnerBytes, tsc);
  put_text(owners_ + id * kOwnerBytes + 8 + 1, description, kDescriptionBytes);
}

void SpdkWriter::name_thread(std::uint32_t lcore, const std::string& name) {
  put_text(layout_ == 'H' ? histories_.at(lcore).start + 4 : names_ + lcore * kNameBytes, name,
           kNameBytes);
}

void SpdkWriter::clear(std::uint64_t tsc) { put(rate_ + 8, tsc); }

void SpdkWriter::set_rate(std::uint64_t hz) { put(rate_, hz); }

std::size_t SpdkWriter::slot_offset(std::uint32_t lcore, std::uint64_t slot) const {
  return histories_.at(lcore).slots + slot * kSlotBytes;
}

std::string SpdkWriter::pack_arguments(const Event& event) const {
  std::string packed;
  for (std::size_t i = 0; i < event.values.size(); ++i) {
    const std::size_t size = defined_.at(event.id).arguments.at(i).size;
    const std::size_t end = packed.size() + size;
    if (const auto* text = std::get_if<std::string>(&event.values[i])) {
      packed.append(*text, 0, layout_ == 'B' ? size : size - 1).push_back('\0');
    } else {
      packed.append(reinterpret_cast<const char*>(&std::get<0>(event.values[i])), size);
    }
    packed.resize(end, '~');  // SPDK leaves what older events put there.
  }
  if (packed.size() < 8) packed.resize(8, '~');
  return packed;
}

std::size_t SpdkWriter::store(const History& history, const Event& event, std::size_t most_slots) {
  const std::string packed = pack_arguments(event);
  const std::size_t slots = 1 + (packed.size() - 8 + kChainedBytes - 1) / kChainedBytes;
  for (std::size_t i = 0; i < std::min(slots, most_slots); ++i) {
    const std::size_t at = history.slots + (history.next + i) % history.size * kSlotBytes;
    put(at, event.tsc);
    std::atomic_thread_fence(std::memory_order_release);
    put(at + 8, i == 0 ? event.id : id_count_);
    if (i == 0) {
      put(at + 10, event.owner);
      put(at + 12, event.size);
      put(at + 16, event.object);
      packed.copy(bytes_ + at + 24, 8);
    } else {
      packed.copy(bytes_ + at + 10, kChainedBytes, 8 + (i - 1) * kChainedBytes);
    }
  }
  return slots;
}

void SpdkWriter::start(std::uint32_t lcore, const Event& event, std::size_t slots) {
  const History& history = histories_.at(lcore);
  add(history.counters + std::size_t{8} * event.id, 1);
  if (slots != 0) store(history, event, slots);
}

void SpdkWriter::finish(std::uint32_t lcore, const Event& event) {
  History& history = histories_.at(lcore);
  const std::size_t slots = store(history, event, SIZE_MAX);
  history.next += slots;
  add(history.written, slots);
}

void SpdkWriter::write(std::uint32_t lcore, const Event& event) {
  start(lcore, event, 0);
  finish(lcore, event);
}

void SpdkWriter::miss(std::uint32_t lcore, const Event& event) {
  start(lcore, event, 0);
  add(histories_.at(lcore).written, store(histories_.at(lcore), event, 0));
}

void define_storage_tracepoints(SpdkWriter& writer, char layout) {
  using Type = SpdkWriter::Type;
  constexpr std::uint8_t kRequest = 0x80;
  constexpr std::uint8_t kIo = 2;
  constexpr std::uint8_t kBdev = 2;
  writer.define_object_type(kRequest, 'r');
  writer.define_object_type(kIo, 'i');
  writer.define_owner_type(kBdev, 'b');
  writer.define({kRequestNew, "TCP_REQ_NEW", 0, kRequest, true, {{"qd"}}});
  writer.define({kRequestCompleted, "TCP_REQ_COMPLETED", 0, kRequest});
  writer.define({kIoStart, "BDEV_IO_START", kBdev, kIo, true, {{"ctx", Type::pointer}}, kRequest});
  writer.define({kIoDone, "BDEV_IO_DONE", kBdev, kIo});
  if (layout < 'C') return;
  writer.define(
      {kIoNote, "BDEV_NOTE", 0, 0, false, {{"seq"}, {"text", Type::string, 40}, {"check"}}});
}

}  // namespace shmtrace::test
