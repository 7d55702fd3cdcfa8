"""The package as users get it: installed outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, examples_in


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "-q", *words, "--no-index", "--no-build-isolation"], check=True)


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installs_and_runs_its_first_example(way, trace, tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "python", checkout / "python")
    if way == "wheel":
        pip("wheel", checkout / "python", "--no-deps", "-w", tmp_path)
        source = next(tmp_path.glob("shmtrace-*.whl"))
    else:
        for words in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "All"]):
            subprocess.run(["git", "-C", checkout, *words], check=True, capture_output=True)
        source = f"git+{checkout.as_uri()}#subdirectory=python"
    pip("install", source, "--no-deps", "--target", tmp_path / "site")
    shutil.rmtree(checkout)

    (tmp_path / "run.trace").symlink_to(trace)
    example = examples_in("python/README.md")[0] + "print(shmtrace.__file__)"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, env=environment, text=True)
    assert "'outcome': 'complete'" in printed and str(tmp_path / "site") in printed
    assert (tmp_path / "site/shmtrace/py.typed").exists()
    version = subprocess.check_output(["shmtrace", "--version"], text=True).split()[1]
    assert (tmp_path / f"site/shmtrace-{version}.dist-info").exists()
