"""Built kernels lead debuggers and profilers to the user's own lines."""

import os
import re
import unittest
from pathlib import Path

from running import COMMAND, FolderTest

HELPER = """// A header.
float scaled(float x, float by) {
  return x * by;
}
"""
KERNEL = """#include "helper.h"
#define STORE(place, value) place = value
@kernel void work(int n, float by, const float *in, float *out) {
  for (int b = 0; b < 2; ++b; @outer) {
    @shared float t[64];
    @exclusive float total;
    for (int i = 0; i < 64; ++i; @inner) {
      t[i] = scaled(in[b * 64 + i], by);
      total = 1;
    }
    for (int i = 0; i < 64; ++i; @inner)
      for (int k = 0; k < n; ++k)
        total /= t[63 - i] + in[k];
    for (int i = 0; i < 64; ++i; @inner)
      STORE(out[b * 64 + i], total);
  }
}
"""
DIVIDES, STORES = 13, 15
ARGUMENTS = ("n=3", "by=2", "in=iota:128", "out=zeros:128")


class LinesTest(FolderTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "helper.h").write_text(HELPER)
        (self.folder / "work.okl").write_text(KERNEL)

    def table(self, binary: Path) -> set[tuple[str, int]]:
        listing = self.start("readelf", "--wide", "--debug-dump=decodedline", binary).stdout
        return {
            (Path(name).name, int(line)) for name, line in re.findall(r"^(.+?) +([1-9]\d*) +0", listing, re.MULTILINE)
        }

    def check_table(self, binary: Path, name: str = "work.okl", shift: int = 0) -> None:
        table = self.table(binary)
        self.assertLessEqual({(name, DIVIDES + shift), (name, STORES + shift)}, table)
        self.assertLessEqual({line - shift for file, line in table if file == name}, set(range(3, STORES + 1)))


class CpuTest(LinesTest):
    def kept(self, name: str = "work.okl", **variables: str) -> Path:
        before = set(self.folder.glob("*/kernel.so"))
        self.start(COMMAND, "run", name, *ARGUMENTS, **{"PANTILE_KEEP": "1", **variables})
        (binary,) = set(self.folder.glob("*/kernel.so")) - before
        return binary

    def test_gdb_stops_on_a_line_and_shows_it(self) -> None:
        commands = ("set breakpoint pending on", f"break work.okl:{DIVIDES}", "run")
        words = [word for command in commands for word in ("-ex", command)]
        session = self.start("gdb", "-nx", "-batch", *words, "--args", COMMAND, "run", "work.okl", *ARGUMENTS)
        self.assertRegex(session.stdout, rf"work.okl:{DIVIDES}\n{DIVIDES}\s+total /= t")

    def test_instructions_are_on_their_lines(self) -> None:
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                binary = self.kept(PANTILE_CC=compiler)
                self.check_table(binary)
                listing = self.start("objdump", "-d", "--no-show-raw-insn", binary).stdout
                addresses = re.findall(r"^ +(\w+):\s+[vf]div", listing, re.MULTILINE)
                places = self.start("addr2line", "-s", "-e", binary, *addresses).stdout
                self.assertEqual({line.split()[0] for line in places.splitlines()}, {f"work.okl:{DIVIDES}"})

    def test_the_cache_follows_names_and_lines(self) -> None:
        variables = {"PANTILE_VERIFY": "0", "PANTILE_CACHE_DIR": str(self.folder / "cache")}  # with recipes
        self.check_table(self.kept(**variables))
        (self.folder / "other.okl").write_text(KERNEL)
        self.check_table(self.kept("other.okl", **variables), "other.okl")
        (self.folder / "other.okl").write_text("\n" + KERNEL)
        self.check_table(self.kept("other.okl", **variables), "other.okl", shift=1)

    def test_files_are_kept_under_perf(self) -> None:
        self.check_table(self.kept(PANTILE_KEEP="", PERF_BUILDID_DIR="set by perf"))

    def test_emit_marks_only_changes_of_line(self) -> None:
        for target in ("c", "cuda", "hip", "opencl"):
            text = self.start(COMMAND, "emit", "work.okl", "--target", target).stdout
            marks = re.findall(r"#line (\d+)(.*)", text)
            self.assertEqual(marks[0], ("3", ' "work.okl"'))
            self.assertIn((str(DIVIDES), ""), marks)
            self.assertTrue(all(name or line != marks[i - 1][0] for i, (line, name) in enumerate(marks)))


class GpuTest(LinesTest):
    def build(self, name: str) -> Path:
        cache = self.folder / "cache"
        self.start(COMMAND, "compile", name, "--arch", os.environ["ARCH"], PANTILE_CACHE_DIR=str(cache))
        (entry,) = cache.glob("*.bin")
        contents, binary = entry.read_bytes(), self.folder / "binary"
        binary.write_bytes(contents[contents.index(b"\x7fELF") :])
        return binary

    def test_the_binary_has_the_lines(self) -> None:
        self.check_table(self.build("work.okl"))

    def test_a_name_that_a_directive_cannot_hold(self) -> None:
        name = 'é "a\\b"??.okl'
        (self.folder / name).write_text(KERNEL)
        self.check_table(self.build(name), "__ _a_b___.okl")


if __name__ == "__main__":
    unittest.main()
