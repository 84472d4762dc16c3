# SPDX-License-Identifier: GPL-3.0-or-later
"""What Blender's importer leaves unread of a USD file: its rate, its missing files, and before 4.4 its unit."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy


@dataclass(frozen=True)
class Stage:
    path: Path  # to import: its time codes are frames
    unit: float  # in metres
    fps: float
    frames: tuple[float, float]  # the first and the last
    missing: list[str]


def read_stage(path: Path, scratch: Path) -> Stage | None:
    """Returns None in the `bpy` module of 4.2, which lacks USD's Python modules."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    try:
        usd, geometry, utils = (importlib.import_module(f"pxr.{name}") for name in ("Usd", "UsdGeom", "UsdUtils"))
    except ImportError:
        return None
    stage = usd.Stage.Open(str(path))
    codes = stage.GetTimeCodesPerSecond()
    fps = stage.GetFramesPerSecond() if stage.GetRootLayer().HasFramesPerSecond() else codes
    first, last = (code * fps / codes for code in _time_codes(stage))
    unit = geometry.GetStageMetersPerUnit(stage)
    missing = [file for file in utils.ComputeAllDependencies(str(path))[2] if ".usd" in file or ".abc" in file]
    if fps != codes:  # USD retimes a layer to the rate of the one above it
        retimed = usd.Stage.CreateNew(str(scratch / "retimed.usda"))
        retimed.GetRootLayer().subLayerPaths.append(str(path))
        retimed.SetTimeCodesPerSecond(fps)
        geometry.SetStageUpAxis(retimed, geometry.GetStageUpAxis(stage))
        geometry.SetStageMetersPerUnit(retimed, unit)
        retimed.Save()
        path = scratch / "retimed.usda"
    return Stage(path, unit, fps, (first, last), missing)


def _time_codes(stage: Any) -> tuple[float, float]:
    if stage.HasAuthoredTimeCodeRange():
        return stage.GetStartTimeCode(), stage.GetEndTimeCode()
    times = [time for prim in stage.Traverse() for value in prim.GetAttributes() for time in value.GetTimeSamples()]
    return min(times, default=0), max(times, default=0)
