#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
# Usage: scripts/test.sh [CTEST_ARGUMENTS...]     It builds in $BUILD_DIR (default: build).
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh build test
# The tests that need one of these two say that they skip without it.
SHMTRACE_PYTHON=${SHMTRACE_PYTHON:-$(test/python/fetch-python.sh || true)}
SHMTRACE_PROMETHEUS_DIR=${SHMTRACE_PROMETHEUS_DIR:-$(test/output/prometheus/fetch-prometheus.sh || true)}
export SHMTRACE_PYTHON SHMTRACE_PROMETHEUS_DIR
CMAKE_OPTIONS="-DBUILD_TESTING=ON -DSHMTRACE_PRECOMPILE=ON ${CMAKE_OPTIONS:-}" scripts/build.sh
ctest --test-dir "${BUILD_DIR:-build}" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
