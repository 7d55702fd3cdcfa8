// The layout of a segment: one file per traced process.
//
//   Head (Header, switches, Control, ringless threads, catalog, modules), ring slots, owners, then
//   rings and stack areas in the order in which threads asked for them.
//
// The application stores to all of it, tools store to the switches and Control alone.
#pragma once

#include <shmtrace/abi/control.hpp>
#include <shmtrace/abi/ring.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace shmtrace::abi {

inline constexpr std::array<char, 8> kSegmentMagic = {'S', 'H', 'M', 'T', 'R', 'S', 'E', 'G'};
inline constexpr std::uint16_t kSegmentMajor = 1;
inline constexpr std::uint16_t kSegmentMinor = 1;

/// Whatever is mapped by itself starts at a multiple of this, the largest page size supported.
inline constexpr std::size_t kMapAlignment = 65536;

/// Bytes of the file that carry open-file-description write locks.
inline constexpr long kLivenessLockByte = 0;  ///< Held while the tracer runs.
inline constexpr long kControlLockByte = 1;   ///< Held while changing the control area.
inline constexpr long kRenameLockByte = 2;    ///< Held while renaming or removing a dead segment.

inline constexpr std::uint32_t kMaxThreads = 4096;
inline constexpr std::size_t kMaxNameBytes = 127;

enum class Clock : std::uint32_t { monotonic, x86_tsc, arm_counter };

/// One moment on three clocks.
struct ClockPair {
  std::uint64_t tsc;
  std::uint64_t monotonic_ns;
  std::uint64_t wall_ns;
};

/// Written once, before the file has its name.
struct Identity {
  std::uint64_t checksum;
  std::uint64_t tsc_rate;
  ClockPair start;
  Clock clock;
  std::uint32_t pid;
  std::int32_t shm_id;  ///< -1 for none.
  std::uint32_t max_threads;
  std::uint32_t max_owners;
  std::uint32_t unused;
  std::uint64_t stall_ticks;
  std::uint64_t launch_token;  ///< From the recorder that started the process, or 0.
  std::uint64_t device;        ///< With the inode, tells the file itself from a copy.
  std::uint64_t inode;
  std::array<char, kMaxNameBytes + 1> name;
  std::array<char, 72> host;
};

/// Kept up to date by the application.
struct Progress {
  std::uint32_t has_exited;  ///< A dead segment without this has crashed.
  std::uint32_t rings;       ///< Slots in use.
  std::uint32_t ringless;    ///< Entries of Head::ringless in use.
  std::uint32_t owners;      ///< Owner entries ever used.
  std::uint64_t owner_changes;
  std::uint64_t catalog_bytes;
  std::uint64_t predecessors;  ///< The suffix given to the dead segment that had this name.
  ClockPair exit;
  std::uint32_t modules;            ///< Entries of Head::modules in use.
  std::uint32_t stacks;             ///< Entries of Head::stacks in use.
  std::uint64_t threads_not_shown;  ///< Those whose stack area was refused or given to another.
};

struct Header {
  std::array<char, 8> magic;
  std::uint16_t major;
  std::uint16_t minor;
  std::uint32_t unused;
  Identity identity;
  alignas(64) Progress progress;
};

/// A thread that got no ring. The last entry is shared by all that find the table full.
struct alignas(64) Ringless {
  std::uint64_t dropped;
  std::uint64_t first_tsc;
  std::uint64_t last_tsc;
  std::uint64_t wanted_bytes;  ///< 0 if it lacked a slot rather than space.
  std::uint64_t free_bytes;
  std::uint64_t error;  ///< An errno.
  ThreadIdentity thread;
};
inline constexpr std::uint32_t kRinglessEntries = 64;

/// An owner's handle: bits 0-13 slot, 14-26 generation, 27-31 type (from 1). Zero is no owner.
inline constexpr std::uint32_t kOwnerSlots = 1 << 14;
inline constexpr std::uint32_t kOwnerGenerations = 1 << 13;
inline constexpr std::uint32_t kOwnerTypes = 1 << 5;
inline constexpr std::uint32_t kMaxOwners = kOwnerSlots - 1;  ///< The last slot has no entry.

[[nodiscard]] constexpr std::uint32_t owner_handle(std::uint32_t type, std::uint32_t generation,
                                                   std::uint32_t slot) noexcept {
  return (type * kOwnerGenerations + generation % kOwnerGenerations) * kOwnerSlots + slot;
}
[[nodiscard]] constexpr std::uint32_t owner_slot(std::uint32_t handle) noexcept {
  return handle % kOwnerSlots;
}
[[nodiscard]] constexpr std::uint32_t owner_generation(std::uint32_t handle) noexcept {
  return handle / kOwnerSlots % kOwnerGenerations;
}
[[nodiscard]] constexpr std::uint32_t owner_type(std::uint32_t handle) noexcept {
  return handle / kOwnerSlots / kOwnerGenerations;
}

