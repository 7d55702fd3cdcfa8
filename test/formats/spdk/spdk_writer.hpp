// Writes SPDK's trace files as SPDK does, through a shared mapping.
//
// It places each field after the one before, and shares no offset with the reader that it tests.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace shmtrace::test {

/// The file counts as a running process's for as long as this lives.
class SpdkWriter {
 public:
  enum class Type : std::uint8_t { integer, pointer, string };
  struct Argument {
    std::string name;
    Type type = Type::integer;
    std::uint8_t size = 8;
  };
  struct Tracepoint {
    std::uint16_t id;
    std::string name;
    std::uint8_t owner_type = 0;
    std::uint8_t object_type = 0;
    bool begins = false;
    std::vector<Argument> arguments = {};
    std::uint8_t parent_type = 0;  ///< Of the object in the last argument.
  };
  struct Event {
    std::uint64_t tsc;
    std::uint16_t id;
    std::uint64_t object = 0;
    std::vector<std::variant<std::uint64_t, std::string>> values = {};
    std::uint16_t owner = 0;
    std::uint32_t size = 0;
  };

  /// `layout` is from 'A' to 'H'; `slots` gives each lcore's. The clock runs at 1 GHz.
  SpdkWriter(const std::string& path, char layout,
             const std::map<std::uint32_t, std::uint64_t>& slots);
  SpdkWriter(const SpdkWriter&) = delete;
  SpdkWriter& operator=(const SpdkWriter&) = delete;
  ~SpdkWriter();

  void define(const Tracepoint& tracepoint);
  void define_owner_type(std::uint8_t type, char prefix);
  void define_object_type(std::uint8_t type, char prefix);
  void describe_owner(std::uint16_t id, std::uint64_t tsc, const std::string& description);
  void name_thread(std::uint32_t lcore, const std::string& name);
  void clear(std::uint64_t tsc);
  void set_rate(std::uint64_t hz);

  void write(std::uint32_t lcore, const Event& event);
  /// Counts the call and stores its first `slots` slots, as a writer that is stopped there.
  void start(std::uint32_t lcore, const Event& event, std::size_t slots);
  /// Stores all of an event that was started.
  void finish(std::uint32_t lcore, const Event& event);
  /// Counts an event without a slot, as in a recording whose recorder was overrun.
  void miss(std::uint32_t lcore, const Event& event);

  /// Where a slot is in the file.
  [[nodiscard]] std::size_t slot_offset(std::uint32_t lcore, std::uint64_t slot) const;

 private:
  struct History {
    std::size_t start, slot_count, written, counters, slots;  ///< Offsets.
    std::uint64_t size;
    std::uint64_t next = 0;
  };

  std::size_t take(std::size_t bytes);
  void plan_header(std::uint32_t lcore_count);
  void plan_sections(std::uint32_t lcore_count);
  void plan_history(std::uint32_t lcore, std::uint64_t slots);
  void fill_tables();
  [[nodiscard]] std::size_t record_bytes() const;
  [[nodiscard]] std::string pack_arguments(const Event& event) const;
  /// Returns the number of slots that the event takes.
  std::size_t store(const History& history, const Event& event, std::size_t most_slots);
  template <class T>
  void put(std::size_t offset, T value);
  void put_text(std::size_t offset, const std::string& text, std::size_t room);
  void add(std::size_t offset, std::uint64_t amount);

  char layout_;
  std::uint16_t id_count_;
  std::size_t size_ = 0;
  char* bytes_ = nullptr;
  std::size_t rate_ = 0, names_ = 0, owner_types_ = 0, object_types_ = 0, tracepoints_ = 0;
  std::size_t owner_header_ = 0, owners_ = 0, lcores_ = 0, histories_end_ = 0;
  std::vector<std::pair<std::size_t, std::uint16_t>> sections_;  ///< Offsets and counts.
  std::map<std::uint32_t, History> histories_;
  std::map<std::uint16_t, Tracepoint> defined_;
};

/// Groups 5 and 3 are SPDK's nvmf_tcp and bdev.
inline constexpr std::uint16_t kRequestNew = 5 * 64;
inline constexpr std::uint16_t kRequestCompleted = 5 * 64 + 1;
inline constexpr std::uint16_t kIoStart = 3 * 64;
inline constexpr std::uint16_t kIoDone = 3 * 64 + 1;
inline constexpr std::uint16_t kIoNote = 3 * 64 + 2;

/// TCP_REQ_NEW(qd) and TCP_REQ_COMPLETED of objects 'r'; BDEV_IO_START(ctx), a child of those, and
/// BDEV_IO_DONE of objects 'i' and owners 'b'; and from layout C on BDEV_NOTE(seq, text, check),
/// which takes four slots.
void define_storage_tracepoints(SpdkWriter& writer, char layout);

}  // namespace shmtrace::test
