#!/bin/bash
# Boots KERNEL under QEMU with these programs in /bin, runs scenario.sh in it, and unpacks what that
# leaves in /out into the current directory. The console goes to console.log.
# It has two NVMe disks, the second throttled, and gets the drivers in `modules` beside KERNEL.
# Usage: boot.sh KERNEL PROGRAM...
set -euo pipefail
kernel=$1
shift

root=$(mktemp -d root.XXXXXX)
mkdir "$root"/{bin,dev,etc,out,proc,sys,tmp}
programs=("$@" "$(command -v busybox)" "$(command -v chrt)")
cp "${programs[@]}" "$root/bin"
ln -s busybox "$root/bin/sh"
install "$(dirname "$0")/scenario.sh" "$root/init"
{ ldd "${programs[@]}" 2>/dev/null || true; } | grep -oP '\s\K/.*(?= \(0x)' | sort -u |
  while read -r library; do
    if [[ $library == */ld-linux* ]]; then
      install -D "$library" "$root$library"
    else
      install -D -t "$root/lib" "$library"
    fi
  done
[[ ! -d $(dirname "$kernel")/modules ]] || cp -r "$(dirname "$kernel")/modules" "$root"
chmod 755 "$root"
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >initrd.cpio
rm -r "$root"

disk=if=none,driver=null-co,size=64M,read-zeroes=on
timeout --foreground 280 qemu-system-x86_64 -accel tcg,thread=multi -smp 2 -m 768 -nic none \
  -display none -vga none -monitor none -no-reboot -kernel "$kernel" -initrd initrd.cpio \
  -append 'console=ttyS0 quiet panic=-1 maxcpus=1 tsc=reliable no_timer_check cryptomgr.notests' \
  -drive "$disk,id=quick" -device nvme,drive=quick,serial=quick \
  -drive "$disk,id=slow,throttling.iops-total=4" -device nvme,drive=slow,serial=slow \
  -serial file:console.log -serial file:out.tgz
rm initrd.cpio
tar -xzf out.tgz
