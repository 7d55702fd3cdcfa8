#!/usr/bin/env bash
# Prints the cost of a traced call beside two reads of the counter, uftrace and glibc's empty hooks.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
program=$benchmarks/calls_benchmark
hooks=$build/lib/libshmtrace-functions.so

for _ in {1..11}; do
  "$program" 50000000 >>"$scratch/glibc"
  LD_PRELOAD=$hooks "$program" 50000000 >>"$scratch/off"
  LD_PRELOAD=$hooks SHMTRACE_FUNCTIONS=1 "$program" 5000000 >>"$scratch/on"
  "$tools/shmtrace" clean >/dev/null 2>&1
  if command -v uftrace >/dev/null; then
    uftrace record --no-libcall --no-event -d "$scratch/data" "$program" 2000000 >>"$scratch/uftrace"
    rm -r "$scratch/data"
  fi
done

read -r on two_reads < <(median <"$scratch/on")
read -r off _ < <(median <"$scratch/off")
read -r glibc _ < <(median <"$scratch/glibc")
echo "traced call: $on ns, $(calculate "$on / $two_reads") x two counter reads ($two_reads ns)"
echo "switched off: $off ns, $(calculate "$off / $glibc") x glibc's empty hooks ($glibc ns)"
if [[ -f $scratch/uftrace ]]; then
  read -r uftrace _ < <(median <"$scratch/uftrace")
  echo "traced call: $(calculate "$on / $uftrace") x uftrace ($uftrace ns)"
else
  echo "uftrace is not installed, so it is skipped"
fi
