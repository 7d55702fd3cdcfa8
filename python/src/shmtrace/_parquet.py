"""The tables as Parquet files."""

import os
import pathlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from ._errors import UsageError
from ._tables import COMMANDS, stream
from ._tool import Path, Traces, paths_of

_ROW_GROUP_BYTES = 64 << 20


def _write(items: Iterator[Any], path: pathlib.Path) -> None:
    import pyarrow.parquet as pq  # Here, since only this needs it.

    schema = next(items)
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        group, size = [], 0
        for batch in items:
            group.append(batch)
            size += batch.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def write_parquet(
    traces: Traces,
    folder: Path,
    *,
    tables: str | Iterable[str] = tuple(COMMANDS),
    allow_damaged: bool = False,
    **options: object,
) -> list[pathlib.Path]:
    """Writes FOLDER/objects.parquet and FOLDER/events.parquet in bounded memory, and returns their paths.

    They appear only once all are whole. `type` chooses among the objects, and leaves the events as they are.
    """
    paths = paths_of(traces)
    targets = {
        name: pathlib.Path(folder, name + ".parquet") for name in ([tables] if isinstance(tables, str) else tables)
    }
    for target in targets.values():
        if target.exists() and any(os.path.exists(path) and target.samefile(path) for path in paths):
            raise UsageError(f"{target} is a trace that is being read, and is left alone")
    os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".shmtrace-", dir=folder) as drafts:
        for name, target in targets.items():
            own = {key: value for key, value in options.items() if key != "type" or name == "objects"}
            _write(stream(name, paths or None, allow_damaged, own), pathlib.Path(drafts, target.name))
        for target in targets.values():
            draft = pathlib.Path(drafts, target.name)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    return list(targets.values())
