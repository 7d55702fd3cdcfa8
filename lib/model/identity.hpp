#pragma once

#include "base/strings.hpp"
#include "model/record.hpp"

namespace shmtrace::model {

[[nodiscard]] inline Thread thread_of(const abi::ThreadIdentity& identity) {
  Thread thread;
  thread.kind = identity.lcore < abi::kMaxLcores ? ThreadKind::lcore : ThreadKind::named;
  thread.lcore = identity.lcore;
  thread.tid = identity.tid;
  if (identity.cpu != abi::kNoCpu) thread.cpu = identity.cpu;
  thread.name = field_text(identity.name);
  return thread;
}

}  // namespace shmtrace::model
