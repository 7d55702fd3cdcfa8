#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
# Usage: scripts/test.sh [CTEST_ARGUMENTS...]     It builds in $BUILD_DIR (default: build).
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

scripts/install-deps.sh build test
read -ra options <<<"${CMAKE_OPTIONS:-}"
[[ -f $build/CMakeCache.txt ]] || options+=(-G Ninja)
cmake -S . -B "$build" -DBUILD_TESTING=ON "${options[@]}" >/dev/null
cmake --build "$build" --parallel "$(nproc)"
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
