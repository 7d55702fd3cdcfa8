// The table of objects as an Arrow stream.
#pragma once

#include "model/address_map.hpp"
#include "output/arrow/arguments.hpp"
#include "output/arrow/stream.hpp"
#include "output/common/object_rows.hpp"

namespace shmtrace::output {

class ArrowObjects {
 public:
  /// Reads the traces once, to learn which arguments and stages the rows have, and writes the
  /// schema. `reader` has given no batch yet, and `is_listed` is by type.
  ArrowObjects(const core::Reader& reader, const std::vector<bool>& is_listed, const Sink& sink);

  void append(const model::Life& life);
  void finish() { stream_->finish(); }

 private:
  using Type = Column::Type;
  struct TypeWords {
    Piece name;
    Piece prefix;
  };

  void survey(const std::vector<bool>& is_listed);
  void append_identity(std::size_t row, const model::Life& life);

  const core::Reader& reader_;
  Column table_{"", Type::record};
  Column& process_ = table_.add("process", Type::int64);
  Column& type_ = table_.add("type", Type::text);
  Column& prefix_ = table_.add("prefix", Type::text);
  Column& id_ = table_.add("id", Type::text);
  Column& handle_ = table_.add("handle", Type::text);
  Column& parent_ = table_.add("parent", Type::text);
  Column& parent_handle_ = table_.add("parent_handle", Type::text);
  Column& waits_for_ = table_.add("waits_for", Type::list);
  Column& awaited_ = waits_for_.add("item", Type::text);
  Column& outcome_ = table_.add("outcome", Type::text);
  Column& begin_tsc_ = table_.add("begin_tsc", Type::uint64);
  Column& begin_ns_ = table_.add("begin_ns", Type::int64);
  Column& duration_ns_ = table_.add("duration_ns", Type::int64);
  Column& lcore_ = table_.add("lcore", Type::int64);
  Column& owner_ = table_.add("owner", Type::text);
  Column& size_ = table_.add("size", Type::uint64);
  Column& args_ = table_.add("args", Type::record);
  Column& stages_ = table_.add("stages", Type::record);

  std::optional<ArgumentColumns> arguments_;
  model::AddressMap<Column*> stage_columns_;  ///< By StageKey::bits().
  std::vector<std::pair<Column*, std::uint64_t>> row_stages_;
  Prepared<TypeWords> types_;
  OwnerPieces owners_;
  std::optional<ArrowStream> stream_;
};

}  // namespace shmtrace::output
