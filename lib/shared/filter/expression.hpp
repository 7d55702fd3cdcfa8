// The syntax of filter expressions, which follows ftrace's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "shared/filter_vm/vm.hpp"

namespace shmtrace::filter {

inline constexpr std::size_t kMaxDepth = 16;

/// Where a token is in the expression's text.
struct Span {
  std::size_t offset = 0;
  std::size_t length = 0;
};

/// FIELD OPERATOR VALUE, and where to go next.
struct Term {
  Span field;
  Span operation;
  Span value;  ///< Without quotes.
  vm::Comparison comparison = vm::Comparison::equal;
  bool is_quoted = false;
  std::uint8_t if_true = abi::kAccept;
  std::uint8_t if_false = abi::kReject;
};

/// A parsed expression: its comparisons in written order, with &&, || and ! turned into jumps.
class Expression {
 public:
  /// Throws UsageError, pointing at the column.
  explicit Expression(std::string_view text);

  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  [[nodiscard]] std::string_view text(Span span) const noexcept {
    return std::string_view(text_).substr(span.offset, span.length);
  }
  [[nodiscard]] const std::vector<Term>& terms() const noexcept { return terms_; }

  /// The message, the expression, and a caret under the byte at `offset`.
  [[nodiscard]] UsageError error_at(std::size_t offset, const std::string& message) const;

 private:
  std::string text_;
  std::vector<Term> terms_;
};

}  // namespace shmtrace::filter
