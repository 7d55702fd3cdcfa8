// Turns the kernel's binary events into the model's records, by their `format` files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/record.hpp"
#include "shared/catalog/description.hpp"

struct tep_event;

namespace shmtrace::ftrace {

/// One kind of event. It reads nothing outside the bytes that it is given, and must not outlive
/// the parser that its event belongs to.
class EventLayout {
 public:
  /// Where an argument's value comes from.
  struct Field {
    enum class Form : std::uint8_t {
      number,
      text,
      bytes,
      function,
      softirq,
      duration,
      device,
      stack,
      printed,  ///< It points at a string of the kernel's, which only the print format can find.
    };

    std::string name;
    Form form = Form::number;
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    unsigned long flags = 0;         ///< tep_format_flags
    std::uint32_t start_offset = 0;  ///< Of the time at which a duration begins.
    bool is_relative = false;        ///< Its bytes' place counts from the field's own end.
    bool is_big_endian = false;
    std::vector<catalog::Enumerator> enumerators = {};

    [[nodiscard]] std::uint64_t number_in(std::string_view event) const noexcept;
    [[nodiscard]] std::string_view text_in(std::string_view event) const noexcept;
  };

  /// With `is_like_text`, states, results and devices show as the kernel's text has them.
  /// Nothing for a format without the common fields.
  [[nodiscard]] static std::optional<EventLayout> of(tep_event& event, bool is_like_text);

  [[nodiscard]] catalog::Description describe(std::uint32_t index) const;
  [[nodiscard]] bool has_form(Field::Form form) const noexcept;
  /// A whole event has at least this many.
  [[nodiscard]] std::size_t least_bytes() const noexcept { return least_bytes_; }

  [[nodiscard]] std::uint32_t task_in(std::string_view event) const noexcept {
    return static_cast<std::uint32_t>(task_.number_in(event));
  }
  /// Calls `learn(id, name)` for each task that the event names.
  template <class Learn>
  void for_each_named_task(std::string_view event, Learn learn) const {
    for (const auto& [id, name] : named_tasks_)
      learn(static_cast<std::uint32_t>(id.number_in(event)), name.text_in(event));
  }
  /// The arguments after the task's name.
  void append_fields(std::string_view event, model::RecordWriter& record) const;

 private:
  [[nodiscard]] std::string function_at(std::uint64_t address) const;
  [[nodiscard]] std::string stack_in(const Field& field, std::string_view event) const;
  [[nodiscard]] std::string printed(std::string_view event) const;

  tep_event* event_ = nullptr;
  std::string name_;
  Field task_;
  std::vector<Field> fields_;
  std::vector<std::pair<Field, Field>> named_tasks_;
  std::size_t least_bytes_ = 0;
};

}  // namespace shmtrace::ftrace
