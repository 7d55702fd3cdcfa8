// All that the target tells the tracer about itself: three layers, each the parent of the next.
#pragma once

#include <shmtrace/shmtrace.hpp>

#include <cstdint>
#include <string_view>

#include "io.hpp"

namespace target::trace {

using shmtrace::arg;

inline constexpr shmtrace::Group kBdev{"bdev", 3};
inline constexpr shmtrace::Group kTarget{"target", 4};
inline constexpr shmtrace::Group kUring{"uring", 5};

inline constexpr shmtrace::ObjectType kRequest{"request", 'r'};
inline constexpr shmtrace::ObjectType kBdevIo{"bdev_io", 'i'};
inline constexpr shmtrace::ObjectType kUringIo{"uring_io", 'u'};

inline constexpr shmtrace::OwnerType kQueue{"queue", 'q'};
inline constexpr shmtrace::OwnerType kDisk{"disk", 'b'};

inline shmtrace::Tracepoint req_new{kTarget, "REQ_NEW", shmtrace::begins(kRequest),
                                    arg<Op>("op", {{Op::read, "read"}, {Op::write, "write"}}),
                                    arg<std::uint64_t>("lba")};
inline shmtrace::Tracepoint req_executing{kTarget, "REQ_EXECUTING", shmtrace::step(kRequest)};
inline shmtrace::Tracepoint req_executed{kTarget, "REQ_EXECUTED", shmtrace::step(kRequest)};
inline shmtrace::Tracepoint req_completed{kTarget, "REQ_COMPLETED", shmtrace::ends(kRequest),
                                          arg<std::int32_t>("status")};

inline shmtrace::Tracepoint bdev_open{kBdev, "BDEV_OPEN", arg<std::string_view>("engine"),
                                      arg<std::uint64_t>("blocks")};
inline shmtrace::Tracepoint bdev_io_start{kBdev, "BDEV_IO_START", shmtrace::begins(kBdevIo),
                                          shmtrace::parent("ctx", kRequest)};
inline shmtrace::Tracepoint bdev_io_submit{kBdev, "BDEV_IO_SUBMIT", shmtrace::step(kBdevIo)};
inline shmtrace::Tracepoint bdev_io_done{kBdev, "BDEV_IO_DONE", shmtrace::ends(kBdevIo),
                                         arg<std::int32_t>("status")};

inline shmtrace::Tracepoint uring_submit{kUring, "URING_SUBMIT", shmtrace::begins(kUringIo),
                                         shmtrace::parent("ctx", kBdevIo)};
inline shmtrace::Tracepoint uring_complete{kUring, "URING_COMPLETE", shmtrace::ends(kUringIo),
                                           arg<std::int32_t>("result")};

}  // namespace target::trace
