#!/usr/bin/env bash
# Runs `shmtrace watch` on one core against a paced writer on another. Prints what it lost, and how
# many events it handles in a second of CPU time.
# Usage: run.sh [MILLION_EVENTS_PER_SECOND [SECONDS]]
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
rate=${1:-10} seconds=${2:-5}

TIMEFORMAT='%U + %S'
{ time taskset -c 1 "$tools/shmtrace" watch -s paced --wait -t $((seconds + 1)) \
  --slower-than 100ms -o "$scratch/out" >"$scratch/log" 2>&1; } 2>"$scratch/time" &
until grep -qs waiting "$scratch/log"; do
  kill -0 $!
  sleep 0.01
done
taskset -c 0 "$benchmarks/paced_target" "$rate" "$seconds"
wait $!

events=$(sed -n 's/.*watched \([0-9]*\) events.*/\1/p' "$scratch/log")
lost=$(sed -n 's/^shmtrace: \([0-9]*\) events were lost.*/\1/p' "$scratch/log")
echo "watched $events events, and lost ${lost:-none}"
echo "$(calculate "$events / ($(<"$scratch/time")) / 1e6") million events per second of CPU time"
grep -F "$scratch/out" "$scratch/log" | sed "s|$scratch/out/||"
