#!/usr/bin/env bash
# Kills and pauses writers, recorders and controllers at random, and checks every event and count.
# Usage: scripts/soak.sh [FAULTS [SEED]]      Default: 1000 faults, and a random seed
set -euo pipefail
cd "$(dirname "$0")/.."
export SHMTRACE_SOAK_FAULTS=${1:-1000} SHMTRACE_SOAK_SEED=${2:-$RANDOM}

scripts/install-deps.sh build test
CMAKE_OPTIONS="-DBUILD_TESTING=ON ${CMAKE_OPTIONS:-}" scripts/build.sh soak_test
echo "seed $SHMTRACE_SOAK_SEED"
"${BUILD_DIR:-build}/test/bin/soak_test"
