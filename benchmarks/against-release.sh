#!/usr/bin/env bash
# Runs the benchmarks in this build and in release 1.0.0 by turns, and prints the ratios. The status is 1
# if any is more than 5% slower here, or cannot be measured.
# Usage: benchmarks/against-release.sh [BENCHMARK...]      Default: all, in about three minutes
set -euo pipefail
here=$(realpath "$(dirname "$0")")
SHMTRACE_RELEASE_BUILD=$("$here/../scripts/build-release.sh")
export SHMTRACE_RELEASE_BUILD
(($# > 0)) || set -- tracepoint functions peers pipeline recorder kernel_text watch follow

failed=()
for name in "$@"; do
  echo "== $name (at $SECONDS s)"
  "$here/$name/run.sh" --against-release || failed+=("$name")
done
if ((${#failed[@]} > 0)); then
  echo "Slower or not measured: ${failed[*]} (after $SECONDS s)"
  exit 1
fi
echo "None is more than 5% slower (after $SECONDS s)"
