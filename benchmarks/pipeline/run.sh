#!/usr/bin/env bash
# Prints the speed and memory of the recorder and of dumps, against the floor in the same run.
# Usage: run.sh [SPDK_FILE]     With a long SPDK file, its dumps and latency are timed against md5sum too.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

compare_with_release() {
  local events=5000000 spdk=${1:-} shared=${SHMTRACE_SHARED_DIR:-}/spdk
  SHMTRACE_RING_SIZE=256M in_both_builds workload $events
  compare_command 'drain and compress' shmtrace_record -q -s workload -f /dev/null
  in_both_builds shmtrace_record -q -s workload -f short.trace
  in_both_builds require_events $events short.trace
  in_both_builds shmtrace clean &>/dev/null
  for form in dump -j --jsonl latency; do compare_command "$form, 5 M" shmtrace -f short.trace "$form"; done

  if [[ -z $spdk && -f $shared/repeat.py ]]; then
    spdk=$scratch/spdk.trace
    python3 "$shared/repeat.py" "$shared/corpus/v26.05/app-nvmf-tcp-recorded.trace.zst" 340 "$spdk" >/dev/null
  fi
  [[ -n $spdk ]] || { echo 'Without SPDK_FILE or SHMTRACE_SHARED_DIR, the SPDK file is skipped' && return; }
  for form in dump -j latency; do compare_command "SPDK file, $form" shmtrace -f "$(realpath "$spdk")" "$form"; done
}

if against_release; then
  compare_with_release "$@"
  conclude
  exit
fi

floor=$(floor_ns)
echo "floor: $floor ns"

# Times a command over `events` events, and prints the median of three runs.
report() {
  local label=$1 events=$2 seconds peak
  shift 2
  for _ in 1 2 3; do measure "$@"; done | median | read -r seconds _ peak
  printf '%-28s %7s M events/s %6s x floor per event %6s MiB\n' "$label" \
    "$(calculate "$events / $seconds / 1e6")" "$(calculate "$seconds * 1e9 / $events / $floor")" "$peak"
}

# The ring holds every event, so the recorder never waits for the writer.
SHMTRACE_RING_SIZE=512M "$benchmarks/workload" 10000000
report 'drain and compress' 1e7 "$tools/shmtrace_record" -q -s workload -f /dev/null
"$tools/shmtrace_record" -q -s workload -f "$scratch/short.trace"
require_events 10000000 "$scratch/short.trace"
"$tools/shmtrace" clean >/dev/null
for form in dump -j --jsonl latency; do
  report "$form, 10 M" 1e7 "$tools/shmtrace" -f "$scratch/short.trace" "$form"
done

SHMTRACE_RING_SIZE=256M "$tools/shmtrace_record" -f "$scratch/long.trace" -- \
  "$benchmarks/workload" 100000000 10e6 2>&1 | grep -o '[0-9]* events, .*' | sed 's/^/recorded at 10 M events\/s: /'
for form in dump -j latency; do
  measure "$tools/shmtrace" -f "$scratch/long.trace" "$form" | read -r _ _ peak
  printf '%-28s %s MiB\n' "$form, 100 M" "$peak"
done

[[ $# -gt 0 ]] || exit 0
for form in dump -j latency; do
  for _ in 1 2 3 4 5; do
    measure md5sum "$1" | read -r reference _
    measure "$tools/shmtrace" -f "$1" "$form" | read -r seconds _ peak
    echo "$(calculate "$seconds / $reference") x md5sum, $peak MiB"
  done | median | sed "s/^/SPDK file, $form: /"
done
