#include "capture/watch/history.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

namespace shmtrace::capture {
namespace {

constexpr std::size_t kPieceWords = std::size_t{1} << 15;
constexpr std::size_t kMostUnused = 32;

/// Faults the memory in with one call, since a fault for each page would slow a busy watch until
/// its history is full. Kernels before 5.14 refuse, which does no harm.
void reserve_piece(model::Words& words) {
  constexpr int kPopulateWrite = 23;
  words.reserve(kPieceWords);
  char* start = reinterpret_cast<char*>(words.data());
  const std::size_t into_page =
      reinterpret_cast<std::uintptr_t>(start) % static_cast<std::size_t>(getpagesize());
  madvise(start - into_page, into_page + 8 * kPieceWords, kPopulateWrite);
}

}  // namespace

/// Consecutive records of one lane.
struct History::Piece {
  model::Ledger before;
  model::Words words;
  Span span{UINT64_MAX, 0};
  std::uint64_t last_addition = 0;  ///< Orders pieces by age, whatever times their events claim.
  bool is_sealed = false;           ///< Another thread may be reading it.

  [[nodiscard]] std::uint64_t bytes() const noexcept { return sizeof *this + words.capacity() * 8; }
};

class History::Tee : public model::Lane {
 public:
  Tee(History& history, Kept& kept, std::unique_ptr<model::Lane> lane)
      : history_(history), kept_(kept), lane_(std::move(lane)) {}

  bool read(model::Words& out) override {
    const std::size_t start = out.size();
    const bool has_more = lane_->read(out);
    if (out.size() > start) history_.add(kept_, model::Record(out).subspan(start));
    return has_more;
  }

 private:
  History& history_;
  Kept& kept_;
  std::unique_ptr<model::Lane> lane_;
};

class History::Recalled : public model::Source {
 public:
  Recalled(model::Problems& problems, const model::TraceInfo& info)
      : Source(problems, std::make_shared<model::TraceInfo>(info)) {}

  [[nodiscard]] std::size_t lane_count() const override { return lanes.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return std::make_unique<Cursor>(lanes.at(index));
  }

  std::vector<Kept> lanes;

 private:
  class Cursor : public model::Lane {
   public:
    explicit Cursor(const Kept& kept) : kept_(kept) {}

    bool read(model::Words& out) override {
      if (next_ > kept_.pieces.size()) return false;
      const Piece* piece = next_ < kept_.pieces.size() ? kept_.pieces[next_].get() : nullptr;
      ++next_;
      const model::Ledger& before = piece != nullptr ? piece->before : kept_.ledger;
      if (before.thread()) {
        ledger_.resume(*before.thread(), before.accounted(), before.last_tsc() + 1, out);
      }
      if (piece == nullptr) return true;
      model::append(out, piece->words);
      ledger_.follow(piece->words);
      return true;
    }

