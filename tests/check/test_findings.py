"""Each kernel in kernels/ gives exactly the findings that its comments name. docs/testing.md has the format."""

import os
import pty
import re
import select
import subprocess
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from checker import COMMAND, DONE, ERROR, FINDINGS, KERNELS, USAGE, check, pantile


@dataclass
class Case:
    words: list[str]
    findings: list[str] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)


def read_cases(path: Path) -> list[Case]:
    """A finding in a helper belongs to the next kernel."""
    cases: list[Case] = []
    shared: list[str] = []
    in_helpers: list[str] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        match = re.search(r"// (with|run|says|gives|finds): (.*)", line)
        word, rest = match.groups() if match else ("", "")
        if word == "with":
            shared = rest.split()
        elif word == "run":
            cases.append(Case(shared + rest.split(), in_helpers))
            in_helpers = []
        elif word == "says":
            cases[-1].phrases.append(rest)
        elif word == "gives":
            cases[-1].values.append(rest)
        elif word == "finds":
            (cases[-1].findings if line.startswith(" ") else in_helpers).append(f"{number} {rest}")
    return cases


class KernelsTest(unittest.TestCase):
    def run_case(self, path: Path, case: Case) -> None:
        result, messages = check(path, case.words)
        found = []
        for each in result["findings"]:
            element = (each["element"] or "-").replace(" ", "")
            found.append(f"{each['line']} {each['kind']} {element} {each['count']}" + " same" * each["same_value"])
            self.assertEqual(each["array"], re.split(r"[^\w]", element)[0] or None)
            self.assertEqual(each["earlier"] is not None, each["kind"] == "race" and "is reduced" not in each["text"])
            self.assertIn(each["text"], messages)
            self.assertRegex(each["text"], rf"(?s)\A\S+:{each['line']}:\d+: error: .*\^.*Cure: [^\n]+\Z")
        self.assertEqual(sorted(found), sorted(case.findings), messages)
        for phrase in case.phrases:
            self.assertIn(phrase, messages)
        for name, *values in map(str.split, case.values):
            self.assertIn("{" + ", ".join(values) + "}", pantile("check", path, *case.words).stdout, name)

    def test_every_kernel(self) -> None:
        for path in sorted(KERNELS.iterdir()):
            for case in read_cases(path):
                with self.subTest(file=path.name, words=" ".join(case.words)):
                    self.run_case(path, case)


class CommandTest(unittest.TestCase):
    limits = (KERNELS / "limits.okl", "out=zeros:2")

    def test_a_correct_kernel_gives_its_results(self) -> None:
        run = pantile("check", *self.limits, "n=20000")
        self.assertEqual(run.returncode, DONE)
        self.assertIn("{19999, 19999}", run.stdout)
        self.assertIn("no findings", run.stderr)

    def test_it_plans_as_the_hardware_would(self) -> None:
        self.assertIn("{-19999, -19999}", pantile("check", *self.limits, "n=20000", "--arch", "sm_90").stdout)
        for words in (["--arch", "gfx90a"], ["-d", "check,shared=48K"], ["--arch", "sm_90", "-d", "check,shared=48K"]):
            run = pantile("check", *self.limits, "n=20000", *words)
            self.assertEqual(run.returncode, ERROR, words)
            self.assertIn("80000", run.stderr)

    def test_other_devices_are_refused(self) -> None:
        self.assertEqual(pantile("check", *self.limits, "n=1", "-d", "cpu").returncode, USAGE)
        self.assertIn("is for check", pantile("run", *self.limits, "n=1", "-d", "cpu,arch=sm_90").stderr)

    def test_run_and_tune_check_too(self) -> None:
        for command in ("run", "tune"):
            run = pantile(command, "-d", "check", KERNELS / "limits.okl", "out=zeros:1", "n=3")
            self.assertEqual(run.returncode, FINDINGS, command)
            self.assertIn("out of bounds", run.stderr)

    def test_progress_shows_on_a_terminal(self) -> None:
        endless = """@kernel void endless(long n, int *out) {
          for (long b = 0; b < n; ++b; @outer) for (int t = 0; t < 8; ++t; @inner)
            for (int k = 0; k < 1000000; ++k) atomicAdd(out, 1); }"""
        ours, theirs = pty.openpty()
        with tempfile.NamedTemporaryFile("w", suffix=".okl") as source:
            print(endless, file=source, flush=True)
            with subprocess.Popen([COMMAND, "check", source.name, f"n={10**11}", "out=zeros:1"], stderr=theirs) as run:
                shown = os.read(ours, 200).decode() if select.select([ours], [], [], 120)[0] else ""
                run.kill()
        os.close(ours)
        os.close(theirs)
        self.assertRegex(shown, r"checking 'endless': 0%, team \d+ of 100000000000")


if __name__ == "__main__":
    unittest.main()
