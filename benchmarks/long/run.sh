#!/usr/bin/env bash
# How long questions about a long recording take.
# Usage: run.sh [--against-release] [MILLIONS_OF_EVENTS]      (100)
# The application and its recorder run side by side, at a rate that release 1.0.0 keeps too.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
events=$((${1:-100} * 1000000))
rate=${RATE:-10000000}
export SHMTRACE_CACHE=off

record() {
  SHMTRACE_RING_SIZE=512M shmtrace_record -q -f long.trace -- \
    "$new_build/benchmarks/bin/layered_workload" "$events" "$rate"
  require_events "$events" long.trace
  # The writers nap, so the window starts at the first request after the middle.
  local middle_ms=$((events * 500 / rate))
  shmtrace -f long.trace --jsonl -e REQ_NEW --since "${middle_ms}ms" --until "$((middle_ms + 100))ms" >requests
  grep -m 1 -oP '"tsc":\K[0-9]+' requests >tick
  grep -m 1 -oP '"ns":\K[0-9]+' requests >offset
  echo "$(stat -c %s long.trace) bytes in the recording of $(basename "$PWD")"
}

ask() {
  local words=("$1")
  case $1 in
    window) words=(--since "$(<offset)ns" --until "$(($(<offset) + 1000000))ns") ;;
    id) words=(--id "r@$(<tick)") ;;
    report) words=(report -o report.html) ;;
  esac
  costs_of_command "$1" shmtrace "${words[@]}" -f long.trace
}

if against_release; then in_both_builds record; else in_build new record; fi
for question in window id latency stalls report; do
  if against_release; then
    rounds=${rounds:-3} compare_costs ask "$question"
  else
    in_build new ask "$question"
  fi
done
