"""Devices, and the streams that each has in use."""

import os
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._buffer import Buffer
from ._errors import ArgumentError
from ._stream import Stream, native_of

# DLPack's numbers for kinds of device.
PLACES = {"cpu": 1, "check": 1, "cuda": 2, "opencl": 4, "hip": 10}
CUDA_THREAD_STREAM = 2
MOST_ADOPTED_STREAMS = 64


@dataclass(frozen=True)
class DeviceInfo:
    """What a device is. A limit of 0 is no limit."""

    name: str
    description: str
    arch: str
    absent: str | None
    """Why it cannot run kernels, if it cannot."""
    memory_bytes: int
    shared_bytes: int
    max_block: int
    units: int
    warp: int
    has_double: bool


class Device:
    """An open device. `pantile.device` gives the one that others share."""

    def __init__(self, name: str = "auto") -> None:
        self._core = _core.Device(name)
        self.info = DeviceInfo(**self._core.info())
        self._kind, _, index = self.name.partition(":")
        self._place = (PLACES.get(self._kind, 0), int(index) if index.isdigit() else 0)
        self._lock = threading.RLock()
        self._streams: weakref.WeakSet[Stream] = weakref.WeakSet()
        self._adopted: dict[tuple[int, int], Stream] = {}

    @property
    def name(self) -> str:
        return self.info.name

    def __repr__(self) -> str:
        return f"<pantile.Device {self.name}: {self.info.description}>"

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike) -> Buffer:
        """A buffer with undefined contents."""
        return Buffer(self, shape, dtype)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike) -> Buffer:
        buffer = Buffer(self, shape, dtype)
        buffer._fill(b"", self._stream._core)
        return buffer

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Buffer:
        """A buffer with a copy of the host's values."""
        values = np.asarray(values, dtype, order="C")
        buffer = Buffer(self, values.shape, values.dtype)
        buffer._write(_core.Array.on_host(values, to_write=False), self._stream._core)
        return buffer

    def stream(self, native: int | None = None) -> Stream:
        """A new stream, or one for a CUstream, hipStream_t or cl_command_queue, which must outlive it."""
        return self._new_stream(native, None)

    def synchronize(self) -> None:
        """Waits for all the streams that Pantile has used on this device, and raises the first failure."""
        with self._lock:
            streams = list(self._streams)
        for stream in streams:
            stream.synchronize()

    @cached_property
    def _stream(self) -> Stream:
        """Where work goes when nothing names another stream."""
        with self._lock:
            stream: Stream = self.__dict__.setdefault("_stream", self.stream())
        return stream

    def _new_stream(self, native: int | None, owner: object) -> Stream:
        stream = Stream(_core.Stream(self._core, native, owner))
        with self._lock:
            self._streams.add(stream)
        return stream

    def _adopt(self, stream: object) -> Stream:
        """Wrappers are kept, because each has a pool and freeing one waits. A wrapper keeps its stream alive."""
        if isinstance(stream, Stream):
            if stream not in self._streams:
                raise ArgumentError(f"the stream belongs to another device than this {self.name}")
            return stream
        native = native_of(stream)
        if self._kind not in ("cuda", "hip"):
            raise ArgumentError(f"{self.name} cannot use a stream of CUDA or HIP")
        key = (native, threading.get_ident() if native == CUDA_THREAD_STREAM else 0)
        with self._lock:
            adopted = self._adopted.pop(key, None) or self._new_stream(native, stream)
            self._adopted[key] = adopted
            is_full = len(self._adopted) > MOST_ADOPTED_STREAMS
            oldest = self._adopted.pop(next(iter(self._adopted))) if is_full else None
        if oldest:
            oldest.synchronize()
        return adopted

    def _dlpack_number(self, stream: Stream) -> int:
        """DLPack calls CUDA's null stream 1."""
        return stream.native or int(self._kind == "cuda")


_shared: dict[str, Device] = {}


def device(name: str | Device = "auto") -> Device:
    """The device of this name, opened once: "auto", "cpu", "check", "cuda:0", "opencl:0,shared=16K" and so on."""
    if isinstance(name, Device):
        return name
    key = f"{name} {os.environ.get('PANTILE_DEVICE', '')}" if name.startswith("auto") else name
    if key not in _shared:
        opened = Device(name)
        if "," not in key:
            opened = _shared.setdefault(opened.name, opened)
        _shared.setdefault(key, opened)
    return _shared[key]


def devices() -> list[DeviceInfo]:
    """Every device, and for each back end that has none an entry whose `absent` says why."""
    return [DeviceInfo(**fields) for fields in _core.list_devices()]
