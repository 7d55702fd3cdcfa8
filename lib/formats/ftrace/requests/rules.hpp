// Which of the kernel's events make up a request, and what they know it by.
#pragma once

#include <array>
#include <string_view>

#include "model/rules.hpp"

namespace shmtrace::ftrace {

/// Empty names stand for what this kind of request does not have.
struct RequestRule {
  std::string_view type;
  std::string_view letters;  ///< For its ids: the first that the application's types leave free.

  std::string_view queued;
  std::string_view issued;
  std::string_view requeued;
  std::string_view completed;

  /// Numbers that tell requests apart, each by its name in text and in the format file. The first
  /// may be missing, and may be a device as "8,0".
  std::array<std::array<std::string_view, 2>, 3> key;
  /// With these, the last of `key` is where the request starts. It may complete in parts and be
  /// merged into another, and nothing keeps two from having one key at once.
  std::string_view length;
  std::string_view direction;
  std::uint64_t unit_bytes = 0;
};

inline constexpr std::array kRequestRules = {
    RequestRule{.type = "block_rq",
                .letters = "BKQZ",
                .queued = "block_rq_insert",
                .issued = "block_rq_issue",
                .requeued = "block_rq_requeue",
                .completed = "block_rq_complete",
                .key = {{{"dev"}, {}, {"sector"}}},
                .length = "nr_sector",
                .direction = "rwbs",
                .unit_bytes = 512},
    RequestRule{.type = "nvme_cmd",
                .letters = "CVWY",
                .queued = {},
                .issued = "nvme_setup_cmd",
                .requeued = {},
                .completed = "nvme_complete_rq",
                .key = {{{"ctrl_id"}, {"qid"}, {"cmdid", "cid"}}},
                .length = {},
                .direction = {}},
};

/// For a kernel trace that is read alone.
inline constexpr model::Rules kKernelRules{
    .how_to_enable_events = "none could be read",
    .how_to_enable_objects = "trace the events block:block_rq_* or nvme:*",
    .how_to_have_objects = "trace the events block:block_rq_* or nvme:*",
};

}  // namespace shmtrace::ftrace
