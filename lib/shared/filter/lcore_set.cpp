#include "shared/filter/lcore_set.hpp"

#include "base/error.hpp"
#include "base/strings.hpp"

namespace shmtrace::filter {

LcoreSet parse_lcore_list(std::string_view text) {
  std::string_view list = trim(text);
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  LcoreSet set;
  for (const std::string_view item : split(list, ',')) {
    const auto ends = split(item, '-');
    const auto first = parse_unsigned(trim(ends.front()));
    const auto last = parse_unsigned(trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= set.size()) {
      throw UsageError(in_quotes(text) + " is not a list of lcores below " +
                       std::to_string(set.size()) + "; write it like 2 or 0,4-7");
    }
    for (std::size_t lcore = *first; lcore <= *last; ++lcore) set.set(lcore);
  }
  return set;
}

LcoreSet parse_cpumask(std::string_view text) {
  std::string_view mask = trim(text);
  if (mask.starts_with('[')) return parse_lcore_list(mask);
  if (lowercase(mask) == "all") return LcoreSet().set();
  if (mask.starts_with("0x") || mask.starts_with("0X")) mask.remove_prefix(2);

  const auto wrong = [&] {
    return UsageError(in_quotes(text) + " is not a mask of up to " +
                      std::to_string(abi::kMaxLcores) + " lcores; write it like 0x5, [0,2] or all");
  };
  std::string digits;
  for (const std::string_view word : split(mask, ',')) {
    if (word.empty() || (!digits.empty() && word.size() > 8)) throw wrong();
    digits.append(digits.empty() ? 0 : 8 - word.size(), '0').append(word);
  }
  if (digits.size() > abi::kMaxLcores / 4) throw wrong();
  LcoreSet set;
  for (const char& digit : digits) {
    const auto value = parse_unsigned({&digit, 1}, 16);
    if (!value) throw wrong();
    set = set << 4 | LcoreSet(*value);
  }
  return set;
}

}  // namespace shmtrace::filter
