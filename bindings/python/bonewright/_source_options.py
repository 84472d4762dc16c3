"""How a source's file is read: the keywords of `load_problem`, as the library's struct."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from . import _abi, _files_abi
from ._files_library import FilePath, encode_path
from ._library import InputError, choice, encode_all, sized
from ._origin import positive

Units: TypeAlias = Literal["m", "cm", "mm", "in"] | float

_METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254}


def metres_per_unit(units: Units | None) -> float:
    """Zero for the file's own."""
    if isinstance(units, str):
        choice("units", units, tuple(_METRES))
        return _METRES[units]
    return 0 if units is None else positive("units", units)


def names_in(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _frame(name: str, value: int) -> int:
    if not 0 <= operator.index(value) < 2**32:
        raise InputError(f"{name} has {value}; frames count from 0")
    return operator.index(value)


def source_options(
    *,
    clips: str | Sequence[str] = (),
    objects: str | Sequence[str] = (),
    mesh: FilePath | None = None,
    rest: FilePath | None = None,
    frames: tuple[int | None, int | None] | None = None,
    clip_start: int = 0,
    fps: float | None = None,
    units: Units | None = None,
    up: str = "y",
    shapes: bool = False,
    merge: bool = False,
) -> Any:
    if frames is not None:
        for other, given in (("clip_start", clip_start), ("shapes", shapes)):
            if given:
                raise InputError(f"frames cannot go with {other}: give one of them")
        if not isinstance(frames, tuple | list) or len(frames) != 2:
            raise InputError(f"frames is {frames!r}; it must be the first and the last to take, such as (10, 59)")
    first, last = frames or (None, None)
    clip_names, patterns = encode_all(names_in(clips)), encode_all(names_in(objects))
    return sized(
        _files_abi.bw_source_options,
        clips=clip_names,
        clip_count=len(clip_names),
        objects=patterns,
        object_count=len(patterns),
        mesh=encode_path(mesh),
        rest=encode_path(rest),
        first_frame=_frame("clip_start", clip_start) if first is None else _frame("frames", first),
        end_frame=0 if last is None else _frame("frames", last) + 1,
        fps=0 if fps is None else positive("fps", fps),
        metres_per_unit=metres_per_unit(units),
        up=choice("up", up, _abi.UPS),
        shapes=bool(shapes),
        merge=bool(merge),
    )
