// What a tracepoint's records mean. Segments and recordings store descriptions in one encoding.
#pragma once

#include <shmtrace/detail/site.h>
#include <shmtrace/runtime.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace shmtrace::catalog {

enum class Role : std::uint8_t {
  none = SHMTRACE_ROLE_NONE,
  begins = SHMTRACE_ROLE_BEGINS,
  step = SHMTRACE_ROLE_STEP,
  ends = SHMTRACE_ROLE_ENDS,
};

enum class Type : std::uint8_t {
  unsigned_integer = SHMTRACE_TYPE_UNSIGNED,
  signed_integer = SHMTRACE_TYPE_SIGNED,
  boolean = SHMTRACE_TYPE_BOOL,
  floating = SHMTRACE_TYPE_DOUBLE,
  pointer = SHMTRACE_TYPE_POINTER,
  string = SHMTRACE_TYPE_STRING,
};

[[nodiscard]] constexpr std::string_view name_of(Type type) noexcept {
  constexpr std::array<std::string_view, 6> kNames = {"unsigned", "signed",  "bool",
                                                      "double",   "pointer", "string"};
  return kNames[static_cast<std::size_t>(type)];
}

/// Which macro a tracepoint comes from.
enum class Form : std::uint8_t {
  tracepoint = SHMTRACE_FORM_TRACEPOINT,
  /// A scope's begin or end. Its object's type has the scope's name. A begin's record has one word
  /// after its arguments: SHMTRACE_FRAME.
  scope = SHMTRACE_FORM_SCOPE,
  gauge = SHMTRACE_FORM_GAUGE,  ///< Its one argument is the level.
  log = SHMTRACE_FORM_LOG,
};

[[nodiscard]] constexpr std::string_view name_of(Form form) noexcept {
  constexpr std::array<std::string_view, 4> kNames = {"tracepoint", "scope", "gauge", "log"};
  return kNames[static_cast<std::size_t>(form)];
}

inline constexpr char kScopePrefix = '_';

/// What a log's arguments are for, and where it stands. A file's format may be any text.
struct LogSite {
  std::string format;
  std::string file;
  std::uint32_t line = 0;
  bool operator==(const LogSite&) const = default;
};
inline constexpr std::size_t kMaxFormatBytes = 4096;

/// An object type or an owner type. An empty name stands for none.
struct NamedType {
  std::string name;
  char prefix = 0;
  bool operator==(const NamedType&) const = default;
};

struct Enumerator {
  std::uint64_t value = 0;
  std::string name;
  bool operator==(const Enumerator&) const = default;
};

struct Argument {
  std::string name;
  Type type = Type::unsigned_integer;
  std::uint32_t size = 8;
  std::vector<Enumerator> enumerators = {};
  bool operator==(const Argument&) const = default;
};

/// Argument number `argument` may hold an object of this type. The first that does wins.
struct Relation {
  std::uint32_t argument = 0;
  NamedType type;
  bool operator==(const Relation&) const = default;
};

/// Applications have at most SHMTRACE_MAX_ARGS; kernel events have more.
inline constexpr std::size_t kMaxArguments = 64;
/// A group number that no mask selects.
inline constexpr std::uint32_t kNoGroupNumber = 64;

struct Description {
  std::uint32_t id = 0;  ///< As in a record's header.
  std::string name;
  std::string group;
  std::uint32_t group_number = kNoGroupNumber;
  std::uint32_t index_in_group = 0;  ///< Its bit in the group's tracepoint mask, if below 64.
  Role role = Role::none;
  NamedType object;
  std::vector<Argument> arguments;
  std::vector<Relation> relations;  ///< Parents in the same process.
  char owner_prefix = 0;  ///< In SPDK files, where the tracepoint and not the owner has the type.
  std::vector<Relation> remote_parents = {};  ///< In any process, by the type's name.
  std::vector<Relation> waits = {};
  Form form = Form::tracepoint;
  LogSite log = {};
  bool operator==(const Description&) const = default;
};

void encode(ByteWriter& out, const NamedType& type);
void encode(ByteWriter& out, const Description& description);
/// These throw Error on bytes that are not what encode() writes. Trailing bytes are left for later
/// versions.
[[nodiscard]] NamedType decode_type(ByteReader& in);
[[nodiscard]] Description decode_description(ByteReader& in);

}  // namespace shmtrace::catalog
