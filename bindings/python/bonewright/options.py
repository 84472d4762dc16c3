"""The keyword arguments of the jobs. Their defaults and ranges are the library's: see bonewright.h."""

import ctypes
import itertools
import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from . import _abi
from ._library import InputError, choice, decode, encode, get, library


class RunOptions(TypedDict, total=False):
    max_memory: int  # bytes
    threads: int
    device: Literal["auto", "cpu", "cuda"]
    cuda_module: str | os.PathLike[str]
    simd: str
    preview_bytes: int  # the most motion that the report keeps for its `html`


class Options(RunOptions, total=False):
    bones: int
    influences: int
    engine: str  # a key of `engines()`
    quality: Literal["fast", "normal", "best"]
    iterations: int
    smoothness: float
    rest: Literal["auto", "solve", "keep"]
    rest_frame: int
    every: int
    prefix: str
    out_fps: float
    max_gap_mm: float
    key_tolerance_mm: float
    loop: bool
    loop_seconds: float


class BudgetOptions(RunOptions, total=False):
    influences: int
    engine: str
    clips: Sequence[str]
    remove_bones: Sequence[str]
    fps: float
    metres_per_unit: float
    helper_bones: int
    deformer: Literal["none", "delta_mush", "dual_quaternion"]
    smoothing: int
    smoothing_type: Literal["simple", "length_weight"]


class CorrectOptions(RunOptions, total=False):
    clips: Sequence[str]
    skip_joints: Sequence[str]
    fps: float
    metres_per_unit: float
    sample_every: float  # degrees
    skip_below_mm: float
    every: int
    mixed_poses: int
    max_keys: int
    twist: bool
    twist_axis: Literal["auto", "y"]
    amounts: Literal["keyed", "driven"]
    skinning: Literal["linear", "dual_quaternion"]
    deformer: Literal["delta_mush", "dual_quaternion"]
    smoothing: int
    smoothing_type: Literal["simple", "length_weight"]


@dataclass(frozen=True)
class Engine:
    """What an engine does to a skin."""

    influences: int
    most_influences: int
    rounding: int
    least_weight: float


def engines() -> dict[str, Engine]:
    found = {}
    for index in itertools.count():
        try:
            p = get(_abi.bw_engine_profile, "bw_get_engine", index)
        except InputError:
            break
        found[decode(p.name)] = Engine(p.influences, p.most_influences, p.rounding, p.least_weight)
    return found


_COUNTS = {"clips": "clip_count", "remove_bones": "remove_count", "skip_joints": "skip_count"}
_FIELDS = {"out_fps": "fps", "key_tolerance_mm": "tolerance_mm", "sample_every": "sample_every_deg"}
_WORDS = {
    "quality": _abi.QUALITIES,
    "rest": _abi.RESTS,
    "device": _abi.DEVICES,
    "twist_axis": _abi.TWIST_AXES,
    "amounts": _abi.AMOUNTS,
    "skinning": _abi.SKINNINGS,
    "deformer": _abi.DEFORMERS,
    "smoothing_type": _abi.SMOOTHINGS,
}


def _set(struct: Any, name: str, value: Any) -> None:
    words = {"engine": tuple(engines()), **_WORDS}
    kind = dict(struct._fields_)[name]
    if name in words:
        value = choice(name, value, words[name])
    elif kind is ctypes.c_char_p:
        value = encode(os.fspath(value))
    elif name in _COUNTS:
        names = [encode(word) for word in ([value] if isinstance(value, str) else value)]
        value = (ctypes.c_char_p * len(names))(*names)
        setattr(struct, _COUNTS[name], len(names))
    elif kind not in (ctypes.c_float, ctypes.c_double) and kind(value).value != operator.index(
        value
    ):  # ctypes would wrap it round
        raise InputError(f"{name} is {value}, which is out of range")
    setattr(struct, name, value)


def option_structs(options: Mapping[str, Any], known: Any, *kinds: Any) -> list[Any]:
    """One struct of each kind, with the options that belong to it. `known` lists the names allowed."""
    if unknown := set(options) - known.__optional_keys__:
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    structs = []
    for kind in kinds:
        struct = kind()
        getattr(library(), kind.__name__.replace("bw_", "bw_default_"))(struct, ctypes.sizeof(kind))
        for name, value in options.items():
            if hasattr(kind, field := _FIELDS.get(name, name)):
                _set(struct, field, value)
        structs.append(struct)
    return structs
