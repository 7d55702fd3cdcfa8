#!/usr/bin/env bash
# Runs `shmtrace watch` on one core against a paced writer on another. Prints what it lost, and how
# many events it handles in a second of CPU time.
# Usage: run.sh [MILLION_EVENTS_PER_SECOND [SECONDS]]
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

# watch_target RATE SECONDS: sets $events to what it watched, and $cpu to its CPU seconds.
watch_target() {
  local TIMEFORMAT='%3U + %3S'
  rm -rf "$scratch/out" "$scratch/log"
  { time taskset -c 1 "$tools/shmtrace" watch -s paced --wait -t $(($2 + 1)) \
    --slower-than 100ms -o "$scratch/out" >"$scratch/log" 2>&1; } 2>"$scratch/time" &
  until grep -qs waiting "$scratch/log"; do
    kill -0 $!
    sleep 0.01
  done
  taskset -c 0 "$benchmarks/paced_target" "$@" >"$scratch/target"
  wait $!
  "$tools/shmtrace" clean &>/dev/null
  events=$(number 'the count of watched events' "$(sed -n 's/.*watched \([0-9]*\) events.*/\1/p' "$scratch/log")")
  cpu=$(<"$scratch/time")
}

costs() {
  watch_target 10 1
  echo "$(calculate "($cpu) * 1e9 / $events") watch: CPU ns per event"
}

if against_release; then
  rounds=3 compare_costs costs
  conclude
  exit
fi

watch_target "${1:-10}" "${2:-5}"
cat "$scratch/target"
read -r _ written _ <"$scratch/target"
echo "watched $events events, and lost $((written - events))"
echo "$(calculate "$events / ($cpu) / 1e6") million events per second of CPU time"
grep -F "$scratch/out" "$scratch/log" | sed "s|$scratch/out/||"
