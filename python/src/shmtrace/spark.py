"""A Spark data source: a folder of traces is one DataFrame, with one task for each file.

The driver and every executor need this package, the tool, and the files under the same paths.
"""

import glob
import os
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any
from urllib.parse import unquote, urlparse

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from ._documents import info
from ._errors import Error, ToolError, TraceWarning, UsageError
from ._spark_types import common_fields, conform
from ._tables import COMMANDS, stream

_FILES_SCHEMA = "file string, damaged boolean, error string, name string, host string, events long, lost long"


def register(spark: SparkSession) -> None:
    """Makes `spark.read.format("shmtrace")` work."""
    spark.dataSource.register(TraceSource)


def _files_in(pattern: str) -> list[str]:
    """As in Spark's own sources, names that start with a dot or an underscore are no data."""
    url = urlparse(pattern)
    if url.scheme == "file":
        pattern = unquote(url.path)
    elif url.scheme and url.netloc:
        raise UsageError(f"{pattern}: the tool reads files; mount that store, or copy the traces")
    files = []
    for path in [pattern] if os.path.exists(pattern) else glob.glob(pattern):
        if not os.path.isdir(path):
            files.append(path)
        for folder, folders, names in os.walk(path, onerror=_raise_unless_file):
            folders[:] = [name for name in folders if not name.startswith((".", "_"))]
            # An .old is what a recording replaced.
            files += [os.path.join(folder, n) for n in names if not n.startswith((".", "_")) and not n.endswith(".old")]
    if not files:
        raise UsageError(f"{pattern} holds no file")
    return files


def _raise_unless_file(error: OSError) -> None:
    if not isinstance(error, NotADirectoryError):
        raise error


class _Job:
    """What the options ask for. It is sent to the executors."""

    def __init__(self, given: Mapping[str, str]) -> None:
        options = {name.lower(): value for name, value in given.items()}
        if "path" not in options:
            raise UsageError("give load() one folder, file or glob of traces")
        self.pattern = options.pop("path")
        self.table = options.pop("table", "objects").lower()
        self.damaged = options.pop("damaged", "fail").lower()
        if self.table not in (*COMMANDS, "files"):
            raise UsageError(f'there is no table "{self.table}"; choose from objects, events and files')
        if self.damaged not in ("fail", "skip"):
            raise UsageError(f'damaged is "{self.damaged}"; choose from fail and skip')
        self.flags: dict[str, object] = {"threads": 1, **options}  # A task has one core.

    def files(self) -> list[str]:
        # A file with two names is counted once.
        return sorted({os.path.realpath(path): os.path.abspath(path) for path in _files_in(self.pattern)}.values())

    def items(self, path: str) -> Iterator[Any]:
        """The schema and the batches of one file, or nothing if it is skipped."""
        with closing(stream(self.table, path, False, self.flags)) as items:
            has_begun = False
            try:
                for item in items:
                    has_begun = True
                    yield item
            except Error as error:
                if has_begun or self.damaged == "fail" or self.trouble_of(path)[0] is None:
                    raise type(error)(f"cannot read {path}: {error}") from None
                warnings.warn(f"skipped {path}: {error}", TraceWarning, stacklevel=1)

    def schema_of(self, path: str) -> pa.Schema | None:
        return next(self.items(path), None)

    @staticmethod
    def trouble_of(path: str) -> tuple[str | None, dict[str, Any]]:
        """Why the file cannot be read whole, or else what `info` says. A missing tool is no fault of the file."""
        try:
            return None, info(path, threads=1)
        except ToolError:
            raise
        except Error as error:
            return str(error), {}


class _Reader(DataSourceReader):
    def __init__(self, job: _Job, schema: StructType) -> None:
        self._job = job
        self._schema = to_arrow_schema(schema)

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(path) for path in self._job.files()]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        path = partition.value
        for batch in self._describe(path) if self._job.table == "files" else self._job.items(path):
            if isinstance(batch, pa.Schema):
                continue
            columns = {**dict(zip(batch.schema.names, batch.columns)), "file": pa.repeat(path, batch.num_rows)}
            try:
                yield pa.RecordBatch.from_arrays(conform(columns, self._schema, batch.num_rows), schema=self._schema)
            except UsageError as error:
                raise UsageError(f"cannot read {path}: {error}") from None

    def _describe(self, path: str) -> Iterator[pa.RecordBatch]:
        error, found = self._job.trouble_of(path)
        row = {"damaged": error is not None, "error": error, "name": found.get("name"), "host": found.get("host")}
        for column, key in (("events", "kept"), ("lost", "lost")):
            threads = found.get("threads", []) + found.get("kernel_cpus", [])
            row[column] = sum(thread[key] for thread in threads) if found else None
        yield pa.RecordBatch.from_pylist([row])


class TraceSource(DataSource):
    """Options: `table` is objects, events or files; `damaged` is fail or skip; any other is a flag of the tool."""

    @classmethod
    def name(cls) -> str:
        return "shmtrace"

    def schema(self) -> StructType | str:
        job = _Job(self.options)
        if job.table == "files":
            return _FILES_SCHEMA
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        try:
            schemas = [each for each in pool.map(job.schema_of, job.files()) if each is not None]
        finally:
            pool.shutdown(cancel_futures=True)
        if not schemas:
            raise Error(f"every file of {job.pattern} is damaged; the table `files` says how")
        return from_arrow_schema(pa.schema([pa.field("file", pa.string()), *common_fields(schemas)]))

    def reader(self, schema: StructType) -> DataSourceReader:
        return _Reader(_Job(self.options), schema)
