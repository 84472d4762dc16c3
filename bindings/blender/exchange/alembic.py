# SPDX-License-Identifier: GPL-3.0-or-later
"""What Blender does not tell of an Alembic file: its own timing, and which objects have animated visibility."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..scene.steps import Refusal

_DATA_FLAG = 1 << 63  # on the address of a child that is data, and not a group
_TOP_OBJECT, _METADATA, _SAMPLINGS = 2, 3, 4  # among the root's children
_ACYCLIC = 1e300  # a cycle this long stands for none
_INLINE_METADATA = 0xFF  # in place of an index, if the metadata follows the name
_HAS_SAMPLING, _HAS_CHANGED_RANGE = 0x100, 0x200  # flags of a property's header
_SAMPLE_DIGEST, _OBJECT_DIGESTS = 16, 32  # in bytes: before a sample, and after the headers of an object's children


@dataclass(frozen=True)
class Timing:
    start: float  # in seconds
    fps: float
    frames: int


@dataclass(frozen=True)
class Header:
    timing: Timing | None  # of what has the most samples
    from_maya: bool
    blinking: list[str]  # the objects whose visibility changes


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        magic = file.read(8)
        if not magic.startswith(b"Ogawa"):
            raise Refusal("it is not Alembic, or is of the old HDF5 kind: export it as Ogawa")
        try:
            root = _children(file, _number(file, 8))
            timings = list(_timings(_data(file, root[_SAMPLINGS])))
            from_maya = b"_ai_Application=Maya" in _data(file, root[_METADATA])
            blinking = sorted(set(_blinking(file, root[_TOP_OBJECT])))
        except (struct.error, ValueError, OSError, ArithmeticError, IndexError):
            raise Refusal("the file is cut off or damaged") from None
    return Header(max(timings, key=lambda timing: timing.frames, default=None), from_maya, blinking)


def _number(file: BinaryIO, size: int) -> int:
    return int(struct.unpack("<Q", file.read(size) + bytes(8 - size))[0])


def _counted(file: BinaryIO, address: int, item_size: int) -> bytes:
    """The items that follow their count. The address 0 stands for none."""
    if not address:
        return b""
    file.seek(address)
    return file.read(min(item_size * _number(file, 8), 1 << 26))


def _children(file: BinaryIO, group: int) -> list[int]:
    return [address for (address,) in struct.iter_unpack("<Q", _counted(file, group, 8))]


def _data(file: BinaryIO, child: int) -> bytes:
    return _counted(file, child & ~_DATA_FLAG, 1)


def _blinking(file: BinaryIO, top: int) -> Iterator[str]:
    """An object's group has its properties, then its children, and last the headers of those."""
    objects, seen = [("", top)], set()
    while objects:
        name, address = objects.pop()
        if address in seen or not (children := _children(file, address)):
            continue
        seen.add(address)
        if properties := _children(file, children[0]):
            for its_name, group in zip(_property_names(_data(file, properties[-1])), properties, strict=False):
                samples = _children(file, group) if its_name == b"visible" else ()
                if len({_data(file, sample)[_SAMPLE_DIGEST:] == b"\0" for sample in samples}) > 1:
                    yield name
        headers = io.BytesIO(data := _data(file, children[-1])[:-_OBJECT_DIGESTS])
        for child in children[1:-1] if data else ():
            objects.append((headers.read(_number(headers, 4)).decode(errors="replace"), child))
            if _number(headers, 1) == _INLINE_METADATA:
                headers.read(_number(headers, 4))


def _property_names(data: bytes) -> Iterator[bytes]:
    """Each header begins with flags, which say how wide its numbers are, and which of them it has."""
    headers = io.BytesIO(data)
    while headers.tell() < len(data):
        flags = _number(headers, 4)
        size, is_compound = 1 << (flags >> 2 & 3), flags & 3 == 0
        if not is_compound:
            headers.read(size * (1 + 2 * bool(flags & _HAS_CHANGED_RANGE) + bool(flags & _HAS_SAMPLING)))
        yield headers.read(_number(headers, size))
        if flags >> 20 & 0xFF == _INLINE_METADATA:
            headers.read(_number(headers, size))


def _timings(data: bytes) -> Iterator[Timing]:
    """A cycle may have several samples, as for motion blur. It is one frame."""
    place = 0
    while place < len(data):
        samples, cycle, per_cycle = struct.unpack_from("<IdI", data, place)
        times = struct.unpack_from(f"<{per_cycle}d", data, place + 16)
        place += 16 + 8 * per_cycle
        if samples <= max(1, per_cycle * (cycle < _ACYCLIC)) or not times:
            continue
        if cycle < _ACYCLIC:
            whole_frame = round(sum(times) / per_cycle / cycle) * cycle
            yield Timing(min(max(whole_frame, times[0]), times[-1]), 1 / cycle, samples // per_cycle)
        else:
            yield Timing(times[0], (len(times) - 1) / (times[-1] - times[0]), len(times))
