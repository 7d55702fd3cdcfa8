#include "output/arrow/arguments.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "base/error.hpp"
#include "output/common/values.hpp"

namespace shmtrace::output {
namespace {

using catalog::Argument;

/// A kernel event's first is its task, which has a column of its own.
std::size_t first_argument(const model::Tracepoint& tracepoint) {
  return tracepoint.kind == model::Kind::kernel ? 1 : 0;
}

bool is_negative(const Argument& argument, std::uint64_t bits) {
  return argument.type == catalog::Type::signed_integer && static_cast<std::int64_t>(bits) < 0;
}

/// The kinds of value that one name has.
struct Mixture {
  bool has_text = false;
  bool has_reals = false;
  bool has_signed = false;
  bool has_unsigned = false;
  bool has_narrow = false;  ///< Unsigned, and either type holds it.

  void add(const Argument& argument) {
    const bool is_narrow = argument.type == catalog::Type::unsigned_integer && argument.size < 8;
    if (argument.type == catalog::Type::string || !argument.enumerators.empty()) {
      has_text = true;
    } else if (argument.type == catalog::Type::floating) {
      has_reals = true;
    } else if (argument.type == catalog::Type::signed_integer) {
      has_signed = true;
    } else if (argument.type != catalog::Type::boolean) {
      (is_narrow ? has_narrow : has_unsigned) = true;
    }
  }

  [[nodiscard]] Column::Type type(bool has_huge_integers) const {
    if (has_text || (has_reals && has_huge_integers)) return Column::Type::text;
    if (has_reals) return Column::Type::real;
    if (has_unsigned) return has_signed ? Column::Type::wide : Column::Type::uint64;
    return has_signed || has_narrow ? Column::Type::int64 : Column::Type::boolean;
  }
};

void set_as_text(Column& column, std::size_t row, const Argument& argument, std::uint64_t bits) {
  if (const std::string* name = name_of_value(argument, bits)) return column.set_text(row, *name);
  column.put_text(row, kOvershoot, [&](char* at) {
    return argument.type == catalog::Type::pointer ? put_hex(at, bits)
                                                   : put_plain_number(at, argument.type, bits);
  });
}

void set_number(Column& column, std::size_t row, const Argument& argument, std::uint64_t bits) {
  switch (column.type()) {
    case Column::Type::text:
      return set_as_text(column, row, argument, bits);
    case Column::Type::boolean:
      return column.set_boolean(row, bits != 0);
    case Column::Type::wide:
      return column.set_wide(row, bits, is_negative(argument, bits));
    case Column::Type::real:
      if (argument.type != catalog::Type::floating)
        bits = std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(bits)));
      [[fallthrough]];
    default:
      return column.set(row, bits);
  }
}

}  // namespace

[[gnu::noinline]] void fail_as_changed(const model::TraceInfo& trace) {
  throw Error(trace.path + " changed while it was being read");
}

ArgumentColumns::ArgumentColumns(const model::Schema& schema) : schema_(schema) {
  for (const model::Tracepoint& each : schema.tracepoints()) {
    has_reals_ |= std::ranges::count(each.arguments, catalog::Type::floating, &Argument::type) != 0;
  }
}

void ArgumentColumns::note_huge_integers(const model::Event& event) {
  constexpr std::uint64_t kLargestExact = std::uint64_t{1} << 53;
  model::ArgumentReader in(event.arguments());
  for (const Argument& argument : event.tracepoint->arguments) {
    if (argument.type == catalog::Type::string) {
      in.text();
      continue;
    }
    const std::uint64_t bits = in.number();
    if (argument.type != catalog::Type::floating &&
        (is_negative(argument, bits) ? 0 - bits : bits) > kLargestExact) {
      huge_.insert(argument.name);
    }
  }
}

void ArgumentColumns::merge(const ArgumentColumns& other) {
  is_met_.resize(std::max(is_met_.size(), other.is_met_.size()));
  for (std::size_t index = 0; index < other.is_met_.size(); ++index)
    is_met_[index] |= other.is_met_[index];
  huge_.insert(other.huge_.begin(), other.huge_.end());
}

void ArgumentColumns::add_to(Column& record) {
  std::map<std::string, std::size_t> place_of;
  std::vector<std::pair<std::string, Mixture>> mixtures;
  places_.resize(is_met_.size());
  for (std::size_t index = 0; index < is_met_.size(); ++index) {
    if (is_met_[index] == 0) continue;
    const model::Tracepoint& tracepoint = schema_.tracepoints()[index];
    for (std::size_t i = first_argument(tracepoint); i < tracepoint.arguments.size(); ++i) {
      const Argument& argument = tracepoint.arguments[i];
      const auto [known, is_new] = place_of.try_emplace(argument.name, mixtures.size());
      if (is_new) mixtures.emplace_back(argument.name, Mixture());
      mixtures[known->second].second.add(argument);
      places_[index].push_back(known->second);
    }
  }
  for (const auto& [name, mixture] : mixtures)
    names_.push_back({&record.add(name, mixture.type(huge_.contains(name)))});
}

void ArgumentColumns::set(std::size_t row, const model::Event& event) {
  const model::Tracepoint& tracepoint = *event.tracepoint;
  if (tracepoint.arguments.empty() || !event.has_arguments()) return;
  if (tracepoint.index >= is_met_.size() || is_met_[tracepoint.index] == 0)
    fail_as_changed(*tracepoint.trace);
  model::ArgumentReader in(event.arguments());
  std::size_t i = first_argument(tracepoint);
  if (i != 0) in.text();
  for (const std::size_t place : places_[tracepoint.index]) {
    const Argument& argument = tracepoint.arguments[i++];
    Named& named = names_[place];
    const bool is_first = std::exchange(named.last_row, rows_) != rows_;
    if (argument.type == catalog::Type::string) {
      const std::string_view text = in.text();
      if (is_first) named.column->set_text(row, text);
    } else if (const std::uint64_t bits = in.number(); is_first) {
      set_number(*named.column, row, argument, bits);
    }
  }
}

}  // namespace shmtrace::output
