"""What each command prints with -j."""

import json
import os
from typing import Any, Protocol

from ._tool import Path, Traces, run

Document = dict[str, Any]


class Command(Protocol):
    def __call__(self, traces: Traces = None, *, allow_damaged: bool = False, **options: object) -> Document: ...


def _document(words: list[str], traces: Traces, allow_damaged: bool, options: dict[str, object]) -> Document:
    with run(words, traces, {**options, "json": True}) as tool:
        text = tool.output.read()
        tool.finish(allow_damaged, is_verdict=words[0] in ("check", "diff") and bool(text))
    document: Document = json.loads(text)
    return document


def _command(name: str, *words: str) -> Command:
    def command(traces: Traces = None, *, allow_damaged: bool = False, **options: object) -> Document:
        return _document(list(words), traces, allow_damaged, options)

    command.__name__ = command.__qualname__ = name
    command.__doc__ = f"The document of `shmtrace {' '.join(words)} -j`."
    return command


check = _command("check", "check")
graph = _command("graph", "graph", "--summary")
info = _command("info", "info")
latency = _command("latency", "latency")
stack = _command("stack", "stack")
stalls = _command("stalls", "stalls")
timeline = _command("timeline", "timeline")
tracepoints = _command("tracepoints", "events")
why = _command("why", "why")


def segments(**options: object) -> Document:
    """The document of `shmtrace list -j`."""
    return _document(["list"], None, False, options)


def diff(before: Path, after: Path, *, allow_damaged: bool = False, **options: object) -> Document:
    """The document of `shmtrace diff -j`."""
    # Joined to a folder, a name that starts with a dash is no flag.
    paths = [
        os.path.join(".", path) if os.fspath(path).startswith("-") else os.fspath(path) for path in (before, after)
    ]
    return _document(["diff", *paths], None, allow_damaged, options)
