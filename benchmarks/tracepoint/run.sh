#!/usr/bin/env bash
# Prints each tracepoint's time against the floor, its cost inside other work, and its instructions.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

# Of the cases that the release has too.
costs() {
  tracepoint_benchmark --benchmark_repetitions=7 --benchmark_min_time=0.01 \
    --benchmark_filter='-^(gauge|log|scope|emit)' |
    awk 'NF == 3 && $1 != "floor" && $3 + 0 > 0 { print $3, $1 ": x floor" }'
}

if against_release; then
  compare_costs costs
  conclude
  exit
fi

"$benchmarks/tracepoint_benchmark"
echo
(cd "$scratch" && "$benchmarks/work_benchmark")

instructions() {
  SHMTRACE_CLOCK=counter valgrind --tool=callgrind --callgrind-out-file=/dev/null \
    "$benchmarks/tracepoint_loop" "$1" "$2" 2>&1 | awk '/Collected/ { print $NF }'
}

require valgrind
printf '\n%-22s %s\n' case 'instructions, with the loop and block changes'
for case in enabled enabled_c disabled filter_rejects filter_accepts gauge log scope; do
  # The difference of two runs leaves out the start-up.
  short=$(number "the count of $case" "$(instructions "$case" 1000000)")
  long=$(number "the count of $case" "$(instructions "$case" 2000000)")
  printf '%-22s %s\n' "$case" "$(calculate "($long - $short) / 1e6")"
done
