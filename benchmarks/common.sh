# shellcheck shell=bash
# What the benchmark scripts share. They measure the Release build in $BUILD_DIR (default: build).

build=$(realpath "${BUILD_DIR:-$(dirname "${BASH_SOURCE[0]}")/../build}")
export tools=$build/bin benchmarks=$build/benchmarks/bin

scratch=$(mktemp -d)
SHMTRACE_DIR=$(mktemp -d -p /dev/shm)
export scratch SHMTRACE_DIR
clean_up() { rm -rf "$scratch" "$SHMTRACE_DIR"; }
trap clean_up EXIT

require() {
  command -v "$1" >/dev/null || {
    echo "$1 is not installed; scripts/install-deps.sh benchmark installs it" >&2
    exit 1
  }
}

calculate() { awk "BEGIN { printf \"%.2f\", $1 }"; }

# Prints the wall seconds and the peak resident MiB of a command, whose output is discarded.
measure() {
  local start=$EPOCHREALTIME
  command time -f %M -o "$scratch/peak" "$@" >/dev/null
  awk -v from="$start" -v to="$EPOCHREALTIME" 'END { printf "%.4f %.1f\n", to - from, $1 / 1024 }' "$scratch/peak"
}

# Prints the line of standard input whose first column is the median.
median() { sort -g | awk '{ lines[NR] = $0 } END { print lines[int((NR + 1) / 2)] }'; }

# Prints the nanoseconds of one turn of the floor loop.
floor_ns() {
  "$benchmarks/tracepoint_benchmark" --benchmark_filter=floor | awk '$1 == "floor" { print $2 }'
}
