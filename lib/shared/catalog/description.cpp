#include "shared/catalog/description.hpp"

namespace shmtrace::catalog {
namespace {

void encode_relations(ByteWriter& out, const std::vector<Relation>& relations) {
  out.number(relations.size());
  for (const Relation& relation : relations) encode(out.number(relation.argument), relation.type);
}

std::vector<Relation> decode_relations(ByteReader& in, const Description& description) {
  std::vector<Relation> relations(in.number(UINT8_MAX));
  for (Relation& relation : relations) {
    relation.argument = in.number32();
    if (relation.argument >= description.arguments.size()) {
      throw Error("a related object is in an argument that does not exist");
    }
    relation.type = decode_type(in);
  }
  return relations;
}

/// Readers rely on a form's arguments. One that lacks them, or is of a later version, is plain.
Form checked_form(std::uint64_t number, const Description& description) {
  const std::vector<Argument>& arguments = description.arguments;
  const bool starts_with_number = !arguments.empty() && arguments[0].type != Type::string;
  const bool has_role = description.role != Role::none;
  switch (number) {
    case SHMTRACE_FORM_SCOPE:
      return has_role && description.role != Role::step ? Form::scope : Form::tracepoint;
    case SHMTRACE_FORM_GAUGE:
      return starts_with_number && !has_role ? Form::gauge : Form::tracepoint;
    case SHMTRACE_FORM_LOG:
      return has_role ? Form::tracepoint : Form::log;
    default:
      return Form::tracepoint;
  }
}

}  // namespace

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
  encode_relations(out, description.relations);
  out.number(static_cast<std::uint8_t>(description.owner_prefix));
  encode_relations(out, description.remote_parents);
  encode_relations(out, description.waits);
  out.number(static_cast<std::uint64_t>(description.form));
  out.text(description.log.format).text(description.log.file).number(description.log.line);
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
  description.relations = decode_relations(in, description);
  description.owner_prefix = static_cast<char>(in.number(UINT8_MAX));
  if (in.at_end()) return description;  // Version 1.0 ends here.
  description.remote_parents = decode_relations(in, description);
  description.waits = decode_relations(in, description);
  description.form = checked_form(in.number(), description);
  description.log.format = in.text().substr(0, kMaxFormatBytes);
  description.log.file = in.text().substr(0, kMaxFormatBytes);
  description.log.line = in.number32();
  return description;
}

}  // namespace shmtrace::catalog
