#!/usr/bin/env bash
# Compares each tracepoint's multiple of the floor with the release's.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

costs() {
  tracepoint_benchmark --benchmark_repetitions=7 --benchmark_min_time=0.01 |
    awk 'NF == 3 && $1 != "floor" && $3 + 0 > 0 { print $3, $1 ": x floor" }'
}
compare_costs costs
conclude
