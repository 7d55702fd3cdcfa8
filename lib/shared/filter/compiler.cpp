#include "shared/filter/compiler.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/setting.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace shmtrace::filter {
namespace {

using catalog::Type;
using vm::Comparison;

struct Field {
  std::uint8_t number = 0;
  catalog::Argument shape;
  std::optional<std::string> constant;  ///< For `name` and `group`, which no event carries.
  std::optional<std::uint64_t> constant_number = {};
};

struct CommonField {
  std::string_view name;
  vm::Field field;
  Type type;
};

constexpr std::array<CommonField, 13> kCommonFields = {{
    {"owner", vm::Field::owner, Type::string},
    {"size", vm::Field::size, Type::unsigned_integer},
    {"object", vm::Field::object, Type::pointer},
    {"lcore", vm::Field::lcore, Type::unsigned_integer},
    {"CPU", vm::Field::cpu, Type::unsigned_integer},
    {"cpu", vm::Field::cpu, Type::unsigned_integer},
    {"common_cpu", vm::Field::cpu, Type::unsigned_integer},
    {"comm", vm::Field::comm, Type::string},
    {"COMM", vm::Field::comm, Type::string},
    {"common_pid", vm::Field::tid, Type::unsigned_integer},
    {"id", vm::Field::id, Type::string},
    {"process", vm::Field::process, Type::unsigned_integer},
    {"age", vm::Field::age, Type::unsigned_integer},
}};

/// Arguments come first, so one named `size` or `name` hides the common field.
std::vector<Field> fields_of(const catalog::Description& tracepoint, Side side) {
  std::vector<Field> fields;
  for (const catalog::Argument& argument : tracepoint.arguments) {
    fields.push_back({static_cast<std::uint8_t>(fields.size()), argument, std::nullopt});
  }
  for (const CommonField& common : kCommonFields) {
    if (side == Side::writer && common.field >= vm::Field::id) continue;
    fields.push_back({static_cast<std::uint8_t>(common.field),
                      {std::string(common.name), common.type},
                      std::nullopt});
  }
  if (tracepoint.form == catalog::Form::log) {
    fields.push_back({0, {"file", Type::string}, tracepoint.log.file});
    fields.push_back({0, {"line"}, std::nullopt, tracepoint.log.line});
    if (side == Side::reader) {
      fields.push_back(
          {static_cast<std::uint8_t>(vm::Field::log_text), {"text", Type::string}, std::nullopt});
    }
  }
  if (side == Side::reader) {
    fields.push_back({0, {"name", Type::string}, tracepoint.name});
    fields.push_back({0, {"group", Type::string}, tracepoint.group});
  }
  return fields;
}

struct Complaint {
  std::size_t offset;
  std::string message;
};

/// One comparison, bound to one field.
struct Binding {
  abi::Instruction instruction{};
  std::optional<bool> known_result;
  std::optional<Complaint> complaint;
  bool is_usable = true;  ///< A value that overflows its field is refused, yet has a meaning.
};

class Binder {
 public:
  Binder(const Expression& expression, const Term& term, const Field& field)
      : term_(term), field_(field), value_(expression.text(term.value)) {
    binding_.instruction.field = field.number;
    binding_.instruction.comparison = static_cast<std::uint8_t>(term.comparison);
  }

  Binding bind() && {
    if (field_.shape.type == Type::string) {
      bind_text();
    } else if (term_.comparison == Comparison::matches) {
      refuse(term_.operation, "is a number, and ~ matches strings");
    } else if (field_.shape.type == Type::floating) {
      bind_floating();
    } else {
      bind_integer();
      if (field_.constant_number && !binding_.complaint) {
        binding_.known_result = vm::holds_for_number(binding_.instruction, *field_.constant_number);
      }
    }
    return std::move(binding_);
  }

 private:
  void refuse(Span where, const std::string& why) {
    binding_.complaint = {where.offset, in_quotes(field_.shape.name) + " " + why};
    binding_.is_usable = false;
  }

  void set(vm::Type type, std::uint64_t constant) {
    binding_.instruction.type = static_cast<std::uint8_t>(type);
    binding_.instruction.constant = constant;
  }

  void bind_text() {
    const bool is_glob = term_.comparison == Comparison::matches;
    if (!is_glob && term_.comparison > Comparison::not_equal) {
      return refuse(term_.operation, "is a string, which takes ==, != or ~");
    }
    if (!term_.is_quoted && static_cast<vm::Field>(field_.number) != vm::Field::id) {
      return refuse(term_.value, "is a string, so its value needs quotes");
    }
    set(vm::Type::text, term_.value.offset | term_.value.length << 32);
    if (field_.constant) {
      binding_.known_result =
          is_glob ? vm::glob_matches(value_, *field_.constant)
                  : (value_ == *field_.constant) == (term_.comparison == Comparison::equal);
    }
  }

  void bind_floating() {
    double number = 0;
    const char* end = value_.data() + value_.size();
    const auto [stop, error] = std::from_chars(value_.data(), end, number);
    if (term_.comparison == Comparison::bits_in_common) {
      return refuse(term_.operation, "is a double, and & needs an integer");
    }
    if (term_.is_quoted || error != std::errc() || stop != end) {
      return refuse(term_.value, "is a double, and this is not a number");
    }
    set(vm::Type::floating, std::bit_cast<std::uint64_t>(number));
  }

