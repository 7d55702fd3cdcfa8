#!/usr/bin/env bash
# Unpacks Debian's prometheus and promtool into a cache directory, and prints that:
#
#   SHMTRACE_PROMETHEUS_DIR=$(test/output/prometheus/fetch-prometheus.sh) ctest -L prometheus
#
# Installing the package would start a server. It needs apt's package lists only the first time.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/shmtrace
if [[ ! -d $cache/prometheus ]]; then
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/unpack.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  packages=(prometheus)
  # Later releases have it in a package of its own.
  if apt-cache show promtool 2>/dev/null | grep -q '^Package: promtool$'; then packages+=(promtool); fi
  (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}") >&2 || {
    echo "fetch-prometheus.sh: run apt-get update, or set SHMTRACE_PROMETHEUS_DIR to the directory of" \
      "prometheus and promtool" >&2
    exit 1
  }
  for package in "$work"/*.deb; do dpkg-deb -x "$package" "$work"; done
  mv "$work/usr/bin" "$cache/prometheus"
fi
echo "$cache/prometheus"
