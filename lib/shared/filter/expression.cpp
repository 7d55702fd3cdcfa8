#include "shared/filter/expression.hpp"

#include <array>
#include <cctype>
#include <utility>

#include "base/strings.hpp"

namespace shmtrace::filter {
namespace {

/// The jumps that leave a subexpression, whose targets are not known yet.
struct Exits {
  std::vector<std::uint8_t*> if_true;
  std::vector<std::uint8_t*> if_false;
};

class Parser {
 public:
  Parser(const Expression& expression, std::vector<Term>& terms)
      : expression_(expression), text_(expression.text()), terms_(terms) {
    terms_.reserve(abi::kMaxComparisons);  // Exits point into it.
  }

  void parse() {
    const Exits exits = parse_or(0);
    if (take(")")) throw error(at_ - 1, "this ) closes nothing");
    if (at_ < text_.size()) throw error(at_, "expected && or || here");
    patch(exits.if_true, abi::kAccept);
    patch(exits.if_false, abi::kReject);
  }

 private:
  static void patch(const std::vector<std::uint8_t*>& jumps, std::size_t target) {
    for (std::uint8_t* jump : jumps) *jump = static_cast<std::uint8_t>(target);
  }

  Exits parse_or(std::size_t depth) {
    Exits left = parse_and(depth);
    while (take("||")) {
      patch(left.if_false, terms_.size());
      Exits right = parse_and(depth);
      right.if_true.insert(right.if_true.end(), left.if_true.begin(), left.if_true.end());
      left = std::move(right);
    }
    return left;
  }

  Exits parse_and(std::size_t depth) {
    Exits left = parse_unary(depth);
    while (take("&&")) {
      patch(left.if_true, terms_.size());
      Exits right = parse_unary(depth);
      right.if_false.insert(right.if_false.end(), left.if_false.begin(), left.if_false.end());
      left = std::move(right);
    }
    return left;
  }

  Exits parse_unary(std::size_t depth) {
    if (depth > kMaxDepth) {
      throw error(at_ - 1, "nested deeper than " + std::to_string(kMaxDepth) + " levels");
    }
    if (take("!")) {
      Exits inner = parse_unary(depth + 1);
      return {std::move(inner.if_false), std::move(inner.if_true)};
    }
    if (!take("(")) return parse_term();
    const std::size_t opened = at_ - 1;
    Exits inner = parse_or(depth + 1);
    if (take(")")) return inner;
    throw at_ < text_.size() ? error(at_, "expected &&, || or ) here")
                             : error(opened, "this ( is never closed");
  }

  Exits parse_term() {
    if (terms_.size() == abi::kMaxComparisons) {
      throw error(at_, "more than " + std::to_string(abi::kMaxComparisons) + " comparisons");
    }
    Term& term = terms_.emplace_back();
    term.field = take_word("_.");
    if (term.field.length == 0) throw error(at_, "expected a field's name here");
    parse_operation(term);
    parse_value(term);
    if (term.comparison == vm::Comparison::matches &&
        expression_.text(term.value).starts_with('!')) {
      term.value = {term.value.offset + 1, term.value.length - 1};
      return {{&term.if_false}, {&term.if_true}};
    }
    return {{&term.if_true}, {&term.if_false}};
  }

  void parse_operation(Term& term) {
    using enum vm::Comparison;
    static constexpr std::array<std::pair<std::string_view, vm::Comparison>, 8> kOperations = {
        {{"==", equal},
         {"!=", not_equal},
         {"<=", less_or_equal},
         {">=", greater_or_equal},
         {"<", less},
         {">", greater},
         {"&", bits_in_common},
         {"~", matches}}};
    skip_blanks();
    for (const auto& [token, comparison] : kOperations) {
      if (text_.substr(at_).starts_with("&&") || !take(token)) continue;
      term.operation = {at_ - token.size(), token.size()};
      term.comparison = comparison;
      return;
    }
    throw error(at_, "expected one of == != < <= > >= & ~ here");
  }

  void parse_value(Term& term) {
    term.is_quoted = take("\"") || take("'");
    if (!term.is_quoted) {
      term.value = take_word("_.-+@*?\u00b5");
      if (term.value.length == 0) throw error(at_, "expected a value here");
      return;
    }
    const std::size_t end = text_.find(text_[at_ - 1], at_);
    if (end == std::string_view::npos) throw error(at_ - 1, "this quote is never closed");
    term.value = {at_, end - at_};
    at_ = end + 1;
  }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    skip_blanks();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  Span take_word(std::string_view punctuation) {
    skip_blanks();
    const std::size_t start = at_;
    while (at_ < text_.size() && (std::isalnum(static_cast<unsigned char>(text_[at_])) != 0 ||
                                  punctuation.find(text_[at_]) != std::string_view::npos)) {
      ++at_;
    }
    return {start, at_ - start};
  }

  [[nodiscard]] UsageError error(std::size_t offset, const std::string& message) const {
    return expression_.error_at(offset, message);
  }

  const Expression& expression_;
  std::string_view text_;
  std::vector<Term>& terms_;
  std::size_t at_ = 0;
};

}  // namespace

Expression::Expression(std::string_view text) : text_(trim(text)) {
  if (text_.size() > abi::kMaxExpressionBytes) {
    throw UsageError("the expression has " + std::to_string(text_.size()) +
                     " bytes; the limit is " + std::to_string(abi::kMaxExpressionBytes));
  }
  Parser(*this, terms_).parse();
}

UsageError Expression::error_at(std::size_t offset, const std::string& message) const {
  return UsageError("expression, column " + std::to_string(offset + 1) + ": " + message + "\n  " +
                    text_ + "\n  " + std::string(offset, ' ') + "^");
}

}  // namespace shmtrace::filter
