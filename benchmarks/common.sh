# shellcheck shell=bash
# What the benchmark scripts share. They measure the Release build in $BUILD_DIR (default: build).
# With --against-release as its first argument, a script measures release 1.0.0 too, and prints ratios.

shopt -s inherit_errexit lastpipe
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

use_build() {
  build=$1
  export tools=$build/bin benchmarks=$build/benchmarks/bin
}
new_build=$(realpath "${BUILD_DIR:-$root/build}")
use_build "$new_build"

release_build=
if [[ ${1:-} == --against-release ]]; then
  shift
  release_build=$("$root/scripts/build-release.sh")
fi
against_release() { [[ -n $release_build ]]; }

scratch=$(mktemp -d)
segments=$(mktemp -d -p /dev/shm)
export scratch SHMTRACE_DIR=$segments
clean_up() { rm -rf "$scratch" "$segments"; }
trap clean_up EXIT

fail() {
  echo "$0: $*" >&2
  exit 1
}

require() {
  type -P "$1" >/dev/null || fail "$1 is not installed; scripts/install-deps.sh benchmark installs it"
}

# Prints its second argument, which must be a number: a figure that is missing must not pass for 0.
number() {
  [[ $2 =~ ^[0-9]+(\.[0-9]+)?$ ]] || fail "$1 is \"$2\", and no number"
  echo "$2"
}

# Prints how many events a trace holds.
events_in() {
  "$tools/shmtrace" info -j -f "$1" | grep -oP '"kept":\K[0-9]+' | awk '{ sum += $1 } END { printf "%.0f\n", sum }' ||
    fail "cannot count the events of $1"
}

# require_events COUNT TRACE: a rate is true only if all the events that it is divided into are there.
require_events() {
  local events
  events=$(events_in "$2")
  ((events == $1)) || fail "$2 holds $events events instead of $1"
}

calculate() { awk "BEGIN { printf \"%.2f\", $1 }"; }

# Prints the wall seconds, the CPU seconds and the peak resident MiB of a command, whose output is discarded.
measure() {
  local TIMEFORMAT='%3U %3S' start=$EPOCHREALTIME
  { time command time -f %M -o "$scratch/peak" "$@" >/dev/null 2>"$scratch/errors"; } 2>"$scratch/cpu" ||
    fail "$* failed: $(cat "$scratch/errors")"
  awk -v from="$start" -v to="$EPOCHREALTIME" -v peak="$(<"$scratch/peak")" \
    '{ printf "%.4f %.3f %.1f\n", to - from, $1 + $2, peak / 1024 }' "$scratch/cpu"
}

# Prints the line of standard input whose first column is the median.
median() { sort -g | awk '{ lines[NR] = $0 } END { if (NR == 0) exit 1; print lines[int((NR + 1) / 2)] }'; }

# Prints the nanoseconds of one turn of the floor loop.
floor_ns() {
  number 'the floor' "$("$benchmarks/tracepoint_benchmark" --benchmark_filter=floor | awk '$1 == "floor" { print $2 }')"
}

# in_build new|release COMMAND...: runs it with that build's programs first in the path and in $tools and
# $benchmarks, and with a working directory and a SHMTRACE_DIR that are that build's own.
in_build() (
  folder=${1}_build
  use_build "${!folder}"
  PATH=$tools:$benchmarks:$PATH
  SHMTRACE_DIR=$segments/$1
  mkdir -p "$scratch/$1" "$SHMTRACE_DIR"
  cd "$scratch/$1" || exit
  "${@:2}"
)

in_both_builds() {
  in_build release "$@"
  in_build new "$@"
}

# compare_costs COMMAND...: runs it in both builds by turns, and prints the median of each cost with the
# median of its ratios. COMMAND prints lines of "VALUE NAME", where less is better. A NAME in
# parentheses is only shown; any other is marked SLOWER beyond 5%, and fails `conclude`.
# $rounds is how many pairs it runs (5). A marked cost gets as many again, and all of them count.
compare_costs() {
  local round order=(release new) side
  : >"$scratch/costs"
  for _ in first again; do
    for ((round = 0; round < ${rounds:-5}; round++)); do
      for side in "${order[@]}"; do in_build "$side" "$@" | sed "s/^/$side /" >>"$scratch/costs"; done
      order=("${order[1]}" "${order[0]}")
    done
    awk -f "$root/benchmarks/ratios.awk" "$scratch/costs" >"$scratch/ratios"
    grep -q 'SLOWER$' "$scratch/ratios" || break
  done
  tee -a "$scratch/compared" <"$scratch/ratios"
}

costs_of_command() {
  local wall cpu peak
  measure "${@:2}" | read -r wall cpu peak
  printf '%s\n' "$wall $1: wall s" "$cpu ($1: CPU s)" "$peak ($1: peak MiB)"
}

# compare_command LABEL PROGRAM [ARGUMENT...]: its wall time, CPU time and peak memory in both builds.
compare_command() { compare_costs costs_of_command "$@"; }

# Fails if a comparison was marked.
conclude() {
  [[ -s $scratch/compared ]] || fail 'nothing was compared'
  ! grep -q 'SLOWER$' "$scratch/compared"
}
