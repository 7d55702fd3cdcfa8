// Turns a running kernel's events into the model's records.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/ftrace/binary/event_layout.hpp"
#include "formats/ftrace/live/task_names.hpp"
#include "model/record.hpp"
#include "shared/catalog/description.hpp"

struct tep_handle;

namespace shmtrace::tracefs {

class Decoder {
 public:
  Decoder(const std::string& tracefs, std::string proc);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  /// `format` is the text of an event's file of that name. Throws Error if it does not parse.
  void add_event(const std::string& system, const std::string& format);
  /// Reads the kernel's symbols and strings, if an event needs them. Returns false if the symbols
  /// are hidden.
  [[nodiscard]] bool load_symbols();

  [[nodiscard]] const std::vector<catalog::Description>& descriptions() const noexcept {
    return descriptions_;
  }
  [[nodiscard]] TaskNames& task_names() noexcept { return task_names_; }

  /// Appends nothing for an event of a kind that was not added.
  void decode(std::string_view event, std::uint64_t tsc, model::Words& out);

 private:
  std::unique_ptr<tep_handle, void (*)(tep_handle*)> parser_;
  std::string tracefs_;
  std::string proc_;
  TaskNames task_names_;
  std::vector<catalog::Description> descriptions_;
  std::vector<ftrace::EventLayout> layouts_;              ///< Beside the descriptions.
  std::unordered_map<std::uint64_t, std::size_t> index_;  ///< By the kernel's number.
};

}  // namespace shmtrace::tracefs
