#!/usr/bin/env bash
# Prints how long a dump of a trace.dat takes, beside `trace-cmd report` of the same file.
# Usage: run.sh [TRACE.DAT...]      The default is 600,000 made-up events, in each version of the format.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
require time
require trace-cmd

if (($# == 0)); then
  "$root/test/formats/ftrace/text/make_dat.py" "$scratch/6.dat" --requests 100000
  trace-cmd convert -i "$scratch/6.dat" -o "$scratch/7.dat" --file-version 7 --compression zstd >/dev/null
  set -- "$scratch/6.dat" "$scratch/7.dat"
fi

for file in "$@"; do
  events=$(trace-cmd report -i "$file" | grep -cE -- '-[0-9]+ +\[[0-9]+\]')
  require_events "$events" "$file"
  for _ in 1 2 3 4 5; do
    measure "$tools/shmtrace" -f "$file" | read -r ours our_cpu peak
    measure trace-cmd report -t -i "$file" | read -r theirs their_cpu _
    echo "$(calculate "$ours / $theirs") $(calculate "$our_cpu / $their_cpu") $ours $theirs $peak"
  done | median | read -r ratio cpu_ratio ours theirs peak
  echo "${file##*/}, $events events: $ours s against $theirs s; $ratio of trace-cmd's time, $cpu_ratio of its CPU time, $peak MiB"
done
