"""Traces for the tests, made by the build in $SHMTRACE_BUILD."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SHMTRACE_BUILD", ROOT / "build"))
os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"
os.environ["SHMTRACE_CACHE"] = "off"
os.environ.pop("SHMTRACE_TOOL", None)


def record(path, *command, **environment):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as segments:
        subprocess.run(
            ["shmtrace_record", "-q", "-f", path, "-e", "all", "--", *command],
            env={**os.environ, "SHMTRACE_DIR": segments, **environment},
            check=True,
            capture_output=True,
        )
    return path


def record_target(path, count, *flags):
    return record(path, "storage_target", "--file-size", "1M", "--ring-size", "16M", "-n", str(count), *flags)


def record_values(path, case):
    return record(path, sys.executable, Path(__file__).with_name("values.py"), BUILD / "lib/libshmtrace.so.1", case)


def damage(source, target):
    data = bytearray(source.read_bytes())
    data[len(data) // 2] ^= 0xFF
    target.write_bytes(data)
    return target


def examples_in(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="session")
def trace(tmp_path_factory):
    """More rows than one batch holds."""
    path = tmp_path_factory.mktemp("traces") / "run.trace"
    return record_target(path, 8000, "-w", "randrw", "--fail-every", "100", "--hang", "50")
