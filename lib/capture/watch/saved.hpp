// What is known of an incident once its file is whole.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shmtrace::capture {

/// Plain data. No text is escaped, and what does not apply is empty.
struct Saved {
  std::string path = {};
  std::string app = {};
  std::string host = {};
  std::uint32_t pid = 0;  ///< 0 if it is not known.

  std::string kind = {};   ///< "slow", "hung", "stall" or "event".
  std::string cause = {};  ///< A sentence.
  std::string type = {};
  std::string handle = {};
  std::string event = {};
  std::uint32_t lcore = 0;
  std::optional<std::uint64_t> duration_ns = {};  ///< So far, if it has not ended.
  std::optional<std::uint64_t> wall_ns = {};      ///< When it became an incident.

  std::uint64_t more = 0;        ///< Other incidents in the file.
  std::uint64_t suppressed = 0;  ///< Since the file before.
  std::string finding = {};
  std::vector<std::string> remarks = {};
};

}  // namespace shmtrace::capture
