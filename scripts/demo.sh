#!/usr/bin/env bash
# Installs what is missing, builds, records the example with a fault planted in it, and finds the fault.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

scripts/install-deps.sh build
[[ -f $build/CMakeCache.txt ]] || export CMAKE_OPTIONS="-DBUILD_TESTING=OFF ${CMAKE_OPTIONS:-}"
scripts/build.sh installable storage_target

PATH=$(realpath "$build/bin"):$PATH
SHMTRACE_DIR=$(mktemp -d -p /dev/shm)
export SHMTRACE_DIR
trap 'rm -rf "$SHMTRACE_DIR"' EXIT
mkdir -p "$build/demo"
cd "$build/demo"
rm -f run.trace run.html

show() {
  printf '\n# %s\n$ %s\n' "$1" "${*:2}"
  "${@:2}"
}

show 'Record a storage target. Reads from one small stretch of its disk take 50 ms.' \
  shmtrace_record -f run.trace -- storage_target -e 0xFFFF -n 100000 --slow device --slow-by 50ms --slow-lbas 60000-60500
show 'One I/O across its three layers' shmtrace -f run.trace --id r1000
show 'Where the time goes' shmtrace latency -f run.trace
show "A page for a colleague: $build/demo/run.html" shmtrace report -f run.trace -o run.html
show 'Why the slowest were slow, from the trace alone' shmtrace why -f run.trace
