"""Runs `pantile check`, with the command that PANTILE names."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

COMMAND = os.path.abspath(os.environ["PANTILE"])
KERNELS = Path(__file__).resolve().parent / "kernels"
DONE, ERROR, USAGE, FINDINGS = 0, 1, 2, 3


def pantile(*words: object) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, timeout=120)


def check(path: Path, words: list[str]) -> tuple[Any, str]:
    """The JSON and the messages of a run, whose exit status must say whether there were findings."""
    run = pantile("check", path, "--json", *words)
    assert run.returncode in (DONE, FINDINGS), run.stderr
    result = json.loads(run.stdout)
    assert run.returncode == (FINDINGS if result["findings"] else DONE), run.stderr
    return result, run.stderr
