#!/usr/bin/env bash
# Gives shmtrace, LTTng-UST, DPDK and uftrace the same work in turn, and prints the ratios.
# `scripts/install-deps.sh benchmark peers` installs them; configure the build again afterwards.
# Usage: run.sh [costs] [rates] [dumps] [recorder_effect] [example] [functions]      Default: all
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=benchmarks/common.sh
source "$here/../common.sh"
require time

iops() { number "the IOPS of $*" "$("$@" 2>&1 | grep -oP '[0-9]+(?= IOPS)' | tail -1)"; }

costs_of_events() {
  for work in 'integers 1' 'integers 2' 'string 1'; do
    read -r kind writers <<<"$work"
    peer_shmtrace "$kind" "$writers" | awk -v name="$kind, $writers writing" '{ print $1, name ": ns" }'
  done
  shmtrace clean &>/dev/null
}

costs_of_example() {
  local target=(storage_target --file-size 4M -n 200000 -e all)
  iops "${target[@]}" | awk '{ print 1e9 / $1, "example, tracing on: ns per I/O" }'
  iops shmtrace_record -q -f /dev/null -- "${target[@]}" | awk '{ print 1e9 / $1, "example, recorded: ns per I/O" }'
  shmtrace clean &>/dev/null
}

# The recorder's rate and the dump are compared in pipeline/.
if against_release; then
  rounds=9 compare_costs costs_of_events
  compare_costs costs_of_example
  conclude
  exit
fi

cd "$scratch"
export LTTNG_HOME=$scratch
session=shmtrace-peers-$$

tracers=(shmtrace)
if [[ -x $benchmarks/peer_lttng ]] && command -v lttng-sessiond babeltrace2 >/dev/null; then
  tracers+=(lttng)
  if ! lttng --no-sessiond list &>/dev/null; then
    lttng-sessiond --no-kernel --quiet &
    daemon=$!
    until lttng --no-sessiond list &>/dev/null; do kill -0 $daemon && sleep 0.1; done
    trap 'kill $daemon; wait $daemon; clean_up' EXIT
  fi
else
  echo 'LTTng-UST is not installed, so it is skipped'
fi
recorders=("${tracers[@]}")
if [[ -x $benchmarks/peer_dpdk ]]; then tracers+=(dpdk); else echo 'DPDK is not installed, so it is skipped'; fi

# Every tracer gets 16 MiB for each writer.
start_lttng() {
  lttng create "$session" "$@"
  lttng enable-channel -u -s "$session" --subbuf-size 1M --num-subbuf 16 ring
  lttng enable-event -u -s "$session" -c ring 'bench:*'
  lttng start "$session"
} >/dev/null

# record_TRACER paced|bursts EVENTS MILLIONS: writes TRACER.trace, and prints the writer's figure and the
# events lost.
record_shmtrace() {
  rm -f shmtrace.trace
  local figure kept
  figure=$("$tools/shmtrace_record" -q -f shmtrace.trace -- "$benchmarks/peer_shmtrace" "$@" 2>errors) ||
    fail "the recording failed: $(<errors)"
  "$tools/shmtrace" clean &>/dev/null
  kept=$(events_in shmtrace.trace)
  ((kept <= $2)) || fail "$2 events were written, but $kept recorded"
  echo "$figure $(($2 - kept))"
}

record_lttng() {
  rm -rf lttng.trace
  start_lttng --output "$scratch/lttng.trace"
  local figure lost
  figure=$("$benchmarks/peer_lttng" "$@")
  lttng stop "$session" &>/dev/null
  lost=$(number "LTTng's count of discarded events" "$(lttng list "$session" | grep -oP 'Discarded events: *\K[0-9]+')")
  lttng destroy "$session" &>/dev/null
  echo "$figure $lost"
}

# row LABEL FILE_SUFFIX COLUMN: each tracer's median, and its multiple of ours.
row() {
  local ours theirs
  printf '%-38s' "$1"
  for tracer in "${tracers[@]}"; do
    [[ -f $tracer.$2 ]] || continue
    theirs=$(cut -d' ' -f"$3" "$tracer.$2" | median)
    printf '%10s %-9s' "$theirs" "$([[ -z ${ours:-} ]] || echo "(x$(calculate "$theirs / $ours"))")"
    : "${ours:=$theirs}"
  done
  echo
}

