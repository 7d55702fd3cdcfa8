import itertools
import json
import os
import subprocess
import sys
import warnings
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shmtrace
from conftest import BUILD, ROOT, damage, examples_in, record, record_target, record_values

SHARED = Path(os.environ.get("SHMTRACE_SHARED_DIR", "/nonexistent"))
KEYS_OF_COLUMNS = {"log_file": "file", "log_line": "line"}


def same(value, printed):
    """Whether a value of a table is what the JSON lines have, where pointers are text and enums may be numbers."""
    if isinstance(value, dict):
        value = {KEYS_OF_COLUMNS.get(key, key): each for key, each in value.items()}
        printed = printed or {}
        return all(same(value.get(key), printed.get(key)) for key in {*value, *printed} - {"process"})
    if value is None:
        return printed in (None, {})
    if isinstance(value, int) and isinstance(printed, str):
        return hex(value) == printed
    return value == printed or value == str(printed)


def assert_as_printed(*paths):
    for command, load in (("objects", shmtrace.objects), ("dump", shmtrace.events)):
        words = ["shmtrace", command, "--jsonl", *(f"--file={path}" for path in paths)]
        lines = subprocess.run(words, capture_output=True).stdout.splitlines()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", shmtrace.TraceWarning)
            table = load(paths, allow_damaged=True)
        table.validate(full=True)
        assert table.num_rows == len(lines) and (lines or command == "objects")
        for index in {*range(0, len(lines), len(lines) // 400 + 1), *range(len(lines))[-20:]}:
            [row], printed = table.slice(index, 1).to_pylist(), json.loads(lines[index])
            assert same(row, printed) and row["process"] == printed.get("process", 0), (row, printed)


def test_rows_are_those_of_the_json_lines(trace, tmp_path):
    assert_as_printed(trace)
    wal = record(tmp_path / "wal.trace", "wal_engine", "-n", "20", tmp_path / "wal.log")
    assert any(shmtrace.objects(wal)["waits_for"].to_pylist())
    assert_as_printed(wal)
    assert_as_printed(wal, record_values(tmp_path / "plain.trace", "plain"))
    calls = ["storage_target_instrumented", "-n", "5", "--file-size", "1M", "--ring-size", "4M"]
    assert_as_printed(record(tmp_path / "calls.trace", *calls, SHMTRACE_FUNCTIONS="1"))
    (tmp_path / "kernel.txt").write_text(
        "# tracer: nop\n  poller-812 [001] d..2. 100.000001: irq_handler_entry: irq=24 name=nvme0q1\n"
    )
    assert_as_printed(tmp_path / "kernel.txt")


@pytest.mark.skipif(not SHARED.is_dir(), reason="SHMTRACE_SHARED_DIR does not name the directory of real traces")
@pytest.mark.parametrize("name", ["app-nvmf-tcp-recorded", "recorded-gap", "edge"])
def test_spdk_files(name):
    assert_as_printed(SHARED / f"spdk/corpus/v26.05/{name}.trace.zst")


def test_values_keep_every_bit_and_their_type(tmp_path):
    table = shmtrace.objects(record_values(tmp_path / "values.trace", "extremes"))
    first, other, unfinished = table.to_pylist()
    assert first["size"] == 2**64 - 1
    assert first["args"] == {
        "big": 2**64 - 1,
        "small": -(2**63),
        "flag": True,
        "real": float("inf"),
        "text": '=1,"\né\ufffd',
        "address": 2**64 - 8,
        "sign": Decimal(2**64 - 1),
        "exact": -3.0,
        "inexact": str(2**53 + 1),
        "mixed": "-7",
    }
    assert [other["args"][name] for name in ("sign", "exact", "inexact", "mixed")] == [-1, 0.5, "0.5", "seven"]
    assert [unfinished["args"][name] for name in ("flag", "text", "mixed")] == [False, "", None]
    assert (unfinished["outcome"], unfinished["duration_ns"]) == ("open", None)
    assert sum(filter(None, first["stages"].values())) == first["duration_ns"]
    assert {field.type for field in table.schema.field("stages").type} == {pa.int64()}


def test_options_are_flags(trace):
    failed = shmtrace.objects(trace, type="bdev_io", filter="status != 0", lcores=range(4096))
    assert failed.num_rows == 80 and set(failed["type"].to_pylist()) == {"bdev_io"}
    assert shmtrace.check(trace, limit=["request:p99=1ns", "request:p50=100s"])["ok"] is False
    assert shmtrace.diff(trace, trace)["changed"] == []
    assert shmtrace.timeline(trace, interval="1s", filter="status != 0")["interval_ns"] == 10**9
    assert shmtrace.info(trace)["name"] == "storage_target"
    assert "bdev" in [group["name"] for group in shmtrace.tracepoints(trace)["groups"]]
    with pytest.warns(shmtrace.TraceWarning, match="no object matches"):
        assert shmtrace.objects(trace, filter="size > 1G").num_rows == 0


def test_the_table_is_the_same_on_any_number_of_threads(tmp_path):
    path = record_target(tmp_path / "long.trace", 40_000)
    assert shmtrace.objects(path, threads=4) == shmtrace.objects(path, threads=1)


def test_batches_are_the_table_and_the_tool_ends_with_them(trace):
    batches = list(shmtrace.object_batches([trace]))
    assert len(batches) > 1 and pa.Table.from_batches(batches) == shmtrace.objects(trace)
    for _ in itertools.islice(shmtrace.event_batches(trace), 1):
        pass
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_errors_name_their_cause(trace, tmp_path, monkeypatch):
    for load in (shmtrace.objects, shmtrace.event_batches, shmtrace.latency):
        with pytest.raises(shmtrace.Error, match="missing.trace: No such file"):
            load(tmp_path / "missing.trace")
        with pytest.raises(shmtrace.UsageError, match="sise"):
            load(trace, filter="sise > 1")
        with pytest.raises(shmtrace.UsageError, match="empty"):
            load([])
        with pytest.raises(shmtrace.DamagedTraceError, match="bad.trace.*checksum"):
            load(damage(trace, tmp_path / "bad.trace"))
    with pytest.warns(shmtrace.TraceWarning) as caught:
        assert shmtrace.events(tmp_path / "bad.trace", allow_damaged=True).num_rows < shmtrace.events(trace).num_rows
    assert "checksum" in str(caught[0].message)
    monkeypatch.setenv("SHMTRACE_TOOL", str(tmp_path / "missing"))
    with pytest.raises(shmtrace.ToolError, match="SHMTRACE_TOOL"):
        shmtrace.objects(trace)


def test_a_tool_that_is_killed_gives_no_partial_table(trace, tmp_path, monkeypatch):
    tool = tmp_path / "tool"
    tool.write_text('#!/bin/sh\nshmtrace "$@" | head -c 100000\nkill -KILL $$\n')
    tool.chmod(0o755)
    monkeypatch.setenv("SHMTRACE_TOOL", str(tool))
    with pytest.raises(shmtrace.ToolError, match="signal 9"):
        shmtrace.objects(trace)


@pytest.mark.parametrize("load", ["objects", "events", "latency", "stalls"])
def test_loss_is_a_warning_at_the_call(load, tmp_path):
    program = [sys.executable, Path(__file__).with_name("values.py"), BUILD / "lib/libshmtrace.so.1", "overrun"]
    subprocess.run(program, env={**os.environ, "SHMTRACE_DIR": str(tmp_path), "SHMTRACE_RING_SIZE": "64k"}, check=True)
    with pytest.warns(shmtrace.TraceWarning) as caught:
        getattr(shmtrace, load)(next(tmp_path.iterdir()))
    assert [each.filename for each in caught if each.category is shmtrace.LossWarning] == [__file__]


def parquet(*words):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python/src")}
    return subprocess.run([sys.executable, "-m", "shmtrace", "parquet", *words], env=environment, capture_output=True)


def test_duckdb_over_parquet_agrees_with_latency(trace, tmp_path):
    assert parquet(trace, "-o", tmp_path).returncode == 0
    assert pq.read_table(tmp_path / "events.parquet") == shmtrace.events(trace)
    layers = shmtrace.latency(trace)["layers"]
    assert len(layers) == 3
    for layer in layers:
        stages = {f'stages."{stage["from"]}->{stage["to"]}"': stage for stage in layer["stages"]}
        for column, expected in {"duration_ns": layer["total"], **stages}.items():
            count, longest, percentiles = duckdb.execute(
                f"select count({column}), max({column}), quantile_disc({column}, [0.5, 0.9, 0.99, 0.999]) "
                f"from '{tmp_path}/objects.parquet' where type = ?",
                [layer["type"]],
            ).fetchone()
            assert (count, longest) == (expected["count"], expected["max_ns"])
            assert percentiles == pytest.approx([expected[f"p{p}_ns"] for p in (50, 90, 99, 999)], rel=0.01)


def test_parquet_appears_whole_or_not_at_all(trace, tmp_path):
    with pytest.warns(shmtrace.TraceWarning):
        [empty] = shmtrace.write_parquet(trace, tmp_path / "out", tables="objects", filter="size > 1G")
    result = parquet(damage(trace, tmp_path / "bad.trace"), "-o", tmp_path / "out")
    assert result.returncode == 1 and b"bad.trace" in result.stderr and b"Traceback" not in result.stderr
    assert list((tmp_path / "out").iterdir()) == [empty] and pq.read_table(empty).num_rows == 0


def test_examples_of_the_manual(trace, tmp_path, monkeypatch, capsys):
    (tmp_path / "run.trace").symlink_to(trace)
    monkeypatch.chdir(tmp_path)
    examples = [example for example in examples_in("docs/analysis.md") if "spark" not in example]
    assert len(examples) >= 4
    for example in examples:
        exec(example, {})
        assert any(each.isdigit() for each in capsys.readouterr().out), example
