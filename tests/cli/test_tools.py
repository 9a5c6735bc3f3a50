"""The subcommands other than run, and the help."""

import unittest

from command import ERROR, USAGE, CommandTest

TUNE = "tune reverse.okl n=24 x=iota:24 --repeat 2 --specialize never "


class HelpTest(CommandTest):
    def test_every_command_has_examples(self) -> None:
        overview = self.pantile("--help").stdout
        for name in ("devices", "run", "explain", "tune", "emit", "compile", "cache"):
            self.assertIn(f"pantile {name}", overview)
            self.assertIn(f"Examples:\n  pantile {name}", self.pantile(f"{name} --help").stdout)

    def test_version(self) -> None:
        self.assertRegex(self.pantile("--version").stdout, r"\Apantile \d+\.\d+\.\d+\n\Z")

    def test_no_command(self) -> None:
        self.assertIn("Usage", self.pantile("", USAGE).stderr)
        self.fails("launch", USAGE, "launch")


class DevicesTest(CommandTest):
    def test_absent_back_ends_say_why(self) -> None:
        for vendor in ("CUDA", "HIP", "OPENCL"):
            self.environment[f"PANTILE_{vendor}_LIBRARY"] = str(self.folder / "absent.so")
        result = self.json("devices")
        self.assertIn("cpu", [device["name"] for device in result["devices"]])
        self.assertEqual(len(result["absent"]), 3)
        for back_end in result["absent"]:
            self.assertIn("absent.so", back_end["reason"])
        self.assertRegex(self.pantile("devices").stdout, r"cuda\S* +absent: ")


class EmitTest(CommandTest):
    def test_each_target_needs_no_gpu(self) -> None:
        for target, word in [("c", "staged"), ("cuda", "__global__"), ("hip", "__global__"), ("opencl", "__local")]:
            with self.subTest(target):
                self.assertIn(word, self.pantile(f"emit reverse.okl --target {target}").stdout)

    def test_scalars_specialise(self) -> None:
        line = "emit reverse.okl --target cuda"
        self.assertNotIn("1234", self.pantile(line).stdout)
        self.assertIn("1234", self.pantile(line + " n=2468 block=1234 threads=32").stdout)
        self.assertIn("1234", self.pantile(line + " block=1234 threads=32").stdout)

    def test_target_and_device_must_agree(self) -> None:
        self.fails("emit reverse.okl", USAGE, "--target")
        self.fails("emit reverse.okl --target metal", USAGE, "metal")
        self.fails("emit reverse.okl --target hip --arch sm_90", USAGE, "sm_90")
        self.fails("emit reverse.okl --target cuda --arch sm_1", ERROR, "sm_1")


class CompileTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["PANTILE_CACHE_DIR"] = str(self.folder / "cache")

    def test_runs_find_what_was_compiled(self) -> None:
        built = self.json("compile reverse.okl block=2,3 threads=2")["built"]
        self.assertEqual([each["values"]["block"] for each in built], ["2", "3"])
        info = self.json("cache info")
        self.assertEqual((info["folder"], info["entries"]), (str(self.folder / "cache"), 2))
        self.pantile("run reverse.okl n=6 block=3 threads=2 x=iota:6")
        self.assertEqual(self.json("cache info")["entries"], 2)
        self.assertIn("removed 2 entries", self.pantile("cache clear").stdout)
        self.assertEqual(self.json("cache info")["entries"], 0)

    def test_every_kernel_is_built(self) -> None:
        self.assertEqual([each["kernel"] for each in self.json("compile scalars.okl")["built"]], ["echo", "apply"])

    def test_wrong_usage(self) -> None:
        self.fails("compile scalars.okl tile=1,2", USAGE, "tile")
        self.fails("compile reverse.okl block=1,,2", USAGE, "empty")
        self.fails("cache empty", USAGE, "info or clear")


class TuneTest(CommandTest):
    def test_every_combination_starts_from_the_same_inputs(self) -> None:
        result = self.json(TUNE + "block=6 threads=1,2,3 -D STAGED=int,long")
        tried = sorted((each["defines"]["STAGED"], each["values"]["threads"]) for each in result["candidates"])
        self.assertEqual(tried, [(staged, threads) for staged in ("int", "long") for threads in "123"])
        times = [each["median_ms"] for each in result["candidates"]]
        self.assertEqual(times, sorted(times))

    def test_bad_candidates_are_named_and_skipped(self) -> None:
        text = self.pantile(TUNE + "block=6,12,24 threads=2 -D STAGED=int,nonsense -d cpu,shared=64 --no-spill").stdout
        self.assertRegex(text, r"1\.00 +-D STAGED=int block=6\n")
        self.assertRegex(text, r"skipped +-D STAGED=int block=12: .*x\[0\] is 11, not 5\n")
        self.assertRegex(text, r"skipped +-D STAGED=int block=24: .*level.0")
        self.assertRegex(text, r"skipped +-D STAGED=nonsense block=6: .*nonsense")

    def test_rounding_is_no_difference(self) -> None:
        line = "tune partial_sums.okl --specialize never ways=1,7,64 x=random:5000 total=zeros:1 n=5000"
        self.assertEqual(self.json(line)["skipped"], [])
        self.assertEqual([each["values"]["n"] for each in self.json(line + ",4990")["skipped"]], ["4990"] * 3)

    def test_no_candidate_is_an_error(self) -> None:
        self.assertIn("skipped", self.pantile(TUNE + "block=6 threads=9999999999,8888888888", ERROR).stdout)


if __name__ == "__main__":
    unittest.main()