   private:
    const Kept& kept_;
    std::size_t next_ = 0;
    model::Ledger ledger_;
  };
};

History::History(model::LiveSource& live, std::uint64_t limit_bytes)
    : LiveSource(live.problems(), live.shared_info()), live_(live), limit_bytes_(limit_bytes) {}

History::~History() = default;

std::unique_ptr<model::Lane> History::open_lane(std::size_t index) {
  if (index >= lanes_.size()) lanes_.resize(index + 1);
  return std::make_unique<Tee>(*this, lanes_[index], live_.open_lane(index));
}

void History::add(Kept& lane, model::Record records) {
  const bool is_full =
      !lane.pieces.empty() && lane.pieces.back()->words.size() + records.size() > kPieceWords;
  if (is_full || lane.pieces.empty() || lane.pieces.back()->is_sealed) {
    Piece& fresh = *lane.pieces.emplace_back(std::make_shared<Piece>());
    fresh.before = lane.ledger;
    // Only a lane that has filled a piece gets a whole one at once: there may be thousands.
    if (is_full && !unused_.empty()) {
      fresh.words = std::move(unused_.back());
      unused_.pop_back();
    }
    if (is_full && fresh.words.capacity() < kPieceWords) reserve_piece(fresh.words);
    bytes_ += fresh.bytes();
  }
  Piece& piece = *lane.pieces.back();
  bytes_ -= piece.bytes();
  model::append(piece.words, records);
  bytes_ += piece.bytes();
  piece.last_addition = ++additions_;

  model::for_each_run(records, [&](const model::Run& run) {
    lane.ledger.follow(run);
    const bool is_loss = model::record_id(run.records[0]) == model::kLossId;
    const std::uint64_t until = is_loss ? model::read_loss(run.records).until : run.latest_tsc;
    piece.span = {std::min(piece.span.from, run.earliest_tsc), std::max(piece.span.until, until)};
  });
}

History::Kept* History::lane_with_oldest() {
  Kept* oldest = nullptr;
  for (Kept& lane : lanes_) {
    if (lane.pieces.empty()) continue;
    // The logs are tiny, and an old change may say that a filter is still in force.
    if (lane.pieces.size() == 1 && lane.ledger.thread() && lane.ledger.thread()->is_log()) continue;
    if (oldest == nullptr ||
        lane.pieces.front()->last_addition < oldest->pieces.front()->last_addition) {
      oldest = &lane;
    }
  }
  return oldest;
}

void History::forget(SharedPiece piece) {
  forgotten_until_ = std::max(forgotten_until_, std::min(piece->span.until, now()));
  if (piece.use_count() == 1 && piece->words.capacity() >= kPieceWords &&
      unused_.size() < kMostUnused) {
    piece->words.clear();
    unused_.push_back(std::move(piece->words));
  }
}

void History::trim(std::uint64_t pinned_from,
                   const std::function<std::vector<std::uint64_t>()>& moments) {
  if (bytes_ <= limit_bytes_) return;
  const std::vector<std::uint64_t> wanted = moments();
  const auto is_wanted = [&](const Piece& piece) {
    const auto first = std::ranges::lower_bound(wanted, piece.span.from);
    return first != wanted.end() && *first <= piece.span.until;
  };
  for (Kept& lane : lanes_) {
    std::erase_if(lane.spared, [&](const SharedPiece& piece) {
      if (piece->span.until >= pinned_from || is_wanted(*piece)) return false;
      spared_bytes_ -= piece->bytes();
      forgotten_until_ = std::max(forgotten_until_, piece->span.until);
      return true;
    });
  }
  while (bytes_ > limit_bytes_) {
    Kept* lane = lane_with_oldest();
    if (lane == nullptr || lane->pieces.front()->span.until >= pinned_from) return;
    SharedPiece piece = std::move(lane->pieces.front());
    lane->pieces.pop_front();
    bytes_ -= piece->bytes();
    if (is_wanted(*piece) && spared_bytes_ < limit_bytes_ / 4) {
      spared_bytes_ += piece->bytes();
      lane->spared.push_back(std::move(piece));
    } else {
      forget(std::move(piece));
    }
  }
}

std::unique_ptr<model::Source> History::recall(std::uint64_t from, model::Problems& problems) {
  auto recalled = std::make_unique<Recalled>(problems, info());
  for (const Kept& lane : lanes_) {
    Kept& copy = recalled->lanes.emplace_back();
    copy.ledger = lane.ledger;
    bool has_begun = lane.ledger.thread() && lane.ledger.thread()->is_log();
    for (const auto* pieces : {&lane.spared, &lane.pieces}) {
      for (const SharedPiece& piece : *pieces) {
        has_begun = has_begun || piece->span.until >= from;
        if (!has_begun) continue;
        piece->is_sealed = true;
        copy.pieces.push_back(piece);
      }
    }
  }
  return recalled;
}

}  // namespace shmtrace::capture
