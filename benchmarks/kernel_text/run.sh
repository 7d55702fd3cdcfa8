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

for lines in 1000000 10000000; do
  write_text $lines >"$scratch/text"
  read -r seconds peak < <(for _ in 1 2 3; do measure "$tools/shmtrace" info -f "$scratch/text"; done | median)
  echo "$lines lines: $(calculate "$lines / $seconds / 1e6") M lines/s, $peak MiB"
done
