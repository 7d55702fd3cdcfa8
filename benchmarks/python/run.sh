#!/usr/bin/env bash
# Loads the example's objects into Python, and compares DuckDB's percentiles over Parquet with `latency`.
# Usage: run.sh [REQUESTS]
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

python=${SHMTRACE_PYTHON:-$("$root/test/python/fetch-python.sh")}
"$tools/shmtrace_record" -q -f "$scratch/run.trace" -e all -- "$tools/storage_target" -n "${1:-1000000}" &>/dev/null
export PYTHONPATH=$root/python/src
in_build new "$python" -B "$root/benchmarks/python/load.py" "$scratch/run.trace" "$scratch"
