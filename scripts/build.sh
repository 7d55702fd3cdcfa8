#!/usr/bin/env bash
# Configures and builds in $BUILD_DIR (default: build), with the options in $CMAKE_OPTIONS.
# Usage: scripts/build.sh [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

# Each target is compiled as one file, which takes a third of the time.
[[ -f $build/CMakeCache.txt ]] || first=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
read -ra options <<<"${CMAKE_OPTIONS:-}"
cmake -S . -B "$build" "${first[@]}" "${options[@]}" >/dev/null
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
