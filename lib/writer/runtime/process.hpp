// The runtime's state: one per process.
#pragma once

#include <pthread.h>
#include <shmtrace/detail/write.h>
#include <sys/stat.h>
#include <shmtrace/abi/segment.hpp>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "shared/catalog/description.hpp"
#include "writer/runtime/signal_safe.hpp"

namespace shmtrace::runtime {

using Path = std::array<char, PATH_MAX>;

inline constexpr std::uint64_t kLeastRingBytes = 4 * sizeof(abi::Block);

/// The options, resolved. Plain data, since a forked child may create its segment in a handler.
struct Config {
  abi::Identity identity;
  Path directory;
  std::uint64_t ring_size;  ///< 0: by how the thread attaches.
  mode_t mode;
  gid_t group;  ///< -1: the process's own.
};

struct Writer;

struct StackUser {
  abi::StackArea* area;
  std::uint32_t tid;    ///< 0 once the thread has exited.
  std::uint64_t depth;  ///< Of its deepest stack then.
};

/// One segment. It is never unmapped or freed, since other threads may still be writing to it.
struct Session {
  Config config;
  abi::Head* head;
  abi::RingSlot* slots;
  abi::OwnerEntry* owners;
  Path path;
  struct stat file;
  int fd;  ///< The application may have closed it; see open_for_growth().
  void* liveness_page;
  std::uint64_t file_end;  ///< Where the next ring goes.
  std::uint64_t default_ring_limit;
  std::uint64_t releases;
  std::uint32_t rings;
  std::uint32_t rings_under_way;
  std::uint32_t ringless;
  std::array<Writer*, abi::kMaxThreads> writers;
  std::uint32_t stacks;
  std::array<StackUser, abi::kMaxStacks> stack_users;
};

/// Lock order: `registry_mutex`, then SegmentLock. Members that a new segment copies change under
/// both, so either is enough to read them.
struct Process {
  /// May be held while allocating, so a tracepoint never takes it.
  std::mutex registry_mutex;
  std::vector<catalog::Description> tracepoints;  ///< From SHMTRACE_ID_FIRST_USER.
  std::vector<std::uint32_t> users;               ///< How many loaded definitions each has.
  std::multimap<std::string, std::size_t> by_name;
  std::vector<catalog::NamedType> owner_types;
  std::deque<std::uint32_t> free_owners;  ///< Slots, the one released longest ago first.
  std::vector<bool> is_owner_alive;
  std::vector<std::string> notes;
  std::string enable_list;
  std::vector<std::string> start_warnings;

  std::mutex segment_mutex;  ///< Take it through SegmentLock.
  std::vector<char> catalog;
  std::vector<abi::OwnerEntry> owners;
  abi::Module* modules = nullptr;  ///< Null unless the function hooks are loaded.
  std::uint32_t module_count = 0;
  Config config{};
  bool is_started = false;
  std::atomic<Session*> session = nullptr;  ///< Null when stopped, and in a child before it writes.
  /// A forked child's settings, until its first event gives it a segment of its own.
  std::unique_ptr<abi::Settings> inherited_settings;
  std::uint32_t last_generation = 0;
  std::atomic<std::uint64_t> drops_without_session = 0;
  std::uint64_t next_creation_ns = 0;
  std::atomic<std::uint64_t> stall_ticks =
      0;  ///< From `config`, for heartbeats, which take no lock.
  std::atomic<std::uint64_t> start_tsc = 0;

  /// Tracepoints point here for ever. A segment's switches are mapped over it while it is current.
  abi::Switches* switches = nullptr;
  pthread_key_t thread_exit_key{};
};

/// Created at the first call and never destroyed, so it works in any constructor or destructor.
[[nodiscard]] Process& process();

/// Gives a tracepoint its number and its switch. Other threads may be reaching it meanwhile.
void connect(shmtrace_tracepoint& tracepoint, std::uint32_t id,
             const abi::Switches& switches) noexcept;

/// A signal handler may take this lock: its holder can be neither interrupted nor in malloc.
class SegmentLock {
 public:
  SegmentLock() noexcept : lock_(process().segment_mutex) {}

 private:
  Uninterrupted uninterrupted_;
  std::lock_guard<std::mutex> lock_;
};

/// Puts the switches of the segment `fd`, or private zeros for -1, under every tracepoint at once.
[[nodiscard]] bool map_switches(int fd) noexcept;

/// Makes room for `extra` more items, so that adding them under the SegmentLock allocates nothing.
template <class T>
void make_room(std::vector<T>& items, std::size_t extra) {
  if (items.size() + extra <= items.capacity()) return;
  std::vector<T> larger;
  larger.reserve(2 * (items.size() + extra));
  larger.assign(items.begin(), items.end());
  const SegmentLock lock;
  items.swap(larger);
}

}  // namespace shmtrace::runtime
