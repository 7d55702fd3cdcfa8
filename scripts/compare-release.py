#!/usr/bin/env python3
"""Runs every reading command of release 1.0.0 and of this build, and reports where they differ.

The inputs are recordings of the examples, which the release makes, and the SPDK and ftrace files in
$SHMTRACE_SHARED_DIR. This build is $BUILD_DIR (default: build), and scripts/build-release.sh finds
the release. The inputs stay in build-compare/, so that a command of the report can be run again.
The status is 1 if anything differs. JSON keys that only this build prints are counted apart.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compare_release.cases import Case, cases_for
from compare_release.differences import Outcome, compare, lines_of_file
from compare_release.inputs import Input, example_inputs, shared_inputs

ROOT = Path(__file__).resolve().parent.parent
WATCH_FILE = re.compile(r"watch-(\d{8}-\d{6})[-._\d]*\.trace")


@dataclass
class Verdict:
    case: Case
    release_succeeded: bool
    samples: dict[str, str]
    added_keys: set[str]


def run(tool: Path, case: Case) -> Outcome:
    """The status, both streams and each written file, by name."""
    with tempfile.TemporaryDirectory() as folder:

        def start(*words: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run(
                ["shmtrace", *words], executable=tool, cwd=folder, stdin=subprocess.DEVNULL,
                capture_output=True, text=True, errors="backslashreplace", timeout=120, check=False,
            )  # fmt: skip

        began = time.strftime("%Y%m%d-%H%M%S", time.localtime(time.time() - 1))
        try:
            done = start(*case.words)
        except subprocess.TimeoutExpired:
            return {"status": f"{tool} did not end"}
        outcome = {"status": str(done.returncode), "stdout": done.stdout, "stderr": done.stderr}
        written = sorted(path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
        outcome["names of files"] = "\n".join(map(str, written))
        for number, path in enumerate(written, 1):
            if path.suffix == ".trace":
                # A recording's bytes may change with the format's version, but not what it holds.
                for form in ("--jsonl", "info -j"):
                    read = start(*form.split(), "-f", str(path))
                    outcome[f"file {number}, {form}"] = read.stdout if read.returncode == 0 else read.stderr
            else:
                outcome[f"file {number}"] = lines_of_file(folder / path)
    # Where a trace has no wall clock, `watch` names its files by the present time.
    return {
        part: WATCH_FILE.sub(lambda name: "watch-NOW.trace" if name[1] >= began else name[0], text)
        for part, text in outcome.items()
    }


def judge(release: Path, new: Path, case: Case) -> Verdict:
    before = run(release, case)
    return Verdict(case, before["status"] == "0", *compare(before, run(new, case)))


def report(verdicts: list[Verdict], samples: int) -> None:
    by_form: dict[str, list[Verdict]] = defaultdict(list)
    added: dict[str, Counter[str]] = defaultdict(Counter)
    for verdict in verdicts:
        by_form[verdict.case.form].append(verdict)
        added[verdict.case.words[0]].update(verdict.added_keys)

    for form, group in sorted(by_form.items()):
        differing = [verdict for verdict in group if verdict.samples]
        if not differing:
            continue
        parts = Counter(part for verdict in differing for part in verdict.samples)
        print(f"== {form}: {len(differing)} of {len(group)} differ", end=" ")
        print(f"({'; '.join(f'{part}: {count}' for part, count in parts.items())})")
        print("   in", " ".join(verdict.case.input for verdict in differing))
        for verdict in differing[:samples]:
            print("$ shmtrace", shlex.join(verdict.case.words))
            for part, sample in verdict.samples.items():
                print(f"  {part}, {sample}")
        print()

    for command, keys in sorted(added.items()):
        if keys:
            print(f"new JSON keys of {command}:", ", ".join(f"{key} ({n})" for key, n in sorted(keys.items())))
    print(
        f"{sum(bool(verdict.samples) for verdict in verdicts)} of {len(verdicts)} commands differ, on",
        f"{len({verdict.case.input for verdict in verdicts})} inputs. The release succeeded in",
        f"{sum(verdict.release_succeeded for verdict in verdicts)}, and in the others its errors were compared.",
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="only a few inputs of each kind")
    parser.add_argument("--input", metavar="REGEX", default="", help="only inputs such as 'v26.05/|^example/'")
    parser.add_argument("--command", metavar="REGEX", default="", help="only commands such as '^latency|--id'")
    parser.add_argument("--samples", metavar="N", type=int, default=1, help="samples for each command (1)")
    parser.add_argument("--jobs", metavar="N", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()

    new = Path(os.environ.get("BUILD_DIR", ROOT / "build")).resolve() / "bin/shmtrace"
    if not new.exists():
        sys.exit(f"{new} is not built; scripts/build.sh builds it, or set BUILD_DIR")
    found = subprocess.run([ROOT / "scripts/build-release.sh"], stdout=subprocess.PIPE, text=True, check=False)
    if found.returncode != 0:
        return found.returncode
    release = Path(found.stdout.strip()) / "bin/shmtrace"

    inputs: list[Input] = example_inputs(release.parent, ROOT / "build-compare")
    if shared := os.environ.get("SHMTRACE_SHARED_DIR"):
        inputs += shared_inputs(Path(shared).resolve())
    else:
        print("SHMTRACE_SHARED_DIR is not set, so the SPDK and ftrace files are skipped")
    inputs = [one for one in inputs if re.search(options.input, one.name) and (one.quick or not options.quick)]

    with ProcessPoolExecutor(options.jobs) as pool:
        cases = [
            case
            for of_input in pool.map(partial(cases_for, release), inputs)
            for case in of_input
            if re.search(options.command, case.form)
        ]
        if not cases:
            sys.exit("no input and command match, so nothing was compared")
        verdicts = list(pool.map(partial(judge, release, new), cases, chunksize=4))
    report(verdicts, options.samples)
    return int(any(verdict.samples for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
