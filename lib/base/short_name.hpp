// A function's name as graphs show it and globs match it. The hooks use it too, so it allocates
// nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>

namespace shmtrace {

/// Of several symbols at one address, the lowest rank is usually the name in the source.
[[nodiscard]] constexpr auto name_rank(std::string_view symbol, std::uint64_t size) noexcept {
  return std::tuple(size == 0, symbol.size(), symbol);
}

/// Cuts what compilers and linkers append to a symbol: "f.constprop.0" and "f@V1" give "f".
[[nodiscard]] constexpr std::string_view source_name(std::string_view symbol) noexcept {
  return symbol.substr(0, symbol.find_first_of(".@", 1));
}

/// Cuts the return type and the parameters from a demangled name:
/// "void ns::run<int>(int) const" gives "ns::run<int>".
[[nodiscard]] constexpr std::string_view short_name(std::string_view name) noexcept {
  constexpr std::size_t kNone = std::string_view::npos;
  const std::size_t last = name.rfind(')');
  if (last == kNone) return name;
  int open = 0;
  for (std::size_t at = last + 1; at-- > 0;) {
    open += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
    if (open != 0) continue;
    // Only qualifiers may follow the parameters.
    if (name.find("::", last) == kNone && at != 0) name = name.substr(0, at);
    break;
  }
  // Only a template's name has its return type in front.
  if (!name.ends_with('>')) return name;
  std::size_t start = 0;
  open = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    if (open == 0 && rest.starts_with("operator")) break;
    if (std::string_view("<({[").find(rest[0]) != kNone) ++open;
    if (std::string_view(">)}]").find(rest[0]) != kNone) --open;
    if (open == 0 && rest[0] == ' ' && !rest.starts_with(" const::")) start = at + 1;
  }
  return name.substr(start);
}

}  // namespace shmtrace
