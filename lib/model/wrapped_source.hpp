#pragma once

#include "model/source.hpp"

namespace shmtrace::model {

/// Owns another source and passes its lanes on. It has no outline, since the one that it wraps
/// would no longer be true of whatever a subclass changes.
class WrappedSource : public Source {
 public:
  explicit WrappedSource(std::unique_ptr<Source> inner)
      : Source(inner->problems(), inner->shared_info()), inner_(std::move(inner)) {}
  /// For one that describes the trace differently.
  WrappedSource(std::unique_ptr<Source> inner, std::shared_ptr<TraceInfo> info)
      : Source(inner->problems(), std::move(info)), inner_(std::move(inner)) {}

  [[nodiscard]] std::size_t lane_count() const override { return inner_->lane_count(); }
  [[nodiscard]] std::unique_ptr<Lane> open_lane(std::size_t index) override {
    return inner_->open_lane(index);
  }
  [[nodiscard]] bool is_shareable() const noexcept override { return inner_->is_shareable(); }

 private:
  std::unique_ptr<Source> inner_;
};

}  // namespace shmtrace::model
