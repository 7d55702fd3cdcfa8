// The numbers of fields and of union members are those of Arrow's Schema.fbs and Message.fbs.
#include "output/arrow/stream.hpp"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/setting.hpp"

namespace shmtrace::output {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Node = flatbuffers::Offset<void>;

enum class Header : std::uint8_t { schema = 1, batch = 3 };
enum class Logical : std::uint8_t {
  null = 1,
  integer = 2,
  real = 3,
  text = 5,
  boolean = 6,
  decimal = 7,
  list = 12,
  record = 13,
};

constexpr std::string_view kPadding("\0\0\0\0\0\0\0\0", 8);
constexpr std::size_t padding_of(std::size_t bytes) { return (0 - bytes) % kPadding.size(); }

template <class Value>
void add_member(Builder& builder, flatbuffers::voffset_t number, Value value) {
  const flatbuffers::voffset_t place = flatbuffers::FieldIndexToOffset(number);
  if constexpr (std::is_arithmetic_v<Value>) {
    builder.AddElement<Value>(place, value, 0);
  } else {
    builder.AddOffset(place, value);
  }
}

/// A FlatBuffers table with these members, numbered from 0.
template <class... Values>
Node table_of(Builder& builder, Values... values) {
  const flatbuffers::uoffset_t start = builder.StartTable();
  [[maybe_unused]] flatbuffers::voffset_t number = 0;
  (add_member(builder, number++, values), ...);
  return {builder.EndTable(start)};
}

/// Parquet has no record without fields, so that is a column of nulls.
bool is_nothing(const Column& column) {
  return column.type() == Column::Type::record && column.children().empty();
}

std::pair<Logical, Node> describe_type(Builder& builder, const Column& column) {
  constexpr std::int16_t kDoublePrecision = 2;
  constexpr std::int32_t kWideDigits = 20;
  switch (column.type()) {
    case Column::Type::boolean:
      return {Logical::boolean, table_of(builder)};
    case Column::Type::int64:
      return {Logical::integer, table_of(builder, std::int32_t{64}, std::uint8_t{1})};
    case Column::Type::uint64:
      return {Logical::integer, table_of(builder, std::int32_t{64})};
    case Column::Type::wide:
      return {Logical::decimal, table_of(builder, kWideDigits)};
    case Column::Type::real:
      return {Logical::real, table_of(builder, kDoublePrecision)};
    case Column::Type::text:
      return {Logical::text, table_of(builder)};
    case Column::Type::list:
      return {Logical::list, table_of(builder)};
    default:
      return {is_nothing(column) ? Logical::null : Logical::record, table_of(builder)};
  }
}

Node describe_children(Builder& builder, const Column& parent) {
  constexpr std::uint8_t kNullable = 1;
  const Node no_dictionary;
  std::vector<Node> fields;
  for (const auto& column : parent.children()) {
    const auto name = builder.CreateString(valid_utf8(column->name()));
    const auto [logical, type] = describe_type(builder, *column);
    const Node children = describe_children(builder, *column);
    fields.push_back(table_of(builder, name, kNullable, static_cast<std::uint8_t>(logical), type,
                              no_dictionary, children));
  }
  return builder.CreateVector(fields).Union();
}

std::string frame_of(std::string_view message) {
  const std::array<std::uint32_t, 2> words = {
      UINT32_MAX, static_cast<std::uint32_t>(message.size() + padding_of(message.size()))};
  return std::string(reinterpret_cast<const char*>(words.data()), sizeof words)
      .append(message)
      .append(padding_of(message.size()), '\0');
}

std::string message_of(Builder& builder, Header kind, Node header, std::size_t body_bytes) {
  constexpr std::int16_t kVersion5 = 4;
  builder.Finish(table_of(builder, kVersion5, static_cast<std::uint8_t>(kind), header,
                          static_cast<std::int64_t>(body_bytes)));
  return frame_of({reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
}

std::size_t count_columns(const Column& parent) {
  std::size_t count = 1;
  for (const auto& child : parent.children()) count += count_columns(*child);
  return count;
}

/// A batch's columns, depth first.
struct Body {
  struct Extent {
    std::uint64_t first;
    std::uint64_t second;
  };
  std::vector<Extent> lengths_and_nulls;
  std::vector<Extent> offsets_and_sizes;
  std::vector<std::string_view> buffers;
  std::size_t bytes = 0;

  void add(Column& column, std::size_t rows) {
    const Column::Layout layout =
        is_nothing(column) ? Column::Layout{rows, {}} : column.lay_out(rows);
    lengths_and_nulls.push_back({rows, layout.nulls});
    for (const std::string_view buffer : layout.buffers) {
      offsets_and_sizes.push_back({bytes, buffer.size()});
      buffers.push_back(buffer);
      bytes += buffer.size() + padding_of(buffer.size());
    }
    for (const auto& child : column.children())
      add(*child, column.type() == Column::Type::list ? column.items() : rows);
  }
};

}  // namespace

ArrowStream::ArrowStream(Column& table, bool is_damaged, const Sink& sink)
    : table_(table), sink_(sink) {
  constexpr std::size_t kMostColumns = 4096;
  constexpr std::size_t kMostCells = 1 << 20;
  constexpr std::size_t kMostRows = 1 << 12;  // A batch then fits in the cache, and in a pipe.
  const std::size_t columns = count_columns(table);
  if (columns > kMostColumns) {
    throw UsageError("the arguments and stages make " + std::to_string(columns) +
                     " columns, which is more than " + std::to_string(kMostColumns) +
                     "; choose a part with " + spelled(Setting::object_type) + " or " +
                     spelled(Setting::events));
  }
  batch_rows_ = std::min(kMostCells / columns, kMostRows);

  constexpr std::int16_t kLittleEndian = 0;
  Builder builder;
  const Node fields = describe_children(builder, table);
  const auto key = builder.CreateString("shmtrace.damaged");
  const auto value = builder.CreateString(is_damaged ? "true" : "false");
  const auto metadata = builder.CreateVector(std::vector{table_of(builder, key, value)});
  sink(message_of(builder, Header::schema, table_of(builder, kLittleEndian, fields, metadata), 0));
}

[[gnu::noinline]] void ArrowStream::write_batch() {
  Body body;
  for (const auto& column : table_.children()) body.add(*column, rows_);
  Builder builder;
  const auto nodes = builder.CreateVectorOfStructs(body.lengths_and_nulls);
  const auto buffers = builder.CreateVectorOfStructs(body.offsets_and_sizes);
  const Node batch = table_of(builder, static_cast<std::int64_t>(rows_), nodes, buffers);
  sink_(message_of(builder, Header::batch, batch, body.bytes));
  for (const std::string_view buffer : body.buffers) {
    if (!buffer.empty()) sink_(buffer);
    if (const std::size_t padding = padding_of(buffer.size())) sink_(kPadding.substr(0, padding));
  }
  table_.clear();
  rows_ = 0;
}

void ArrowStream::finish() {
  if (rows_ != 0) write_batch();
  sink_(frame_of({}));
}

}  // namespace shmtrace::output
