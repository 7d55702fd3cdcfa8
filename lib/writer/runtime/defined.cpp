// Tracepoints that are defined and written by calls alone, for languages without the macros.
#include <shmtrace/detail/write.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <deque>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "base/strings.hpp"
#include "writer/runtime/process.hpp"
#include "writer/runtime/registry.hpp"
#include "writer/runtime/status.hpp"
#include "writer/runtime/writer.hpp"

namespace shmtrace::runtime {
namespace {

struct DefinedTracepoint {
  const abi::Switch* state;  ///< Stored last. Null unless shmtrace_define() gave this number.
  std::uint8_t count;
  std::uint8_t strings;
  bool has_role;
};

constinit std::array<DefinedTracepoint, abi::kMaxTracepoints> defined_tracepoints{};

struct ArgumentWord {
  std::string_view word;
  unsigned type;
  unsigned size;
  bool has_types = false;
};

constexpr std::array<ArgumentWord, 15> kArgumentWords = {{
    {"u8", SHMTRACE_TYPE_UNSIGNED, 1},
    {"u16", SHMTRACE_TYPE_UNSIGNED, 2},
    {"u32", SHMTRACE_TYPE_UNSIGNED, 4},
    {"u64", SHMTRACE_TYPE_UNSIGNED, 8},
    {"i8", SHMTRACE_TYPE_SIGNED, 1},
    {"i16", SHMTRACE_TYPE_SIGNED, 2},
    {"i32", SHMTRACE_TYPE_SIGNED, 4},
    {"i64", SHMTRACE_TYPE_SIGNED, 8},
    {"bool", SHMTRACE_TYPE_BOOL, 1},
    {"double", SHMTRACE_TYPE_DOUBLE, 8},
    {"ptr", SHMTRACE_TYPE_POINTER, 8},
    {"str", SHMTRACE_TYPE_STRING, SHMTRACE_MAX_STRING},
    {"parent", SHMTRACE_TYPE_POINTER, 8, true},
    {"remote_parent", SHMTRACE_TYPE_REMOTE_PARENT, 8, true},
    {"waits_for", SHMTRACE_TYPE_WAITS_FOR, 8, true},
}};

/// In the order of shmtrace_role, from SHMTRACE_ROLE_BEGINS.
constexpr std::array<std::string_view, 3> kRoleWords = {"begins", "step", "ends"};

/// A list of items as a description. It keeps all that the description points to.
class ItemParser {
 public:
  ItemParser(const shmtrace_group& group, const char* name, std::string_view items) {
    description_.group = &group;
    description_.name = name;
    for (const std::string_view item : split(items, ',')) take(trim(item));
  }

  [[nodiscard]] catalog::Description describe() {
    description_.args = arguments_.data();
    description_.arg_count = arguments_.size();
    catalog::Description result = copy_description(description_);
    if (!is_gauge_) return result;
    if (result.role != catalog::Role::none || arguments_.size() != 1) {
      throw Error("a gauge has no other item");
    }
    result.form = catalog::Form::gauge;
    return result;
  }

 private:
  void take(std::string_view item) {
    std::vector<std::string> words;
    std::istringstream stream{std::string(item)};
    for (std::string word; stream >> word;) words.push_back(word);
    if (words.empty()) return;
    const std::string first = lowercase(words[0]);
    const auto* role = std::ranges::find(kRoleWords, first);
    if (role != kRoleWords.end() && words.size() == 2) {
      if (description_.role != SHMTRACE_ROLE_NONE) throw Error("it has more than one role");
      description_.role = static_cast<unsigned>(SHMTRACE_ROLE_BEGINS + (role - kRoleWords.begin()));
      description_.object_type = keep_type(words[1]);
      return;
    }
    const bool is_gauge = first == "gauge" && words.size() == 2;
    if (is_gauge) words = {words[1], "value"};
    const auto* kind = std::ranges::find(kArgumentWords, lowercase(words[0]), &ArgumentWord::word);
    if (kind == kArgumentWords.end() || (kind->has_types ? words.size() < 3 : words.size() != 2) ||
        (is_gauge && kind->type > SHMTRACE_TYPE_DOUBLE)) {
      throw Error("its item " + in_quotes(item.substr(0, 64)) +
                  " is not like \"begins put:p\", \"u32 slot\", \"parent call rpc:c\" or "
                  "\"gauge i64\"");
    }
    is_gauge_ |= is_gauge;
    std::vector<const shmtrace_object_type*>& types = type_lists_.emplace_back();
    for (const std::string& word : std::span(words).subspan(2)) types.push_back(keep_type(word));
    arguments_.push_back({names_.emplace_back(words[1]).c_str(), kind->type, kind->size, nullptr, 0,
                          types.data(), types.size()});
  }

