#!/usr/bin/env bash
# Runs fuzzers under ASan and UBSan, starting from test/fuzz/corpus. What they learn and find goes to
# build-fuzz/corpus and build-fuzz/findings.
# Usage: scripts/fuzz.sh [SECONDS_EACH [TARGET...]]      Default: 600 seconds for every target
set -euo pipefail
cd "$(dirname "$0")/.."
build='build-fuzz'
seconds=${1:-600}
shift || true
(($# > 0)) || mapfile -t all < <(basename -s .tar.zst test/fuzz/corpus/*.tar.zst)
(($# > 0)) || set -- "${all[@]}"

# Only edges guide it. To trace comparisons too would trace each of UBSan's, at a fifth of the time.
flags="-O2 -gline-tables-only -fsanitize-coverage=inline-8bit-counters,pc-table"
flags+=" -fsanitize-coverage-ignorelist=$PWD/test/fuzz/uncovered.txt"
scripts/install-deps.sh build test sanitize
cmake -S . -B $build -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags" \
  -DSHMTRACE_FUZZ=ON -DSHMTRACE_SANITIZE=address,undefined >/dev/null
cmake --build $build --target fuzzer

# Freed memory is soon used again, so that runs do not wait for fresh pages. A finding shows where its
# memory was allocated when it is repeated without these options.
export ASAN_OPTIONS=quarantine_size_mb=8:malloc_context_size=0:allocator_release_to_os_interval_ms=-1
export TMPDIR=/dev/shm TIMEFORMAT='%U %S'
cpu=$(grep -oP '^Cpus_allowed_list:\s*\K[0-9]+' /proc/self/status)

status=0
for target in "$@"; do
  log=$build/$target.log
  mkdir -p "$build/corpus/$target" $build/findings
  tar -xf "test/fuzz/corpus/$target.tar.zst" -C "$build/corpus/$target"
  # On one processor a dump starts no second thread. The entropic schedule would spend most of the
  # time on its own counts, with this much coverage. Leaks are still found at the end.
  { time SHMTRACE_FUZZ_TARGET=$target taskset -c "$cpu" $build/bin/fuzzer "$build/corpus/$target" \
    -max_total_time="$seconds" -entropic=0 -detect_leaks=0 -reload=0 -timeout=10 -rss_limit_mb=2048 \
    -malloc_limit_mb=512 -artifact_prefix="$build/findings/$target-" &>"$log"; } 2>"$log.cpu" || status=1
  grep -E '^SUMMARY|Test unit written' "$log" | sed "s/^/$target: /" || true
  awk -v target="$target" 'NR == 1 { cpu = $1 + $2 }
    /^Done / { printf "%s: %d runs in %.0f CPU seconds, %.0f a second\n", target, $2, cpu, $2 / cpu }' "$log.cpu" "$log"
done
exit $status
