#!/bin/sh
# The guest's first process. It uses the tools on a real kernel, and guest_test.cpp judges the files
# that it leaves in /out. Pollers run on CPU 1 and all else on CPU 0.
#
# The kernel switches tracing by patching its own code. If one CPU does so while QEMU 7.2 translates
# that code for the other, the other can loop for ever on a stale breakpoint. So the guest starts
# on one CPU, and once it has two, only code that CPU 1 is not running gets patched.
[ $$ = 1 ] || { echo "this runs only as a guest's init; see boot.sh" >&2 && exit 1; }

export PATH=/bin LD_LIBRARY_PATH=/lib
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
chmod 777 /out /tmp
echo 0 >/proc/sys/kernel/printk
taskset -p 1 $$ >/dev/null
cd /out || exit
tracefs=/sys/kernel/tracing
target='storage_target -c 1 -t 0 -e all -q 4 --file-size 1M --ring-size 4M --no-uring
  --slow device --slow-by 5ms'

finish() {
  stty -F /dev/ttyS1 raw -echo
  tar -cz . >/dev/ttyS1
  poweroff -f
}

log() { echo "$(cut -d' ' -f1 /proc/uptime) $*"; }

# start NAME COMMAND...   Sets $job.
start() {
  name=$1
  shift
  log "$name"
  : >"$name.err"
  "$@" >"$name.out" 2>"$name.err" &
  job=$!
}

# end NAME PID [SIGNAL]
end() {
  [ -z "$3" ] || kill "-$3" "$2"
  await "[ ! -e /proc/$2 ]"
  wait "$2"
  echo $? >"$1.status"
}

run() {
  start "$@"
  end "$1" $job
}

await() {
  deadline=$(($(date +%s) + 100))
  until eval "$1" >/dev/null 2>&1; do
    [ "$(date +%s)" -lt $deadline ] || { log "never true: $1" && finish; }
    usleep 100000
  done
}

save_settings() {
  (cd $tracefs && ls instances && grep '' current_tracer trace_clock tracing_on tracing_cpumask \
    set_event set_graph_function trace_options /proc/sys/kernel/stack_tracer_enabled) >"$1.settings"
}

# By then the capture has found the poller, and traces its CPU alone.
await_capture() { await "grep -x ${1:-2} $tracefs/instances/shmtrace-*/tracing_cpumask"; }

# SysRq l asks every other CPU for a backtrace, by NMI.
send_nmi() { echo l >/proc/sysrq-trigger; }

cat >'/bin/log flusher' <<'END'
#!/bin/sh
i=0
while [ $((i += 1)) -lt 5000 ]; do :; done
END
chmod +x '/bin/log flusher'
compete() { chrt -f 50 taskset 2 '/bin/log flusher'; }

# A tracepoint's code changes for its first and its second user, and for no later one.
keep_tracepoints_patched() {
  for idle in $tracefs/instances/idle1 $tracefs/instances/idle2; do
    mkdir "$idle"
    echo 0 >"$idle/tracing_on"
    echo 'nmi:* irq:* irq_vectors:* task:* sched_switch sched_process_exec' >"$idle/set_event"
    [ ! -d /modules ] || echo 'block:* nvme:*' >>"$idle/set_event"
  done
}

