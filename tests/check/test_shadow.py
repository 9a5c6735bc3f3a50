"""The checker takes at most ten times the bytes that a kernel touches, and a fixed allowance."""

import os
import subprocess
import unittest
from pathlib import Path

from checker import COMMAND, DONE

KERNELS = Path(__file__).resolve().parent / "shadows.okl"
ALLOWANCE = 3 << 20
BYTES = 2 << 20


class ShadowTest(unittest.TestCase):
    def peak(self, words: list[str]) -> int:
        with subprocess.Popen([COMMAND, "check", KERNELS, "--json", *words], stdout=subprocess.DEVNULL) as run:
            _, status, usage = os.wait4(run.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(status), DONE)
        return usage.ru_maxrss * 1024

    def expect(self, touched: int, count: int, *words: str) -> None:
        self.peak(["n=0", *words])  # The C compiler's memory would count too, so the kernel is built first.
        shadow = self.peak([f"n={count}", *words]) - self.peak(["n=0", *words])
        print(f"{' '.join(words)}: {shadow / touched:.1f} times")
        self.assertGreater(shadow, touched)
        self.assertLess(shadow, 10 * touched + ALLOWANCE)

    def test_bytes(self) -> None:
        for kernel in (
            "bytes_in_place",
            "bytes_by_one_team",
            "bytes_without_barrier",
            "byte_for_a_team",
            "bytes_by_columns",
            "shorts_then_bytes",
        ):
            with self.subTest(kernel):
                self.expect(BYTES, BYTES, "-k", kernel, f"data=iota:{BYTES}")

    def test_scattered_floats(self) -> None:
        for stride in (4, 5, 32):
            with self.subTest(stride):
                count = BYTES // 4
                self.expect(BYTES, count, "-k", "scattered", f"stride={stride}", f"data=iota:{count * stride}")


if __name__ == "__main__":
    unittest.main()
