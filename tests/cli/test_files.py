"""Kernel files as editors save them, under the names that people give them."""

import json
import os
import subprocess
import unittest
from collections.abc import Callable
from pathlib import Path

import numpy as np
from command import COMMAND, DONE, ERROR, CommandTest

HEADER = "#pragma once\n#define TWICE(v) \\\n  (2 * \\\n  (v)) // a note\n"
BODY = '  x[i] = TWI\\\nCE(i) + __LINE__ /* a note\n  */ + (int)sizeof "a\\\nb";\n'
OKL = "@kernel void k(int *x) {\n  for (int i = 0; i < 3; ++i; @tile(4, @outer, @inner)) {\n" + BODY + "}}\n"
CUDA = "__global__ void k(int *x) {\n  const int i = threadIdx.x;\n" + BODY + '}\nauto host = R"(\n")";\n'
SOURCES = {"okl": (OKL, []), "cu": (CUDA, ["--grid", "1", "--block", "3"])}
INCLUDE = '#include "part.h" // a note\n'
EXPECTED = [8, 10, 12]

# If a shell saw one of these it would make the file "made"; if a compiler did, it would stop.
NAMES = [
    "my kernels",
    'it\'s "ours" $(touch made) `touch made`; touch made',
    "ядро 核 🙂 %s%n",
    "back\\slash??! *",
    'line\n#error escaped\r"\\',
    os.fsdecode(b"caf\xe9"),
]


