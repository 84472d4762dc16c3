# SPDX-License-Identifier: GPL-3.0-or-later
"""An Alembic file's own timing. Blender does not tell it, and would resample the file at the scene's rate."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..scene.steps import Refusal

_DATA_FLAG = 1 << 63  # on the address of a child that is data, and not a group
_METADATA, _SAMPLINGS = 3, 4  # among the root's children
_ACYCLIC = 1e300  # a cycle this long stands for none


@dataclass(frozen=True)
class Timing:
    start: float  # in seconds
    fps: float
    frames: int


@dataclass(frozen=True)
class Header:
    timing: Timing | None  # of what has the most samples
    from_maya: bool


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        magic = file.read(8)
        if not magic.startswith(b"Ogawa"):
            raise Refusal("it is not Alembic, or is of the old HDF5 kind: export it as Ogawa")
        try:
            timings = list(_timings(_root_data(file, _SAMPLINGS)))
            metadata = _root_data(file, _METADATA)
        except (struct.error, ValueError, OSError, ArithmeticError):
            raise Refusal("the file is cut off or damaged") from None
    return Header(max(timings, key=lambda timing: timing.frames, default=None), b"_ai_Application=Maya" in metadata)


def _root_data(file: BinaryIO, child: int) -> bytes:
    def number_at(place: int) -> int:
        file.seek(place)
        return int(struct.unpack("<Q", file.read(8))[0])

    place = number_at(number_at(8) + 8 + 8 * child) & ~_DATA_FLAG
    return file.read(min(number_at(place), 1 << 26)) if place else b""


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
