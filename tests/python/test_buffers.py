"""Buffers, streams and events."""

import gc
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from support import ITEM, floats

import pantile


def test_launches_on_buffers_and_slices(program: pantile.Program) -> None:
    device = program.device
    a, out = device.array(floats().reshape(3, 2)), device.zeros((4, 2), np.float32)
    program.scale(4, 2, a[1:], out[-3:])
    program.scale(2, 1, out[1:2], out[3:])
    assert out.numpy().tolist() == [[0, 0], [4, 6], [8, 10], [4, 6]]
    assert (out[5:].shape, out[3:1].size, len(out), out.nbytes) == ((0, 2), 0, 4, 32)
    with pytest.raises(pantile.ArgumentError, match="'in'.*float64"):
        program.scale(1, 1, device.zeros(1, float), out)
    with pytest.raises(pantile.ArgumentError, match="'in'.*expected float32"):
        program.scale(1, 1, device.zeros(2, np.float16), out)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float16, np.float64, np.complex64, ITEM])
def test_copies(program: pantile.Program, dtype: Any) -> None:
    values = np.arange(6).astype(dtype).reshape(3, 2).T
    buffer = program.device.array(values)
    copy = buffer.copy()
    buffer[1:].write(np.ones((), dtype))
    assert (np.asarray(copy) == values).all() and copy.dtype == dtype
    assert (buffer.numpy() == [values[0], np.ones(3, dtype)]).all()
    assert (program.device.zeros((), dtype).numpy() == np.zeros((), dtype)).all()


def test_wrong_buffers() -> None:
    device = pantile.device()
    calls: dict[str, Callable[[], object]] = {
        "shape": lambda: device.empty((2, -1), np.int8),
        "Python objects": lambda: device.empty(2, object),
        "no step": lambda: device.empty(4, np.int8)[::2],
        "broadcast": lambda: device.empty(4, np.int8).write([1, 2]),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(MemoryError):
        device.empty(2**60, np.int8)


def test_the_host_shares_a_cpu_buffer(on: Callable[[str], pantile.Program]) -> None:
    buffer = pantile.device().zeros((2, 3), np.float32)
    views = np.from_dlpack(buffer), np.asarray(buffer)
    copies = np.from_dlpack(buffer, copy=True), np.array(buffer)
    on("cpu,workers=1").scale(6, 1, floats(), buffer)
    del buffer
    gc.collect()
    assert all((each == floats().reshape(2, 3)).all() for each in views) and not any(map(np.any, copies))


def test_the_host_copies_any_other(on: Callable[[str], pantile.Program]) -> None:
    buffer = on("opencl:0").device.array(floats())
    assert (np.from_dlpack(buffer, device="cpu") == floats()).all()
    with pytest.raises(BufferError, match="OpenCL"):
        buffer.__dlpack__()
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(buffer, copy=False)


def test_streams_and_events(program: pantile.Program) -> None:
    device = program.device
    first, second = device.stream(), device.stream()
    a, b = device.array(floats()), device.zeros(6, np.float32)
    start = first.record()
    program.scale.options(stream=first)(6, 2, a, a)
    second.wait_event(first.record())
    program.scale.options(stream=second)(6, 3, a, b)
    end = second.record()
    assert start.elapsed_time(end) >= 0 and end.done
    assert (b.numpy() == 6 * floats()).all()
    with pytest.raises(pantile.ArgumentError, match="another device"):
        program.scale.options(stream=pantile.device("check").stream())
