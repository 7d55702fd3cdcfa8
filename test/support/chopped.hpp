#pragma once

#include <algorithm>
#include <vector>

#include "model/source.hpp"

namespace shmtrace::test {

/// Another source in small reads, so that a short trace has many stretches.
class Chopped : public model::Source {
 public:
  explicit Chopped(model::Source& whole)
      : Source(whole.problems(), whole.shared_info()), lanes_(whole.lane_count()) {
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      for (const auto lane = whole.open_lane(index); lane->read(lanes_[index]);) continue;
    }
  }

  [[nodiscard]] std::size_t lane_count() const override { return lanes_.size(); }
  [[nodiscard]] std::unique_ptr<model::Lane> open_lane(std::size_t index) override {
    return std::make_unique<Pieces>(lanes_[index]);
  }
  [[nodiscard]] bool is_shareable() const noexcept override { return true; }

 private:
  struct Pieces : model::Lane {
    explicit Pieces(model::Record all) : rest(all) {}
    bool read(model::Words& out) override {
      std::size_t words = 0;
      while (words < std::min<std::size_t>(64, rest.size()))
        words += abi::record_words(rest[words]);
      model::append(out, rest.first(words));
      rest = rest.subspan(words);
      return words != 0;
    }
    model::Record rest;
  };

  std::vector<model::Words> lanes_;
};

}  // namespace shmtrace::test
