// The second pass: a row for each request that is in the tail or has a delay, and for a sample of
// the others, and each thread's longest pauses. What it keeps does not depend on how it was sliced.
#pragma once

#include "analysis/why/fields.hpp"
#include "analysis/why/survey.hpp"

namespace shmtrace::analysis::why {

struct Span {
  std::uint64_t start;
  std::uint64_t end;

  [[nodiscard]] std::uint64_t ticks() const noexcept { return end - start; }
  auto operator<=>(const Span&) const = default;
};

/// An excess of at least Plan::least_delay in one place.
struct Delay {
  Span span;            ///< Of its longest piece, like `owner` and `thread`.
  std::uint64_t owner;  ///< The hash of its name, or 0.
  float excess;
  std::uint32_t place;
  std::uint32_t thread;
  std::uint32_t row = 0;
};

struct Row {
  struct Spent {
    float ticks;
    std::uint32_t place : 11;
    std::uint32_t thread : 21;  ///< Of its longest piece.
  };

  std::uint64_t begin_tsc = 0;
  std::uint64_t ticks = 0;
  std::uint64_t hash = 0;
  model::ObjectId id{};
  std::uint32_t arrivals = 0;  ///< The requests that began within one threshold before it.
  bool is_sampled = false;
  bool is_tail = false;
  std::vector<Spent> spent = {};
  std::vector<Value> values = {};
  std::vector<Delay> delays = {};
};

/// The rows of one type of request.
struct Sample {
  std::vector<Row> rows;
  Texts texts;
  std::uint64_t least_in_tail = 0;  ///< No faster request can be in the tail.
  std::size_t spare = 0;            ///< Rows that were only kept since they may be.

  /// Marks the slowest `count` rows, and drops the spare ones but for the next slowest. Returns
  /// that one's latency.
  std::uint64_t choose_tail(std::uint64_t count);
};

class Sampler : public core::Analysis {
 public:
  /// The plans must outlive it.
  Sampler(const std::vector<bool>& is_request, const std::vector<Plan>& plans);

  void consume(const core::Reader& reader, const model::Batch& batch) override;
  [[nodiscard]] std::unique_ptr<Analysis> fresh() const override;
  void merge(Analysis&& later) override;
  [[nodiscard]] bool can_split() const override { return true; }
  void warm_up(const core::Reader& reader, const model::Batch& batch) override;
  void hand_over(Analysis& later, std::span<const core::SlotMove> moves) override {
    paths_.hand_over(static_cast<Sampler&>(later).paths_, moves);
  }
  [[nodiscard]] bool can_merge(const Analysis& later) const override;

  /// Once for each plan.
  [[nodiscard]] Sample take_sample(std::size_t plan) { return std::move(types_[plan].sample); }
  /// By Stream::index, in time order: a thread's stalls, or its pauses if it wrote none.
  [[nodiscard]] std::vector<std::vector<Span>> take_pauses();

 private:
  struct Visitor;
  /// Counts the begins within a sliding window, to a sixty-fourth of its length.
  class Arrivals {
   public:
    explicit Arrivals(std::uint64_t window);
    /// Returns how many came before it.
    std::uint32_t add(std::uint64_t tsc) noexcept;

   private:
    unsigned shift_;
    std::uint64_t length_;  ///< In buckets.
    std::uint64_t newest_ = 0;
    std::uint32_t sum_ = 0;
    std::array<std::uint32_t, 128> counts_ = {};
  };
  struct OfType {
    const Plan* plan;
    Places places;
    Arrivals arrivals;
    Sample sample;
    std::uint64_t least_delayed;  ///< No faster request can have a delay.
  };
  struct OfThread {
    std::uint64_t least_pause = UINT64_MAX;
    std::vector<Span> longest = {};
  };

  [[nodiscard]] OfType* type_of(const Node& request) const noexcept {
    return request.type < by_type_.size() ? by_type_[request.type] : nullptr;
  }
  [[nodiscard]] bool knows_arrivals(const Node& request) const noexcept;
  void add_row(OfType& type, const Node& request, Row row);
  static void add_pause(OfThread& thread, Span pause);

  std::vector<bool> is_request_;
  const std::vector<Plan>& plans_;
  Paths paths_;
  PauseClock clock_;
  std::optional<FieldReader> fields_;
  std::vector<OfType> types_;      ///< By plan.
  std::vector<OfType*> by_type_;   ///< Null for a type without a plan.
  std::vector<OfThread> threads_;  ///< By Stream::index.
  std::uint64_t least_stall_ = UINT64_MAX;
  std::uint64_t warm_since_ = 0;  ///< Of a slice: it does not know who arrived before.
  bool has_guessed_arrivals_ = false;

  /// The path of the request at hand.
  struct Walked {
    struct InPlace {
      std::uint64_t ticks = 0;
      Span longest = {};
      const Node* node = nullptr;
      std::uint32_t thread = 0;
    };
    Places* places = nullptr;
    std::vector<InPlace> by_place = std::vector<InPlace>(Places::kMost);
    std::vector<std::uint32_t> visited;
    std::vector<const Node*> objects;

    void start(Places& numbers);
    void on_object(const Node& node) { objects.push_back(&node); }
    void on_piece(const Piece& piece);
  } walked_;
};

}  // namespace shmtrace::analysis::why
