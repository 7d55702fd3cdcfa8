// What SPDK's traces mean, by SPDK's source. They hold for our recordings of it too.
#pragma once

#include "formats/spdk/names.hpp"
#include "model/rules.hpp"

namespace shmtrace::spdk {

/// The others begin twice, skip their end or step after it in the ordinary way.
inline constexpr std::array<std::string_view, 5> kWitnessBegins = {
    "BDEV_IO_START", "TCP_REQ_NEW", "RDMA_REQ_NEW", "NVME_TCP_SUBMIT", "NVME_PCIE_SUBMIT"};

inline constexpr model::WireRules kNvmeOverTcp{
    .submit = "NVME_TCP_SUBMIT",
    .slot = "cid",
    .opcode = "opc",
    .connect_opcode = 0x7f,
    .read_opcode = 2,
    .write_opcode = 1,
    .block_low = "dw10",
    .block_high = "dw11",
    .last_block = "dw12",
    .status = "cpl",
    .failure_bits = 0xffe,
    .arrival = "TCP_REQ_NEW",
    .queue_label = "qid:",
    // TCP_REQ_COMPLETED may come after the host has the answer.
    .reply = "TCP_REQ_RDY_TO_COMPLETE",
    .disk_start = "BDEV_IO_START",
    .disk_action = "type",
    .disk_read = 1,
    .disk_write = 2,
    .disk_block = "offset",
    .how_to_enable =
        "the host needs SPDK v24.09 or later with the group nvme_tcp, and the target nvmf_tcp and "
        "bdev",
};

inline constexpr model::Rules kRules{
    .has_guessed_ends = true,
    .dumps_outlast_objects = true,
    .context_argument = "ctx",
    // At a disconnect it frees the requests that were parked, such as those for asynchronous
    // events.
    .parked_step = "*_REQ_EXECUTING",
    .freeing_end = "*_REQ_COMPLETED",
    .working_steps = {"*_REQ_EXECUTED", "*_REQ_RDY_TO_COMPL*"},
    .listening = {"NVME_*_SUBMIT", "opc", 0x0c},
    .splitting = {.io = "BDEV_IO_START",
                  .carrier = "BDEV_NVME_IO_START",
                  .command = "NVME_*_SUBMIT",
                  .io_arguments = {"type", "offset", "len"},
                  .command_arguments = {"opc", "dw10", "dw11", "dw12"},
                  .io_directions = {1, 2},
                  .command_directions = {2, 1}},
    // At queue depth 1 the next request waits in the socket, so no object spans a stall.
    .begins_of_busy_thread = 100,
    .has_numbered_types = true,
    .has_numbered_owners = true,
    .has_unsigned_json = true,
    .pins_lcores = true,
    .how_to_enable_events = "start SPDK with -e all, or call its trace_enable_tpoint_group",
    .how_to_enable_objects = "start SPDK with -e all, or with the groups you need",
    .witness_begins = kWitnessBegins,
    .step_after_end = "*_ZCPY_RLS",  // A zero-copy read gives its buffers back.
    .namings = kNamings,
    .sized_in_blocks = "BDEV_IO_START",
    .wire = &kNvmeOverTcp,
};

}  // namespace shmtrace::spdk
