// The tracer that the loops run under, and the loops by name.
#pragma once

#include <shmtrace/shmtrace.hpp>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string_view>

#include "loops.h"

struct Loop {
  const char* name;
  loop_function* run;
};

inline constexpr std::array<Loop, 27> kLoops = {{
    {"floor", floor_loop},
    {"enabled", enabled_cpp},
    {"enabled_c", enabled_c},
    {"timestamp", timestamp_cpp},
    {"timestamp_c", timestamp_c},
    {"disabled", disabled_cpp},
    {"disabled_c", disabled_c},
    {"string", string_cpp},
    {"string_c", string_c},
    {"heartbeat", heartbeat_cpp},
    {"filter_rejects", rejected_cpp},
    {"filter_accepts", accepted_cpp},
    {"filter_rejects_owner", other_owner_cpp},
    {"gauge", gauge_cpp},
    {"gauge_c", gauge_c},
    {"gauge_off", gauge_off_cpp},
    {"gauge_off_c", gauge_off_c},
    {"log", log_cpp},
    {"log_c", log_c},
    {"log_off", log_off_cpp},
    {"log_off_c", log_off_c},
    {"scope", scope_cpp},
    {"scope_c", scope_c},
    {"scope_off", scope_off_cpp},
    {"scope_off_c", scope_off_c},
    {"log_string_c", log_string_c},
    {"emit_c", emit_c},
}};

/// With the default ring of an attached thread. It leaves no segment behind.
class Traced {
 public:
  Traced() {
    require(tracer_);
    require(shmtrace::attach_thread(0));
    require(shmtrace::set_filter("REJECTED", "queue == 8"));
    require(shmtrace::set_filter("ACCEPTED", "queue == 7"));
    require(shmtrace::set_filter("OTHER_OWNER", "owner ~ \"Nvme7*\""));
  }
  Traced(const Traced&) = delete;
  Traced& operator=(const Traced&) = delete;
  ~Traced() { static_cast<void>(std::remove(tracer_.path().c_str())); }

  void run(const Loop& loop, std::uint64_t count) const { loop.run(count, &inputs_); }

 private:
  static void require(const shmtrace::Status& status) {
    if (!status) throw std::runtime_error(status.error());
  }

  static constexpr shmtrace::OwnerType kDisk{"disk", 'b'};
  shmtrace::Tracer tracer_{{.name = "benchmark", .enable = "on"}};
  shmtrace::Owner owner_{kDisk, "Nvme0n1"};
  loop_inputs inputs_{owner_, 4096, 7, "twelve bytes"};
};
