// The search for causes. Each kind mimics the later ones, so each takes its delays before they try.
#pragma once

#include "analysis/why/marks.hpp"

namespace shmtrace::analysis::why {

/// A cause, before it is put into words.
struct Suspect {
  Finding::Kind kind = Finding::Kind::field;
  Mark mark = {};
  DelayList delays = {};
  std::vector<std::pair<std::uint32_t, Span>> pauses = {};  ///< With their Stream::index.
  std::uint32_t leader_place = 0;
  std::uint32_t usual_arrivals = 0;
  std::uint32_t least_arrivals = 0;
};

struct Inquiry {
  /// Less is no finding, nor worth a remark.
  static constexpr double kLeastShare = 0.1;

  explicit Inquiry(const Table& whole) : table(whole), is_taken(whole.delays.size()) {}

  /// Those that no suspect has taken, by end.
  [[nodiscard]] DelayList open_delays(std::optional<std::uint32_t> place = {}) const;
  /// Those with at least this share in open delays, the largest first.
  [[nodiscard]] std::vector<std::uint32_t> open_places(double least_share) const;
  /// What marks the open delays of a place, among the rows that have no other there?
  [[nodiscard]] Search search(const PlaceView& view) const;
  void take(const DelayList& list, Suspect& suspect);
  /// Adds the suspect with its delays, if they have a finding's share.
  bool accuse(Suspect suspect);

  const Table& table;
  std::vector<bool> is_taken;  ///< By delay.
  std::vector<Suspect> suspects;
};

/// Open delays that ended one after another on one thread or at one owner, by end.
[[nodiscard]] std::vector<DelayList> find_convoys(const Inquiry& inquiry);

// In this order.
void find_blocking(Inquiry& inquiry);
/// `pauses` are as the Sampler gives them.
void find_pauses(Inquiry& inquiry, const std::vector<std::vector<Span>>& pauses);
void find_burst(Inquiry& inquiry);
void find_marks(Inquiry& inquiry);

/// Adds the findings, and remarks on what they leave.
void conclude(Inquiry& inquiry, Diagnosis& diagnosis);

}  // namespace shmtrace::analysis::why