  const shmtrace_object_type* keep_type(const std::string& word) {
    if (word.size() < 3 || word[word.size() - 2] != ':') {
      throw Error("its type " + in_quotes(word.substr(0, 64)) +
                  " is not a name and a letter, as in \"put:p\"");
    }
    types_.push_back({names_.emplace_back(word, 0, word.size() - 2).c_str(), word.back()});
    return &types_.back();
  }

  shmtrace_description description_{};
  std::vector<shmtrace_arg_description> arguments_;
  bool is_gauge_ = false;
  std::deque<std::string> names_;
  std::deque<shmtrace_object_type> types_;
  std::deque<std::vector<const shmtrace_object_type*>> type_lists_;
};

/// Null for a number that shmtrace_define() has not returned.
const abi::Switch* switch_of_defined(int tracepoint) noexcept {
  const auto id = static_cast<std::size_t>(tracepoint);
  return id < defined_tracepoints.size()
             ? __atomic_load_n(&defined_tracepoints[id].state, __ATOMIC_ACQUIRE)
             : nullptr;
}

}  // namespace
}  // namespace shmtrace::runtime

int shmtrace_define(const char* group, unsigned group_number, const char* name,
                    const char* items) noexcept {
  using namespace shmtrace;
  using namespace shmtrace::runtime;
  std::uint32_t id = 0;
  const int failure = guarded([&] {
    Process& state = process();
    const std::lock_guard lock(state.registry_mutex);
    const shmtrace_group its_group{group, group_number};
    id = register_tracepoint(
        or_empty(name), [&] { return ItemParser(its_group, name, or_empty(items)).describe(); });
    DefinedTracepoint& defined = defined_tracepoints[id];
    if (defined.state != nullptr) return;
    const catalog::Description& description = state.tracepoints[id - SHMTRACE_ID_FIRST_USER];
    for (const catalog::Argument& argument : description.arguments) {
      const unsigned is_string = argument.type == catalog::Type::string ? 1 : 0;
      defined.strings |= static_cast<std::uint8_t>(is_string << defined.count++);
    }
    defined.has_role = description.role != catalog::Role::none;
    __atomic_store_n(&defined.state, &(*state.switches)[id], __ATOMIC_RELEASE);
  });
  return failure != 0 ? failure : static_cast<int>(id);
}

int shmtrace_is_on(int tracepoint) noexcept {
  const shmtrace::abi::Switch* state = shmtrace::runtime::switch_of_defined(tracepoint);
  return state != nullptr && __atomic_load_n(state, __ATOMIC_RELAXED) != 0 ? 1 : 0;
}

int shmtrace_emit(int tracepoint, shmtrace_owner owner, std::uint64_t size, std::uint64_t object,
                  std::uint64_t tsc, const shmtrace_value* args, std::size_t count) noexcept {
  using namespace shmtrace::runtime;
  const shmtrace::abi::Switch* its_switch = switch_of_defined(tracepoint);
  if (its_switch == nullptr) return -ENOENT;
  const DefinedTracepoint& defined = defined_tracepoints[static_cast<std::size_t>(tracepoint)];
  if (count != defined.count || (count != 0 && args == nullptr)) return -EINVAL;
  const std::uint64_t state = __atomic_load_n(its_switch, __ATOMIC_RELAXED);
  if (state == 0) return 0;

  shmtrace_event event;
  event.header = static_cast<std::uint64_t>(tracepoint) | std::uint64_t{owner}
                                                              << SHMTRACE_RECORD_OWNER_SHIFT;
  event.tsc = tsc;
  event.object = object;
  event.size = size;
  std::uint64_t words = 2;
  for (unsigned i = 0; i < count; ++i) {
    shmtrace_value& value = event.args[i];
    value.bits = args[i].bits;
    if (((defined.strings >> i) & 1) == 0) {
      ++words;
      continue;
    }
    value.text = args[i].text;
    // An empty string may have no address in the caller's language.
    if (value.text == nullptr) value = shmtrace_string(value.bits == 0 ? "" : nullptr);
    words += fit_string(event, value);
  }
  const bool has_object = object != 0 || defined.has_role;
  if (has_object) event.header |= SHMTRACE_RECORD_OBJECT | SHMTRACE_RECORD_ZERO_IS_OBJECT;
  if (size != 0) event.header |= SHMTRACE_RECORD_SIZE;
  words += (has_object ? 1 : 0) + (size != 0 ? 1 : 0);
  event.header |= words << SHMTRACE_RECORD_WORDS_SHIFT;
  write_event(static_cast<shmtrace::abi::Switch>(state), event, defined.count, defined.strings);
  return 0;
}
