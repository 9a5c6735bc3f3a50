"""Compares the checker's findings on random kernels with those of comparing every pair of accesses.

Usage: test_brute_force.py FIRST_SEED COUNT
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from checker import check
from random_cuda import BLOCKS, THREADS, CudaKernel, random_cuda_kernel
from random_kernels import WORDS, Access, Kernel, Nest, Touch, random_kernel

SHIFTS = (0, 1, 5)


def is_inside(access: Access) -> bool:
    return access.start + access.size <= 4 * WORDS[access.array]


def owner(access: Access) -> tuple[object, ...]:
    """Tells apart the arrays that have one name."""
    if access.array in "gh":
        return (access.array,)
    if access.array in "sa":
        return (access.array, access.team)
    return (access.array, access.team, access.thread, access.step if access.array == "p" else 0)


def overlap(a: Access, b: Access) -> bool:
    return a.start < b.start + b.size and b.start < a.start + a.size


class Order:
    """Which accesses of an OKL kernel are unordered."""

    def __init__(self, kernel: Kernel, accesses: list[Access]) -> None:
        self.steps = kernel.steps()
        # A team-level statement takes up a @nobarrier if it touches memory that the kernel can write.
        written = {"s", "a"} | {touch.array for touch in touches(kernel) if touch.action != "read"}
        self.touching = {(each.team, each.step) for each in accesses if is_inside(each) and each.array in written}

    def follows_directly(self, first: Access, second: Access) -> bool:
        between = range(first.step + 1, second.step)
        return not any(isinstance(self.steps[n], Nest) or (first.team, n) in self.touching for n in between)

    def are_unordered(self, first: Access, second: Access) -> bool:
        if first.team != second.team:
            return True
        if first.step == second.step:
            return first.thread != second.thread or (first.loop == second.loop and first.lane != second.lane)
        nest = self.steps[first.step]
        lacks_barrier = isinstance(nest, Nest) and not nest.has_barrier
        return lacks_barrier and first.thread != second.thread and self.follows_directly(first, second)


class Judge:
    """The language's rules, applied to each access in turn and to all that came before it."""

    def __init__(self, kernel: Kernel | CudaKernel, shift: int) -> None:
        accesses = list(kernel.run(shift))
        self.are_unordered = (Order(kernel, accesses) if isinstance(kernel, Kernel) else kernel).are_unordered
        self.counts = Counter(("out-of-bounds", access.array) for access in accesses if not is_inside(access))
        self.races: set[tuple[object, ...]] = set()
        earlier: dict[tuple[object, ...], list[Access]] = defaultdict(list)
        for access in filter(is_inside, accesses):
            self.judge(access, [other for other in earlier[owner(access)] if overlap(access, other)])
            earlier[owner(access)].append(access)

    def judge(self, access: Access, earlier: list[Access]) -> None:
        rivals = [
            other
            for other in earlier
            if (other.action != access.action or access.action == "write") and self.are_unordered(other, access)
        ]
        self.counts["race", access.array] += bool(rivals)
        self.races.update((access.array, side(other), side(access)) for other in rivals)
        if access.action != "write" and access.array not in "gh":
            stores = [other for other in earlier if other.action != "read"]
            filled = {byte for other in stores for byte in range(other.start, other.start + other.size)}
            self.counts["uninitialized", access.array] += not filled.issuperset(
                range(access.start, access.start + access.size)
            )


def touches(kernel: Kernel) -> list[Touch]:
    parts = [part for step in kernel.body for part in ([step] if isinstance(step, Touch) else step.body)]
    return [touch for part in parts for touch in ([part] if isinstance(part, Touch) else part.body)]


def side(access: Access) -> tuple[object, ...]:
    return (access.action, access.line, access.team, access.thread, access.lane)


def reported_side(access: Any) -> tuple[object, ...]:
    thread = tuple(access["thread"]) if access["thread"] else None
    return (access["action"], access["line"], access["team"][0], thread, access["lane"])


def disagreement(judge: Judge, findings: Any) -> str | None:
    """The counts must agree, but that a read of unset memory which is also a race may count as the race alone."""
    counts: Counter[tuple[str, str]] = Counter()
    for each in findings:
        counts[each["kind"], each["array"]] += each["count"]
        if each["kind"] == "race":
            race = (each["array"], reported_side(each["earlier"]), reported_side(each["access"]))
            if race not in judge.races:
                return f"this is no race: {race}"
    for kind, array in {*counts, *judge.counts}:
        found, true = counts[kind, array], judge.counts[kind, array]
        may_be_fewer = kind == "uninitialized" and judge.counts["race", array] > 0
        if found > true or (found < true and not may_be_fewer):
            return f"{kind} in {array}: the checker counts {found}, and there are {true}"
    return None


def main(first: int, count: int) -> int:
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            is_cuda = seed % 3 == 2
            kernel = random_cuda_kernel(seed) if is_cuda else random_kernel(seed)
            path = Path(folder, "random.cu" if is_cuda else "random.okl")
            words = [f"g=zeros:{WORDS['g']}", f"h=zeros:{WORDS['h']}"]
            words += [f"--grid={BLOCKS}", f"--block={THREADS}"] * is_cuda
            path.write_text(kernel.write())
            for shift in SHIFTS:
                result, messages = check(path, [f"shift={shift}", *words])
                problem = disagreement(Judge(kernel, shift), result["findings"])
                if problem:
                    print(f"seed {seed}, shift={shift}: {problem}\n\n{path.read_text()}\n{messages}")
                    return 1
                kinds = {each["kind"] for each in result["findings"]}
                verdicts.update([*kinds, *["no race"] * ("race" not in kinds)])
    print(f"{count * len(SHIFTS)} runs agree: {dict(sorted(verdicts.items()))}")
    return 0 if len(verdicts) == 4 else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
