"""pantile explain, as text and as JSON."""

import unittest

from command import ERROR, USAGE, CommandTest


class ExplainTest(CommandTest):
    def test_json_for_absent_hardware(self) -> None:
        (launch,) = self.json("explain smooth.okl --arch sm_90 n=32")["launches"]
        self.assertEqual((launch["teams"], launch["threads"]), (1000, 1024))
        self.assertEqual((launch["level0_bytes"], launch["level1_bytes"]), (8192, 0))
        self.assertEqual(launch["teams_per_sm"], 2048 // launch["hardware_threads"])
        a, b, c = launch["arrays"]
        self.assertEqual((a["name"], a["level"], a["bytes"], a["extents"]), ("a", 0, 4096, [32, 32]))
        self.assertEqual((b["first_nest"], b["last_nest"]), (1, 2))
        self.assertEqual(a["offset"], c["offset"])
        self.assertEqual(abs(a["offset"] - b["offset"]), 4096)
        self.assertEqual([nest["threads"] for nest in launch["nests"]], [[32, 32]] * 4)
        (conflict,) = launch["bank_conflicts"]
        self.assertEqual(
            [conflict[key] for key in ("array", "line", "access", "ways", "padding")], ["c", 11, "read", 32, 1]
        )

    def test_a_cpu_has_no_multiprocessors_or_banks(self) -> None:
        (launch,) = self.json("explain smooth.okl n=32")["launches"]
        self.assertEqual((launch["hardware_threads"], launch["bank_conflicts"]), (1, []))
        self.assertNotIn("teams_per_sm", launch)

    def test_a_cpu_says_which_nests_are_vectorised(self) -> None:
        (self.folder / "mixed.okl").write_text(
            "@kernel void mixed(int n, @restrict const float *x, @restrict float *y) {\n"
            "  for (int b = 0; b < 4; ++b; @outer) {\n"
            "    @shared float s[n][n + 1];\n"
            "    for (int i = 0; i < n; ++i; @inner) for (int j = 0; j < n; ++j; @inner) s[i][j] = x[i * n + j];\n"
            "    for (int i = 0; i < n; ++i; @inner) for (int j = 0; j < n; ++j; @inner)\n"
            "      y[(b * n + i) * n + j] = s[j][i];\n"
            '    for (int i = 0; i < n; ++i; @inner) printf("%f", s[i][0]);\n'
            "  }\n}\n"
        )

        def verdicts(options: str) -> list[tuple[object, object]]:
            (launch,) = self.json(f"explain mixed.okl n=32 {options}")["launches"]
            return [(nest.get("vectorized"), nest.get("scalar_because")) for nest in launch["nests"]]

        self.assertEqual(verdicts(""), [(True, None), (True, None), (False, "it prints")])
        self.assertEqual(verdicts("--disable-passes vectorize")[0], (False, "the pass is switched off"))
        self.assertEqual(verdicts("--arch sm_90"), [(None, None)] * 3)
        self.assertEqual(verdicts("-d check"), [(None, None)] * 3)
        text = self.pantile("explain mixed.okl n=32").stdout
        self.assertIn("line 4: 32 x 32 threads, vectorised\n", text)
        self.assertIn("line 7: 32 threads, not vectorised: it prints\n", text)
        self.assertNotIn("vectorised", self.pantile("explain mixed.okl n=32 --arch sm_90").stdout)

    def test_text_draws_bytes_against_nests(self) -> None:
        text = self.pantile("explain smooth.okl --arch sm_90 n=32").stdout
        rows = [set(line.split("|")[1]) for line in text.splitlines() if "|" in line]
        self.assertEqual(rows, [{"A", "."}, {"A", "B"}, {"B", "C"}, {"C", "."}])
        self.assertIn("smooth.okl:11: read of 'c': 32-way conflict; pad its last extent by 1", text)

    def test_spills_are_explained_or_refused(self) -> None:
        line = "explain smooth.okl --arch gfx90a n=200"
        self.assertIn("'a' spilled to level 1: it is larger than level 0", self.pantile(line).stdout)
        self.fails(line + " --no-spill", ERROR, "smooth.okl:2:", "'b'[200][200]", "160000 bytes", "65536")

    def test_repeated_launches_are_shown_once(self) -> None:
        (self.folder / "steps.okl").write_text(
            "@kernel void steps(int count, float scale, float *x) { for (int s = 0; s < count; ++s)"
            " for (int i = 0; i < 100; ++i; @tile(10, @outer, @inner)) x[i] *= scale; }"
        )
        self.assertIn("and 299 more like it", self.pantile("explain steps.okl count=300").stdout)
        self.assertEqual(len(self.json("explain steps.okl count=300")["launches"]), 300)

    def test_bad_input(self) -> None:
        self.fails("explain smooth.okl", ERROR, "'n'")
        self.fails("explain smooth.okl n=-1", ERROR, "smooth.okl:3:", "'a' is negative")
        self.fails("explain smooth.okl n=8 m=1", USAGE, "'m'")
        self.fails("explain smooth.okl n=8 --arch sm_1", ERROR, "sm_90")


if __name__ == "__main__":
    unittest.main()
