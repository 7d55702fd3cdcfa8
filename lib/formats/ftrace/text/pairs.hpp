// Fields of the events that print each value after its name.
#pragma once

#include "formats/ftrace/text/fields.hpp"

namespace shmtrace::ftrace {

/// "a=1 [b=2] c=(X d=3)". What comes before the first pair is the field `text`, so nothing is
/// dropped.
void split_pairs(std::string_view text, Fields& fields);

/// Whether it starts as the events of file systems and io_uring do, which split_words() reads.
[[nodiscard]] bool has_names_as_words(std::string_view event, std::string_view text) noexcept;
/// "dev 8,1 ino 12", "ring 0x10, opcode READ" or "dev = (8,1), ino = 12"
void split_words(std::string_view text, Fields& fields);

/// "fd: 3, buf: 7f31c8001000", which are all hexadecimal. Returns false for any other text.
bool split_call_arguments(std::string_view text, Fields& fields);

}  // namespace shmtrace::ftrace
