#!/usr/bin/env bash
# Cross-compiles the library and the tools for AArch64 on Debian, and runs the core tests under
# qemu-user. Those include reading the files that x86-64 wrote.
# Usage: scripts/test-aarch64.sh [CTEST_ARGUMENTS...]
set -euo pipefail
cd "$(dirname "$0")/.."
build=$PWD/build-aarch64
root=$build/sysroot
suites=(compatibility filter model recording ring segment)

# Unpacked here instead of installed, so that the machine's own packages stay as they are.
make_sysroot() {
  local state=$build/apt
  mkdir -p "$state"/{lists,archives}/partial
  : >"$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Dir::State="$state"
    -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)")
  mapfile -t libraries < <(scripts/install-deps.sh --list build test | grep -e '-dev$' | grep -v dpkg)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${libraries[@]}" >/dev/null
  for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$root.new"; done
  find "$root.new" -type l -lname '/*' | while read -r link; do
    ln -sfn "$root$(readlink "$link")" "$link"
  done
  mv "$root.new" "$root"
}

# Tests start the tools as programs, so each becomes a script that starts it under the emulator.
wrap_programs() {
  for program in "$build"/bin/* "$build"/test/bin/*; do
    [[ $program != *.aarch64 && $(head -c 4 "$program") == ?ELF ]] || continue
    mv "$program" "$program.aarch64"
    printf '#!/bin/bash\nexec qemu-aarch64 -L %q -0 %q %q "$@"\n' "$root" "$program" "$program.aarch64" >"$program"
    chmod +x "$program"
  done
}

scripts/install-deps.sh build cross
[[ -d $root ]] || make_sysroot
export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig
BUILD_DIR=$build CMAKE_OPTIONS="--toolchain $PWD/cmake/aarch64.cmake -DCMAKE_SYSROOT=$root -DSHMTRACE_WERROR=ON ${CMAKE_OPTIONS:-}" \
  scripts/build.sh "${suites[@]/%/_test}"
wrap_programs
# Under the emulator posix_spawn() cannot report a missing program, which one test expects.
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error \
  -L "^($(IFS='|' && echo "${suites[*]}"))$" -E RunsACommandThroughAWrapper "$@"
