#pragma once

#include <memory>
#include <vector>

#include "output/common/buffer.hpp"
#include "read/core/reader.hpp"

namespace shmtrace::output {

enum class Form { text, json, jsonl };

struct DumpOptions {
  Form form = Form::text;
  bool shows_ticks = false;
  bool shows_deltas = false;
};

/// What a batch's text depends on, of the batches before it.
struct Carry {
  std::uint64_t previous_tsc = 0;  ///< Of the last line that showed a time.
  bool has_entries = false;        ///< Whether the JSON document has had an entry.
};

/// Formats selected events. Each thread has its own, which reads of the Reader only what stays the
/// same while batches are made.
class Formatter {
 public:
  virtual ~Formatter() = default;
  /// `aside` takes what the JSON document may not have among its entries.
  virtual void format(const model::Batch& batch, Carry carry, Buffer& out, Buffer& aside) = 0;
};

[[nodiscard]] inline bool is_json_entry(const model::Event& event) noexcept {
  return event.kind == model::Kind::tracepoint && !event.tracepoint->is_unknown;
}

/// Something prepared once for each tracepoint or thread, by its `index`.
template <class Value>
class Prepared {
 public:
  template <class Key, class Make>
  const Value& get(const Key& key, Make make) {
    if (key.index >= values_.size() || !values_[key.index]) [[unlikely]] {
      add(key, make);
    }
    return *values_[key.index];
  }

 private:
  template <class Key, class Make>
  [[gnu::noinline]] void add(const Key& key, Make make) {
    values_.resize(std::max<std::size_t>(values_.size(), key.index + 1));
    values_[key.index] = std::make_unique<Value>(make(key));
  }

  std::vector<std::unique_ptr<Value>> values_;
};

[[nodiscard]] inline char* put_id_start(char* at, const model::Schema& schema,
                                        std::uint16_t type) noexcept {
  const model::Schema::IdStart& start = schema.id_start(type);
  std::memcpy(at, &start, sizeof start);
  return at + start.size;
}

[[nodiscard]] inline char* put_id(char* at, const model::Schema& schema,
                                  model::ObjectId id) noexcept {
  return put_unsigned(put_id_start(at, schema, id.type()), id.number());
}

}  // namespace shmtrace::output
