#include "shared/catalog/description.hpp"

namespace shmtrace::catalog {

void encode(ByteWriter& out, const NamedType& type) {
  out.text(type.name).number(static_cast<std::uint8_t>(type.prefix));
}

NamedType decode_type(ByteReader& in) {
  NamedType type;
  type.name = in.text();
  type.prefix = static_cast<char>(in.number(UINT8_MAX));
  return type;
}

void encode(ByteWriter& out, const Description& description) {
  out.number(description.id).text(description.name).text(description.group);
  out.number(description.group_number).number(description.index_in_group);
  out.number(static_cast<std::uint64_t>(description.role));
  encode(out, description.object);
  out.number(description.arguments.size());
  for (const Argument& argument : description.arguments) {
    out.text(argument.name).number(static_cast<std::uint64_t>(argument.type)).number(argument.size);
    out.number(argument.enumerators.size());
    for (const Enumerator& named : argument.enumerators) out.number(named.value).text(named.name);
  }
  out.number(description.relations.size());
  for (const Relation& relation : description.relations) {
    encode(out.number(relation.argument), relation.type);
  }
  out.number(static_cast<std::uint8_t>(description.owner_prefix));
}

Description decode_description(ByteReader& in) {
  Description description;
  description.id = static_cast<std::uint32_t>(in.number(UINT16_MAX));
  if (description.id < SHMTRACE_ID_FIRST_USER) throw Error("a tracepoint has a reserved number");
  description.name = in.text();
  description.group = in.text();
  description.group_number = static_cast<std::uint32_t>(in.number(kNoGroupNumber));
  description.index_in_group = in.number32();
  description.role = static_cast<Role>(in.number(SHMTRACE_ROLE_ENDS));
  description.object = decode_type(in);
  description.arguments.resize(in.number(kMaxArguments));
  for (Argument& argument : description.arguments) {
    argument.name = in.text();
    argument.type = static_cast<Type>(in.number(SHMTRACE_TYPE_STRING));
    argument.size = in.number32();
    for (std::uint64_t left = in.number(); left > 0; --left) {
      argument.enumerators.push_back({in.number(), std::string(in.text())});
    }
  }
  description.relations.resize(in.number(UINT8_MAX));
  for (Relation& relation : description.relations) {
    relation.argument = in.number32();
    if (relation.argument >= description.arguments.size()) {
      throw Error("a parent is in an argument that does not exist");
    }
    relation.type = decode_type(in);
  }
  description.owner_prefix = static_cast<char>(in.number(UINT8_MAX));
  return description;
}

}  // namespace shmtrace::catalog
