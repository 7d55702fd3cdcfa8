#!/usr/bin/env bash
# Compares the cost of a traced call with the release's.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

# One program meets both builds' hooks.
program=$release_build/benchmarks/bin/calls_benchmark
costs() {
  local hooks=$build/lib/libshmtrace-functions.so
  LD_PRELOAD=$hooks "$program" 10000000 | awk '{ print $1, "switched off: ns" }'
  LD_PRELOAD=$hooks SHMTRACE_FUNCTIONS=1 "$program" 3000000 | awk '{ print $1, "traced call: ns" }'
  shmtrace clean &>/dev/null
}
rounds=9 compare_costs costs
conclude
