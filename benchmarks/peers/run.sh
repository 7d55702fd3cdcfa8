#!/usr/bin/env bash
# Gives shmtrace, LTTng-UST, DPDK and uftrace the same work in turn, and prints the ratios.
# `scripts/install-deps.sh benchmark peers` installs them; configure the build again afterwards.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=benchmarks/common.sh
source "$here/../common.sh"
require time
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

# record_TRACER EVENTS MILLIONS: writes TRACER.trace, and prints the rate reached and the events lost.
record_shmtrace() {
  rm -f shmtrace.trace
  local rate
  rate=$("$tools/shmtrace_record" -q -f shmtrace.trace -- "$benchmarks/peer_shmtrace" paced "$@" 2>/dev/null)
  "$tools/shmtrace" clean >/dev/null
  echo "$rate $("$tools/shmtrace" info -j -f shmtrace.trace | grep -oP '"lost":\K[0-9]+')"
}

record_lttng() {
  rm -rf lttng.trace
  start_lttng --output "$scratch/lttng.trace"
  local rate
  rate=$("$benchmarks/peer_lttng" paced "$@")
  lttng stop "$session" &>/dev/null
  echo "$rate $(lttng list "$session" | grep -oP 'Discarded events: *\K[0-9]+')"
  lttng destroy "$session" &>/dev/null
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

compare_costs() {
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
    read -r reached lost < <("record_$1" $((millions * 2000000)) $millions)
    ((lost == 0)) || break
    best=$reached
    awk "BEGIN { exit $reached < 0.95 * $millions }" || break
  done
  echo "$best"
}

compare_recorders() {
  local events=5000000 lost
  for _ in 1 2 3; do
    for tracer in "${recorders[@]}"; do highest_rate "$tracer" >>"$tracer.rate"; done
  done
  row 'recorded without loss, M events/s' rate 1

  for tracer in "${recorders[@]}"; do
    read -r _ lost < <("record_$tracer" $events 2)
    printf '%s\n' "$(calculate "$(du -sb "$tracer.trace" | cut -f1) / ($events - $lost)")" >"$tracer.bytes"
  done
  row 'bytes per event' bytes 1

  for _ in 1 2 3; do
    measure "$tools/shmtrace" -f shmtrace.trace >>shmtrace.dump
    [[ ! -d lttng.trace ]] || measure babeltrace2 lttng.trace >>lttng.dump
  done
  row 'text of 5 M events, s' dump 1
  row 'text of 5 M events, MiB' dump 2
}

compare_example() {
  local target=("$tools/storage_target" -t 2)
  iops() { "$@" 2>/dev/null | grep -oP '[0-9]+(?= IOPS)' | tail -1; }
  for _ in {1..5}; do
    iops "${target[@]}" >>off.iops
    iops "${target[@]}" -e all >>on.iops
    iops "$tools/shmtrace_record" -q -f /dev/null -- "${target[@]}" -e all >>recorded.iops
    "$tools/shmtrace" clean >/dev/null
  done
  for state in off on recorded; do
    echo "example, tracing $state: $(median <$state.iops) IOPS," \
      "x$(calculate "$(median <$state.iops) / $(median <off.iops)")"
  done
}

printf '%-38s' ''
printf '%10s          ' "${tracers[@]}"
echo
compare_costs
compare_recorders
compare_example
BUILD_DIR=$build "$here/../functions/run.sh"
