#!/usr/bin/env bash
# Prints the speed and memory of the recorder and of dumps, against the floor in the same run.
# Usage: run.sh [SPDK_FILE]     With a long SPDK file, its dumps and latency are timed against md5sum too.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

floor=$(floor_ns)
echo "floor: $floor ns"

# Times a command over `events` events, and prints the median of three runs.
report() {
  local label=$1 events=$2 seconds peak
  shift 2
  read -r seconds peak < <(for _ in 1 2 3; do measure "$@"; done | median)
  printf '%-28s %7s M events/s %6s x floor per event %6s MiB\n' "$label" \
    "$(calculate "$events / $seconds / 1e6")" "$(calculate "$seconds * 1e9 / $events / $floor")" "$peak"
}

# The ring holds every event, so the recorder never waits for the writer.
SHMTRACE_RING_SIZE=512M "$benchmarks/workload" 10000000
report 'drain and compress' 1e7 "$tools/shmtrace_record" -q -s workload -f /dev/null
"$tools/shmtrace_record" -q -s workload -f "$scratch/short.trace"
"$tools/shmtrace" clean >/dev/null
for form in dump -j --jsonl latency; do
  report "$form, 10 M" 1e7 "$tools/shmtrace" -f "$scratch/short.trace" "$form"
done

SHMTRACE_RING_SIZE=256M "$tools/shmtrace_record" -f "$scratch/long.trace" -- \
  "$benchmarks/workload" 100000000 10e6 2>&1 | grep -o '[0-9]* events, .*' | sed 's/^/recorded at 10 M events\/s: /'
for form in dump -j latency; do
  read -r _ peak < <(measure "$tools/shmtrace" -f "$scratch/long.trace" "$form")
  printf '%-28s %s MiB\n' "$form, 100 M" "$peak"
done

[[ $# -gt 0 ]] || exit 0
for form in dump -j latency; do
  for _ in 1 2 3 4 5; do
    read -r reference _ < <(measure md5sum "$1")
    read -r seconds peak < <(measure "$tools/shmtrace" -f "$1" "$form")
    echo "$(calculate "$seconds / $reference") x md5sum, $peak MiB"
  done | median | sed "s/^/SPDK file, $form: /"
done
