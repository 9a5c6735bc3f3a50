"""Builds, errors, plans, bundles and the package itself."""

import importlib.metadata
import importlib.resources
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from support import KERNELS, TRANSPOSE, floats

import pantile

COMMAND = Path(sys.executable).with_name("pantile")
STORE = "@kernel void store(int *out) { for (int b = 0; b < 1; ++b; @outer) *out = VALUE; }"
REVERSE = """
template <class T, int STEP> __global__ void reverse(T *data) {
  extern __shared__ T row[];
  T *mine = data + blockIdx.x * blockDim.x;
  row[threadIdx.x] = mine[threadIdx.x];
  __syncthreads();
  mine[threadIdx.x] = row[blockDim.x - 1 - threadIdx.x] + STEP;
}
"""


def stored(program: pantile.Program) -> int:
    out = np.zeros(1, np.int32)
    program.store(out)
    return int(out[0])


def test_the_package() -> None:
    assert importlib.resources.files("pantile").joinpath("py.typed").is_file()
    assert pantile.__version__ == importlib.metadata.version("pantile")
    assert pantile.__version__ in subprocess.check_output([COMMAND, "--version"], text=True)


def test_devices(monkeypatch: pytest.MonkeyPatch) -> None:
    assert pantile.device() is pantile.device("cpu") is not pantile.device("cpu,workers=1")
    assert pantile.device("cpu,workers=3").info.units == 3
    assert {"cpu", "check"} <= {each.name for each in pantile.devices() if not each.absent}
    monkeypatch.setenv("PANTILE_DEVICE", "check")
    assert pantile.build(KERNELS).device.name == "check"
    with pytest.raises(pantile.ArgumentError, match="unknown device 'tpu'"):
        pantile.device("tpu")


def test_defines_and_includes(tmp_path: Path) -> None:
    (tmp_path / "value.h").write_text("#define VALUE (TWICE(3) + FLAG + BARE)\n")
    defines = {"TWICE(x)": "2 * (x)", "FLAG": True, "BARE": None}
    assert stored(pantile.build('#include "value.h"\n' + STORE, defines=defines, include_dirs=tmp_path)) == 8
    assert stored(pantile.build(STORE, defines=defines, includes=[tmp_path / "value.h"])) == 8


def test_kernels_are_found_by_name(cpu: pantile.Program) -> None:
    assert list(cpu)[:2] == ["scale", "scalars"] and "scale" in dir(cpu)
    assert cpu.scale is cpu["scale"]
    assert repr(cpu.scale) == "<pantile.Kernel scale(int n, float by, const float *in, float *out) on cpu>"
    assert cpu.scale.parameters[3] == pantile.Parameter("out", "float *", "float32", 4, True, True)
    with pytest.raises(AttributeError, match="no kernel 'absent'; the program has scale, "):
        _ = cpu.absent


def test_source_errors_have_the_full_message() -> None:
    with pytest.raises(pantile.CompileError) as caught:
        pantile.build(STORE, name="mine.okl")
    first, quoted, caret = str(caught.value).splitlines()[:3]
    assert first.startswith("mine.okl:1:75: error: ") and quoted[caret.index("^") :].startswith("VALUE")
    with pytest.raises(OSError, match="absent.okl"):
        pantile.build("absent.okl")
    with pytest.raises(pantile.ArgumentError, match="NUL"):
        pantile.build(STORE + "\0")


def test_the_log(caplog: pytest.LogCaptureFixture) -> None:
    with pytest.warns(pantile.KernelWarning, match="look here") as caught:
        pantile.build("#warning look here\n" + STORE, defines={"VALUE": 1})
    assert caught[0].filename == __file__
    with caplog.at_level(logging.INFO, "pantile"):
        pantile.build(TRANSPOSE, "cpu,shared=64").transpose(2, 3, 8, floats(), floats())
    assert "level 1" in caplog.text


