"""The traces that both builds read."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    quick: bool
    gaps: Path | None = None
    other: Path | None = None  # What `diff` compares it with, if not itself.


LOAD = "storage_target -e all --file-size 1M -n"

# Each runs in a shell, with the release's programs first in its path, and writes "$OUT".
EXAMPLES = {
    "plain": f"shmtrace_record -f $OUT -- {LOAD} 500",
    "faults": f"shmtrace_record -f $OUT -- {LOAD} 500 -c $CPUS -w randrw --slow queue --slow-by 2ms"
    " --slow-every 100 --fail-every 70 --stall 20ms --hang 300",
    "lost": f"{LOAD} 3000 -c $CPUS --ring-size 128k --slow reply --slow-every 50 && cp $SHMTRACE_DIR/* $OUT",
    # The recorder is stopped for many laps of the ring, so this loss lies between kept events.
    "lost-midway": f"""{LOAD} 20000 -q 1 --ring-size 128k --slow device --slow-by 200us & target=$!
        shmtrace_record --wait -p $target -f $OUT & recorder=$!
        until [ -s $OUT ]; do kill -0 $recorder; sleep 0.01; done
        sleep 0.05; kill -STOP $recorder; sleep 0.8; kill -CONT $recorder; sleep 0.05
        kill $target; wait $recorder""",
    "calls": "SHMTRACE_FUNCTIONS=1 SHMTRACE_STACK=1 shmtrace_record -f $OUT -e all --"
    " storage_target_instrumented --file-size 64k -n 20",
    "minimal-c": "shmtrace_record -f $OUT -- minimal_c",
    "minimal-cpp": "minimal_cpp && cp $SHMTRACE_DIR/* $OUT",
}
QUICK = {
    "example/faults", "example/lost-midway", "example/calls", "example/minimal-cpp",
    "spdk/v21.01/app-bdevperf", "spdk/v26.05/app-nvmf-tcp", "spdk/v26.05/edge", "spdk/v26.05/recorded-gap",
    "ftrace/guest/pipe-lost.txt", "ftrace/guest/graph-nmi.txt", "ftrace/x86-irq-sched-hrtimer.txt",
}  # fmt: skip


def record(script: str, programs: Path, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as segments, tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {
            "PATH": f"{programs}:{os.environ['PATH']}",
            "SHMTRACE_DIR": segments,
            "OUT": "out",
            "CPUS": ",".join(map(str, sorted(os.sched_getaffinity(0))[:2])),
        }
        command = ["timeout", "60", "bash", "-ec", script]
        done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"cannot make {path.name}: {done.stderr}")
        shutil.move(Path(folder, "out"), path)


def example_inputs(programs: Path, folder: Path) -> list[Input]:
    """Records the examples into `folder`, unless an earlier run has."""
    folder.mkdir(exist_ok=True)
    inputs = []
    for stem, script in EXAMPLES.items():
        path, name = folder / f"{stem}.trace", f"example/{stem}"
        if not path.exists():
            record(script, programs, path)
        inputs.append(Input(name, path, name in QUICK, other=folder / "plain.trace"))
    return inputs


def shared_inputs(shared: Path) -> list[Input]:
    corpus = sorted(shared.glob("spdk/corpus/*/*.trace.zst"))
    texts = sorted(path for path in shared.glob("ftrace/**/*") if {".txt", ".html", ".dat"} & set(path.suffixes))
    if not corpus or not texts:
        sys.exit(f"SHMTRACE_SHARED_DIR is {shared}, which lacks spdk/corpus or ftrace")

    inputs = []
    for path in corpus:
        name = f"spdk/{path.parent.name}/{path.name.removesuffix('.trace.zst')}"
        inputs.append(Input(name, path, name in QUICK, other=corpus[-1]))
    for path in texts:
        name = str(path.relative_to(shared))
        gaps = path.with_name(path.name.split(".")[0] + ".gaps.tsv")
        inputs.append(Input(name, path, name in QUICK, gaps=gaps if gaps.exists() else None))
    return inputs
