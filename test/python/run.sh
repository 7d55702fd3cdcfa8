#!/usr/bin/env bash
# Runs pytest in $SHMTRACE_PYTHON on the tools of a build. Status 77 is a skip.
# Usage: run.sh BUILD_DIRECTORY PYTEST_ARGUMENTS...
set -euo pipefail

if [[ -z ${SHMTRACE_PYTHON:-} ]]; then
  echo 'SHMTRACE_PYTHON is not set; test/python/fetch-python.sh makes one'
  exit 77
fi
SHMTRACE_BUILD=$(realpath "$1")
export SHMTRACE_BUILD PYTHONDONTWRITEBYTECODE=1
cd "$(dirname "$0")/../../python"
exec "$SHMTRACE_PYTHON" -m pytest -q -rs -p no:cacheprovider "${@:2}"