class FilesTest(CommandTest):
    def run_words(self, *words: str, status: int = DONE) -> "subprocess.CompletedProcess[bytes]":
        result = subprocess.run(
            [COMMAND, *words], cwd=self.folder, env=self.environment, capture_output=True, timeout=120, check=False
        )
        self.assertEqual(result.returncode, status, (words, result.stderr))
        return result

    def test_every_way_of_saving_gives_one_result(self) -> None:
        ways: dict[str, Callable[[str], bytes]] = {
            "plain": lambda text: text.encode(),
            "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
            "CR": lambda text: text.replace("\n", "\r").encode(),
            "tabs": lambda text: text.replace("  ", "\t").replace("#define ", "#\tdefine\t").encode(),
            "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
            "no final newline": lambda text: text.rstrip().encode(),
            "UTF-8": lambda text: text.replace("a note", "naïve – “核”\xa0").encode(),
            "Latin-1": lambda text: text.replace(" a note\n", " naïve é\n").encode("latin-1"),
        }
        for suffix, (source, launch) in SOURCES.items():
            for way, save in ways.items():
                with self.subTest(suffix=suffix, way=way):
                    (self.folder / "part.h").write_bytes(save(HEADER))
                    (self.folder / f"k.{suffix}").write_bytes(save(INCLUDE + source))
                    result = self.run_words("run", f"k.{suffix}", *launch, "x=zeros:3", "-o", "x=x.npy")
                    self.assertEqual(np.load(self.folder / "x.npy").tolist(), EXPECTED)
                    self.assertEqual(result.stderr, b"")

    def test_wide_encodings_and_pasted_characters_are_named(self) -> None:
        (self.folder / "part.h").write_text(HEADER)
        for suffix, (source, _) in SOURCES.items():
            for contents, phrase in [
                (source.encode("utf-16"), "UTF-16"),
                (source.encode("utf-16-be"), "UTF-16"),
                (source.replace("+ __LINE__", "– 1").encode(), "en dash"),
                (source.replace("+ __LINE__", "– 1").encode("cp1252"), "en dash"),
                ("#include “part.h”\n".encode(), "typographic quote"),
            ]:
                (self.folder / f"k.{suffix}").write_bytes(contents)
                self.fails(f"explain k.{suffix}", ERROR, f"k.{suffix}:", phrase)

    def write_under(self, name: str, suffix: str, text: str) -> str:
        """In a folder of that name too, so that a name that ends in "*" puts "*/" in the path."""
        (self.folder / name).mkdir(exist_ok=True)
        path = Path(name) / f"{name}.{suffix}"
        (self.folder / path).write_text(text)
        return str(path)

    def test_any_path_works(self) -> None:
        for name, (suffix, (source, launch)) in zip(NAMES, list(SOURCES.items()) * len(NAMES), strict=False):
            with self.subTest(name):
                path = self.write_under(name, suffix, "#include <part.h>\n" + source.replace('"a\\\nb"', "__FILE__"))
                (self.folder / name / "part.h").write_text(HEADER)
                home = str(self.folder / name)
                self.environment |= {"PANTILE_CACHE_DIR": home, "TMPDIR": home, "PANTILE_TRACE": home + "/trace"}
                np.save(self.folder / f"{name}.npy", np.zeros(3, "i4"))
                self.run_words("run", path, *launch, "-I", name, f"x={name}.npy", "-o", f"x={name}/{name}.npy")
                first = 5 + len(os.fsencode(path)) + 1
                self.assertEqual(np.load(self.folder / name / f"{name}.npy").tolist(), [first, first + 2, first + 4])
                json.loads((self.folder / name / "trace").read_bytes())
                self.assertGreater(json.loads(self.run_words("cache", "info", "--json").stdout)["entries"], 0)
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_paths_and_defines_stay_inside_their_strings(self) -> None:
        source = '__global__ void k(int *x) { printf("%s %s|", __FILE__, TEXT); x[1] = 1; }'
        text = '"$(touch made) \\" */ \\n#error ??/"'
        for name in NAMES:
            path = self.write_under(name, "cu", source)
            for target in ["c", "cuda", "cuda --native", "hip", "opencl"]:
                with self.subTest(name=name, target=target):
                    code = self.run_words("emit", path, "-DTEXT=" + text, "--target", *target.split()).stdout
                    for line in code.splitlines():
                        self.assertFalse(line.lstrip().startswith(b"#error escaped"))
                        if b"#line" in line:
                            self.assertRegex(line, rb'^\s*#line \d+( "([^"\\]|\\.)*")?$')
        name = NAMES[4] + NAMES[5]
        path = self.write_under(name, "cu", source)
        launch = [path, "-DTEXT=" + text, "--grid", "1", "--block", "1"]
        printed = self.run_words("run", *launch, "x=zeros:2").stdout
        self.assertIn(os.fsencode(path) + b' $(touch made) " */ \n#error ??/|', printed)
        (self.folder / path).write_text("__global__ void k(int *x) { x[1] = 1; }")
        found = json.loads(self.run_words("check", *launch, "x=zeros:1", "--json", status=3).stdout)
        self.assertIn(NAMES[4], found["findings"][0]["access"]["file"])
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_kernel_names_stay_inside_comments_and_json(self) -> None:
        (self.folder / "k.cu").write_text("template <class T, char C> __global__ void k(T x) { *x = C; }")
        name = "k<int * /* */, '\"'>"
        launch = ["k.cu", "-k", name, "--grid", "1", "--block", "1"]
        result = json.loads(self.run_words("run", *launch, "x=zeros:1", "--json").stdout)
        self.assertEqual((result["kernel"], result["buffers"][0]["sum"]), (name, ord('"')))

    def test_launches_without_end_are_refused(self) -> None:
        (self.folder / "k.okl").write_text(
            "@kernel void k(int n, int *x) { for (int i = 0; i != n; i += 2)"
            " for (int t = 0; t < 1; ++t; @tile(1, @outer, @inner)) x[t] += 1; }"
        )
        self.assertEqual(self.json("run k.okl n=24000 x=zeros:1")["buffers"][0]["sum"], 12000)
        self.fails("explain k.okl n=1", ERROR, "k.okl:1:", "16777216 steps")

    def test_a_stream_without_end_is_refused(self) -> None:
        self.fails("explain /dev/zero", ERROR, "/dev/zero", "too large")


if __name__ == "__main__":
    unittest.main()
