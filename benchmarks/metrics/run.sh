#!/usr/bin/env bash
# Runs `shmtrace metrics` on one core beside writers on another. Prints how many events it handles in a second of
# CPU time, what it takes at rest, and its memory through restarts of the application.
# Usage: run.sh [MILLION_EVENTS_PER_SECOND [RESTARTS]]
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

start_metrics() {
  : >"$scratch/log"
  taskset -c 1 "$tools/shmtrace" metrics -s paced --listen 0 -t 5m 2>"$scratch/log" &
  metrics=$!
  until port=$(grep -oP '127\.0\.0\.1:\K[0-9]+' "$scratch/log"); do
    kill -0 $metrics
    sleep 0.01
  done
}
stop_metrics() { kill $metrics && wait $metrics; }

value_of() {
  { printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3 && cat <&3; } 3<>"/dev/tcp/127.0.0.1/$port" |
    awk -v name="shmtrace_$1{" 'index($0, name) == 1 { printf "%.0f", $NF }'
}

# Waits until it has accounted for that many events, and sets $events and $lost.
await_events() {
  for _ in {1..100}; do
    events=$(value_of events_total) lost=$(value_of events_lost_total)
    ((events + lost != $1)) || return 0
    sleep 0.1
  done
  fail "$1 events were written, but $events were read and $lost lost"
}

cpu_seconds() { awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hz }' "/proc/$metrics/stat"; }
resident_kib() { awk '$1 == "VmRSS:" { print $2 }' "/proc/$metrics/status"; }

start_metrics
taskset -c 0 "$benchmarks/paced_target" "${1:-10}" 5 | tee "$scratch/target"
read -r _ written _ <"$scratch/target"
await_events "$written"
echo "read $events events and lost $lost: $(calculate "$events / $(cpu_seconds) / 1e6") million per second of CPU time"

taskset -c 0 "$benchmarks/paced_target" 1 1 >/dev/null &
resting=$!
sleep 0.5
kill -STOP $resting
sleep 1.5
before=$(cpu_seconds) running=$(value_of processes)
sleep 15
echo "at rest, with $running process and a scrape in 15 s: $(calculate "($(cpu_seconds) - $before) / 15 * 100")% of a core"
kill -CONT $resting && wait $resting
stop_metrics

start_metrics
all=0
for ((run = 1; run <= ${2:-1000}; run++)); do
  SHMTRACE_RING_SIZE=256k taskset -c 0 "$benchmarks/paced_target" 1 0.002 | read -r _ written _
  ((all += written))
  ((run % (${2:-1000} / 5) == 0)) || continue
  await_events $all
  "$tools/shmtrace" clean &>/dev/null
  echo "after $run restarts: $(resident_kib) KiB, $(find "/proc/$metrics/fd" -mindepth 1 | wc -l) files, $lost events lost"
done
stop_metrics
