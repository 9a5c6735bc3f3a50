"""The runner of samples must fail on a page that is wrong."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class RunnerTest(unittest.TestCase):
    def run_page(self, *blocks: str) -> "subprocess.CompletedProcess[str]":
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.md")
            page.write_text("".join(f"```{block}\n```\n" for block in blocks))
            command = [sys.executable, str(Path(__file__).with_name("samples.py")), str(page)]
            return subprocess.run(command, env={**os.environ, "CI": ""}, capture_output=True, text=True)

    def test_a_sound_page_passes(self) -> None:
        result = self.run_page(
            "c file=a.txt\none two\nthree",
            "console\n$ name=a.txt\n$ cat $name\none ...\n...",
            "c from=examples/transpose.okl\n@kernel void transpose(...) {\n...\n}",
            "text\nanything",
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_each_fault_fails(self) -> None:
        for block, message in {
            "c\nint x;": "nothing runs",
            "\nint x;": "nothing runs",
            "c file=a.c\nint x;": "no later sample",
            "c form=a.c\nint x;": "unknown mark",
            "c from=examples/transpose.okl\nint x;": "lacks this line",
            "c from=README.md\n# Pantile": "not a file under",
            "sh\nfalse\ntrue": "exit status 1",
            "sh dry-run\nfalse": "only for calls of make",
            "console\n$ echo one\ntwo": "something else",
            "console\n$ echo one; echo two\none": "something else",
            "console\n$ echo one\n......": "something else",
            "console\n$ false": "exit status 1",
        }.items():
            with self.subTest(block):
                result = self.run_page(block)
                self.assertEqual(result.returncode, 1)
                self.assertIn("page.md:1: error:", result.stdout)
                self.assertIn(message, result.stdout)

    def test_an_absent_need_skips(self) -> None:
        self.assertEqual(self.run_page("sh needs=build/absent\nfalse").returncode, 77)


if __name__ == "__main__":
    unittest.main()
