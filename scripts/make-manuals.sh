#!/usr/bin/env bash
# Writes a manual page for each tool and command. Usage: make-manuals.sh TOOLS_DIR OUTPUT_DIR
set -euo pipefail
tools=$1
output=$2

mkdir -p "$output"
for tool in shmtrace shmtrace_record; do
  "$tools/$tool" --manual >"$output/$tool.1"
done
"$tools/shmtrace" --help | sed -n '/^Reading:/,$ s/^  \([a-z]*\) .*/\1/p' | while read -r command; do
  "$tools/shmtrace" "$command" --manual >"$output/shmtrace-$command.1"
done