def test_findings(on: Callable[[str], pantile.Program]) -> None:
    with pytest.raises(pantile.FindingsError, match=r"kernels.okl:\d+:\d+: error: race") as caught:
        on("check").race(4, np.zeros(1, np.int32))
    error = pickle.loads(pickle.dumps(caught.value))
    race, outside = sorted(error.findings, key=lambda each: each.kind, reverse=True)
    assert (race.kind, race.element, race.access.thread, race.earlier.thread) == ("race", "out[0]", (1,), (0,))
    assert (outside.kind, outside.array, outside.count) == ("out-of-bounds", "out", 2)
    assert race.text.strip() in str(error)
    on("check").race(1, np.zeros(1, np.int32))


def test_a_failed_allocation_is_raised_and_can_be_mended(program: pantile.Program) -> None:
    first, second = np.zeros(1, np.int32), np.zeros(1, np.int32)
    with pytest.raises(pantile.ScratchError, match="allocate") as caught:
        program.allocate.options(scratch=8)(100, first, second)
    assert (first[0], second[0], caught.value.needed) == (-1, -1, {0: (400, 0), 1: (0, 0)})
    program.allocate.options(scratch=caught.value.needed)(100, first, second)
    assert (first[0], second[0]) == (1, 1)


def test_plans() -> None:
    kernel = pantile.build(TRANSPOSE, "arch:sm_90").transpose
    plan = kernel.plan(rows=4096, cols=4096, tile=300)
    words: list[str | Path] = [COMMAND, "explain", TRANSPOSE, "--arch", "sm_90", "rows=4096", "cols=4096", "tile=300"]
    assert f"{plan}\n" == subprocess.run(words, capture_output=True, text=True, check=True).stdout
    (launch,) = plan.launches
    assert (launch.teams, launch.arrays[0].extents, launch.arrays[0].level) == (14 * 14, (300, 301), 1)
    assert kernel.max_scalar("tile", rows=4096, cols=4096) == 240
    assert "t[32][33]" in kernel.source(tile=32) and "int tile" in kernel.source()
    with pytest.raises(pantile.LimitError, match="361200 bytes"):
        kernel.options(no_spill=True).plan(4096, 4096, 300)
    with pytest.raises(pantile.ArgumentError, match="'tile'.*needs a value"):
        kernel.plan(rows=1, cols=1)
    with pytest.raises(pantile.ArgumentError, match="levels 0 and 1"):
        kernel.options(scratch={2: 8})


def test_a_template_with_a_grid_and_a_block() -> None:
    kernel = pantile.build(REVERSE)["reverse<float, 10>"].options(grid=2)
    data = floats()
    kernel.options(block=(3, 1), scratch=12)(data)
    assert data.tolist() == [12, 11, 10, 15, 14, 13]
    with pytest.raises(pantile.ArgumentError, match="block takes 1 to 3 integers"):
        kernel.options(block=0)


def test_a_bundle_runs_with_no_compiler(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    built = pantile.build(TRANSPOSE)
    built.transpose.prepare(tile=4)
    built.save(tmp_path / "t.bundle")
    monkeypatch.setenv("PANTILE_CC", "/absent")
    for source in (tmp_path / "t.bundle", built.bundle()):
        kernel, out = pantile.build(source, never_compile=True).transpose, floats()
        kernel(2, 3, 4, floats(), out)
        assert out.tolist() == [0, 3, 1, 4, 2, 5]
    with pytest.raises(pantile.Error, match="bundle"):
        pantile.build(built.bundle()[:-1])


def test_other_threads_run_during_a_build(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # The compiler goes on only if this thread answers it.
    compiler, pipe = tmp_path / "cc", tmp_path / "pipe"
    os.mkfifo(pipe)
    compiler.write_text(f'#!/bin/sh\ntimeout 60 cat "{pipe}" && exec cc "$@"\n')
    compiler.chmod(0o700)
    monkeypatch.setenv("PANTILE_CC", str(compiler))
    monkeypatch.setenv("PANTILE_CACHE_DIR", str(tmp_path / "cache"))
    program = pantile.build(STORE, defines={"VALUE": 5})
    answer = threading.Timer(0.2, pipe.write_text, args=("go",))
    answer.daemon = True
    answer.start()
    assert stored(program) == 5
