#pragma once

#include "output/common/event_printer.hpp"
#include "output/common/formatter.hpp"

namespace shmtrace::output {

/// Writes any event as one self-contained JSON object.
class EventObjects {
 public:
  explicit EventObjects(const core::Reader& reader) : reader_(reader) {}

  void append(const model::Event& event, Buffer& out);

 private:
  struct Layout {
    Piece name_and_group;
    std::vector<Piece> keys;
    std::size_t most_bytes;
    bool is_in_blocks;
    Piece place = {};  ///< Of a log, and otherwise empty.
  };

  static Layout make_layout(const model::Tracepoint& tracepoint);
  char* put_loss(char* at, const model::Event& event) const;
  char* put_object(char* at, const model::Event& event) const;
  char* put_details(char* at, const Layout& layout, const model::Event& event) const;

  const core::Reader& reader_;
  EventPrinters printers_{reader_};
  Prepared<Layout> layouts_;
  Prepared<Piece> openings_;
  model::OwnerCache<Piece> owners_;
  Piece no_owner_;
};

}  // namespace shmtrace::output