# Each round loads those whose dependencies are there.
load_disks() {
  for _ in 1 2 3 4 5 6; do
    for module in /modules/*.ko; do insmod "$module" 2>/dev/null && rm "$module"; done
  done
  await '[ -e /dev/nvme0n1 ] && [ -e /dev/nvme1n1 ]'
}

refusals() {
  run unmounted shmtrace_record --kernel -f none.trace -- touch ran
  mount -t tracefs nodev $tracefs
  keep_tracepoints_patched
  save_settings before
  run nobody su nobody -c 'shmtrace_record --kernel -f none.trace -- touch ran'
  run bad_filter shmtrace_record --kernel-filter 'nmi_handler:dleta_ns > 1' -f none.trace -- touch ran
  run bad_function shmtrace_record --kernel-graph no_such_function -f none.trace -- touch ran
  echo nmi:nmi_handler >$tracefs/set_event
  run in_use shmtrace_record --kernel-graph 'nmi_handle*' -f none.trace -- touch ran
  cp $tracefs/set_event in_use.events
  echo >$tracefs/set_event
  save_settings refusals
}

# shellcheck disable=SC2086
record_from_the_start() {
  start plain env SHMTRACE_CLOCK=counter shmtrace_record --kernel -f plain.trace -- $target
  await_capture
  compete
  send_nmi
  end plain $job TERM
  save_settings plain
}

# A poller that starts on a CPU which the capture has already let go of.
record_a_late_poller() {
  mkfifo /tmp/commands
  start late shmtrace_record --kernel -f late.trace -e all -- \
    sh -c 'exec taskset 2 steered_application </tmp/commands'
  exec 3>/tmp/commands
  echo 'tick 1' >&3
  await_capture
  echo 'cpu 0 tick 2' >&3
  await_capture 3
  exec 3>&-
  end late $job
}

# The poller is the second process of its recording.
# shellcheck disable=SC2086
record_two_processes() {
  shmtrace clean >/dev/null
  start two shmtrace_record --kernel -f two.trace -e all -- \
    sh -c 'echo "tick 1" | taskset 2 steered_application; exec "$@"' - $target
  await "shmtrace info -s storage_target | grep poller_1"
  await_capture
  compete
  end two $job TERM
}

# The application stays on CPU 1, and the disks are used from CPU 0. The same goes into text.
record_disks() {
  text=$tracefs/instances/text
  mkdir $text
  echo 'block:* nvme:*' >$text/set_event
  start disks shmtrace_record --kernel=block,nvme -f disks.trace -e all -- \
    sh -c 'exec taskset 2 steered_application </tmp/commands'
  exec 3>/tmp/commands
  echo 'tick 1' >&3
  await "shmtrace -s steered | grep -i tick"
  dd if=/dev/nvme0n1 of=/dev/null bs=4k count=50 iflag=direct 2>/dev/null
  dd if=/dev/zero of=/dev/nvme0n1 bs=8k count=20 oflag=direct 2>/dev/null
  dd if=/dev/nvme1n1 of=/dev/null bs=16k count=6 iflag=direct 2>/dev/null
  exec 3>&-
  end disks $job
  cp $text/trace disks.text
  rmdir $text
}

# The target is on the other clock and in a process id namespace, and the recorder starts late.
record_a_container() {
  start container shmtrace_record -s storage_target -f container.trace \
    --kernel=default,sched:sched_process_exec --kernel-filter 'nmi_handler:delta_ns < 0'
  await_capture
  compete
  send_nmi
  end container $job TERM
}

overrun() {
  start overrun shmtrace_record -s storage_target -f overrun.trace --kernel --kernel-buffer 8k
  await_capture
  instance=$(echo $tracefs/instances/shmtrace-*)
  stats=$instance/per_cpu/cpu1/stats
  kill -STOP $job
  compete
  written=$(awk '/^(overrun|entries|read events):/ { n += $NF } END { print n }' "$stats")
  await "awk '/^overrun:/ { exit \$2 <= $written }' $stats"
  echo 0 >"$instance/tracing_on"
  taskset 2 true # CPU 1 has finished the event that it was writing, if any.
  cp "$stats" overrun.stats
  kill -CONT $job
  end overrun $job TERM
}

watch_for_a_stall() {
  start watch shmtrace watch -s storage_target --kernel --slower-than stall=20ms --hold-off 0s \
    -o incidents
  await_capture
  compete
  end watch $job TERM
  save_settings watch
}

graph() {
  start "$1" shmtrace_record -s storage_target -f "$1.trace" --kernel-graph 'nmi_handle*'
  await_capture
}

graph_then_kill() {
  echo 'nmi_handle* nmi_cpu_backtrace*' >$tracefs/set_ftrace_filter
  graph graph
  send_nmi
  end graph $job TERM
  save_settings graph
  graph killed
  end killed $job KILL
  save_settings killed
  cat $tracefs/instances/shmtrace-*/tracing_on >killed.on
  run after_kill shmtrace_record -s storage_target -f after_kill.trace --kernel -t 1ms
  save_settings after_kill
}

kernel_stack() {
  run stack_on shmtrace stack --kernel on
  run stack_off shmtrace stack --kernel off
  cp $tracefs/stack_trace stack.text
  run stack shmtrace stack --kernel -j
  run stack_reset shmtrace stack --kernel reset
  cp $tracefs/stack_max_size stack_reset.size
}

[ ! -d /modules ] || load_disks
refusals
kernel_stack
echo 1 >/sys/devices/system/cpu/cpu1/online
record_from_the_start
record_a_late_poller
record_two_processes
[ ! -d /modules ] || record_disks
shmtrace clean >/dev/null
# shellcheck disable=SC2086
start target env SHMTRACE_CLOCK=monotonic unshare -pf $target
await "shmtrace info | grep poller_1"
record_a_container
overrun
watch_for_a_stall
graph_then_kill
kill -KILL "$(pidof storage_target)"
save_settings last
log finished
finish
