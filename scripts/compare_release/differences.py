"""Where two outcomes of one command differ."""

import hashlib
import json
import os
import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

Outcome = dict[str, str]

SAMPLE_LINES = 3
SAMPLE_WIDTH = 150


def lines_of_file(path: Path) -> str:
    """A page with a tag on each line, or a binary file's strings followed by its digest."""
    data = path.read_bytes()
    if path.suffix == ".html":
        return data.decode(errors="backslashreplace").replace("><", ">\n<")
    strings = b"\n".join(re.findall(rb"[ -~]{6,}", data)).decode()
    return f"{strings}\n{len(data)} bytes, SHA-256 {hashlib.sha256(data).hexdigest()}"


def parse_json(text: str) -> list[Any] | None:
    """One document, or one on each line. Fractions stay text, so that no digit is rounded away."""
    for pieces in ([text], text.splitlines()):
        try:
            return [json.loads(piece, parse_float=lambda digits: f"{digits} ") for piece in pieces]
        except ValueError:
            continue
    return None


def without_added_keys(before: Any, after: Any, place: str, added: set[str]) -> Any:
    if isinstance(before, dict) and isinstance(after, dict):
        added.update(f"{place}.{key}" for key in after.keys() - before.keys())
        return {
            key: without_added_keys(before[key], value, f"{place}.{key}", added)
            for key, value in after.items()
            if key in before
        }
    if isinstance(before, list) and isinstance(after, list):
        inner = f"{place}[]" if place else ""
        return [without_added_keys(*pair, inner, added) for pair in zip(before, after)] + after[len(before) :]
    return after


def leaves(value: Any, place: str = "") -> list[str]:
    if isinstance(value, dict) and value:
        return [leaf for key, item in value.items() for leaf in leaves(item, f"{place}.{key}")]
    if isinstance(value, list) and value:
        return [leaf for index, item in enumerate(value) for leaf in leaves(item, f"{place}[{index}]")]
    return [f"{place} = {json.dumps(value)}"]


def sample(before: list[str], after: list[str]) -> str:
    """The first lines that differ, of those between the common start and the common end."""
    start = next(index for index, (old, new) in enumerate(zip_longest(before, after)) if old != new)
    before, after = before[start:], after[start:]
    while before and after and before[-1] == after[-1]:
        before.pop()
        after.pop()
    column = len(os.path.commonprefix([before[0], after[0]])) if before and after else 0
    left = column - SAMPLE_WIDTH // 2 if column > SAMPLE_WIDTH - 20 else 0
    text = f"{len(before)} lines against {len(after)}, from line {start + 1}:"
    for sign, lines, others in (("-", before, set(after)), ("+", after, set(before))):
        for line in ([line for line in lines if line not in others] or lines)[:SAMPLE_LINES]:
            text += f"\n    {sign} {line[left : left + SAMPLE_WIDTH]}"
    return text


def compare(before: Outcome, after: Outcome) -> tuple[dict[str, str], set[str]]:
    """A sample for each part that differs, and the JSON keys that only `after` has."""
    samples = {}
    added: set[str] = set()
    for part in before | after:
        old, new = before.get(part, ""), after.get(part, "")
        if old == new:
            continue
        old_json, new_json = parse_json(old), parse_json(new)
        if part != "status" and old_json and new_json:
            keys: set[str] = set()
            old_leaves, new_leaves = leaves(old_json), leaves(without_added_keys(old_json, new_json, "", keys))
            added |= keys
            if old_leaves != new_leaves:
                samples[part] = sample(old_leaves, new_leaves)
            if old_leaves != new_leaves or keys:
                continue
        samples[part] = sample(old.split("\n"), new.split("\n"))
    return samples, added
