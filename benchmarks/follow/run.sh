#!/usr/bin/env bash
# Prints how soon `shmtrace --follow` shows a nearly idle thread's event, and what it costs at rest.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

"$benchmarks/follow_delay" "$tools/shmtrace"
