#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
# Usage: scripts/test.sh [CTEST_ARGUMENTS...]     It builds in $BUILD_DIR (default: build).
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh build test
CMAKE_OPTIONS="-DBUILD_TESTING=ON -DSHMTRACE_PRECOMPILE=ON ${CMAKE_OPTIONS:-}" scripts/build.sh
ctest --test-dir "${BUILD_DIR:-build}" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
