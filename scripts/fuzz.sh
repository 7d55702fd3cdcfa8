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

scripts/install-deps.sh build test sanitize
cmake -S . -B $build -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only' -DSHMTRACE_FUZZ=ON \
  -DSHMTRACE_SANITIZE=address,undefined,fuzzer-no-link >/dev/null
cmake --build $build --target fuzzer

# The entropic schedule would spend most of the time on its own counts, with this much coverage.
status=0
for target in "$@"; do
  mkdir -p "$build/corpus/$target" $build/findings
  tar -xf "test/fuzz/corpus/$target.tar.zst" -C "$build/corpus/$target"
  SHMTRACE_FUZZ_TARGET=$target $build/bin/fuzzer "$build/corpus/$target" -max_total_time="$seconds" \
    -entropic=0 -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=512 -artifact_prefix="$build/findings/$target-" \
    >"$build/$target.log" 2>&1 || status=1
  echo "$target: $(grep -E '^Done |^SUMMARY|Test unit written' "$build/$target.log")"
done
exit $status
