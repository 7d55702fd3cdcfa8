#!/usr/bin/env bash
# Installs Java and PySpark, builds, and tests the Spark data source on a cluster of two executors on loopback.
# Usage: scripts/test-spark.sh [PYTEST_ARGUMENTS...]     It builds in $BUILD_DIR (default: build).
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh build test spark
scripts/build.sh shmtrace shmtrace_record storage_target
SHMTRACE_PYTHON=${SHMTRACE_SPARK_PYTHON:-$(test/python/fetch-python.sh spark)}
export SHMTRACE_PYTHON
test/python/run.sh "${BUILD_DIR:-build}" tests/test_spark.py "$@"
