// How a host's commands and a target's requests show in their two traces, for a protocol that
// keeps the order of each connection. Names are exact.
#pragma once

#include <cstdint>
#include <string_view>

namespace shmtrace::model {

struct WireRules {
  // The host. A command's owner is the number of its queue, and queue 0 carries no I/O.
  std::string_view submit;
  /// An argument that numbers a connection's commands, whose addresses are those of an array.
  std::string_view slot;
  std::string_view opcode;
  std::uint64_t connect_opcode;  ///< On a queue for I/O, it starts a connection.
  std::uint64_t read_opcode;
  std::uint64_t write_opcode;
  std::string_view block_low;  ///< The two halves of the first block's number.
  std::string_view block_high;
  std::string_view last_block;  ///< In its low 16 bits, the blocks less one.
  std::string_view status;      ///< An argument of the command's end.
  std::uint64_t failure_bits;

  // The target. A request's owner is its connection.
  std::string_view arrival;
  std::string_view queue_label;  ///< In an owner's description, it precedes the queue's number.
  std::string_view reply;        ///< The request's last step that the host's end must follow.
  std::string_view disk_start;   ///< It begins a request's child, whose size is in blocks.
  std::string_view disk_action;
  std::uint64_t disk_read;
  std::uint64_t disk_write;
  std::string_view disk_block;

  std::string_view how_to_enable;  ///< Advice, for traces that could not be joined.
};

}  // namespace shmtrace::model
