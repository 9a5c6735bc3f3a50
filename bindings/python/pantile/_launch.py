"""Launches on a GPU with arrays that are not the device's own buffers.

An array on the same GPU is shared through DLPack, and the kernel runs on the stream that its library is using, so it
takes its turn among that library's own work. An array on the host is copied there, and back if the kernel may write it.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _core
from ._buffer import HOST, Buffer
from ._stream import Stream, current_stream_of

if TYPE_CHECKING:
    from ._kernel import Kernel

# DLPack's numbers.
HOST_KINDS = {1, 3, 11}
CUDA, CUDA_MANAGED = 2, 13
KIND_NAMES = {2: "cuda", 4: "opencl", 10: "hip", 13: "cuda"}


@dataclass
class Staged:
    """A host array, and the parameters that get its copy."""

    array: _core.Array
    indices: list[int]
    is_written: bool


def is_on_host(kernel: "Kernel", index: int, value: Any) -> bool:
    """Refuses an array that is neither there nor on the kernel's device."""
    kind, number = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else HOST
    if kind in HOST_KINDS:
        return True
    device = kernel.device
    if (CUDA if kind == CUDA_MANAGED else kind, number) != device._place:
        place = f"{KIND_NAMES.get(kind, f'DLPack device {kind}')}:{number}"
        kernel._refuse(index, f"the array is on {place}, but the kernel is on {device.name}")
    if device._kind == "opencl":
        kernel._refuse(index, "the array belongs to another OpenCL context")
    return False


def stage(kernel: "Kernel", values: list[object], indices: list[int]) -> list[Staged]:
    """Arguments that are one array stay one on the device."""
    staged: dict[tuple[int, int, int], Staged] = {}
    for index in indices:
        array, writes = kernel._borrow(index, values[index], None), kernel.parameters[index].may_write
        entry = staged.setdefault((array.address, array.nbytes, array.type), Staged(array, [], False))
        entry.indices.append(index)
        if writes:
            entry.array, entry.is_written = array, True
    for entry in staged.values():
        for other in staged.values():
            a, b = entry.array, other.array
            overlap = min(a.address + a.nbytes, b.address + b.nbytes) - max(a.address, b.address)
            if entry is not other and entry.is_written and overlap > 0:
                name = kernel.parameters[other.indices[0]].name
                cause = f"it overlaps '{name}', and their copies on the device would not; pass slices of one buffer"
                kernel._refuse(entry.indices[0], cause)
    return list(staged.values())


def launch_and_wait(kernel: "Kernel", values: list[object], staged: list[Staged], stream: Stream) -> None:
    copies = []
    for entry in staged:
        copy = _core.Buffer(kernel.device._core, entry.array.type, entry.array.itemsize, entry.array.nbytes)
        copy._write(entry.array, stream._core)
        copies.append(copy)
        for index in entry.indices:
            values[index] = copy
    kernel._launch(values, stream._core)
    try:
        stream.synchronize()
    finally:  # what a kernel did before an allocation failed stays done
        for entry, copy in zip(staged, copies, strict=True):
            if entry.is_written:
                copy._read(entry.array, stream._core)


def launch_with_arrays(kernel: "Kernel", values: list[object]) -> None:
    device = kernel.device
    own_stream = device._stream
    on_host: list[int] = []
    shared: list[int] = []
    has_buffers = False
    for index, (parameter, value) in enumerate(zip(kernel.parameters, values, strict=True)):
        if isinstance(value, Buffer) and value.device is device:
            has_buffers = True
        elif parameter.is_buffer and value is not None:
            (on_host if is_on_host(kernel, index, value) else shared).append(index)

    currents = [current_stream_of(values[index], device._place[1]) for index in shared]
    homes = [None if current is None else device._adopt(current) for current in currents]
    named = kernel._options.stream
    stream = named or next(filter(None, homes), own_stream)
    staged = stage(kernel, values, on_host)
    for index in shared:
        values[index] = kernel._borrow(index, values[index], device._dlpack_number(stream))

    # Unless the caller has named a stream, later work on any of the arguments has to follow the kernel.
    others = set() if named else {*filter(None, homes), own_stream if has_buffers else stream} - {stream}
    if own_stream in others:
        stream.wait_event(own_stream.record())
    if staged or (not named and None in homes):
        return launch_and_wait(kernel, values, staged, stream)
    kernel._launch(values, stream._core)
    for other in others:
        other.wait_event(stream.record())
    # A library reuses freed memory in the order of its own stream, which knows nothing of a named one.
    if named and any(home is not named for home in homes):
        stream._core.hold([values[index] for index in shared])
