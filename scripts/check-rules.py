#!/usr/bin/env python3
"""Refuses the shortcuts around the architecture that the compiler cannot see.

Usage: scripts/check-rules.py [ROOT]      A line that holds NOLINT(rules) is let through.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = {".c", ".h", ".cpp", ".hpp"}
STRING = r'R"(?P<end>\w*)\(.*?\)(?P=end)"|"(?:\\.|[^"\\\n])*"(?:[\s+]*"(?:\\.|[^"\\\n])*")*'
TOKEN = re.compile(rf"(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<string>{STRING})|\b\d[\w']*|'(?:\\.|[^'\\\n])+'", re.DOTALL)
LONG_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
SHORT_FLAG = re.compile(r'(?<!SPDK with )(?<=[ "(])-[a-zA-Z](?=[ ",;.)]|$)')
UPWARD_INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.*/)?\.\./.*', re.MULTILINE)
FORMAT_BRANCH = re.compile(
    r'[=!]= *[\w:]*Dialect::\w+|case [\w:]*Dialect::\w+|\bdialect *[=!]=|\bformat(\(\))? *[=!]= *"\w+"'
    r'|\bis_(spdk|ftrace)\w*|\bspdk::\w+|#include "formats/spdk/'
)

Finding = tuple[int, str]


def sources(root: Path, *folders: str) -> list[Path]:
    return sorted(path for name in folders for path in (root / name).rglob("*") if path.suffix in SUFFIXES)


def strings_of(code: str) -> Iterator[re.Match[str]]:
    """Literals that are adjacent or added count as one."""
    return (token for token in TOKEN.finditer(code) if token["string"])


def without_comments(code: str) -> str:
    return TOKEN.sub(lambda token: re.sub(".", " ", token[0]) if token["comment"] else token[0], code)


def without_other_programs(text: str) -> str:
    """Blanks each `command` that is not ours, since its flags are not."""
    return re.sub(r"`([^`]*)(`|$)", lambda span: span[0] if "shmtrace" in span[1] else " " * len(span[0]), text)


def flags_named(code: str, long_flags: set[str]) -> Iterator[Finding]:
    for string in strings_of(code):
        text = without_other_programs(string[0])
        named = [flag for flag in LONG_FLAG.finditer(text) if flag[0] in long_flags]
        for flag in named + list(SHORT_FLAG.finditer(text)):
            yield string.start() + flag.start(), f"a library names the flag {flag[0]}; see lib/base/setting.hpp"


def findings(code: str, path: Path, long_flags: set[str]) -> Iterator[Finding]:
    for include in UPWARD_INCLUDE.finditer(code):
        yield include.end(), "an include with ../ goes around the layers; name it from lib/"
    if path.is_relative_to("lib"):
        yield from flags_named(code, long_flags)
    if path.parts[0] in ("lib", "apps") and not path.is_relative_to("lib/formats"):
        for branch in FORMAT_BRANCH.finditer(code):
            yield branch.start(), f"`{branch[0]}` asks for a format; put the difference into the table of formats"


def main(root: Path) -> int:
    long_flags = {
        flag
        for path in sources(root, "apps")
        for string in strings_of(path.read_text())
        for flag in LONG_FLAG.findall(string[0])
    }
    if not long_flags:
        sys.exit(f"{root / 'apps'} defines no flag, so nothing can be checked")
    count = 0
    for path in sources(root, "include", "lib", "apps", "examples", "benchmarks", "test"):
        text, name = path.read_text(errors="replace"), path.relative_to(root)
        for offset, message in findings(without_comments(text), name, long_flags):
            line = text.count("\n", 0, offset)
            if "NOLINT(rules)" not in text.split("\n")[line]:
                print(f"{name}:{line + 1}: {message}")
                count += 1
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent))
