#!/usr/bin/env bash
# Builds release 1.0.0 out of git's history, for comparisons, and prints the folder of its build.
# $SHMTRACE_RELEASE_BUILD names such a build that exists already.
set -euo pipefail
commit=c456172

if [[ -n ${SHMTRACE_RELEASE_BUILD:-} ]]; then
  [[ -x $SHMTRACE_RELEASE_BUILD/bin/shmtrace ]] || {
    echo "$0: SHMTRACE_RELEASE_BUILD is $SHMTRACE_RELEASE_BUILD, which holds no bin/shmtrace" >&2
    exit 1
  }
  exec realpath "$SHMTRACE_RELEASE_BUILD"
fi

cd "$(dirname "$0")/.."
source=$PWD/build-$commit
if [[ ! -d $source ]]; then
  git cat-file -e "$commit^{commit}" 2>/dev/null || {
    echo "$0: commit $commit is not in this clone; \`git fetch --unshallow\` brings it" >&2
    exit 1
  }
  rm -rf "$source.new"
  mkdir "$source.new"
  git archive $commit | tar -x -C "$source.new"
  mv "$source.new" "$source"
fi

# Its tests are left out, but the benchmarks are configured only with them.
"$source/scripts/install-deps.sh" build test
BUILD_DIR=build CMAKE_OPTIONS=-DBUILD_TESTING=ON "$source/scripts/build.sh" \
  shmtrace shmtrace_record examples/all benchmarks/all >&2
echo "$source/build"
