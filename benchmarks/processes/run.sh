#!/usr/bin/env bash
# Prints what an event costs to read among 16 processes whose events alternate, against one process with one
# thread, and against one with 16 threads that alternate in the same way.
# Usage: run.sh
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

events=8000000
record() {
  SHMTRACE_RING_SIZE=$((512 / $3))M "$tools/shmtrace_record" -q -f "$scratch/$1.trace" -- \
    "$benchmarks/interleaved" "$2" "$3" $((events / $3))
  require_events $events "$scratch/$1.trace"
  "$tools/shmtrace" clean >/dev/null
}
record one threads 1
record threads threads 16
record many processes 16

# Prints the medians of seven rounds' ratios, in wall and in CPU time.
ratios() {
  for _ in {1..7}; do
    for trace in many one threads; do measure "$tools/shmtrace" "$@" -f "$scratch/$trace.trace"; done | paste -s
  done >"$scratch/rounds"
  for columns in '1 4' '2 5' '1 7' '2 8'; do
    awk -v a="${columns% *}" -v b="${columns#* }" '{ printf "%.2f\n", $a / $b }' "$scratch/rounds" | median
  done
}

export SHMTRACE_CACHE=off
# With a selection, as with calls between them, the processes are merged for `latency` too.
for form in dump --jsonl 'objects --csv' latency 'latency --threads 1 --since 0s'; do
  read -ra words <<<"$form"
  ratios "${words[@]}" | mapfile -t figures
  printf '%-32s over 1 thread: %s wall, %s CPU; over 16 threads: %s wall, %s CPU\n' "$form" "${figures[@]}"
done
