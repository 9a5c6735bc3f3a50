"""Block-cooperative kernels for CPUs and GPUs, with scratch memory sized at run time.

kernel = pantile.build(source).transpose
kernel(rows, cols, 32, a, out)
print(kernel.plan(rows=rows, cols=cols, tile=200))
"""

from . import _core
from ._buffer import Buffer
from ._device import Device, DeviceInfo, device, devices
from ._errors import (
    Access,
    ArgumentError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    Finding,
    FindingsError,
    InternalError,
    KernelWarning,
    LimitError,
    OutOfMemoryError,
    ScratchError,
    SizeError,
    UnavailableError,
)
from ._kernel import Kernel, Parameter
from ._plan import ArrayPlan, LaunchPlan, Plan
from ._program import Program, build
from ._stream import Event, Stream

__version__: str = _core.version
__all__ = [
    "Access",
    "ArgumentError",
    "ArrayPlan",
    "Buffer",
    "CompileError",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Event",
    "FileError",
    "Finding",
    "FindingsError",
    "InternalError",
    "Kernel",
    "KernelWarning",
    "LaunchPlan",
    "LimitError",
    "OutOfMemoryError",
    "Parameter",
    "Plan",
    "Program",
    "ScratchError",
    "SizeError",
    "Stream",
    "UnavailableError",
    "build",
    "device",
    "devices",
]

# Tracebacks then show the public names.
for _kind in (Error, *Error.__subclasses__()):
    _kind.__module__ = __name__
