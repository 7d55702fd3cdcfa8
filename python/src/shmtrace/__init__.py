"""Traces as pyarrow tables and JSON documents, through the `shmtrace` tool.

Every function takes one trace or several, and the tool's flags as keywords: `since="1.5s"` is `--since 1.5s`, and
`histogram=True` is `--histogram`. Without a trace, `name`, `pid` or `shm_id` choose a process. A damaged trace is an
error unless `allow_damaged=True`.
"""

from ._documents import check, diff, graph, info, latency, segments, stack, stalls, timeline, tracepoints, why
from ._errors import DamagedTraceError, Error, LossWarning, ToolError, TraceWarning, UsageError
from ._parquet import write_parquet
from ._tables import event_batches, events, object_batches, objects

__all__ = [
    "DamagedTraceError",
    "Error",
    "LossWarning",
    "ToolError",
    "TraceWarning",
    "UsageError",
    "check",
    "diff",
    "event_batches",
    "events",
    "graph",
    "info",
    "latency",
    "object_batches",
    "objects",
    "segments",
    "stack",
    "stalls",
    "timeline",
    "tracepoints",
    "why",
    "write_parquet",
]
