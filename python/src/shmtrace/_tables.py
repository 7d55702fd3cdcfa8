"""Objects and events, from the tool's Arrow streams."""

from collections.abc import Generator, Iterator, Mapping
from typing import Any

import pyarrow as pa

from ._errors import DamagedTraceError, ToolError, UsageError
from ._tool import Traces, run

COMMANDS = {"objects": "objects", "events": "dump"}


def stream(
    table: str, traces: Traces, allow_damaged: bool, options: Mapping[str, object]
) -> Generator[Any, None, None]:
    """Yields the schema, and then each batch."""
    if table not in COMMANDS:
        raise UsageError(f'there is no table "{table}"; choose from {", ".join(COMMANDS)}')
    with run([COMMANDS[table], "--arrow"], traces, options) as tool:
        try:
            reader = pa.ipc.open_stream(tool.output)
            if reader.schema.metadata[b"shmtrace.damaged"] == b"true" and not allow_damaged:
                raise DamagedTraceError("\n".join(tool.messages()))
            yield reader.schema
            yield from reader
        except (pa.ArrowInvalid, OSError) as error:
            tool.finish(allow_damaged)
            raise ToolError(f"the output of shmtrace is no whole Arrow stream: {error}") from error
        tool.finish(allow_damaged)


def _batches(items: Iterator[Any]) -> Iterator[pa.RecordBatch]:
    next(items)  # Now, so that a wrong trace or option fails at the call.
    return items


def _table(items: Iterator[Any]) -> pa.Table:
    schema = next(items)
    return pa.Table.from_batches(items, schema)


def objects(traces: Traces = None, *, allow_damaged: bool = False, **options: object) -> pa.Table:
    """One row for each object. `args` and `stages` are structs, with a typed field for each name."""
    return _table(stream("objects", traces, allow_damaged, options))


def events(traces: Traces = None, *, allow_damaged: bool = False, **options: object) -> pa.Table:
    """One row for each event, and one for each loss."""
    return _table(stream("events", traces, allow_damaged, options))


def object_batches(
    traces: Traces = None, *, allow_damaged: bool = False, **options: object
) -> Iterator[pa.RecordBatch]:
    """The rows of objects() in bounded memory. All batches have one schema, and warnings follow the last."""
    return _batches(stream("objects", traces, allow_damaged, options))


def event_batches(traces: Traces = None, *, allow_damaged: bool = False, **options: object) -> Iterator[pa.RecordBatch]:
    """The rows of events() in bounded memory. All batches have one schema, and warnings follow the last."""
    return _batches(stream("events", traces, allow_damaged, options))
