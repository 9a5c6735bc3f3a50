"""Arrays in a device's memory."""

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._device import Device

HOST = (1, 0)
NO_SYNCHRONIZATION = -1
DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


class Buffer(_core.Buffer):
    """A contiguous array on a device, from `Device.empty`, `Device.zeros` or `Device.array`.

    Whatever reads, writes or exports it from the host first waits for the device.
    """

    device: "Device"
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, device: "Device", shape: int | Sequence[int], dtype: DTypeLike) -> None:
        sample = np.empty(0, dtype)
        self.device, self.dtype = device, sample.dtype
        self.shape = (*map(operator.index, shape if isinstance(shape, Sequence) else [shape]), *sample.shape[1:])
        if min(self.shape, default=0) < 0 or self.nbytes >= 2**63:
            raise ArgumentError(f"a buffer cannot have the shape {self.shape}")
        super().__init__(device._core, _core.Array.on_host(sample, to_write=False).type, sample.itemsize, self.nbytes)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("the buffer has no axis")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<pantile.Buffer {self.dtype}{list(self.shape)} on {self.device.name}>"

    def __getitem__(self, rows: slice) -> "Buffer":
        """A range of the first axis, in the same memory."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise ArgumentError("a buffer takes one slice, with no step; index its numpy() for anything else")
        chosen = range(len(self))[rows]
        part = Buffer.__new__(Buffer)
        part.device, part.dtype, part.shape = self.device, self.dtype, (len(chosen), *self.shape[1:])
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        _core.Buffer.__init__(part, self, chosen.start * row_bytes, part.nbytes)
        return part

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        values = np.empty(self.shape, self.dtype)
        self.device.synchronize()
        self._read(_core.Array.on_host(values, to_write=True), self.device._stream._core)
        return values

    def write(self, values: "ArrayLike | Buffer") -> None:
        """Sets the contents, as `array[...] = values` does in NumPy."""
        self.device.synchronize()
        stream = self.device._stream._core
        if isinstance(values, Buffer):
            if (values.device, values.shape, values.dtype) == (self.device, self.shape, self.dtype):
                return self._copy(values, stream)
        host = np.asarray(values, self.dtype)
        if host.ndim == 0 and self.dtype.char in "?bhilqBHILQfd":
            return self._fill(host.tobytes(), stream)
        whole = np.ascontiguousarray(np.broadcast_to(host, self.shape))
        self._write(_core.Array.on_host(whole, to_write=False), stream)

    def copy(self) -> "Buffer":
        """A copy on the same device."""
        made = Buffer(self.device, self.shape, self.dtype)
        made.write(self)
        return made

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.device._place == HOST and not copy:
            memory = np.asarray(self._export([self.nbytes], (DLPACK_CODES["u"], 8), HOST))
            values: NDArray[Any] = np.ndarray(self.shape, self.dtype, memory)
        elif copy is False:
            raise ValueError(f"the host cannot see a buffer on {self.device.name} without a copy")
        else:
            values = self.numpy()
        return np.asarray(values, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device._place

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = self.device._place
        if dl_device is not None and dl_device != place:
            if dl_device != HOST or copy is False:
                raise BufferError(f"a buffer on {self.device.name} can move only to the host, and only by a copy")
            on_host = type(self.device)("cpu").array(self.numpy())
            return on_host.__dlpack__(max_version=max_version)
        if self.device._kind == "opencl":
            raise BufferError("an OpenCL buffer belongs to Pantile's own context; copy it with numpy()")
        if self.dtype.kind not in DLPACK_CODES or self.dtype.char in "gG":
            raise BufferError(f"DLPack has no type for {self.dtype}")
        # The consumer's stream is only a number, whose life Pantile cannot follow. So the host waits in its place.
        if stream != NO_SYNCHRONIZATION:
            self.device.synchronize()
        source = self.copy() if copy else self
        array = source._export(self.shape, (DLPACK_CODES[self.dtype.kind], 8 * self.dtype.itemsize), place)
        return array.__dlpack__(max_version=max_version)
