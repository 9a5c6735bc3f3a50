"""The exceptions, one for each status of the library, and its log."""

import logging
import sys
import warnings
from dataclasses import dataclass
from types import FrameType


@dataclass(frozen=True)
class Access:
    """One side of a finding. Teams and threads are counted from their loops' starts, fastest axis first."""

    action: str
    file: str
    line: int
    team: tuple[int, ...]
    thread: tuple[int, ...]
    lane: int | None


@dataclass(frozen=True)
class Finding:
    """All faults of one kind that one line makes in one array. It describes the first."""

    kind: str
    array: str | None
    element: str | None
    access: Access
    earlier: Access | None
    count: int
    same_value: bool
    cure: str
    text: str

    def __str__(self) -> str:
        return self.text


class Error(Exception):
    """Any failure that Pantile reports."""


class ArgumentError(Error, TypeError, ValueError):
    """A wrong argument to a call or to a kernel. Nothing has run."""


class CompileError(Error):
    """The kernel source is wrong."""


class SizeError(Error, ValueError):
    """An extent or trip count is negative, overflows, or passes its stated bound."""


class LimitError(Error):
    """Scratch that may not move does not fit the device."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory is exhausted."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class UnavailableError(Error):
    """There is no such device, driver, compiler or hardware feature."""


class DeviceError(Error):
    """The driver reported a fault."""


class ScratchError(Error):
    """A kernel's allocation failed. What the kernel did stays done."""

    needed: dict[int, tuple[int, int]]
    """By level, lower bounds on the bytes for a team and for a thread; 0 where there were enough."""


class InternalError(Error):
    """A bug in Pantile."""


class FindingsError(Error):
    """The kernel ran on the `check` device, which found faults in it."""

    findings: list[Finding]


class KernelWarning(UserWarning):
    """A warning of the library, such as one about the source."""


# By the values of pnt_status.
BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: CompileError,
    3: SizeError,
    4: LimitError,
    5: OutOfMemoryError,
    6: FileError,
    7: UnavailableError,
    8: DeviceError,
    9: ScratchError,
    10: InternalError,
    11: FindingsError,
}
LOG_WARNING = 1


def log(level: int, message: str) -> None:
    if level != LOG_WARNING:
        logging.getLogger("pantile").info(message)
        return
    depth = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, KernelWarning, stacklevel=depth)
