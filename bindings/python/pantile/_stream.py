"""Streams and events, and the streams of other libraries."""

import sys
from typing import Any

from . import _core
from ._errors import ArgumentError


class Event:
    """A point in a stream, from `Stream.record`."""

    def __init__(self, stream: "Stream") -> None:
        self._core = _core.Event(stream._core)

    @property
    def done(self) -> bool:
        return self._core.is_done()

    def synchronize(self) -> None:
        self._core.wait()

    def elapsed_time(self, end: "Event") -> float:
        """Waits for both events, and gives the milliseconds from this one to `end`."""
        return self._core.until(end._core)


class Stream:
    """A queue of work that runs in order, from `Device.stream`."""

    def __init__(self, core: _core.Stream) -> None:
        self._core = core

    @property
    def native(self) -> int:
        """The CUstream, hipStream_t or cl_command_queue."""
        return self._core.native

    def record(self) -> Event:
        """Marks the end of the work queued so far."""
        return Event(self)

    def wait_event(self, event: Event) -> None:
        """Makes later work on this stream wait for the event."""
        event._core.hold_up(self._core)

    def synchronize(self) -> None:
        """Waits for the queued work, and raises the first failure among it."""
        self._core.wait()

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native


def native_of(stream: Any) -> int:
    """The driver's handle inside another library's stream."""
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return int((protocol() if callable(protocol) else protocol)[1])
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    raise ArgumentError(f"expected a stream of Pantile, PyTorch or CuPy, but got {type(stream).__name__}")


def current_stream_of(array: Any, index: int) -> Any:
    """Where the array's library would queue work for GPU `index` now; None if it has no way to say."""
    for kind in type(array).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("torch", "cupy"):
            cuda = sys.modules[library].cuda
            return cuda.current_stream(index) if library == "torch" else cuda.get_current_stream(index)
    return None
