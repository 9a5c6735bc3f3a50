"""The samples of the manual that need the package. CTest runs the others."""

import subprocess
import sys

from support import BUILD, ROOT


def test_samples() -> None:
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    subprocess.run(
        [sys.executable, ROOT / "tests/docs/samples.py", "--build", BUILD, "--python=only", *pages], check=True
    )
