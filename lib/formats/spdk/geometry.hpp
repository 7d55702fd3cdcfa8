// Recognises a file's layout and finds its parts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "formats/spdk/layouts.hpp"

namespace shmtrace::spdk {

struct History {
  std::uint32_t lcore = 0;
  std::string name;  ///< Of a user thread.
  std::uint64_t slot_count = 0;
  std::uint64_t counter_count = 0;
  std::uint64_t written_at = 0;  ///< This and the next two are offsets in the file.
  std::uint64_t counters_at = 0;
  std::uint64_t slots_at = 0;

  [[nodiscard]] std::uint64_t end() const noexcept { return slots_at + slot_count * sizeof(Slot); }
};

struct Geometry {
  const Layout* layout = nullptr;
  Tables tables{};
  std::uint64_t tsc_rate = 0;
  std::uint64_t clear_tsc = 0;
  std::uint64_t owners_at = 0;
  std::uint32_t owner_count = 0;
  std::uint32_t owner_bytes = 0;
  std::vector<History> histories;
  bool is_cut = false;  ///< The file ends before its tables say.
  /// v26.05's recorder left out the counters of idle lcores, which shifted all that follows.
  bool is_repaired = false;
};

/// Nothing unless the file's tables agree with exactly one of the layouts.
[[nodiscard]] std::optional<Geometry> recognise(const File& file);

/// 0 past the file's end.
template <class T>
[[nodiscard]] T load(const File& file, std::uint64_t offset) {
  T value{};
  return file.read_value(offset, value) ? value : T{};
}

/// The text in a field that need not end in a NUL.
[[nodiscard]] inline std::string until_nul(std::string_view field) {
  return std::string(field.substr(0, field.find('\0')));
}

}  // namespace shmtrace::spdk
