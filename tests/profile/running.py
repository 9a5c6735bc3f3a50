"""Runs programs in a folder of the test's own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = os.path.abspath(os.environ["PANTILE"])


class FolderTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *words: str | Path, **variables: str) -> "subprocess.CompletedProcess[str]":
        environment = {**os.environ, "TMPDIR": str(self.folder), **variables}
        result = subprocess.run(
            words, cwd=self.folder, env=environment, capture_output=True, text=True, errors="replace", timeout=300
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result
