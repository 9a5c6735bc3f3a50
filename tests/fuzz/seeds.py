"""The first inputs of each fuzz target, made from the files of the other tests."""

import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL = re.compile(r"@kernel|__global__")


def files(suffix: str) -> list[Path]:
    return sorted(path for folder in ("tests", "examples") for path in (ROOT / folder).rglob("*" + suffix))


def single_kernels(path: Path) -> Iterator[bytes]:
    """Short inputs are fast, so each kernel goes by itself, with and without the declarations before it."""
    text = path.read_text("latin-1")
    options = " ".join(re.findall(r"^// build:(.*)", text, re.MULTILINE))
    defines = "".join(f"#define {name} {value or 1}\n" for name, value in re.findall(r"-D(\w+)=?(\S*)", options))
    code = defines + re.sub(r"^\s*//.*\n", "", text, flags=re.MULTILINE)
    before = ""
    for piece in re.split(r"(?<=\n}\n)|(?<=\n};\n)", code):
        if not KERNEL.search(piece):
            before += piece
            continue
        yield (before + piece).encode("latin-1")
        if before:
            yield piece.encode("latin-1")
    if not KERNEL.search(code):
        yield code.encode("latin-1")


def okl() -> Iterator[bytes]:
    yield b'#include "part.h"\n#include <part.h>\n#if __has_include("part.h")\nT x;\n#endif\f#pragma once\n#define T'
    for path in files(".okl"):
        yield from single_kernels(path)


def cuda() -> Iterator[bytes]:
    yield b"//n::k<float, 2>\nnamespace n { template <class T, int N = 1> __global__ void k(T *x) { x[0] = N; } }"
    for path in files(".cu") + files(".hip"):
        yield from single_kernels(path)


def npy() -> Iterator[bytes]:
    record = "[('key', '<i4'), ('', '|V4'), (('a title', 'caf\xe9'), [('b', '|b1')], (2, 2))]"
    for descr, size in [("'<f4'", 4), ("'>i2'", 2), ("'>c8'", 8), ("'|b1'", 1), (record, 12)]:
        for version, order, shape, count in [(1, False, "()", 1), (2, True, "(2L, 3)", 6), (3, True, "(3, 0,)", 0)]:
            header = f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n"
            text = header.encode("utf-8" if version == 3 else "latin-1")
            length = struct.pack("<H" if version == 1 else "<I", len(text))
            yield b"\x93NUMPY" + bytes([version, 0]) + length + text + bytes(range(size * count))


def sized(*fields: bytes) -> bytes:
    return b"".join(struct.pack("<Q", len(field)) + field for field in fields)


def bundle() -> Iterator[bytes]:
    """The target fills in the size and the checksum."""
    stored = (ROOT / "tests/bundles/version-1.bundle").read_bytes()
    yield stored
    for flags, language, source in [
        (0, 1, b'#include "l"\n@kernel void k(int *x) { for (int i = 0; i < N; ++i; @tile(4, @outer, @inner)) ; }'),
        (4, 2, b"__global__ void k(int *x) { *x = N; }"),
        (12, 2, b"__global__ void k(int *x) { *x = N; }"),
    ]:
        records = [
            (b"PROG", sized(b"m") + struct.pack("<3I", flags, language, 32) + sized(b"all")),
            (b"DEFN", sized(b"N=8")),
            (b"IDIR", sized(b"d")),
            (b"INCL", sized(b"h")),
            (b"FILE", sized(b"m", source)),
            (b"FILE", sized(b"h", b"#pragma once")),
            (b"LINK", sized(b"d/l") + struct.pack("<I", 1)),
            (b"CODE", sized(b"0.1.0", b"cuda sm_90", b"sm_90", b"k", b"any sizes") + bytes(32) + sized(b"code")),
            (b"CODE", sized(b"0.0.9", b"hip gfx90a:xnack-", b"gfx90a", b"k", b"") + bytes(32) + sized(b"")),
        ]
        yield stored[:20] + b"".join(tag + sized(record) for tag, record in records) + bytes(8)


def device() -> Iterator[bytes]:
    yield b"auto,block=64\narch:gfx90a:xnack-,shared=1K"
    for path in files(".c") + files(".py") + files("CMakeLists.txt"):
        yield from re.findall(rb"\b(?:auto|cpu|check|cuda|hip|opencl|arch)[:,][\w:,=+-]+", path.read_bytes())


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {seeds.__name__: seeds for seeds in (okl, cuda, npy, bundle, device)}


def words(target: str) -> set[str]:
    """For libFuzzer's dictionary: the names and operators that the front end knows."""
    folders = {"okl": ["parse", "preprocess"], "cuda": ["cuda", "parse", "preprocess"]}.get(target, [])
    paths = [path for folder in folders for path in (ROOT / "src/front" / folder).glob("*.c")]
    return {word for path in paths for word in re.findall(r'"([!#-\[\]-~]{2,24})"', path.read_text())}
