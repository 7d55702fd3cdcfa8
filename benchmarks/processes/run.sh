#!/usr/bin/env bash
# Prints what an event costs to read among 16 processes whose events alternate, against one process.
# Usage: run.sh
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

events=8000000
processes=16
record() {
  SHMTRACE_RING_SIZE=$((512 / $1))M "$tools/shmtrace_record" -q -f "$scratch/$2.trace" -- \
    "$benchmarks/interleaved" "$1" $((events / $1))
  require_events $events "$scratch/$2.trace"
  "$tools/shmtrace" clean >/dev/null
}
record 1 one
record $processes many

# Prints the wall and CPU seconds of the median of five runs.
cost() { for _ in 1 2 3 4 5; do measure "$tools/shmtrace" "$@"; done | median; }

export SHMTRACE_CACHE=off
# With a selection, as with calls between them, the processes are merged for `latency` too.
for form in dump --jsonl 'objects --csv' latency 'latency --threads 1' 'latency --threads 1 --since 0s'; do
  read -ra words <<<"$form"
  cost "${words[@]}" -f "$scratch/one.trace" | read -r one_wall one_cpu _
  cost "${words[@]}" -f "$scratch/many.trace" | read -r wall cpu _
  printf '%-32s %s x the wall time (%s s), %s x the CPU time (%s s)\n' "$form" \
    "$(calculate "$wall / $one_wall")" "$wall" "$(calculate "$cpu / $one_cpu")" "$cpu"
done
