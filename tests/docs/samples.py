"""Runs the code samples of Markdown pages. docs/testing.md says how a sample is marked.

A page runs from top to bottom in a folder of its own, which links the checkout and the build tree. A sample that
nothing would run is an error, so none can be forgotten.
"""

import argparse
import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TESTED_PLACES = ("examples/", "tests/", ".ci/")
SHELL = ("sh", "console")
PYTHON = ("python", "pycon")
SKIPPED = 77
ELLIPSIS = re.compile(r"(?<!\.)\.\.\.(?!\.)")  # a longer run of dots is only dots

# Any other need is the name of a program, or the path of a file.
PROBES = {
    "mpi": "command -v mpirun",
    "nvrtc": "pantile compile examples/transpose.okl --arch sm_90",
    "hiprtc": "pantile compile examples/transpose.okl --arch gfx90a",
    "opencl": "pantile devices | grep ^opencl:0",
    "python": f"'{sys.executable}' -c 'from pantile import build'",
}


class Failure(Exception):
    pass


@dataclass
class Sample:
    line: int
    language: str
    text: str
    marks: dict[str, str] = field(default_factory=dict)

    @property
    def needs(self) -> set[str]:
        named = set(filter(None, self.marks.get("needs", "").split(",")))
        return named | {"python"} if self.language in PYTHON and self.runs else named

    @property
    def runs(self) -> bool:
        return self.language in SHELL + PYTHON and not self.marks.keys() & {"file", "from"}


def read_samples(page: str) -> list[Sample]:
    samples = []
    lines = enumerate(page.splitlines(), 1)
    for number, line in lines:
        opening = re.fullmatch(r" *(`{3,}|~{3,})([^`]*)", line)
        if not opening:
            continue
        body = []
        for _, inner in lines:
            if inner.strip() == opening[1]:
                break
            body.append(inner + "\n")
        language, *words = opening[2].split() or [""]
        marks = {name: value for name, _, value in (word.partition("=") for word in words)}
        samples.append(Sample(number, language, textwrap.dedent("".join(body)), marks))
    return samples


def check_marks(sample: Sample, later: list[Sample]) -> None:
    if unknown := sample.marks.keys() - {"file", "from", "needs", "dry-run"}:
        raise Failure(f"unknown mark '{unknown.pop()}'")
    if name := sample.marks.get("file"):
        # CMake finds its own file, so a command that runs it stands for the name.
        word = "cmake" if Path(name).name == "CMakeLists.txt" else Path(name).name
        if not any(word in other.text for other in later if other.runs or "file" in other.marks):
            raise Failure(f"no later sample uses {name}")
    elif not sample.runs and not sample.marks.get("from") and sample.language != "text":
        raise Failure("nothing runs this sample: mark it file=NAME or from=PATH, or as text if it is not code")
    if "dry-run" in sample.marks and not all(line.startswith("make") for line in sample.text.splitlines()):
        raise Failure("dry-run is only for calls of make")


def pattern_of(text: str) -> str:
    """Runs of blanks are alike, and `...` stands for anything: on a line of its own, for any number of lines."""
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, ELLIPSIS.split(line))) + r"\n" for line in lines
    )


def squeezed(text: str) -> str:
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def check_excerpt(sample: Sample) -> None:
    name = sample.marks["from"]
    if not name.startswith(TESTED_PLACES) or not (ROOT / name).is_file():
        raise Failure(f"{name} is not a file under {', '.join(TESTED_PLACES)}")
    source = iter(squeezed((ROOT / name).read_text()).splitlines(keepends=True))
    for line in sample.text.splitlines():
        if line.strip() not in ("", "...") and not any(re.fullmatch(pattern_of(line), each) for each in source):
            raise Failure(f"{name} lacks this line, or has it earlier: {line.strip()}")


