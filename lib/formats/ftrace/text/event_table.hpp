#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/ftrace/text/patterns.hpp"

namespace shmtrace::ftrace {

inline constexpr std::string_view kMarker = "tracing_mark_write";

/// How likely an event's text is to be someone's own message, which may have more lines.
enum class Wording : std::uint8_t { fixed, pairs, free };

/// Text has no descriptions, so they are made as events appear. One name gets several if its lines
/// differ in their fields or in those fields' types.
class EventTable {
 public:
  static constexpr std::size_t kMaxNames = 4096;
  static constexpr std::size_t kMaxDescriptions = 16'384;
  static constexpr std::size_t kMaxShapesOfName = 32;

  explicit EventTable(std::vector<catalog::Description>& descriptions)
      : descriptions_(descriptions) {}

  /// These return the record number that goes with `fields`, or nothing past kMaxNames.
  /// Past the other limits, the whole of `text` becomes one field.
  [[nodiscard]] std::optional<std::uint32_t> parse(std::string_view name, std::string_view text,
                                                   Fields& fields);
  [[nodiscard]] std::optional<std::uint32_t> id_of(std::string_view name, const Fields& fields);
  /// Of the text that was parsed last.
  [[nodiscard]] Wording wording() const noexcept { return wording_; }

 private:
  struct Shape {
    std::uint32_t id;
    std::vector<std::pair<std::string, FieldType>> fields;
  };
  struct Entry {
    std::vector<const Pattern*> patterns;
    Wording of_patterns;
    Wording of_pairs;
    std::vector<Shape> shapes = {};
  };
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  using Entries = std::unordered_map<std::string, Entry, NameHash, std::equal_to<>>;

  Entry* entry_of(std::string_view name);
  Entries::value_type* find_or_add(std::string_view name);
  static Wording split(std::string_view name, const Entry& entry, std::string_view text,
                       Fields& fields);
  static const Shape* find_shape(const Entry& entry, const Fields& fields) noexcept;
  std::uint32_t shape_id(std::string_view name, Entry& entry, const Fields& fields);

  std::vector<catalog::Description>& descriptions_;
  Entries entries_;
  std::array<Entries::value_type*, 256> recent_ = {};  ///< Spares most lines the hash of a name.
  std::uint32_t count_ = 0;
  Wording wording_ = Wording::fixed;
};

}  // namespace shmtrace::ftrace
