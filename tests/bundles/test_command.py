"""Bundles through the command. Each is run far from its source, with no compiler and no cache."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMMAND = os.path.abspath(os.environ["PANTILE"])
SOURCE = "kernels/scale.okl -I kernels/parts/. --include kernels/forced.h -D FACTOR=3"
GROUPS_OF_2 = "{7, 1, 19, 13, 31, 25}"
GROUPS_OF_3 = "{13, 7, 1, 31, 25, 19}"


class BundleTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree(HERE / "kernels", self.folder / "kernels")
        self.environment = {**os.environ, "PANTILE_DEVICE": "cpu"}

    def pantile(self, line: str, status: int = 0) -> str:
        result = subprocess.run(
            [COMMAND, *line.split()], cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=120
        )
        self.assertEqual(result.returncode, status, f"pantile {line}\n{result.stdout}{result.stderr}")
        return result.stdout + result.stderr

    def move_to_a_bare_node(self) -> None:
        shutil.rmtree(self.folder / "kernels")
        (self.folder / "file").touch()
        nowhere = str(self.folder / "file" / "nowhere")
        for name in ("PATH", "PANTILE_CC", "PANTILE_CACHE_DIR", "PANTILE_NVRTC_LIBRARY", "PANTILE_HIPRTC_LIBRARY"):
            self.environment[name] = nowhere

    def check_runs(self, options: str = "") -> None:
        for nq, result in ((2, GROUPS_OF_2), (3, GROUPS_OF_3)):
            output = self.pantile(f"run x.bundle n=6 Nq={nq} x=iota:6 {options}")
            self.assertRegex(output, r"\Ax: int32\[6\].*\n\Z")
            self.assertIn(result, output)

    def test_cpu_runs_the_listed_shapes(self) -> None:
        self.pantile(f"compile {SOURCE} Nq=2,3 --output x.bundle")
        self.move_to_a_bare_node()
        self.check_runs()
        missing = "run x.bundle n=6 Nq=6 x=iota:6"
        self.assertEqual(
            self.pantile(missing + " --never-compile", 1),
            "pantile: error: the bundle x.bundle lacks the variant of kernel 'scale' for Nq=6: it has those for Nq=2, "
            "Nq=3; and the program was told never to compile\n",
        )
        self.assertRegex(self.pantile(missing, 1), "lacks .* cannot be built: the C compiler")
        self.assertIn("'FACTOR=3'", self.pantile(missing + " -D FACTOR=4", 1))

    def test_cpu_messages_quote_the_source(self) -> None:
        faulty, negative = "n=6 Nq=4 x=iota:6", "n=6 Nq=-1 x=iota:6"
        self.pantile(f"compile {SOURCE} -d check --output x.bundle")
        findings, error = self.pantile(f"check {SOURCE} {faulty}", 3), self.pantile(f"run {SOURCE} {negative}", 1)
        self.assertIn("kernels/scale.okl:12:", findings)
        self.assertIn("kernels/scale.okl:9:", error)
        self.move_to_a_bare_node()
        self.assertEqual(self.pantile(f"check x.bundle {faulty}", 3), findings)
        self.assertEqual(self.pantile(f"run x.bundle {negative}", 1), error)

    def test_cpu_bundles_grow_in_place(self) -> None:
        self.pantile(f"compile {SOURCE} Nq=2 --output x.bundle")
        self.pantile("compile x.bundle Nq=3 --output x.bundle")
        whole = (self.folder / "x.bundle").read_bytes()
        self.move_to_a_bare_node()
        self.check_runs()
        (self.folder / "link").symlink_to("x.bundle")
        self.pantile("compile x.bundle Nq=2,3 --output link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual((self.folder / "x.bundle").read_bytes(), whole)
        self.assertEqual(sorted(os.listdir(self.folder)), ["file", "link", "x.bundle"])

    def test_cpu_builds_what_format_version_1_holds_for_a_gpu(self) -> None:
        """The file is never made again: every release must open it."""
        shutil.rmtree(self.folder / "kernels")
        shutil.copy(HERE / "version-1.bundle", self.folder)
        line = "run version-1.bundle n=6 Nq=3 x=iota:6"
        self.assertIn(GROUPS_OF_3, self.pantile(line))
        self.assertIn("built for another processor, sm_90", self.pantile(line + " --never-compile", 1))
        self.assertRegex(self.pantile("run version-1.bundle n=6 Nq=-1 x=iota:6", 1), "kernels/scale.okl:9:.*\n.*first")

    def check_gpu(self, device: str, arch: str, other_arch: str) -> None:
        self.pantile(f"compile {SOURCE} --arch {arch} Nq=2 --output x.bundle")
        self.pantile(f"compile x.bundle --arch {arch} --output x.bundle")
        self.pantile(f"compile kernels/native.cu --native --arch {arch} --output native.bundle")
        self.move_to_a_bare_node()
        self.check_runs(f"-d {device}")
        self.assertIn("{0, 2, 4, 6}", self.pantile(f"run native.bundle -d {device} --grid 2 --block 2 x=iota:4"))
        self.environment["PANTILE_DOUBLE_ARCH"] = other_arch
        refusal = self.pantile(f"run x.bundle -d {device} n=6 Nq=2 x=iota:6", 1)
        self.assertRegex(refusal, f"another processor, {arch}, and this is {other_arch}.*cannot be built")

    def test_cuda_runs_what_was_built_without_it(self) -> None:
        self.check_gpu("cuda", "sm_90a", "sm_75")

    def test_hip_runs_what_was_built_without_it(self) -> None:
        self.check_gpu("hip", "gfx90a", "gfx1030")


if __name__ == "__main__":
    unittest.main()
