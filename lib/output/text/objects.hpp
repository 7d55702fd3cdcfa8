// Objects as lines of text. They stream, so the columns have fixed widths, which a long cell
// overruns.
#pragma once

#include "output/common/object_rows.hpp"

namespace shmtrace::output {

class TextObjects : public ObjectFormatter {
 public:
  explicit TextObjects(const core::Reader& reader);

  [[nodiscard]] std::string heading() const override;
  void append(const model::Life& life, Buffer& out) override;

 private:
  const core::Reader& reader_;
  OwnerPieces owners_;
  DistinctArguments arguments_;
  StageSums stages_;
  std::string line_;
};

}  // namespace shmtrace::output
