#!/usr/bin/env bash
# Checks formatting and runs the linters, on the given files or on all of them.
# Usage: scripts/lint.sh [FILE...]     clang-tidy needs a configured $BUILD_DIR (default: build).
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

files=("$@")
if ((${#files[@]} == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi

# Runs the command on those of the files that match the pattern, if there are any.
on_matching() {
  local pattern=$1
  shift
  printf '%s\n' "${files[@]}" | { grep -E "$pattern" || true; } | xargs -r -d '\n' "$@"
}

on_matching '\.(c|h|cpp|hpp)$' clang-format --dry-run -Werror
on_matching '\.sh$|^\.ci/run$|\.bash$' shellcheck -x

# A file that the build does not compile borrows the flags of its nearest neighbour.
on_matching '\.(c|cpp)$' -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" \
  --extra-arg=-Wno-unknown-warning-option 2>&1 |
  { grep -vE '^[0-9]+ warnings? generated\.$' || true; }
