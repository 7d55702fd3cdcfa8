#!/usr/bin/env bash
# Prints how soon `shmtrace --follow` shows a nearly idle thread's event, and what it costs at rest.
set -euo pipefail
# shellcheck source=benchmarks/common.sh
source "$(dirname "$0")/../common.sh"

# The release's own follow_delay cannot take fewer samples, and its tool may not read a newer segment.
costs() {
  LD_LIBRARY_PATH=$build/lib "$new_build/benchmarks/bin/follow_delay" "$tools/shmtrace" 16 | awk '
    /idle:/ { print $(NF - 4), "mean delay when idle: ms" }
    /at rest/ { print $(NF - 3) + 0, "at rest: % of a core" }
    /beside/ { print $(NF - 4), "(mean delay beside a busy thread: ms)" }'
}

if against_release; then
  rounds=3 compare_costs costs
  conclude
  exit
fi

"$benchmarks/follow_delay" "$tools/shmtrace"
