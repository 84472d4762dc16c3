"""The jobs' keyword arguments, for type checkers and editors. docs/options.md describes them.

scripts/generate_options.py writes this file from the library's table of options. Do not edit it.
"""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict


class RunOptions(TypedDict, total=False):
    device: Literal["auto", "cpu", "cuda"]
    cuda_module: str | os.PathLike[str]
    threads: int
    simd: str | os.PathLike[str]
    max_memory: int
    preview_bytes: int
    fail_above_mm: float


class Options(RunOptions, total=False):
    bones: int
    influences: int
    engine: str
    quality: Literal["fast", "normal", "best"]
    iterations: int
    smoothness: float
    rest: Literal["auto", "solve", "keep"]
    rest_frame: int
    max_gap_mm: float
    detail_keys: int
    bone_scale: Literal["none", "uniform", "axes"]
    skeleton: Literal["auto", "free", "chains"]
    springs: bool
    prefix: str | os.PathLike[str]
    every: int
    out_fps: float
    key_tolerance_mm: float
    positive_amounts: bool
    loop: bool
    loop_seconds: float
    loop_clips: Sequence[str]
    find_loop_seconds: float
    other_clips: Literal["follow", "driven", "rest"]


class BudgetOptions(RunOptions, total=False):
    influences: int
    engine: str
    remove_bones: Sequence[str]
    helper_bones: int
    clips: Sequence[str]
    fps: float
    metres_per_unit: float
    deformer: Literal["none", "delta_mush", "dual_quaternion"]
    smoothing: int | Literal["auto"]
    smoothing_type: Literal["simple", "length_weight"]


class CorrectOptions(RunOptions, total=False):
    engine: str
    influences: int
    max_keys: int | Literal["auto"]
    skip_joints: Sequence[str]
    skip_meshes: Sequence[str]
    sample_every: float
    skip_below_mm: float
    twist: bool
    twist_axis: Literal["auto", "y"]
    amounts: Literal["keyed", "driven"]
    clips: Sequence[str]
    every: int
    mixed_poses: int
    fps: float
    metres_per_unit: float
    skinning: Literal["linear", "dual_quaternion"]
    deformer: Literal["delta_mush", "dual_quaternion"]
    smoothing: int | Literal["auto"]
    smoothing_type: Literal["simple", "length_weight"]
    target_kind: Literal["poses", "clips", "sculpts"]
