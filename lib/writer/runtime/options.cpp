#include "writer/runtime/options.hpp"

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/strings.hpp"
#include "writer/runtime/clock.hpp"
#include "writer/runtime/status.hpp"

namespace shmtrace::runtime {
namespace {

constexpr std::uint32_t kDefaultMaxThreads = 256;
constexpr std::uint64_t kDefaultStallNs = 50'000;
constexpr std::uint64_t kMaxRingBytes = std::uint64_t{1} << 40;

shmtrace_options widen(const shmtrace_options* options, std::size_t size) {
  shmtrace_options known{};
  if (options == nullptr) return known;
  std::memcpy(&known, options, std::min(size, sizeof known));
  const std::string_view bytes(reinterpret_cast<const char*>(options), size);
  if (bytes.find_first_not_of('\0', sizeof known) != std::string_view::npos) {
    throw Error("an option is set that this runtime does not know; install a newer libshmtrace",
                E2BIG);
  }
  return known;
}

std::string_view checked_name(const char* given) {
  const std::string_view name = or_empty(given).empty() ? program_invocation_short_name : given;
  const bool has_bad_byte = std::ranges::any_of(
      name, [](char byte) { return byte == '/' || static_cast<unsigned char>(byte) < ' '; });
  if (name.empty() || name.size() > abi::kMaxNameBytes || has_bad_byte || name.starts_with('.')) {
    throw Error("the name " + in_quotes(name) + " cannot name a file; use 1 to " +
                std::to_string(abi::kMaxNameBytes) +
                " bytes with no slash, control character or leading dot");
  }
  return name;
}

template <class Number>
Number limited(const char* what, Number value, Number fallback, Number most) {
  if (value > most) {
    throw Error(std::string(what) + " is " + std::to_string(value) + "; the limit is " +
                std::to_string(most));
  }
  return value != 0 ? value : fallback;
}

std::uint64_t choose_ring_size(std::uint64_t given, std::vector<std::string>& warnings) {
  const auto overriding = environment("SHMTRACE_RING_SIZE");
  const char* const source = overriding ? "SHMTRACE_RING_SIZE" : "ring_size";
  const std::uint64_t bytes = limited<std::uint64_t>(
      "ring_size", overriding ? require_size(source, *overriding) : given, 0, kMaxRingBytes);
  if (bytes != 0 && bytes < kLeastRingBytes) {
    warnings.push_back(std::string(source) + " is " + std::to_string(bytes) +
                       ", and counts bytes; each ring gets the least, " +
                       format_size(kLeastRingBytes));
    return kLeastRingBytes;
  }
  return abi::round_up(bytes, sizeof(abi::Block));
}

gid_t find_group(const std::string& name) {
  if (name.empty()) return static_cast<gid_t>(-1);
  if (const auto number = parse_unsigned(name)) return static_cast<gid_t>(*number);
  std::vector<char> buffer(1 << 20);
  group entry{};
  group* found = nullptr;
  getgrnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) throw Error("there is no group named " + in_quotes(name), ENOENT);
  return found->gr_gid;
}

}  // namespace

Resolved resolve(const shmtrace_options* options, std::size_t size) {
  const shmtrace_options given = widen(options, size);
  Resolved resolved{};
  resolved.enable_list =
      trim(environment("SHMTRACE_ENABLE").value_or(std::string(or_empty(given.enable))));
  resolved.keep_dead = given.keep_dead == 0 ? -1 : std::max(given.keep_dead, 0);

  Config& config = resolved.config;
  // Absolute, since daemons change their directory before their threads attach.
  const std::string directory = std::filesystem::absolute(segment_directory());
  if (directory.size() > PATH_MAX - NAME_MAX - 2) throw Error("SHMTRACE_DIR is too long");
  set_field_text(config.directory, directory);
  config.ring_size = choose_ring_size(given.ring_size, resolved.warnings);
  config.group = find_group(std::string(or_empty(given.group)));
  config.mode = limited("mode", given.mode, or_empty(given.group).empty() ? 0600U : 0640U, 0777U);

  abi::Identity& identity = config.identity;
  set_field_text(identity.name, checked_name(given.name));
  gethostname(identity.host.data(), identity.host.size() - 1);
  identity.shm_id = given.shm_id > 0 ? given.shm_id : -1;
  if (given.shm_id == SHMTRACE_SHM_ID_ZERO) identity.shm_id = 0;
  identity.max_threads =
      limited("max_threads", given.max_threads, kDefaultMaxThreads, abi::kMaxThreads);
  identity.max_owners = limited("max_owners", given.max_owners, kDefaultMaxOwners, abi::kMaxOwners);
  identity.launch_token =
      parse_unsigned(environment("SHMTRACE_LAUNCH_TOKEN").value_or("")).value_or(0);
  identity.clock = chosen_clock();
  if (is_counter_rejected()) {
    resolved.warnings.emplace_back(
        "the kernel has rejected the TSC as unstable, so events are stamped with "
        "CLOCK_MONOTONIC, which is slower");
  }
  identity.tsc_rate = clock_rate();
  identity.stall_ticks =
      rescale(given.stall_threshold_ns != 0 ? given.stall_threshold_ns : kDefaultStallNs,
              identity.tsc_rate, kNsPerSecond);
  identity.start = pair_clocks(identity.clock);
  return resolved;
}

}  // namespace shmtrace::runtime
