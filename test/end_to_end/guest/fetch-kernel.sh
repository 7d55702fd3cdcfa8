#!/bin/bash
# Unpacks Debian's x86-64 kernel into a cache directory and prints its path, for the guest test:
#
#   SHMTRACE_GUEST_KERNEL=$(test/end_to_end/guest/fetch-kernel.sh [CACHE_DIRECTORY]) ctest -L guest
#
# Its NVMe modules go into `modules` beside it. It installs nothing, and needs apt's package lists
# only the first time.
set -euo pipefail

cache=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/shmtrace}
mkdir -p "$cache"
cache=$(realpath "$cache")

if [[ ! -s $cache/vmlinuz || ! -d $cache/modules ]]; then
  package=$(apt-cache depends linux-image-amd64 2>/dev/null |
    awk '$1 == "Depends:" && !found { print $2; found = 1 }') || true
  if [[ -z $package ]]; then
    echo "fetch-kernel.sh: apt does not know linux-image-amd64; run apt-get update," \
      "or set SHMTRACE_GUEST_KERNEL to any x86-64 kernel with ftrace" >&2
    exit 1
  fi
  work=$(mktemp -d "$cache/unpack.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  (cd "$work" && apt-get -qq download "$package") >&2
  dpkg-deb --fsys-tarfile "$work"/*.deb | tar -x -C "$work" --wildcards './boot/vmlinuz-*' \
    '*/kernel/drivers/nvme/*' '*/kernel/block/*' '*/kernel/lib/crc*' '*/kernel/crypto/crc*'
  mkdir "$work/modules"
  find "$work" -path '*/kernel/*' -regextype egrep \
    -regex '.*/(nvme(-core|-auth)?|t10-pi|crc(64|-?t10dif)[^/]*)\.ko(\.xz)?' -exec mv -t "$work/modules" {} +
  find "$work/modules" -name '*.xz' -exec xz -d {} +
  rm -rf "$cache/modules"
  mv "$work/modules" "$cache"
  mv "$work"/boot/vmlinuz-* "$cache/vmlinuz"
fi
echo "$cache/vmlinuz"
