// What the objects on a request's path said, as numbers that sort as their values do.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/why/paths.hpp"
#include "analysis/why/why.hpp"

namespace shmtrace::analysis::why {

/// The same in every reader of a trace.
struct FieldKey {
  FieldKind kind = FieldKind::lcore;
  std::uint8_t argument = 0;
  std::uint16_t parent_type = 0;
  /// The type of an owner or size. Else a tracepoint: for an argument, the type's first to have it.
  std::uint32_t source = 0;

  auto operator<=>(const FieldKey&) const = default;
};

struct Value {
  FieldKey key;
  std::uint64_t bits;  ///< Of a text, its hash.
};

/// The texts that hashes stand for. A field with too many is of no use, and keeps none.
class Texts {
 public:
  std::uint64_t add(FieldKey key, std::string_view text);
  void merge(const Texts& other);

  [[nodiscard]] bool has_too_many(FieldKey key) const;
  [[nodiscard]] const std::string& at(FieldKey key, std::uint64_t hash) const {
    return fields_.at(key).texts.at(hash);
  }

 private:
  struct OfField {
    std::unordered_map<std::uint64_t, std::string> texts;
    bool has_too_many = false;
  };
  std::map<FieldKey, OfField> fields_;
};

class FieldReader {
 public:
  explicit FieldReader(const model::Schema& schema) noexcept : schema_(schema) {}

  /// `objects` are those of one path. Of a layer's several, the longest speaks for it.
  [[nodiscard]] std::vector<Value> values_of(const std::vector<const Node*>& objects, Texts& texts);
  /// Empty if it has none.
  [[nodiscard]] std::string owner_of(const Node& node) const;

 private:
  void add_arguments(const Node& node, Texts& texts);
  void add_times(const std::vector<const Node*>& objects);
  const std::vector<std::optional<FieldKey>>& keys_of(const model::Tracepoint& tracepoint);

  const model::Schema& schema_;
  std::unordered_map<std::uint32_t, std::vector<std::optional<FieldKey>>> keys_;
  std::vector<Value> values_;
  std::vector<std::uint64_t> times_;  ///< By tracepoint. All 0 between calls.
};

/// Whether a stretch of the field's values can be a mark.
[[nodiscard]] bool has_ranges(const model::Schema& schema, FieldKey key);
/// Without its values.
[[nodiscard]] Condition condition_on(const model::Schema& schema, FieldKey key);
[[nodiscard]] FieldValue value_of(const model::Schema& schema, FieldKey key, std::uint64_t bits,
                                  const Texts& texts);
/// What a format calls the number, if it calls it the same under every owner.
[[nodiscard]] std::string word_for(const model::Schema& schema, FieldKey key, std::uint64_t bits);

}  // namespace shmtrace::analysis::why
