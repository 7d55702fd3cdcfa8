#!/usr/bin/env bash
# Makes a Python with pyarrow, pandas, DuckDB and pytest from conda-forge, and prints its path. With `spark`,
# it has PySpark in place of DuckDB.
#
#   SHMTRACE_PYTHON=$(test/python/fetch-python.sh) ctest -L python
set -euo pipefail

name=${1:-tables}
packages=(python=3.12 pyarrow pandas pytest)
if [[ $name == spark ]]; then packages+=('pyspark>=4'); else packages+=(python-duckdb pip 'setuptools>=70.1'); fi

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/shmtrace/python-$name
if [[ ! -f $prefix/complete ]]; then
  command -v micromamba >/dev/null || {
    echo "fetch-python.sh: micromamba is not installed; set SHMTRACE_PYTHON to a Python that has ${packages[*]:1}" >&2
    exit 1
  }
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" -c conda-forge "${packages[@]}" >&2
  touch "$prefix/complete"
fi
echo "$prefix/bin/python"
