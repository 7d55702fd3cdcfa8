#!/usr/bin/env bash
# Prints the cost of a traced call beside two reads of the counter, uftrace and glibc's empty hooks.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"
program=$benchmarks/calls_benchmark
hooks=$build/lib/libshmtrace-functions.so

# One program meets both builds' hooks.
costs() {
  local hooks=$build/lib/libshmtrace-functions.so
  LD_PRELOAD=$hooks "$program" 10000000 | awk '{ print $1, "switched off: ns" }'
  LD_PRELOAD=$hooks SHMTRACE_FUNCTIONS=1 "$program" 3000000 | awk '{ print $1, "traced call: ns" }'
  shmtrace clean &>/dev/null
}

# The loader only warns of a library that it cannot preload, and then glibc's hooks would be timed.
"$tools/shmtrace_record" -q -f "$scratch/calls.trace" -- env LD_PRELOAD="$hooks" SHMTRACE_FUNCTIONS=1 "$program" 100 >/dev/null
(($(events_in "$scratch/calls.trace") >= 200)) || fail "$hooks does not trace the calls"

# Of one call, with its function and loop. The difference of two runs leaves out the start-up.
instructions() {
  local calls counts=()
  require valgrind
  for calls in 100000 300000; do
    counts+=("$(number 'a count of instructions' "$(
      LD_PRELOAD=$build/lib/libshmtrace-functions.so SHMTRACE_FUNCTIONS=1 SHMTRACE_CLOCK=counter \
        valgrind --tool=callgrind --toggle-collect=make_traced_calls --callgrind-out-file=/dev/null \
        "$program" "$calls" 2>&1 | awk '/Collected/ { print $NF }'
    )")")
  done
  calculate "(${counts[1]} - ${counts[0]}) / 200000"
}

if against_release; then
  echo "traced call: $(in_build new instructions) instructions, from $(in_build release instructions)"
  rounds=9 compare_costs costs
  conclude
  exit
fi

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

median <"$scratch/on" | read -r on two_reads
median <"$scratch/off" | read -r off _
median <"$scratch/glibc" | read -r glibc _
echo "traced call: $on ns, $(calculate "$on / $two_reads") x two counter reads ($two_reads ns)"
echo "traced call: $(instructions) instructions"
echo "switched off: $off ns, $(calculate "$off / $glibc") x glibc's empty hooks ($glibc ns)"
if [[ -f $scratch/uftrace ]]; then
  median <"$scratch/uftrace" | read -r uftrace _
  echo "traced call: $(calculate "$on / $uftrace") x uftrace ($uftrace ns)"
else
  echo "uftrace is not installed, so it is skipped"
fi
