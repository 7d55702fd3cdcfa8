#include "formats/segment/mapped_ring.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "formats/segment/mappable.hpp"

namespace shmtrace::segment {
namespace {

/// The mapping that this thread is copying from.
struct Guarded {
  char* start = nullptr;
  std::size_t bytes = 0;
  bool has_faulted = false;
};
thread_local Guarded guarded;
struct sigaction earlier_action;

void on_bus_error(int signal, siginfo_t* details, void* /*context*/) {
  const auto distance = reinterpret_cast<std::uintptr_t>(details->si_addr) -
                        reinterpret_cast<std::uintptr_t>(guarded.start);
  // Zeros take the file's place, so that the copy can go on to its end.
  if (details->si_code > 0 && distance < guarded.bytes &&
      mmap(guarded.start, guarded.bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
           0) != MAP_FAILED) {
    guarded.has_faulted = true;
    return;
  }
  sigaction(signal, &earlier_action, nullptr);
  static_cast<void>(raise(signal));
}

bool install_guard() {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, &earlier_action) == 0;
}

}  // namespace

struct MappedRing::Region : ipc::mapped_region {
  using mapped_region::mapped_region;
};

std::unique_ptr<MappedRing> MappedRing::of(const File& file, const abi::RingSlot& slot) {
  static const bool is_guarded = install_guard();
  if (!is_guarded) return nullptr;
  try {
    return std::unique_ptr<MappedRing>(new MappedRing(std::make_unique<Region>(
        Mappable{file.fd()}, ipc::read_only, static_cast<ipc::offset_t>(slot.offset),
        slot.blocks * sizeof(abi::Block))));
  } catch (const ipc::interprocess_exception&) {
    return nullptr;
  }
}

MappedRing::MappedRing(std::unique_ptr<Region> region)
    : region_(std::move(region)), blocks_(static_cast<const abi::Block*>(region_->get_address())) {}

MappedRing::~MappedRing() = default;

/// Pages that were read once would only count as our memory. A reader on its second lap needs them.
void MappedRing::release_behind(std::uint64_t count) {
  constexpr std::uint64_t kMostResidentBlocks = 512;
  copied_ += count;
  if (copied_ - copied_at_release_ < kMostResidentBlocks ||
      copied_ > region_->get_size() / sizeof(abi::Block)) {
    return;
  }
  copied_at_release_ = copied_;
  madvise(region_->get_address(), region_->get_size(), MADV_DONTNEED);
}

bool MappedRing::copy(std::uint64_t first, std::span<abi::Block> out, std::uint64_t ahead) {
  constexpr std::uint64_t kBlocksInFault = 16;  // The kernel maps that many at once.
  release_behind(out.size());
  guarded = {static_cast<char*>(region_->get_address()), region_->get_size()};
  std::atomic_signal_fence(std::memory_order_seq_cst);
  std::memcpy(out.data(), blocks_ + first, out.size_bytes());
  for (std::uint64_t block = 0; block < ahead; block += kBlocksInFault) {
    const volatile std::uint64_t* word =
        &blocks_[first + out.size() + ahead - 1 - block].header.commit;
    [[maybe_unused]] const std::uint64_t touched = *word;
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  is_cut_ |= std::exchange(guarded, {}).has_faulted;
  return !is_cut_;
}

}  // namespace shmtrace::segment
