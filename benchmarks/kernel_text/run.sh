#!/usr/bin/env bash
# Prints the speed and memory of reading ftrace text, at two lengths.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time

# The default events of --kernel, on four CPUs.
write_text() {
  awk -v lines="$1" 'BEGIN {
    split("local_timer_entry: vector=236|local_timer_exit: vector=236|" \
      "softirq_entry: vec=1 [action=TIMER]|softirq_exit: vec=1 [action=TIMER]|" \
      "irq_handler_entry: irq=27 name=nvme0q1|irq_handler_exit: irq=27 ret=handled|" \
      "nmi_handler: perf_event_nmi_handler() delta_ns: 1640 handled: 1|" \
      "sched_switch: prev_comm=poller_1 prev_pid=812 prev_prio=120 prev_state=R+ ==> " \
      "next_comm=log flusher next_pid=97 next_prio=120", bodies, "|")
    for (i = 0; i < lines; i++)
      printf "%16s-%-7d [%03d] d.h1. %12.6f: %s\n", "poller_1", 812, int(i / 8) % 4, 100 + i / 1e5, bodies[i % 8 + 1]
  }'
}

if against_release; then
  write_text 1000000 >"$scratch/text"
  in_both_builds require_events 1000000 "$scratch/text"
  rounds=7 compare_command '1 M lines' shmtrace info -f "$scratch/text"
  conclude
  exit
fi

for lines in 1000000 10000000; do
  write_text $lines >"$scratch/text"
  require_events $lines "$scratch/text"
  for _ in 1 2 3; do measure "$tools/shmtrace" info -f "$scratch/text"; done | median | read -r seconds _ peak
  echo "$lines lines: $(calculate "$lines / $seconds / 1e6") M lines/s, $peak MiB"
done
