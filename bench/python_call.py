"""Times a call from Python of a kernel that does next to nothing, so that the time is all overhead.

Each figure is the processor time of the whole call: the binding, the library's launch and the wait.
Rounds of the cases are interleaved.
"""

import importlib.util
import statistics
import time
import timeit
from typing import Any

import numpy as np

import pantile

ROUNDS, CALLS = 21, 5000
SOURCE = """
@kernel void touch(int rows, int cols, int tile, const float *in, float *out) {
  for (int b = 0; b < 1; ++b; @outer) out[0] += in[0];
}
"""


class OnlyDLPack:
    """A NumPy array that has no other protocol."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__


def main() -> None:
    device = pantile.device("cpu")
    a, out = np.ones((4, 4), np.float32), np.zeros((4, 4), np.float32)
    names = {"kernel": pantile.build(SOURCE, device).touch, "add": np.add, "a": a, "out": out, "spare": out.copy()}
    names |= {"a_buffer": device.array(a), "out_buffer": device.array(out)}
    names |= {"a_dlpack": OnlyDLPack(a), "out_dlpack": OnlyDLPack(out)}
    cases = {
        "NumPy arrays, by position": "kernel(4, 4, 32, a, out)",
        "NumPy arrays, by name": "kernel(rows=4, cols=4, tile=32, in_=a, out=out)",
        "DLPack": "kernel(4, 4, 32, a_dlpack, out_dlpack)",
        "buffers": "kernel(4, 4, 32, a_buffer, out_buffer)",
        "numpy.add, for scale": "add(a, a, spare)",
    }
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        names |= {"a_torch": torch.ones(4, 4), "out_torch": torch.zeros(4, 4)}
        cases["PyTorch tensors"] = "kernel(4, 4, 32, a_torch, out_torch)"
    timers = {case: timeit.Timer(statement, timer=time.thread_time, globals=names) for case, statement in cases.items()}
    rounds = [{case: timer.timeit(CALLS) for case, timer in timers.items()} for _ in range(ROUNDS)]
    if out[0, 0] != 3 * ROUNDS * CALLS:
        raise SystemExit("the kernel did not run once for each call")
    for case in cases:
        print(f"{case:26} {statistics.median(each[case] for each in rounds) / CALLS * 1e6:5.2f} us")


if __name__ == "__main__":
    main()
