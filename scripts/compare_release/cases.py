"""The commands that both builds run on each input."""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .inputs import Input


@dataclass(frozen=True)
class Case:
    form: str  # A line of FORMS, by which the report is grouped.
    input: str
    words: tuple[str, ...]


# A form is left out for an input that has no value for one of its {fields}.
FORMS = """
dump
dump -t
dump -T
dump -j
dump --jsonl
dump -c {lcore}
dump -e {event}
dump --filter 'size >= 4k || age > 20us'
dump --since {since} --until {until}
dump --jsonl --since {since}
dump --id {id}
dump --max-objects 4
info
info -j
info --since {since} -c {lcore}
events
events -j
events --format
latency
latency -j
latency --by owner --histogram
latency --by lcore -j
latency --by size
latency --slowest 3 --open
latency --slowest 3 --open -j
latency --since {since} --until {until}
latency -e {event}
latency -c {lcore} -j
latency --id {id}
latency --filter 'size >= 4k'
latency --max-objects 4
stalls
stalls -j
stalls --top 2 -c {lcore}
stalls --since {since} --until {until}
stalls --id {id}
stalls --gaps {gaps}
stalls --gaps {gaps} -j
diff {other} {path}
diff {other} {path} -j --fail-on-change
report -o out.html
report -o out.html --slowest 2 --since {since}
export -o out.pftrace
export -o out.pftrace --since {since} --until {until}
export -o out.pftrace --id {id}
snapshot -o out.trace
snapshot -o out.trace --since {since} -e {event}
watch -o . --slower-than 1ms --before 1ms --after 1ms
watch -o . --slower-than 30us --hold-off 1ms --max-files 2 --patience 1ms
watch -o . --slower-than stall=1ms --max-files 1
graph
graph --min 2us
graph --summary
graph --summary -j
graph --folded
graph --id {id}
stack
stack -j
""".strip().splitlines()


def survey(release: Path, source: Input) -> tuple[tuple[str, ...], dict[str, object]]:
    """The flags that the input needs, and values for the forms' fields that select some of it."""
    flags: tuple[str, ...] = ()
    dump = [str(release), "--jsonl", "-f", str(source.path)]
    done = subprocess.run(dump, capture_output=True, check=False)
    if b"--tsc-rate" in done.stderr:
        flags = ("--tsc-rate", "2600000000")
        done = subprocess.run([*dump, *flags], capture_output=True, check=False)

    values: dict[str, object] = {"path": source.path, "other": source.other or source.path}
    if source.gaps:
        values["gaps"] = source.gaps
    events = [event for event in map(json.loads, done.stdout.splitlines()) if "ns" in event and "name" in event]
    if events:
        middle = events[len(events) // 2]
        values |= {"lcore": middle.get("lcore", 0), "event": middle["name"]}
        values |= {"since": f"{events[len(events) // 3]['ns']}ns", "until": f"{events[-len(events) // 3]['ns']}ns"}
    if ids := [event["id"] for event in events if "id" in event]:
        values["id"] = ids[len(ids) // 2]
    return flags, values


def cases_for(release: Path, source: Input) -> list[Case]:
    flags, values = survey(release, source)
    cases = []
    for form in FORMS:
        try:
            words = [word.format_map(values) for word in shlex.split(form)]
        except KeyError:
            continue
        if words[0] != "diff":
            words += ["-f", str(source.path)]
        if words[0] != "events":
            words += flags
        cases.append(Case(form, source.name, tuple(words)))
    return cases
