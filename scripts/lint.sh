#!/usr/bin/env bash
# Checks formatting and runs the linters, in the given directories or everywhere.
# Usage: scripts/lint.sh [--quick|--tidy] [DIRECTORY...]      --quick is all but clang-tidy, in seconds.
set -euo pipefail
cd "$(dirname "$0")/.."
build='build-lint'
part=
[[ ${1:-} != --quick && ${1:-} != --tidy ]] || { part=$1 && shift; }
(($# > 0)) || set -- ''

directories=("${@%/}")
files=$(git ls-files --cached --others --exclude-standard -- "${directories[@]/#/./}")
[[ -n $files ]] || {
  echo "$0: git knows no file in $*" >&2
  exit 2
}
files_matching() { grep -E "$1" <<<"$files" || true; }

quick_checks() {
  files_matching '\.(c|h|cpp|hpp)$' | xargs -r -d '\n' -P "$(nproc)" -n 100 clang-format --dry-run -Werror
  files_matching '\.(sh|bash)$|^\.ci/run$' | xargs -r -d '\n' shellcheck -x
  scripts/check-rules.py

  # Debian 12 has no ruff.
  PATH=$PATH:$PWD/$build/ruff/bin
  command -v ruff >/dev/null || micromamba create -q -y -p "$PWD/$build/ruff" -c conda-forge ruff
  files_matching '\.py$' | xargs -r -d '\n' ruff check --quiet
  files_matching '\.py$' | sed -E '\%(^|/)tests?/%d' | xargs -r -d '\n' mypy --strict --no-error-summary
}

unit_of() {
  printf '%s\n' "${units[@]}" | grep -xF "$PWD/$1" || grep -lF "#include \"$PWD/$1\"" "${units[@]}" || {
    echo "$1 is in no target, so it cannot be checked; scripts/install-deps.sh lint may help" >&2
    return 1
  }
}

# Most of its time goes into system headers, so it reads each target as one file.
tidy() {
  cmake -S . -B "$build" -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 >/dev/null
  mapfile -t units < <(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$build/compile_commands.json" | sort -u)
  files_matching '\.(c|cpp)$' | while read -r file; do unit_of "$file"; done | sort -u |
    xargs -r -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" \
      --extra-arg=-Wno-unknown-warning-option 2>&1 | sed -E '/^[0-9]+ warnings? generated\.$/d'
}

[[ $part == --tidy ]] || quick_checks
[[ $part == --quick ]] || tidy
