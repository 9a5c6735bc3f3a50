"""Writes a race-free CUDA kernel: the code of one thread, with barriers and warp operations in its control flow.

Every value and every point of the program has a level: the widest group of threads that surely agree on it. A barrier
stands only where the block agrees, and a shuffle or vote where a warp does. Shared memory is written only between two
barriers, one element for each thread, and read anywhere else. All arithmetic is unsigned, so none is undefined.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

BLOCK, WARP, THREAD = range(3)
INPUTS = 64
MOST_THREADS = 96
SHAPES = ("1", "7", "32", "64", "96", "8,4", "5,3,2", "16,5", "33", "4,4,4")

HELPERS = f"""\
__device__ unsigned neighbour(unsigned value, unsigned t, unsigned threads, bool is_first) {{
  __shared__ unsigned passed[{MOST_THREADS}];
  __syncthreads();
  passed[t] = value;
  __syncthreads();
  if (is_first) return 0;
  return passed[(t + 1) % threads];
}}
__device__ void mix(unsigned &into, unsigned value) {{ into = into * 31 + value; }}
"""


@dataclass(frozen=True)
class Value:
    text: str
    level: int
    is_mutable: bool = False


@dataclass
class Place:
    """A point of the program. `loop` is the level of the loop around it, if there is one."""

    level: int
    depth: int
    values: list[Value] = field(default_factory=list)
    loop: int | None = None

    def within(self, level: int, *more: Value) -> Place:
        return replace(self, level=max(self.level, level), depth=self.depth - 1, values=[*self.values, *more])


class Thread:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.uses_warps = self.chance(50)
        self.lines: list[str] = []
        self.indent = 1
        self.names = 0

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def line(self, text: str) -> None:
        self.lines.append("  " * self.indent + text)

    @contextmanager
    def block(self, head: str, tail: str = "") -> Iterator[None]:
        self.line(head + " {")
        self.indent += 1
        yield
        self.indent -= 1
        self.line("}" + tail)

    def level(self, at: Place) -> int:
        return max(at.level, self.random.choice([BLOCK, BLOCK, WARP if self.uses_warps else BLOCK, THREAD]))

    # ---- Expressions ----

    def value(self, at: Place, level: int, depth: int = 2) -> str:
        kind = self.random.randrange(10) if depth else 0
        if kind < 3:
            values = [value for value in at.values if value.level <= level]
            return self.random.choice(values[-6:] if self.chance(50) else values).text
        a, b = self.value(at, level, depth - 1), self.value(at, level, depth - 1)
        if kind == 3:
            return self.random.choice([f"in[{a} % {INPUTS}]", f"fixed[{a} % threads]", f"carved[{a} % threads]"])
        if kind == 4:
            return f"({a} * {self.random.randrange(2, 9)}u + {self.random.randrange(9)}u)"
        if kind == 5:
            return f"({self.condition(at, level)} ? {a} : {b})"
        return f"({a} {self.random.choice(['+', '+', '-', '*', '^'])} {b})"

    def condition(self, at: Place, level: int) -> str:
        a = self.value(at, level, 1)
        if self.chance(50):
            return f"{a} % {self.random.randrange(2, 5)} != 0"
        return f"{a} < {self.value(at, level, 0)}"

    # ---- Statements ----

    def declare(self, at: Place, text: str, level: int) -> None:
        value = Value(self.name(), level, self.chance(50))
        if value.is_mutable and self.chance(30):
            self.line(f"unsigned {value.text};")
            self.line(f"mix(hash, {self.value(at, THREAD, 0)});")
            self.line(f"{value.text} = {text};")
        else:
            self.line(f"{'' if value.is_mutable else 'const '}unsigned {value.text} = {text};")
        at.values.append(value)

    def compute(self, at: Place) -> None:
        level = self.level(at)
        targets = [value for value in at.values if value.is_mutable and value.level >= at.level]
        if self.chance(40) and targets:
            target = self.random.choice(targets)
            self.line(f"{target.text} {self.random.choice(['=', '+=', '^='])} {self.value(at, target.level)};")
        else:
            self.declare(at, self.value(at, level), level)

    def record(self, at: Place) -> None:
        value = self.value(at, THREAD)
        ways = [f"mix(hash, {value});", f"*own += {value};", f"atomicAdd(total, {value});", f"*aimed ^= {value};"]
        self.line(self.random.choice([*ways, f"kept[{self.value(at, THREAD, 0)} % 3] += {value};"]))

    def divide(self, at: Place) -> None:
        """A divisor that is 0 just where no thread takes the branch, though the condition seems to vary."""
        divisor = self.name()
        self.line(f"const unsigned {divisor} = {self.value(at, at.level)} % 3;")
        with self.block(f"if (t < {divisor} * threads)"):
            inside = at.within(at.level)
            self.declare(inside, f"12 / {divisor}", at.level)
            self.statements(inside)

    def leave(self, at: Place) -> None:
        if at.loop is not None and at.loop >= at.level and self.chance(70):
            self.line(f"if ({self.condition(at, at.loop)}) {self.random.choice(['break', 'continue'])};")
            return
        with self.block(f"if ({self.value(at, self.level(at))} % 7 == 3)"):
            self.line("*own += hash;")
            self.line("return;")

    def branch(self, at: Place) -> None:
        level = self.level(at)
        with self.block(f"if ({self.condition(at, level)})"):
            self.statements(at.within(level))
        if self.chance(40):
            with self.block("else"):
                self.statements(at.within(level))

    def loop(self, at: Place) -> None:
        level, name = self.level(at), self.name()
        trips = f"{self.value(at, self.random.randint(BLOCK, level), 1)} % 4"
        inside = replace(at.within(level, Value(name, level)), loop=level)
        kind, tail = self.random.randrange(4), ""
        if kind == 0:
            self.line(f"const unsigned {name}_end = {trips};")
            head = f"for (unsigned {name} = 0; {name} < {name}_end; ++{name})"
        elif kind == 1:
            head = f"for (unsigned {name} = {self.random.choice(['4', trips])}; {name} > 0; {name} /= 2)"
        elif kind == 2:
            head = f"for (unsigned {name} = 0; {name} < {trips}; {name} += 1, hash += 7)"
        else:
            self.line(f"unsigned {name} = 0;")
            head, tail = "do", f" while (++{name} < {trips});"
        with self.block(head, tail):
            self.statements(inside)

    def exchange(self, at: Place) -> None:
        kind = self.random.randrange(5)
        if kind == 0:
            self.declare(at, f"neighbour({self.value(at, THREAD)}, t, threads, false)", THREAD)
        elif kind == 1:
            vote = self.random.choice(["count", "and", "or"])
            self.declare(at, f"{'!' * (vote != 'count')}__syncthreads_{vote}({self.condition(at, THREAD)})", BLOCK)
        else:
            self.declare(at, self.value(at, THREAD), THREAD)
            array, element = self.random.choice(["fixed", "carved"]), self.random.choice(["t", "threads - 1 - t"])
            self.line("__syncthreads();")
            self.line(f"{array}[{element}] {self.random.choice(['=', '+='])} {at.values[-1].text};")
            self.line("__syncthreads();")

    def shuffle(self, at: Place) -> None:
        kind, value = self.random.randrange(4), self.value(at, THREAD)
        if kind == 0:
            self.declare(at, f"__ballot_sync(~0u, {self.condition(at, THREAD)})", WARP)
        elif kind == 1:
            self.declare(at, f"__shfl_sync(~0u, {value}, {self.value(at, WARP, 0)} % 32)", WARP)
        else:
            way, width = self.random.choice(["up", "down", "xor"]), self.random.choice([4, 16, 32])
            self.declare(at, f"__shfl_{way}_sync(~0u, {value}, {self.random.randrange(6)}, {width})", THREAD)

    def statements(self, at: Place) -> None:
        kinds: list[Callable[[Place], None]] = [self.leave]
        kinds += [self.compute] * 4 + [self.record] * 3
        if at.depth > 0:
            kinds += [self.branch, self.branch, self.loop, self.loop, self.loop, self.divide]
        if at.level == BLOCK:
            kinds += [self.exchange] * 4
        if at.level <= WARP and self.uses_warps:
            kinds += [self.shuffle] * 3
        for _ in range(self.random.randint(1, 2 + at.depth)):
            self.random.choice(kinds)(at)
        self.line(f"mix(hash, {self.random.choice(at.values[-3:]).text});")


def kernel(seed: int) -> str:
    w = Thread(seed)
    values = [Value(text, BLOCK) for text in ("3u", "n", "blockIdx.x", "blockDim.x", "gridDim.y", "threads")]
    values += [Value("(t / 32)", WARP)] * w.uses_warps + [Value("t", THREAD), Value("threadIdx.x", THREAD)]
    top = Place(BLOCK, 2 + w.chance(25), [*values, Value("m", BLOCK, True), Value("hash", THREAD, True)])
    for _ in range(2):
        w.statements(top)
    cases = [
        f"// case: --block={w.random.choice(SHAPES)} n={w.random.randrange(9)} m={w.random.randrange(9)}"
        for _ in range(2)
    ]
    opening = f"""\
// Generated from seed {seed}.
// with: --kernel=generated --grid=2,2 --scratch0={MOST_THREADS}*4+8 in=random:{INPUTS}:0:9 \
out=zeros:4*{MOST_THREADS} total=zeros:1
{cases[0]}
{cases[1]}
{HELPERS}
__global__ void generated(unsigned n, unsigned m, const unsigned *in, unsigned *out, unsigned *total) {{
  __shared__ unsigned fixed[{MOST_THREADS}];
  extern __shared__ double dynamic[];
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  unsigned *carved = (unsigned *)(dynamic + 1), *own = out + (blockIdx.y * 2 + blockIdx.x) * threads + t;
  unsigned hash = t, kept[3] = {{1, 2}}, *aimed = {w.random.choice(["own", "own", "&kept[t % 3]"])};
  fixed[t] = in[t % {INPUTS}];
  carved[t] = t;
  neighbour(t, t, threads, true);"""
    return "\n".join([opening, *w.lines, "  *own += hash + kept[0] + 2 * kept[1] + 3 * kept[2];", "}", ""])
