// Objects as JSON lines. Every line has every key, and null where one does not apply.
#pragma once

#include "output/common/object_rows.hpp"

namespace shmtrace::output {

class JsonObjects : public ObjectFormatter {
 public:
  explicit JsonObjects(const core::Reader& reader);

  [[nodiscard]] std::string heading() const override { return ""; }
  void append(const model::Life& life, Buffer& out) override;

  /// The values of the keys `waits_for`, `args` and `stages`.
  void append_waits(const model::Life& life, Buffer& out) const;
  void append_arguments(const model::Life& life, Buffer& out);
  void append_stages(const model::Life& life, Buffer& out);

 private:
  struct Keys {
    std::vector<Piece> arguments;
    std::size_t most_bytes;
  };

  char* put_identity(char* at, const model::Life& life) const;

  const core::Reader& reader_;
  Prepared<Piece> openings_;  ///< By the tracepoint of an object's first event.
  Prepared<Keys> keys_;
  model::AddressMap<Piece> stage_keys_;
  OwnerPieces owners_;
  DistinctArguments arguments_;
  StageSums stages_;
};

}  // namespace shmtrace::output
