#!/usr/bin/env bash
# Runs the fixture's application, and leaves in the current directory a file of each format with the
# events that today's tools read from them. A new format version adds them as files/VERSION-ARCH.tar.zst.
# Usage: write-files.sh APPLICATION...      The tools must be on the PATH.
set -euo pipefail
export SHMTRACE_DIR=$PWD

SHMTRACE_FUNCTIONS=1 SHMTRACE_STACK=1 "$@"
mv fixture_trace.1 segment
shmtrace snapshot -q -f segment -o recording
cp segment fixture_trace.1
shmtrace_record -q -s fixture --max-size 16M -f circular
rm fixture_trace.1
shmtrace -f recording --jsonl >events.jsonl
