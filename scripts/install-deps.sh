#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing.
# Usage: scripts/install-deps.sh [--list] [build] [test] [lint] [sanitize] [benchmark] [peers] [cross] [toolchains] [spark]
# The default is build and test. --list only prints the required packages.
set -euo pipefail

# The tests that need an optional package say that they skip without it.
required=(g++ cmake ninja-build pkg-config libboost-dev libfmt-dev nlohmann-json3-dev libcli11-dev
  libzstd-dev libxxhash-dev libhwy-dev libarchive-dev zlib1g-dev robin-map-dev libdw-dev libtraceevent-dev libtracefs-dev
  libprotozero-dev libflatbuffers-dev prometheus-cpp-dev libcivetweb-dev liburing-dev
  libtracecmd-dev libcsv-dev)
optional=()

lists=false
[[ ${1:-} != --list ]] || { lists=true && shift; }
(($# > 0)) || set -- build test
for purpose in "$@"; do
  case $purpose in
    build) ;;
    test)
      required+=(libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev clang git python3 zstd
        xz-utils trace-cmd bsdutils binutils dpkg-dev file)
      optional+=(qemu-system-x86 busybox-static cpio nodejs spin)
      # Ubuntu's package of that name installs a snap.
      if grep -qx ID=debian /etc/os-release 2>/dev/null; then optional+=(chromium); fi
      ;;
    lint) required+=(clang-format clang-tidy shellcheck mypy liblttng-ust-dev libdpdk-dev) ;;
    sanitize) required+=(clang libclang-rt-dev) ;;
    benchmark) required+=(libbenchmark-dev valgrind time trace-cmd) ;;
    peers) optional+=(liblttng-ust-dev lttng-tools babeltrace2 libdpdk-dev uftrace) ;;
    cross) optional+=(g++-aarch64-linux-gnu qemu-user) ;;
    toolchains) required+=(g++-11) ;;
    spark) required+=(default-jre-headless) ;;
    *)
      echo "$0: \"$purpose\" is none of build, test, lint, sanitize, benchmark, peers, cross, toolchains and spark" >&2
      exit 2
      ;;
  esac
done

if $lists; then
  printf '%s\n' "${required[@]}"
  exit 0
fi
if ! command -v dpkg-query >/dev/null; then
  echo "$0: this is not Debian or Ubuntu; install the equivalents of: ${required[*]}" >&2
  exit 0
fi

missing_of() {
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
  done
}

apt() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >/dev/null
}

mapfile -t required < <(missing_of "${required[@]}")
mapfile -t optional < <(missing_of "${optional[@]}")
((${#required[@]} + ${#optional[@]} > 0)) || exit 0

echo "Installing ${required[*]} ${optional[*]}" >&2
apt update
((${#required[@]} == 0)) || apt install -y --no-install-recommends "${required[@]}"
for package in "${optional[@]}"; do
  apt install -y --no-install-recommends "$package" || echo "Going on without $package" >&2
done