  [[nodiscard]] std::optional<std::uint64_t> named_value() const {
    if (field_.shape.type == Type::boolean && (value_ == "true" || value_ == "false")) {
      return value_ == "true" ? 1 : 0;
    }
    for (const catalog::Enumerator& named : field_.shape.enumerators) {
      if (named.name == value_) return named.value;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_age() const {
    return static_cast<vm::Field>(field_.number) == vm::Field::age;
  }

  [[nodiscard]] std::optional<std::uint64_t> magnitude(std::string_view text) const {
    if (is_age()) return parse_duration(text);
    if (text.starts_with("0x") || text.starts_with("0X")) return parse_unsigned(text, 16);
    if (text.find_first_not_of("0123456789.") == std::string_view::npos) {
      return parse_unsigned(text, text.starts_with('0') ? 8 : 10);
    }
    return field_.shape.name.ends_with("_ns") ? parse_duration(text) : parse_size(text);
  }

  void bind_integer() {
    const bool is_signed = field_.shape.type == Type::signed_integer;
    const vm::Type type = is_signed ? vm::Type::signed_integer : vm::Type::unsigned_integer;
    if (const auto named = named_value()) return set(type, *named);

    const bool is_negative = value_.starts_with('-');
    const auto number =
        term_.is_quoted ? std::nullopt : magnitude(value_.substr(is_negative ? 1 : 0));
    if (!number) {
      if (is_age()) return refuse(term_.value, "takes a duration with a unit, like 150us");
      std::vector<std::string> names;
      for (const auto& named : field_.shape.enumerators) names.push_back(named.name);
      return refuse(term_.value, "is an integer, and this is not one of at most 64 bits" +
                                     suggestion(value_, names));
    }
    set(type, is_negative ? 0 - *number : *number);

    const unsigned bits = 8 * std::clamp(field_.shape.size, 1U, 8U);
    // A mask may have the sign bit.
    const bool has_sign_bit = is_signed && term_.comparison != Comparison::bits_in_common;
    const __int128_t most = (__int128_t{1} << (bits - (has_sign_bit ? 1 : 0))) - 1;
    const __int128_t least = is_signed ? -(__int128_t{1} << (bits - 1)) : 0;
    const __int128_t wanted = is_negative ? -__int128_t{*number} : __int128_t{*number};
    if (wanted >= least && wanted <= most) return;
    refuse(term_.value, std::string("is ") + (is_signed ? "a signed " : "an unsigned ") +
                            std::to_string(bits) + "-bit integer, which cannot hold this value");
    binding_.is_usable = true;
    if (term_.comparison != Comparison::bits_in_common) {
      binding_.known_result = vm::compare(term_.comparison, least, wanted);
    }
  }

  const Term& term_;
  const Field& field_;
  std::string_view value_;
  Binding binding_;
};

std::optional<Binding> bind(const Expression& expression, const Term& term,
                            const std::vector<Field>& fields) {
  const auto field = std::ranges::find_if(
      fields, [&](const Field& each) { return each.shape.name == expression.text(term.field); });
  if (field == fields.end()) return std::nullopt;
  return Binder(expression, term, *field).bind();
}

UsageError unknown_field(const Expression& expression, const Term& term,
                         const std::vector<std::vector<Field>>& tables) {
  const std::string_view name = expression.text(term.field);
  if (name == "name" || name == "group" || name == "id" || name == "age" || name == "process" ||
      name == "text") {
    return expression.error_at(
        term.field.offset,
        in_quotes(name) + " is known only when reading; use " + spelled(Setting::filter));
  }
  std::vector<std::string> names;
  for (const auto& fields : tables) {
    for (const Field& field : fields) names.push_back(field.shape.name);
  }
  return expression.error_at(term.field.offset,
                             "no field is named " + in_quotes(name) + suggestion(name, names));
}

}  // namespace

Compiled compile(const Expression& expression, const catalog::Description& tracepoint, Side side) {
  Compiled compiled{{}, true};
  abi::Program& program = compiled.program;
  set_field_text(program.text, expression.text());
  const std::vector<Field> fields = fields_of(tracepoint, side);
  for (const Term& term : expression.terms()) {
    std::optional<Binding> binding = bind(expression, term, fields);
    if (!binding || !binding->is_usable) {
      compiled.has_every_field = false;
      binding.emplace().known_result = false;
    }
    abi::Instruction& instruction = program.code[program.length++];
    if (binding->known_result) {
      instruction.field = static_cast<std::uint8_t>(vm::Field::lcore);
      instruction.if_true = *binding->known_result ? term.if_true : term.if_false;
      instruction.if_false = instruction.if_true;
    } else {
      instruction = binding->instruction;
      instruction.if_true = term.if_true;
      instruction.if_false = term.if_false;
    }
  }
  program.checksum = abi::checksum_of(program);
  return compiled;
}

void check(const Expression& expression, Descriptions tracepoints, Side side) {
  std::vector<std::vector<Field>> tables;
  for (const auto& tracepoint : tracepoints) tables.push_back(fields_of(tracepoint, side));
  if (tables.empty()) tables.push_back(fields_of({}, side));
  for (const Term& term : expression.terms()) {
    std::optional<Complaint> first;
    const bool suits_one = std::ranges::any_of(tables, [&](const std::vector<Field>& fields) {
      const std::optional<Binding> binding = bind(expression, term, fields);
      if (binding && !first) first = binding->complaint;
      return binding && !binding->complaint;
    });
    if (suits_one) continue;
    if (first) throw expression.error_at(first->offset, first->message);
    throw unknown_field(expression, term, tables);
  }
}

}  // namespace shmtrace::filter
