#!/usr/bin/env bash
# Prints each tracepoint's time against the floor, then its instructions by callgrind.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

"$benchmarks/tracepoint_benchmark" --recorder="$tools/shmtrace_record"

instructions() {
  SHMTRACE_CLOCK=counter valgrind --tool=callgrind --callgrind-out-file=/dev/null \
    "$benchmarks/tracepoint_loop" "$1" "$2" 2>&1 | awk '/Collected/ { print $NF }'
}

require valgrind
printf '\n%-22s %s\n' case 'instructions, with the loop and block changes'
for case in enabled enabled_c disabled filter_rejects filter_accepts; do
  # The difference of two runs leaves out the start-up.
  printf '%-22s %s\n' "$case" "$(calculate "($(instructions "$case" 2000000) - $(instructions "$case" 1000000)) / 1e6")"
done
