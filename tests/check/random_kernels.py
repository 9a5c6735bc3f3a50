"""Small random kernels, faulty or not, each as source and as the list of accesses that it makes.

Every access has a line of its own. Its subscript is a formula in the indices around it and in an argument, `shift`, so
that one build serves several runs. Nothing depends on the values in memory.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

WORDS = {"g": 96, "h": 96, "s": 24, "a": 24, "e": 4, "p": 4}  # the ints in each array
TYPES = {1: "char", 2: "short", 4: "int", 8: "long"}
TEAMS = 3

HEAD = f"""@kernel void random_kernel(int shift, int *g, int *h) {{
  for (int b = 0; b < {TEAMS}; ++b; @outer @scratch(0, {4 * WORDS["a"]})) {{
    @shared _Alignas(8) int s[{WORDS["s"]}];
    @exclusive _Alignas(8) int e[{WORDS["e"]}];
    int *a = team_alloc(int, {WORDS["a"]}, 0);""".splitlines()


@dataclass(frozen=True)
class Access:
    """One access as it is made. `step` numbers the team's statements and nests, and `loop` the thread's lane loops."""

    line: int = 0
    array: str = ""
    action: str = ""
    start: int = 0
    size: int = 0
    team: int = 0
    step: int = 0
    thread: tuple[int, ...] | None = None
    loop: int = 0
    lane: int | None = None


@dataclass
class Touch:
    array: str
    action: str
    size: int
    factors: dict[str, int]
    offset: int
    modulus: int
    guard: tuple[str, int] | None
    line: int = 0

    def write(self, lines: list[str], indent: str) -> None:
        terms = " + ".join([f"{factor} * {name}" for name, factor in self.factors.items()] + [str(self.offset)])
        base = self.array if self.size == 4 else f"(({TYPES[self.size]} *){self.array})"
        place = f"{base}[({terms}) % {self.modulus}]"
        text = {
            "read": f'if ({place} == 99) printf("!");',
            "write": f"{place} = 1;",
            "atomic": f"atomicOr(&{place}, 2);",
        }[self.action]
        guard = f"if (({self.guard[0]} + shift) % 3 == {self.guard[1]}) " if self.guard else ""
        lines.append(indent + guard + text)
        self.line = len(lines)

    def run(self, where: Access, values: dict[str, int]) -> Iterator[Access]:
        if self.guard and (values[self.guard[0]] + values["shift"]) % 3 != self.guard[1]:
            return
        index = (sum(factor * values[name] for name, factor in self.factors.items()) + self.offset) % self.modulus
        start = index * self.size
        yield replace(where, line=self.line, array=self.array, action=self.action, start=start, size=self.size)


@dataclass
class Lanes:
    count: int
    body: list[Touch]


@dataclass
class Nest:
    counts: tuple[int, int]
    has_barrier: bool
    body: list[Touch | Lanes]


@dataclass
class Kernel:
    body: list[Touch | Nest]
    rounds: int
    lines: list[str] = field(default_factory=list)

    def write(self) -> str:
        lines = self.lines = [*HEAD, f"    for (int r = 0; r < {self.rounds}; ++r) {{"]
        for step in self.body:
            if isinstance(step, Touch):
                step.write(lines, " " * 6)
                continue
            marks = "@inner" if step.has_barrier else "@inner @nobarrier"
            lines.append(f"      for (int y = 0; y < {step.counts[1]}; ++y; {marks})")
            lines.append(f"        for (int x = 0; x < {step.counts[0]}; ++x; @inner) {{")
            lines.append(f"          _Alignas(8) int p[{WORDS['p']}];")
            for part in step.body:
                if isinstance(part, Lanes):
                    lines.append(f"          for (int k = 0; k < {part.count}; ++k; @vector) {{")
                    for touch in part.body:
                        touch.write(lines, " " * 12)
                    lines.append("          }")
                else:
                    part.write(lines, " " * 10)
            # Keeps p from being removed as unread, and is never run.
            lines += ['          if (shift < 0) printf("%d", p[x]);', "        }"]
        return "\n".join([*lines, "    }", "  }", "}", ""])

    def steps(self) -> list[Touch | Nest]:
        return self.body * self.rounds

    def run(self, shift: int) -> Iterator[Access]:
        for team, (number, step) in product(range(TEAMS), enumerate(self.steps())):
            values = {"shift": shift, "b": team, "r": number // len(self.body)}
            where = Access(team=team, step=number)
            if isinstance(step, Touch):
                yield from step.run(where, values)
                continue
            for y, x, (loop, part) in product(range(step.counts[1]), range(step.counts[0]), enumerate(step.body)):
                values.update(x=x, y=y)
                where = replace(where, thread=(x, y), loop=loop, lane=None)
                if isinstance(part, Touch):
                    yield from part.run(where, values)
                    continue
                for lane, touch in product(range(part.count), part.body):
                    yield from touch.run(replace(where, lane=lane), {**values, "k": lane})


def random_touch(dice: random.Random, arrays: str, names: str, care: float) -> Touch:
    """With probability `care` each iteration has an element of its own, so that some kernels have few faults."""
    array = dice.choice([name for name in arrays if "x" in names or name not in "ep"] or "s")
    action = dice.choice(["read", "read", "write", "write"] + ["atomic"] * (array not in "ep"))
    size = 4 if action == "atomic" or dice.random() < care else dice.choice(list(TYPES))
    elements = WORDS[array] * 4 // size
    if dice.random() < care:
        apart = {"k": 1} if array in "ep" else {"k": 1, "x": 3, "y": 12, "b": 24 * (array in "gh")}
        factors = {name: apart.get(name, 0) for name in names}
        return Touch(array, action, size, {**factors, "shift": 0}, 0, elements, None)
    factors = {name: dice.choice([0, 0, 1, 2, 3, 8]) for name in [*names, "shift"]}
    modulus = dice.choice([elements, elements, elements + 1, dice.randint(2, elements)])
    guard = (dice.choice(names), dice.randrange(3)) if dice.random() < 0.6 else None
    return Touch(array, action, size, factors, dice.randrange(elements), modulus, guard)


def random_kernel(seed: int) -> Kernel:
    dice = random.Random(seed)
    arrays = "".join(dice.sample(list(WORDS), dice.randint(2, 4)))
    care = dice.choice([0.3, 0.7, 0.9])

    def part() -> Touch | Lanes:
        if dice.random() < 0.75:
            return random_touch(dice, arrays, "brxy", care)
        return Lanes(dice.randint(1, 3), [random_touch(dice, arrays, "brxyk", care) for _ in range(dice.randint(1, 2))])

    def step() -> Touch | Nest:
        if dice.random() < 0.25:
            return random_touch(dice, arrays, "br", care)
        counts = (dice.randint(1, 4), dice.randint(1, 2))
        return Nest(counts, dice.random() < 0.7, [part() for _ in range(dice.randint(1, 3))])

    return Kernel([step() for _ in range(dice.randint(2, 6))], dice.randint(1, 2))
