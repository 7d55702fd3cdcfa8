// From run-time addresses to the locations that records hold.
#pragma once

#include <shmtrace/abi/segment.hpp>

#include <array>
#include <atomic>
#include <string_view>

#include "writer/hooks/mappings.hpp"

namespace shmtrace::functions {

/// Rises whenever a module may have been unloaded, since another can then take its addresses.
[[gnu::visibility("hidden")]] inline constinit std::atomic<std::uint32_t> unloads = 0;

struct LoadedModule {
  Extent extent;
  std::uint64_t shift = 0;  ///< Added to an address, it gives the location.
};

/// One thread's view of the loaded modules.
class Locator {
 public:
  /// Whether locate_recent() is right for both addresses.
  [[nodiscard]] bool is_recent(std::uintptr_t one, std::uintptr_t other) const noexcept {
    return holds(one) && holds(other) && unloads_ == unloads.load(std::memory_order_relaxed);
  }
  [[nodiscard]] abi::Location locate_recent(std::uintptr_t address) const noexcept {
    return address + shift_;
  }
  /// Adds the address's module to the segment if it is new.
  [[nodiscard]] abi::Location locate(std::uintptr_t address) noexcept;

  using Cache = std::array<LoadedModule, 64>;
  void use(Cache& cache) noexcept { cache_ = &cache; }

 private:
  [[nodiscard]] bool holds(std::uintptr_t address) const noexcept {
    // Each bound is then an operand in memory, which spares a load and a saved register.
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return address >= start_ && address < end_;
  }

  // The module that was used last.
  std::uintptr_t start_ = 0;
  std::uintptr_t end_ = 0;
  std::uint64_t shift_ = 0;
  std::uint32_t unloads_ = 0;
  std::uint32_t added_ = 0;
  Cache* cache_ = nullptr;
};

/// What the segment says of the module that holds `address`. False if there is none.
[[nodiscard]] bool describe_module(std::uintptr_t address, abi::Module& module) noexcept;

/// The build id in a run of ELF notes, cut as abi::Module cuts it; or empty.
[[nodiscard]] std::string_view find_build_id(std::string_view notes) noexcept;

/// Adds the instrumented modules to the segment, so that their functions can be listed.
void add_instrumented_modules() noexcept;
/// Whether any loaded code of the application can start a tracer.
[[nodiscard]] bool application_starts_tracer() noexcept;

}  // namespace shmtrace::functions