struct OwnerEntry {
  std::uint64_t checksum;
  std::uint64_t since;  ///< 0 until generations wrap; then earlier events are another owner's.
  std::uint32_t handle;
  std::uint32_t length;
  std::array<char, SHMTRACE_MAX_STRING + 1> description;
};

/// A place in code: a module's number, from 1, in bits 48-63 and an address of its ELF file below.
/// It means the same wherever and whenever the module was loaded. Module 0 has run-time addresses.
using Location = std::uint64_t;
inline constexpr unsigned kModuleShift = 48;

[[nodiscard]] constexpr std::uint32_t module_of(Location location) noexcept {
  return static_cast<std::uint32_t>(location >> kModuleShift);
}
[[nodiscard]] constexpr std::uint64_t address_of(Location location) noexcept {
  return location & ((std::uint64_t{1} << kModuleShift) - 1);
}

/// An executable or shared object. It is in the segment before any location that refers to it.
struct Module {
  std::uint64_t checksum;
  std::uint64_t code_checksum;  ///< Without a build id: the sum of checksum() of each code segment.
  std::uint64_t build_id_bytes;
  std::array<std::uint8_t, 32> build_id;
  std::array<char, 456> path;  ///< A longer one is cut down to the file's name.
};
static_assert(sizeof(Module) == 512);
inline constexpr std::uint32_t kMaxModules = 384;

struct StackFrame {
  Location location;  ///< A return address; 0 if it stands for frames that were left out.
  std::uint64_t bytes;
  std::uint64_t frames;  ///< How many it stands for; 0 if that is itself and unknown callers.
};

/// Its checksum covers what follows it, up to the last frame in use.
struct StackSnapshot {
  std::uint64_t checksum;
  std::uint64_t tsc;
  std::uint64_t stack_bytes;  ///< The most that the thread's stack can hold; 0 if not known.
  std::uint32_t epoch;        ///< It counts only while this is FunctionSettings::stack_epoch.
  std::uint32_t count;
  std::array<StackFrame, 512> frames;  ///< Innermost first.
};

[[nodiscard]] inline std::uint64_t checksum_of(const StackSnapshot& snapshot) noexcept {
  const std::size_t count = snapshot.count <= snapshot.frames.size() ? snapshot.count : 0;
  return checksum(reinterpret_cast<const char*>(&snapshot) + 8,
                  offsetof(StackSnapshot, frames) - 8 + count * sizeof(StackFrame));
}

/// A thread's deepest stack. It writes the snapshots in turn, so one is whole whenever it dies.
struct StackArea {
  ThreadIdentity thread;
  std::array<StackSnapshot, 2> snapshots;
};
inline constexpr std::uint32_t kMaxStacks = 1024;

inline constexpr std::size_t kCatalogBytes = 512 << 10;

/// Padded by hand, since a mapping is aligned only to the machine's own page size.
struct Head {
  Header header;
  std::array<char, kMapAlignment - sizeof(Header)> unused_after_header;
  Switches switches;
  std::array<char, kMapAlignment - sizeof(Switches)> unused_after_switches;
  Control control;
  std::array<std::uint64_t, kMaxLcores / 64> used_lcores;  ///< A bit for each that ever attached.
  std::array<Ringless, kRinglessEntries> ringless;
  std::array<char, kCatalogBytes> catalog;       ///< Descriptions, appended and never changed.
  std::array<Module, kMaxModules> modules;       ///< Number n is at n - 1.
  std::array<std::uint64_t, kMaxStacks> stacks;  ///< Where each StackArea is in the file.
  std::array<char, 42816> unused;
};
static_assert(sizeof(Head) % kMapAlignment == 0);

inline constexpr std::size_t kSlotsOffset = sizeof(Head);

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) noexcept {
  return (value + unit - 1) / unit * unit;
}
[[nodiscard]] constexpr std::uint64_t owners_offset(const Identity& identity) noexcept {
  return kSlotsOffset + std::uint64_t{identity.max_threads} * sizeof(RingSlot);
}
[[nodiscard]] constexpr std::uint64_t rings_offset(const Identity& identity) noexcept {
  return round_up(owners_offset(identity) + std::uint64_t{identity.max_owners} * sizeof(OwnerEntry),
                  kMapAlignment);
}

}  // namespace shmtrace::abi
