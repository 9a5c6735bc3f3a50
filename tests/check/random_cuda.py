"""Small random CUDA kernels, faulty or not, whose threads meet in barriers, warp syncs and shuffles.

Only the last threads of a block touch memory. They are `x` = 0, 1, ..., and the first four are in another warp than the
rest.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from random_kernels import WORDS, Access, Touch

BLOCKS, THREADS, IDLE, WARP = 2, 40, 28, 32


@dataclass
class Meeting:
    """`circle` names, for a thread, the set of threads that it comes out ordered with; None is itself alone."""

    text: str
    circle: Callable[[int], object]


MEETINGS = [
    Meeting("__syncthreads();", lambda t: "all"),
    Meeting('if (__shfl_xor_sync(~0u, shift, 1) < 0) printf("!");', lambda t: None),
    Meeting("__syncwarp();", lambda t: t // WARP),
    Meeting("__syncwarp(3u << (lane & ~1));", lambda t: t // 2),
    Meeting("__syncwarp(15u << (lane & ~3));", lambda t: t // 4),
    Meeting("__syncwarp(0x55555555u << lane % 2);", lambda t: (t // WARP, t % 2)),
    Meeting("if (lane % 3) __syncwarp(0xb6db6db6u);", lambda t: t // WARP if t % WARP % 3 else None),
]


@dataclass
class CudaKernel:
    """Each part is some accesses, and then a meeting."""

    parts: list[tuple[list[Touch], Meeting]]
    rounds: int
    # By step and thread: for each thread, the last of its steps that is ordered before.
    known: list[list[list[int]]] = field(default_factory=list)

    def write(self) -> str:
        lines = [
            "__global__ void random_kernel(int shift, int *g, int *h) {",
            f"  __shared__ __align__(8) int s[{WORDS['s']}];",
            f"  const int b = blockIdx.x, x = threadIdx.x - {IDLE}, lane = threadIdx.x % {WARP};",
            f"  for (int r = 0; r < {self.rounds}; ++r) {{",
        ]
        for touches, meeting in self.parts:
            lines.append("    if (x >= 0) {")
            for touch in touches:
                touch.write(lines, " " * 6)
            lines += ["    }", "    " + meeting.text]
        return "\n".join([*lines, "  }", "}", ""])

    def run(self, shift: int) -> Iterator[Access]:
        for block in range(BLOCKS):
            for step, (touches, _) in enumerate(self.parts * self.rounds):
                for thread in range(IDLE, THREADS):
                    values = {"shift": shift, "b": block, "r": step // len(self.parts), "x": thread - IDLE}
                    for touch in touches:
                        yield from touch.run(Access(team=block, step=step, thread=(thread,)), values)

    def __post_init__(self) -> None:
        known = [[-1] * THREADS for _ in range(THREADS)]
        for step, (_, meeting) in enumerate(self.parts * self.rounds):
            self.known.append(known)
            done = [[step if other == t else known[t][other] for other in range(THREADS)] for t in range(THREADS)]
            circles = [meeting.circle(t) for t in range(THREADS)]
            met = [
                [done[u] for u in range(THREADS) if u == t or (circles[t] is not None and circles[u] == circles[t])]
                for t in range(THREADS)
            ]
            known = [[max(steps) for steps in zip(*rows, strict=True)] for rows in met]

    def are_unordered(self, first: Access, second: Access) -> bool:
        if first.team != second.team:
            return True
        assert first.thread and second.thread
        return first.thread != second.thread and self.known[second.step][second.thread[0]][first.thread[0]] < first.step


def random_cuda_kernel(seed: int) -> CudaKernel:
    dice = random.Random(seed)
    arrays = dice.choice(["s", "g", "sg"])

    def touch() -> Touch:
        array = dice.choice(arrays)
        action = dice.choice(["read", "read", "read", "write", "write", "atomic"])
        size = 4 if action == "atomic" or dice.random() < 0.9 else dice.choice([1, 8])
        factors = {"x": dice.choice([0, 1, 1, 1, 1, 11]), "b": dice.choice([0, 0, 0, 1]), "r": dice.choice([0, 0, 1])}
        guard = (dice.choice("xxb"), dice.randrange(3)) if dice.random() < 0.5 else None
        return Touch(array, action, size, factors, dice.choice([0, 0, 1, 2, 5]), 12, guard)

    # A kernel that syncs no warps, or only whole ones, is checked with fewer stamps.
    meetings = dice.choice([MEETINGS[:2], MEETINGS[:3], MEETINGS[1:3], MEETINGS, MEETINGS])
    parts = [([touch() for _ in range(dice.randint(0, 2))], dice.choice(meetings)) for _ in range(dice.randint(2, 7))]
    return CudaKernel(parts, dice.randint(1, 2))
