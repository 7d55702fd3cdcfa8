#!/usr/bin/env bash
# Builds with the oldest and the newest toolchain that the project supports, each source file by itself
# and with warnings as errors, and runs the demo there. What Debian lacks comes from conda-forge, through
# micromamba. With CMAKE_OPTIONS=-DBUILD_TESTING=ON it compiles the tests and benchmarks too.
# Usage: scripts/build-toolchains.sh [oldest] [newest]      Default: both
set -euo pipefail
cd "$(dirname "$0")/.."
(($# > 0)) || set -- oldest newest

for toolchain in "$@"; do
  build=$PWD/build-$toolchain
  prefix=$build/packages
  case $toolchain in
    oldest) # As in Ubuntu 22.04.
      cmake=cmake=3.22
      packages=(fmt=8.1.1 nlohmann_json=3.10.5)
      compiler=(CC=gcc-11 CXX=g++-11)
      ;;
    newest)
      cmake=cmake
      packages=(gxx_linux-64 fmt nlohmann_json cli11 libboost-headers tsl_robin_map zstd liburing)
      # This compiler brings a C library of its own, but Debian's other libraries need Debian's.
      system=$(gcc -print-multiarch)
      flags="--sysroot=/ -B/usr/lib/$system -idirafter /usr/include/$system"
      compiler=(CC="$prefix/bin/x86_64-conda-linux-gnu-gcc $flags" CXX="$prefix/bin/x86_64-conda-linux-gnu-g++ $flags"
        LDFLAGS="-Wl,-rpath,$prefix/lib -Wl,-rpath-link,/usr/lib/$system")
      ;;
    *)
      echo "$0: \"$toolchain\" is neither oldest nor newest" >&2
      exit 2
      ;;
  esac

  scripts/install-deps.sh build toolchains
  [[ -d $prefix ]] || micromamba create -q -y -p "$prefix" -c conda-forge "${packages[@]}"
  # Apart, or the libraries that it needs itself would hide Debian's.
  [[ -d $build/cmake ]] || micromamba create -q -y -p "$build/cmake" -c conda-forge $cmake
  mkdir -p "$prefix/bin"
  ln -sf "$build/cmake/bin/cmake" "$prefix/bin/cmake"
  (
    export "${compiler[@]}" PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix BUILD_DIR=$build
    export CMAKE_OPTIONS="-DCMAKE_UNITY_BUILD=OFF -DSHMTRACE_WERROR=ON -DBUILD_TESTING=OFF ${CMAKE_OPTIONS:-}"
    scripts/build.sh
    scripts/demo.sh >"$build/demo.txt"
  )
  grep -q 'Requests with lba 60[0-9]* to 60[0-9]* are slow in URING_SUBMIT' "$build/demo.txt" || {
    echo "$0: the demo did not find its fault; see $build/demo.txt" >&2
    exit 1
  }
  echo "The $toolchain toolchain builds it, and the demo finds its fault"
done
