"""Runs the tool, and turns its status and messages into exceptions and warnings."""

import fcntl
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import FrameType
from typing import IO

from ._errors import DamagedTraceError, Error, LossWarning, ToolError, TraceWarning, UsageError

Path = str | os.PathLike[str]
Traces = Path | Iterable[Path] | None

_FAILURE, _WRONG_USAGE, _DAMAGED = 1, 2, 3
_JOINED_BY_COMMAS = {"lcores", "events", "ends", "cpu_map"}


def paths_of(traces: Traces) -> list[str]:
    if traces is None:
        return []
    paths = [os.fsdecode(each) for each in ([traces] if isinstance(traces, str | os.PathLike) else traces)]
    if not paths:  # The tool would take whatever process is running.
        raise UsageError("the list of traces is empty")
    return paths


def flags_of(options: Mapping[str, object]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            words = [os.fsdecode(item) if isinstance(item, os.PathLike) else str(item) for item in items]
            if not words or "" in words:
                raise UsageError(f"{name} is empty")
            flags += [f"{flag}={word}" for word in ([",".join(words)] if name in _JOINED_BY_COMMAS else words)]
    return flags


def _warn(message: str) -> None:
    """Blames the nearest caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    is_loss = re.search(r"(?<![\w/.-])(lost|loss|losses)(?![\w/-]|\.\w)", message)
    warnings.warn(message, LossWarning if is_loss else TraceWarning, stacklevel=level)


class Run:
    """One run of the tool. Read `output`, then call finish()."""

    def __init__(self, process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
        assert process.stdout is not None
        self.output: IO[bytes] = process.stdout
        with suppress(OSError):  # A user's pipes are limited. In this one, the tool can be a batch ahead.
            fcntl.fcntl(self.output, fcntl.F_SETPIPE_SZ, 1 << 20)
        self._process = process
        self._errors = errors

    def messages(self) -> list[str]:
        """Those so far."""
        descriptor = self._errors.fileno()
        text = os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")
        return [message.strip() for message in re.split(r"^shmtrace: ", text, flags=re.MULTILINE) if message.strip()]

    def finish(self, allow_damaged: bool, is_verdict: bool = False) -> None:
        """With `is_verdict`, a failure only says what the output says too."""
        self.output.close()
        status = self._process.wait()
        messages = self.messages()
        if status == _WRONG_USAGE:
            raise UsageError("\n".join(messages))
        if status == _DAMAGED and not allow_damaged:
            raise DamagedTraceError("\n".join(messages))
        if status not in (0, _DAMAGED, _FAILURE):
            ending = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            raise ToolError("\n".join([*messages, f"shmtrace {ending}"]))
        if status == _FAILURE and not is_verdict:
            raise Error("\n".join(messages))
        for message in messages:
            _warn(message)


@contextmanager
def run(words: list[str], traces: Traces, options: Mapping[str, object]) -> Iterator[Run]:
    """The tool is ended if it is still running afterwards."""
    tool = os.environ.get("SHMTRACE_TOOL") or "shmtrace"
    command = [tool, words[0], *flags_of({"file": paths_of(traces) or None}), *flags_of(options), *words[1:]]
    # A file, since a pipe that nobody reads would stop the tool.
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        except OSError as error:
            raise ToolError(
                f"cannot run {tool}: {error.strerror}; put shmtrace on the PATH, or its path in SHMTRACE_TOOL"
            ) from None
        with process:
            try:
                yield Run(process, errors)
            finally:
                process.kill()
