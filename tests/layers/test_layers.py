"""Holds every #include to the table of folders in docs/architecture.md, which is the only statement of the order."""

import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}


def read_order() -> dict[str, set[str]]:
    """The folders that each folder may use. A row can name only those above it, so there is no cycle."""
    section = (ROOT / "docs/architecture.md").read_text().partition("## Folders")[2].partition("\n## ")[0]
    order: dict[str, set[str]] = {}
    for folders, uses in re.findall(r"^\| (`.*?) \|.*\|(.*)\|$", section, re.MULTILINE):
        named = (
            set(order) if uses.strip() == "all of the above" else {f"src/{word}" for word in re.findall(r"\w+", uses)}
        )
        if not named <= set(order):
            raise ValueError(f"{folders} may use {named - set(order)}, which is not above it in the table")
        order.update({folder: named for folder in re.findall(r"`(.*?)`", folders)})
    return order


def folder_of(root: Path, path: Path) -> str:
    parts = path.relative_to(root).parts
    return "/".join(parts[:2]) if parts[0] == "src" else parts[0]


def breaches(root: Path, order: dict[str, set[str]]) -> list[str]:
    found = []
    tops = {folder.partition("/")[0] for folder in order}
    for path in sorted(path for top in tops for path in (root / top).rglob("*") if path.suffix in SUFFIXES):
        own = folder_of(root, path)
        if own not in order:
            found.append(f"{own} is not in the table")
            continue
        for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', path.read_text(errors="replace"), re.MULTILINE):
            places = ((base / name).resolve() for base in (path.parent, root / "src"))
            used = next((folder_of(root, place) for place in places if place.is_file()), own)
            if used not in {own, "include"} | order[own]:
                found.append(f"{path.relative_to(root)} includes {name}, but {own} may not use {used}")
    return found


class LayersTest(unittest.TestCase):
    def test_folders_keep_to_their_order(self) -> None:
        self.assertEqual(breaches(ROOT, read_order()), [])

    def test_a_breach_is_found(self) -> None:
        files = {
            "cli/main.c": '#include <pantile.h>\n#include "../src/base/map.h"\n',
            "src/base/map.h": "#  include <ir/ir.h>\n",
            "src/ir/ir.h": '#include "base/map.h"\n',
            "src/stray/file.c": "",
        }
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            for name, text in files.items():
                (root / name).parent.mkdir(parents=True)
                (root / name).write_text(text)
            self.assertEqual(
                breaches(root, read_order()),
                [
                    "cli/main.c includes ../src/base/map.h, but cli may not use src/base",
                    "src/base/map.h includes ir/ir.h, but src/base may not use src/ir",
                    "src/stray is not in the table",
                ],
            )


if __name__ == "__main__":
    unittest.main()
