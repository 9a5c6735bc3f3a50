"""What a launch would do."""

from dataclasses import dataclass
from functools import cached_property

from . import _core


@dataclass(frozen=True)
class ArrayPlan:
    """Where one piece of scratch lies."""

    name: str
    kind: str
    level: int
    """0 or 1; -1 for registers."""
    offset: int
    bytes: int
    extents: tuple[int, ...]
    first_nest: int
    last_nest: int
    spilled: str | None
    """Why it was moved to level 1, if it was."""
    line: int


@dataclass(frozen=True)
class LaunchPlan:
    """One launch of a top-level @outer nest. Threads and bytes are those of one team."""

    line: int
    teams: int
    threads: int
    hardware_threads: int
    resident_teams: int
    level0_bytes: int
    level1_bytes: int
    block: tuple[int, int, int]
    teams_per_sm: int
    limited_by: str | None
    specialized: bool
    strided: bool
    arrays: tuple[ArrayPlan, ...]


class Plan:
    """The launches of one call, from `Kernel.plan`. It prints as `pantile explain` does."""

    def __init__(self, core: _core.Plan, kernel: str, device: _core.Device) -> None:
        self._core, self._kernel, self._device = core, kernel, device

    @cached_property
    def launches(self) -> tuple[LaunchPlan, ...]:
        launches = []
        for index in range(self._core.launch_count()):
            fields = self._core.launch(index)
            fields["arrays"] = tuple(ArrayPlan(**array) for array in fields["arrays"])
            launches.append(LaunchPlan(**fields))
        return tuple(launches)

    def __repr__(self) -> str:
        return self._core.text(self._kernel, self._device).rstrip("\n")
