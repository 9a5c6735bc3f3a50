"""Runs the command that PANTILE names, on the cpu device and in a folder of the test's own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

KERNELS = Path(__file__).resolve().parent / "kernels"
COMMAND = os.path.abspath(os.environ["PANTILE"])
DONE, ERROR, USAGE = 0, 1, 2


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {**os.environ, "PANTILE_DEVICE": "cpu"}

    def pantile(self, line: str, status: int = DONE) -> "subprocess.CompletedProcess[str]":
        """Words are split at spaces, and one that names a file of kernels/ stands for that file."""
        words = [str(KERNELS / word) if (KERNELS / word).is_file() else word for word in line.split()]
        result = subprocess.run(
            [COMMAND, *words], cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=120
        )
        self.assertEqual(result.returncode, status, f"pantile {line}\n{result.stdout}{result.stderr}")
        self.assertNotIn("Sanitizer", result.stderr)
        return result

    def json(self, line: str) -> Any:
        return json.loads(self.pantile(line + " --json").stdout)

    def fails(self, line: str, status: int, *phrases: str) -> None:
        result = self.pantile(line, status)
        self.assertEqual(result.stdout, "")
        for phrase in ("error: ", *phrases):
            self.assertIn(phrase, result.stderr)
