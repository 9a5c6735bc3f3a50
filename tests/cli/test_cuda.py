"""CUDA files: --grid, --block and dynamic bytes in each subcommand."""

import unittest

import numpy as np
from command import ERROR, USAGE, CommandTest

FLIP = "flip.cu -k flip n=10 run=4 in=iota:10 out=zeros:10 --grid n/run --block THREADS --scratch 0:4*run"


class CudaTest(CommandTest):
    def test_figures_are_products_of_arguments_and_macros(self) -> None:
        self.pantile(f"run {FLIP} -D THREADS=3 -o out=out.npy")
        self.assertEqual(np.load(self.folder / "out.npy").tolist(), [3, 2, 1, 0, 7, 6, 5, 4, -1, -1])

    def test_tune_works_them_out_for_each_candidate(self) -> None:
        result = self.json(f"tune {FLIP} -D THREADS=1,3 --repeat 1")
        self.assertEqual(sorted(each["defines"]["THREADS"] for each in result["candidates"]), ["1", "3"])

    def test_explain(self) -> None:
        line = "explain flip.cu -k flip -D THREADS=64 --arch sm_90 --grid 5,3 --block 64 --scratch 0:100000"
        (launch,) = self.json(line)["launches"]
        self.assertEqual([launch[key] for key in ("teams", "threads", "level0_bytes")], [15, 64, 100000])

    def test_wrong_figures(self) -> None:
        for figure in ("--grid 0", "--grid 1,2,3,4", "--block 4,", "--block size", "--grid 4/0", "--grid 2147483648"):
            self.fails(f"run {FLIP} -D THREADS=3 {figure}", USAGE, figure.split()[0], "X[,Y[,Z]]")
        self.fails("run flip.cu -D THREADS=1 -k votes in=iota:1 out=zeros:1 --block 1", ERROR, "--grid")

    def test_warps_are_the_hardwares_own_where_it_has_them(self) -> None:
        line = "emit flip.cu -D THREADS=1 -k votes --block 64 --target "
        for target, calls in (("cuda", ("__shfl_sync(", "__ballot_sync(")), ("hip", ("__shfl(", "__ballot("))):
            text = self.pantile(line + target).stdout
            self.assertNotIn("__shared__", text)
            for call in calls:
                self.assertIn(call, text)
        self.assertIn("__shared__", self.pantile(line + "cuda --warp 64").stdout)

    def test_a_jump_back_across_a_barrier_is_refused(self) -> None:
        self.fails("emit flip.cu -D THREADS=1 -k again --target c", ERROR, "flip.cu:17:", "across a barrier")


if __name__ == "__main__":
    unittest.main()
