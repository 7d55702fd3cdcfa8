// What results call types and objects, as text that outlasts the reader.
#pragma once

#include <optional>
#include <string>

#include "base/strings.hpp"
#include "model/schema.hpp"

namespace shmtrace::analysis {

struct TypeName : catalog::NamedType {
  std::string title = {};                    ///< For people, as Schema::title_of().
  std::optional<std::uint64_t> number = {};  ///< Where a format has numbers for names.
  std::uint32_t process = 0;                 ///< Of a pool, its first.
  bool is_pooled = false;
  std::string pool = {};           ///< As Schema::pool_of().
  std::string process_label = {};  ///< As model::Thread::process_label; of a pool, its name.
  bool operator==(const TypeName&) const = default;
};

/// Of one process alone.
[[nodiscard]] inline TypeName own_type_name(const model::Schema& schema, std::uint16_t type) {
  const catalog::NamedType& named = schema.types()[type];
  const std::uint32_t process = schema.process_of(type);
  const bool is_numbered = schema.info_of(process).rules->has_numbered_types;
  return {named,
          schema.title_of(type),
          is_numbered ? parse_unsigned(named.name) : std::nullopt,
          process,
          false,
          schema.pool_of(process),
          schema.label_of(process)};
}

/// Of all the processes that pool it.
[[nodiscard]] inline TypeName type_name(const model::Schema& schema, std::uint16_t type) {
  TypeName name = own_type_name(schema, schema.pooled(type));
  name.is_pooled = schema.is_pooled(type);
  if (name.is_pooled) name.process_label = schema.info_of(name.process).process.name;
  return name;
}

/// By type: whether one of `words` calls it so, or true if there are none. Throws UsageError.
[[nodiscard]] std::vector<bool> choose_types(const model::Schema& schema,
                                             const std::vector<std::string>& words);

struct ObjectName {
  std::string id;                   ///< "r2128"
  std::string handle;               ///< "r@8168586"
  std::uint64_t own_begin_tsc = 0;  ///< The number in its handle.
};

[[nodiscard]] inline ObjectName name_object(const model::Schema& schema, model::ObjectId id,
                                            std::uint64_t begin_tsc) {
  return {schema.name_of(id), schema.handle_of(id, begin_tsc),
          schema.own_tsc(id.type(), begin_tsc)};
}

}  // namespace shmtrace::analysis