peers_costs() {
  [[ ${recorders[*]} != *lttng ]] || start_lttng --snapshot --output "$scratch/unused"
  for work in 'integers 1' 'integers 2' 'string 1'; do
    read -r kind writers <<<"$work"
    for _ in {1..7}; do
      for tracer in "${tracers[@]}"; do "$benchmarks/peer_$tracer" "$kind" "$writers" >>"$tracer.$kind$writers"; done
      "$tools/shmtrace" clean >/dev/null
    done
    row "$kind, $writers writing: median ns" "$kind$writers" 1
    row "$kind, $writers writing: p99.9 ns" "$kind$writers" 2
  done
  [[ ${recorders[*]} != *lttng ]] || lttng destroy "$session" &>/dev/null
}

# Raises the rate of a two-second run until events are lost or the writer cannot keep the pace.
highest_rate() {
  local best=0 reached lost
  for millions in 2 4 5 6 8 10 12 14 16 18 20 22 25 28 32 36 40 50 60; do
    "record_$1" paced $((millions * 2000000)) $millions | read -r reached lost
    ((lost == 0)) || break
    best=$reached
    awk "BEGIN { exit $reached < 0.95 * $millions }" || break
  done
  [[ $best != 0 ]] || fail "$1 loses events even at the lowest rate"
  echo "$best"
}

peers_rates() {
  for _ in 1 2 3; do
    for tracer in "${recorders[@]}"; do highest_rate "$tracer" >>"$tracer.rate"; done
  done
  row 'recorded without loss, M events/s' rate 1
}

dump_shmtrace() { "$tools/shmtrace" -f shmtrace.trace; }
dump_lttng() { babeltrace2 lttng.trace; }

peers_dumps() {
  local events=5000000 lost lines
  for tracer in "${recorders[@]}"; do
    "record_$tracer" paced $events 2 | read -r _ lost
    lines=$("dump_$tracer" | wc -l)
    ((lost == 0 && lines >= events)) || fail "$tracer lost $lost of $events events, and prints $lines lines"
    calculate "$(du -sb "$tracer.trace" | cut -f1) / $events" >"$tracer.bytes"
  done
  row 'bytes per event' bytes 1

  for _ in 1 2 3; do
    measure "$tools/shmtrace" -f shmtrace.trace >>shmtrace.dump
    [[ ! -d lttng.trace ]] || measure babeltrace2 lttng.trace >>lttng.dump
  done
  row 'text of 5 M events, wall s' dump 1
  row 'text of 5 M events, CPU s' dump 2
  row 'text of 5 M events, MiB' dump 3
}

# A recorder that is behind skips blocks, and so disturbs the writer less. Only whole recordings count.
peers_recorder_effect() {
  local work=(bursts 4000000 8) alone recorded lost pairs=21
  : >effect
  for ((pair = 0; pair < pairs; pair++)); do
    alone=$("$benchmarks/peer_shmtrace" "${work[@]}")
    record_shmtrace "${work[@]}" | read -r recorded lost
    ((lost > 0)) || echo "$(calculate "100 * ($recorded / $alone - 1)") $alone $recorded" >>effect
  done
  (($(wc -l <effect) > pairs / 2)) || fail "most recordings at ${work[2]} million events a second lost events"
  median <effect | read -r percent alone recorded
  echo "a recorder slows the writer by $percent% (from $alone to $recorded ns)," \
    "in the $(wc -l <effect) of $pairs pairs that lost nothing"
}

peers_example() {
  local target=("$tools/storage_target" -t 2)
  for _ in {1..5}; do
    iops "${target[@]}" >>off.iops
    iops "${target[@]}" -e all >>on.iops
    iops "$tools/shmtrace_record" -q -f example.trace -- "${target[@]}" -e all >>recorded.iops
    "$tools/shmtrace" info -j -f example.trace | grep -oP '"lost":\K[0-9]+' >>example.lost
    "$tools/shmtrace" clean &>/dev/null
  done
  for state in off on recorded; do
    echo "example, tracing $state: $(median <$state.iops) IOPS," \
      "x$(calculate "$(median <$state.iops) / $(median <off.iops)")"
  done
  echo "its five recordings lost $(paste -s -d + example.lost) events"
}

peers_functions() { BUILD_DIR=$build "$here/../functions/run.sh"; }

(($# > 0)) || set -- costs rates dumps recorder_effect example functions
printf '%-38s' ''
printf '%10s          ' "${tracers[@]}"
echo
for part in "$@"; do "peers_$part"; done
