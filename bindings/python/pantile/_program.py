"""Building programs, from text, files and bundles."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from . import _core, _device
from ._device import Device
from ._errors import ArgumentError
from ._kernel import Kernel, Options

FilePath = str | os.PathLike[str]


class Program:
    """The kernels of one source, as attributes or by name: `program.transpose`, `program["reduce<float, 256>"]`."""

    def __init__(self, core: _core.Program, device: Device) -> None:
        self._core, self.device = core, device
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            self._kernels[name] = Kernel(self._core, self.device, name, Options())
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            kernel = self[name]
        except ArgumentError as error:
            raise AttributeError(str(error)) from None
        setattr(self, name, kernel)
        return kernel

    def __iter__(self) -> Iterator[str]:
        """The kernels' names."""
        return iter(self._core.kernel_names())

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self)})

    def __repr__(self) -> str:
        return f"<pantile.Program on {self.device.name}: {', '.join(self)}>"

    def bundle(self) -> bytes:
        """The source and the variants built so far. `build` takes it, also where there is no compiler."""
        return self._core.bundle()

    def save(self, path: FilePath) -> None:
        """Writes the bundle to a file."""
        self._core.save(c_string(path))


def c_string(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ArgumentError("a source, a path or a definition cannot hold a NUL")
    return encoded


def c_strings(texts: FilePath | Iterable[FilePath]) -> list[bytes]:
    return [c_string(text) for text in ([texts] if isinstance(texts, str | os.PathLike) else texts)]


def definition(name: str, value: object) -> str:
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


def choice(what: str, value: str, *choices: str) -> int:
    if value not in choices:
        raise ArgumentError(f"{what} is one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def input_of(source: FilePath | bytes) -> tuple[str, bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        return "bundle", bytes(source)
    # Text with none of these characters could hold no kernel.
    if isinstance(source, str) and any(character in source for character in "{#\n"):
        return "text", c_string(source)
    return "file", c_string(source)


def build(
    source: FilePath | bytes,
    device: str | Device = "auto",
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: FilePath | Iterable[FilePath] = (),
    includes: FilePath | Iterable[FilePath] = (),
    name: str | None = None,
    specialize: Literal["auto", "always", "never"] = "auto",
    fast_math: bool = False,
    no_fma: bool = False,
    never_compile: bool = False,
    language: Literal["auto", "okl", "cuda"] = "auto",
    native: bool = False,
    warp: Literal[32, 64] = 32,
) -> Program:
    """Reads and checks a program. Device code is built when a kernel is first launched.

    source: kernel text, the path of a source file or of a bundle, or a bundle's bytes.
    defines: macros and their values; None defines one as `-D NAME` does.
    name: what messages call the text.
    The other options are those of `pnt_build_options`.
    """
    opened = _device.device(device)
    core = _core.build(
        opened._core,
        *input_of(source),
        defines=c_strings(definition(*pair) for pair in (defines or {}).items()),
        include_dirs=c_strings(include_dirs),
        includes=c_strings(includes),
        name=name,
        specialize=choice("specialize", specialize, "auto", "always", "never"),
        fast_math=fast_math,
        no_fma=no_fma,
        never_compile=never_compile,
        native=native,
        language=choice("language", language, "auto", "okl", "cuda"),
        warp=0 if warp == 32 else warp,
    )
    return Program(core, opened)
