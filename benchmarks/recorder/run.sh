#!/usr/bin/env bash
# Prints how much the recorder keeps beside a writer at full speed, and what recording a dead segment costs.
# Usage: run.sh [--against-release]
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

readonly racing_events=40000000 dead_events=10000000

bytes_per_event() { awk -v bytes="$(stat -c %s "$1")" -v events="$2" 'BEGIN { printf "%.3f", bytes / events }'; }

# race LABEL PROGRAM [ARGUMENT...]: the ring has its default size. A ratio of 0.5 means twice the events.
race() {
  local kept out=$segments/${PWD##*/}/race.trace
  "$tools/shmtrace_record" -q -f "$out" -- "$benchmarks/$2" "${@:3}" $racing_events 2>"$scratch/errors" ||
    fail "$(cat "$scratch/errors")"
  kept=$(events_in "$out")
  echo "$(calculate "$racing_events / $kept") full speed, $1: written per kept"
  echo "$(bytes_per_event "$out" "$kept") (full speed, $1: bytes per event)"
  rm "$segments/${PWD##*/}"/*
}

# drain LABEL: both builds record the same segment, which is the only one in $segments.
drain() {
  local cpu kept out=$segments/${PWD##*/}/dead.trace
  SHMTRACE_DIR=$segments measure "$tools/shmtrace_record" -q -f "$out" | read -r _ cpu _
  kept=$(events_in "$out")
  ((kept == expected)) || fail "$out holds $kept events instead of $expected"
  echo "$(calculate "$cpu * 1e9 / $kept") dead, $1: CPU ns per event"
  echo "$(bytes_per_event "$out" "$kept") dead, $1: bytes per event"
  rm "$out"
}

show() {
  if against_release; then compare_costs "$@"; else in_build new "$@"; fi
}

# show_drain LABEL COMMAND...
show_drain() {
  SHMTRACE_RING_SIZE=512M SHMTRACE_ENABLE=all "${@:2}" >/dev/null 2>&1 || fail "$2 failed"
  expected=$(events_in "$segments"/*_trace.*)
  show drain "$1"
  rm "$segments"/*_trace.*
}

show race 'random I/Os' workload
show race 'bare loop' tracepoint_loop enabled
show_drain 'random I/Os' "$benchmarks/workload" $dead_events
show_drain 'three layers' "$tools/storage_target" -q 32 -n 1000000
if against_release; then conclude; fi