class Page:
    """The folder and the Python namespace that a page's samples share. The folder is the current one."""

    def __init__(self, build: Path) -> None:
        for folder in ("build", "docs", "tmp"):
            Path(folder).mkdir()
        for entry in ROOT.iterdir():
            if not entry.name.startswith(("build", ".", "docs", "CMakeLists.txt")):
                Path(entry.name).symlink_to(entry)
        for entry in build.iterdir() if build.is_dir() else ():
            if entry.is_dir() or os.access(entry, os.X_OK):
                Path("build", entry.name).symlink_to(entry)
        self.names: dict[str, Any] = {"__name__": "__main__"}
        self.met: dict[str, bool] = {}

    def shell(self, script: str, **variables: str) -> tuple[int, str]:
        result = subprocess.run(
            ["bash", "-c", script],
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        return result.returncode, result.stdout

    def has(self, need: str) -> bool:
        if need not in self.met:
            self.met[need] = self.shell(PROBES[need])[0] == 0 if need in PROBES else bool(shutil.which(need))
        return self.met[need] or ("/" in need and Path(need).exists())

    def run_script(self, sample: Sample) -> None:
        variables = {"MAKEFLAGS": "n"} if "dry-run" in sample.marks else {}
        status, output = self.shell("set -e -o pipefail\n" + sample.text, **variables)
        if status != 0:
            raise Failure(f"exit status {status}:\n{output}")

    def run_session(self, sample: Sample) -> None:
        _, *parts = re.split(r"^\$ ((?:.*\\\n)*.*\n)", sample.text, flags=re.MULTILINE)
        if not parts:
            raise Failure("a console sample needs a line that starts with '$ '")
        _, output = self.shell("".join(f"{command}printf '\\36%d\\36' $?\n" for command in parts[::2]))
        results = output.split("\36")
        if len(results) <= len(parts):
            raise Failure(f"the shell stopped early:\n{output}")
        for at in range(0, len(parts), 2):
            command, shown = parts[at : at + 2]
            printed, status = results[at : at + 2]
            if not re.fullmatch(pattern_of(shown), squeezed(printed)):
                raise Failure(f"$ {command}prints something else:\n{printed}")
            if status != "0" and "error" not in shown:
                raise Failure(f"$ {command}has exit status {status}, and shows no error:\n{printed}")

    def run_python(self, sample: Sample, path: Path) -> None:
        if sample.language == "pycon":
            test = doctest.DocTestParser().get_doctest(sample.text, self.names, path.name, str(path), sample.line)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            if runner.run(test, clear_globs=False).failed or not test.examples:
                raise Failure("the session goes otherwise")
            self.names = test.globs
            return
        try:
            exec(compile("\n" * sample.line + sample.text, path, "exec"), self.names)
        except Exception as error:
            raise Failure(traceback.format_exc()) from error

    def run(self, sample: Sample, path: Path) -> None:
        if "from" in sample.marks:
            check_excerpt(sample)
        if "file" in sample.marks:
            file = Path(sample.marks["file"])
            if not file.resolve().is_relative_to(Path.cwd()):
                raise Failure(f"{file} would be written outside the page's folder")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(sample.text)
        if not sample.runs:
            return
        if sample.language == "sh":
            self.run_script(sample)
        elif sample.language == "console":
            self.run_session(sample)
        else:
            self.run_python(sample, path)


def run_page(path: Path, build: Path, python: str) -> tuple[int, int]:
    """Gives the numbers of samples that failed and that were skipped."""
    samples = read_samples(path.read_text())
    page = Page(build)
    failed = skipped = 0
    for index, sample in enumerate(samples):
        try:
            check_marks(sample, samples[index + 1 :])
            if sample.runs and python == ("no" if "python" in sample.needs else "only"):
                continue
            if absent := [need for need in sample.needs if not page.has(need)]:
                print(f"{path}:{sample.line}: skipped: it needs {', '.join(absent)}")
                skipped += 1
                continue
            page.run(sample, path)
        except Failure as failure:
            print(f"{path}:{sample.line}: error: {failure}")
            failed += 1
    return failed, skipped


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build tree")
    parser.add_argument("--python", choices=["yes", "no", "only"], default="yes", help="samples that need the package")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    programs = Path(sys.executable).parent if arguments.python == "only" else build
    os.environ.update(PANTILE_DEVICE="cpu", PATH=f"{programs}{os.pathsep}{os.environ['PATH']}")
    os.environ.setdefault("PANTILE_CACHE_DIR", str(build / "test-cache"))
    for name in ("MAKEFLAGS", "MAKELEVEL"):
        os.environ.pop(name, None)
    failed = skipped = 0
    for path in [page.resolve() for page in arguments.pages]:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["TMPDIR"] = os.path.join(folder, "tmp")
            counts = run_page(path, build, arguments.python)
            os.chdir(ROOT)
        failed, skipped = failed + counts[0], skipped + counts[1]
    return 1 if failed or (skipped and os.environ.get("CI")) else SKIPPED if skipped else 0


if __name__ == "__main__":
    sys.exit(main())
