#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "shared/catalog/description.hpp"

namespace shmtrace::ftrace {

/// What one event says of its request.
struct RequestEvent {
  enum class Action : std::uint8_t { queued, issued, requeued, completed };
  /// The rule and the direction, two numbers, and the position.
  using Key = std::array<std::uint64_t, 4>;

  Action action = Action::issued;
  Key key = {};
  std::optional<std::uint64_t> length;  ///< If its rule has one.
  std::uint64_t tsc = 0;
};

/// The kernel's events neither carry a request's address nor say which is its first or last. This
/// works both out, from the events of all CPUs in order. Each request gets a number from 1.
class RequestMatcher {
 public:
  struct Match {
    catalog::Role role = catalog::Role::none;
    std::uint64_t request = 0;
  };

  /// Events of the requests in `left_out`, which an earlier run over the same events gave, get no
  /// role.
  explicit RequestMatcher(std::vector<bool> left_out) : left_out_(std::move(left_out)) {}

  [[nodiscard]] Match take(const RequestEvent& event);
  /// Whether another CPU's event of the same time is likely to have come before this one.
  [[nodiscard]] bool is_early(const RequestEvent& event) const;
  void lose(std::uint64_t until) noexcept { lost_until_ = std::max(lost_until_, until); }

  /// By number: those that turned out to be merged into another, or not to be told from another.
  [[nodiscard]] const std::vector<bool>& left_out() const noexcept { return left_out_; }
  [[nodiscard]] std::uint64_t twins() const noexcept { return twins_; }

 private:
  struct Request {
    std::uint64_t number = 0;
    std::uint64_t begin_tsc = 0;
    std::uint64_t length = 0;
    RequestEvent::Action last = RequestEvent::Action::issued;
    std::uint64_t twins = 0;  ///< How many are in flight under its key, once there have been two.
    std::uint64_t waiting_twins = 0;  ///< Those of them that are still to be issued.
  };
  using Open = std::map<RequestEvent::Key, Request>;

  Match send(const RequestEvent& event);
  Match come_back(const RequestEvent& event);
  Match add_twin(Request& request, const RequestEvent& event);
  void absorb_merged(const RequestEvent& event);
  void leave_out(std::uint64_t number);
  [[nodiscard]] bool is_doubtful(const Request& request) const noexcept {
    return request.begin_tsc < lost_until_;
  }

  Open open_;
  std::vector<bool> left_out_;
  std::uint64_t count_ = 0;
  std::uint64_t twins_ = 0;
  std::uint64_t lost_until_ = 0;
};

}  // namespace shmtrace::ftrace
