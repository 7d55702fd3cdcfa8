#!/usr/bin/env bash
# Prints what an event costs to read among 16 processes that ran at the same time, against one process.
# Usage: run.sh
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

events=8000000
processes=16
SHMTRACE_RING_SIZE=512M "$benchmarks/workload" $events
"$tools/shmtrace" snapshot -q -s workload -o "$scratch/one.trace"
require_events $events "$scratch/one.trace"
"$tools/shmtrace" clean >/dev/null

mkdir "$scratch/many"
pids=()
for ((i = 0; i < processes; i++)); do
  SHMTRACE_RING_SIZE=32M "$benchmarks/workload" $((events / processes)) 1e6 &
  pids+=($!)
done
wait
for pid in "${pids[@]}"; do "$tools/shmtrace" snapshot -q -p "$pid" -o "$scratch/many/$pid.trace"; done
require_events $events "$scratch/many"

# Prints the wall and CPU seconds of the median of five runs.
cost() { for _ in 1 2 3 4 5; do measure "$tools/shmtrace" "$@"; done | median; }

export SHMTRACE_CACHE=off
for form in dump --jsonl 'objects --csv' latency 'latency --threads 1'; do
  read -ra words <<<"$form"
  cost "${words[@]}" -f "$scratch/one.trace" | read -r one_wall one_cpu _
  cost "${words[@]}" -f "$scratch/many" | read -r wall cpu _
  printf '%-20s %s x the wall time (%s s), %s x the CPU time (%s s)\n' "$form" \
    "$(calculate "$wall / $one_wall")" "$wall" "$(calculate "$cpu / $one_cpu")" "$cpu"
done
