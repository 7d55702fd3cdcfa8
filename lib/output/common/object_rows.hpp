// What every form of the table of objects shares.
#pragma once

#include <map>

#include "model/owner_cache.hpp"
#include "output/common/formatter.hpp"

namespace shmtrace::output {

/// What the reader must keep for a row.
inline constexpr model::LifeParts kPartsOfRows{.stages = true, .fields = true};

/// Writes one row for each finished object.
class ObjectFormatter {
 public:
  virtual ~ObjectFormatter() = default;
  /// What precedes the first row.
  [[nodiscard]] virtual std::string heading() const = 0;
  virtual void append(const model::Life& life, Buffer& out) = 0;
};

[[nodiscard]] inline char* put_handle(char* at, const model::Schema& schema, model::ObjectId id,
                                      std::uint64_t begin_tsc) noexcept {
  at = put_id_start(at, schema, id.type());
  return put_unsigned(put(at, "@"), schema.own_tsc(id.type(), begin_tsc));
}

/// An object's time in each stage, with repeats added up, in the order in which it first met them.
class StageSums {
 public:
  struct Sum {
    model::StageKey key;
    std::uint64_t ns;
  };

  /// None unless it is complete. The result lasts until the next call.
  [[nodiscard]] const std::vector<Sum>& of(const model::Life& life) {
    sums_.clear();
    if (life.outcome != model::Outcome::complete) return sums_;
    if (const auto* folded = life.stages.folded()) {
      for (const auto& [key, durations] : *folded) add(key, durations.exact_sum_ns());
    }
    life.stages.for_each_recent([&](model::StageKey key, std::uint64_t ns) { add(key, ns); });
    return sums_;
  }

 private:
  void add(model::StageKey key, std::uint64_t ns) {
    const auto same = std::ranges::find(sums_, key, &Sum::key);
    (same != sums_.end() ? *same : sums_.emplace_back(Sum{key, 0})).ns += ns;
  }

  std::vector<Sum> sums_;
};

/// Calls `visit(event, index, reader)` for each argument of an object's events, where `reader` is
/// at its value. Of several with one name, only the first counts.
class DistinctArguments {
 public:
  template <class Visit>
  void for_each(const model::Life& life, Visit visit) {
    ++round_;
    life.fields.for_each_first_event([&](const model::Event& event) {
      const std::vector<std::uint64_t*>& seen =
          seen_.get(*event.tracepoint, [&](const model::Tracepoint& each) {
            std::vector<std::uint64_t*> made;
            for (const catalog::Argument& argument : each.arguments)
              made.push_back(&rounds_[argument.name]);
            return made;
          });
      model::ArgumentReader in(event.arguments());
      for (std::size_t i = 0; i < seen.size(); ++i) {
        if (std::exchange(*seen[i], round_) != round_) {
          visit(event, i, in);
        } else if (event.tracepoint->arguments[i].type == catalog::Type::string) {
          in.text();
        } else {
          in.number();
        }
      }
    });
  }

 private:
  std::map<std::string, std::uint64_t> rounds_;  ///< By name: the last object that had it.
  Prepared<std::vector<std::uint64_t*>> seen_;
  std::uint64_t round_ = 0;
};

/// Keeps each owner's name in the form that a row needs.
class OwnerPieces {
 public:
  /// `shape` is also given "", for an object without an owner.
  explicit OwnerPieces(std::string (*shape)(const std::string&))
      : shape_(shape), none_(shape("")) {}

  [[nodiscard]] const Piece& of(const model::Life& life) {
    const model::Event owned = life.fields.first_owned();
    if (owned.tracepoint == nullptr) return none_;
    return cache_.get(owned,
                      [&](const model::Event& each) { return Piece(shape_(owner_name(each))); });
  }

 private:
  std::string (*shape_)(const std::string&);
  Piece none_;
  model::OwnerCache<Piece> cache_;
};

}  // namespace shmtrace::output
