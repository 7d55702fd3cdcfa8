// Objects as CSV, with the keys of their JSON lines as columns. Lists and maps are cells of JSON.
#pragma once

#include "output/json/objects.hpp"

namespace shmtrace::output {

class CsvObjects : public ObjectFormatter {
 public:
  explicit CsvObjects(const core::Reader& reader);

  [[nodiscard]] std::string heading() const override;
  void append(const model::Life& life, Buffer& out) override;

 private:
  void append_names(model::ObjectId id, std::uint64_t begin_tsc, Buffer& out);
  /// Moves `cell_` to `out`, after a comma.
  void flush_cell(Buffer& out);

  const core::Reader& reader_;
  JsonObjects json_;
  Prepared<Piece> openings_;  ///< By the tracepoint of an object's first event.
  OwnerPieces owners_;
  Buffer cell_;
};

}  // namespace shmtrace::output
