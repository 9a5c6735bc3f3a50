"""PANTILE_TRACE, PANTILE_PROFILE and NVTX ranges."""

import collections
import fcntl
import itertools
import json
import os
import time
import unittest
from typing import Any

from running import COMMAND, FolderTest

HOST = os.path.abspath(os.environ["PROFILE_HOST"])
KERNEL = """
@kernel void twice(int n, float *out) {
  for (int b = 0; b < 3; ++b; @outer) {
    @shared float t[n];
    for (int i = 0; i < n; ++i; @inner) t[i] = i;
    for (int i = 0; i < n; ++i; @inner) out[b * n + i] = t[n - 1 - i];
  }
  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) out[0] = 0;
}
"""


class TraceTest(FolderTest):
    def events(self, name: str = "t.json") -> Any:
        return json.loads((self.folder / name).read_bytes().decode("utf-8"))["traceEvents"]

    def spans(self, category: str, name: str = "t.json") -> list[Any]:
        return [event for event in self.events(name) if event.get("cat") == category]

    def traces(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("t*.json"))

    def run_twice(self, *words: str, file: str = "k.okl", **variables: str) -> str:
        (self.folder / file).write_text(KERNEL)
        result = self.start(COMMAND, "run", file, "n=64", "out=zeros:192", *words, **variables)
        return result.stdout + result.stderr


class DeviceTest(TraceTest):
    def test_threads_and_streams(self) -> None:
        before = time.monotonic() * 1e6
        table = self.start(HOST, "threads", PANTILE_TRACE="t.json", PANTILE_PROFILE="1").stderr
        after = time.monotonic() * 1e6
        launches, copies = self.spans("launch"), self.spans("copy")
        self.assertEqual([each["name"] for each in launches], ["bump"] * 101)
        self.assertTrue(all(each["args"]["level0_bytes"] >= 96 for each in launches))
        moved = collections.Counter((each["name"], each["args"]["bytes"]) for each in copies)
        self.assertEqual(moved, {("fill", 96): 1, ("write", 96): 4, ("copy", 48): 4, ("read", 96): 4})
        self.assertEqual([each["name"] for each in self.spans("build")], ["build bump"])

        tracks = collections.defaultdict(list)
        for each in launches + copies:
            self.assertTrue(before < each["ts"] <= each["ts"] + each["dur"] < after)
            tracks[each["tid"]].append(each)
        for track in tracks.values():
            for first, second in itertools.pairwise(sorted(track, key=lambda each: (each["ts"], each["dur"]))):
                self.assertLessEqual(first["ts"] + first["dur"], second["ts"] + 0.01)
        named = {each["tid"] for each in self.events() if each["name"] == "thread_name"}
        on_host = launches[0]["args"]["device"] == "cpu"
        self.assertEqual((len(tracks), named), (5, set()) if on_host else (3, set(tracks)))

        row = table.splitlines()[2].split()
        self.assertEqual(row[:3], ["bump", launches[0]["args"]["device"], "101"])
        self.assertAlmostEqual(float(row[3]), sum(each["dur"] for each in launches) / 1e3, delta=0.001)
        self.assertEqual(row[7:10], [str(launches[0]["args"]["level0_bytes"]), "0", "1"])

    def test_work_that_nothing_waited_for(self) -> None:
        table = self.start(HOST, "abandon", PANTILE_TRACE="t.json", PANTILE_PROFILE="1").stderr
        self.assertEqual(len(self.spans("launch")), 3)
        self.assertRegex(table, r"\nbump +\S+ +3 ")


class FileTest(TraceTest):
    def test_off(self) -> None:
        self.assertNotIn("profile", self.run_twice(PANTILE_TRACE="", PANTILE_PROFILE="0"))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["k.okl"])

    def test_launches_carry_their_plans(self) -> None:
        self.run_twice("-d", "cpu,shared=128", PANTILE_TRACE="t.json")
        plan = json.loads(self.start(COMMAND, "explain", "k.okl", "n=64", "-d", "cpu,shared=128", "--json").stdout)
        launches = [each["args"] for each in self.spans("launch")]
        self.assertEqual([(each["line"], each["spilled_arrays"]) for each in launches], [(3, 1), (8, 0)])
        for traced, planned in zip(launches, plan["launches"], strict=True):
            for key in ("teams", "threads", "hardware_threads", "level0_bytes", "level1_bytes"):
                self.assertEqual(traced[key], planned[key], key)

    def test_only_a_cold_build_compiles(self) -> None:
        for compilations in (2, 0):
            self.run_twice(PANTILE_TRACE="t.json", PANTILE_CACHE_DIR=str(self.folder / "cache"))
            self.assertEqual((len(self.spans("build")), len(self.spans("compile"))), (2, compilations))

    def test_any_name_is_valid_json(self) -> None:
        name = os.fsdecode(b'a"\\\n\t\xc3\xa9\xf0\x9f\x98\x80\xff\xed\xa0\x80\xe2.okl')
        self.run_twice(file=name, PANTILE_TRACE="t.json")
        self.assertEqual(self.spans("parse")[0]["name"], 'parse a"\\\n\té\U0001f600' + "\ufffd" * 5 + ".okl")

    def test_each_rank_has_a_file(self) -> None:
        self.assertIn(", rank 3\n", self.run_twice(PANTILE_TRACE="t.json", PANTILE_PROFILE="1", PMI_RANK="3"))
        self.run_twice(PANTILE_TRACE="t.json", OMPI_COMM_WORLD_RANK="0")
        self.run_twice(PANTILE_TRACE="t.json", SLURM_PROCID="7", SLURM_STEP_ID="0")
        self.run_twice(PANTILE_TRACE="t.json", SLURM_PROCID="0")
        self.assertEqual(self.traces(), ["t.0.json", "t.3.json", "t.7.json", "t.json"])

    def test_each_child_has_a_file_and_a_table(self) -> None:
        tables = self.start(HOST, "fork", PANTILE_TRACE="t.json", PANTILE_PROFILE="1").stderr
        self.assertEqual(len(self.spans("launch")), 1)
        self.assertEqual(sorted(len(self.spans("launch", name)) for name in self.traces()), [1, 2, 3])
        self.assertEqual([line.split()[2] for line in tables.splitlines() if line.startswith("bump")], ["2", "1"])

    def test_a_file_in_use_is_left_alone(self) -> None:
        with open(self.folder / "t.json", "w") as taken:
            print("mine", file=taken, flush=True)
            fcntl.flock(taken, fcntl.LOCK_EX)
            self.run_twice(PANTILE_TRACE="t.json")
        self.assertEqual((self.folder / "t.json").read_text(), "mine\n")
        self.assertEqual(len(self.spans("launch", self.traces()[1])), 2)

    def test_a_bad_path_is_one_warning(self) -> None:
        self.assertEqual(self.run_twice(PANTILE_TRACE="absent/t.json").count("cannot write absent/t.json"), 1)


class NvtxTest(TraceTest):
    def test_launches_are_ranges(self) -> None:
        self.assertEqual(self.start(HOST, "abandon").stdout, "push bump\npop\n" * 3)


if __name__ == "__main__":
    unittest.main()
