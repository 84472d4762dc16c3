# SPDX-License-Identifier: GPL-3.0-or-later
"""What Blender's importer leaves unread of a USD file: its rate, its missing files, and before 4.4 its unit."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene.matrices import Array
from ..scene.steps import Refusal
from .rates import clip_rate
from .usd_layers import SETTINGS, read_layers

_DEFAULT_RATE, _DEFAULT_UNIT = 24, 0.01


@dataclass(frozen=True)
class Stage:
    path: Path  # to import: its time codes are frames
    unit: float  # in metres
    fps: float
    frames: range
    missing: list[str]
    blinking: list[str]  # the prims whose visibility changes
    opened: Any  # the Usd.Stage at `path`, if this Blender has USD's Python modules
    words: set[str]  # and if not, those in its layers


def usd_module(name: str) -> Any:
    """Returns None in the `bpy` module of 4.2."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    try:
        return importlib.import_module(f"pxr.{name}")
    except ImportError:
        return None


def read_stage(path: Path, scratch: Path) -> Stage:
    """The stage is a new layer over the file's, so it can be edited."""
    usd, words, blinking = usd_module("Usd"), set(), []
    if usd:
        original = usd.Stage.Open(str(path))
        root = original.GetRootLayer().pseudoRoot
        settings = {key: root.GetInfo(key) for key in (*SETTINGS, "upAxis") if root.HasInfo(key)}
        missing = usd_module("UsdUtils").ComputeAllDependencies(str(path))[2]
        prims = list(original.Traverse(usd.TraverseInstanceProxies()))
        samples, blinking = _sample_times(prims), [prim.GetName() for prim in prims if _blinks(prim)]
    else:
        layers = read_layers(path)
        settings, missing, words, samples = layers.settings, layers.missing, layers.words, layers.samples
        if "timeSamples" in words and "endTimeCode" not in settings and not len(samples):
            raise Refusal("it has no endTimeCode, and this `bpy` module cannot find its last sample: use a later one")

    codes = settings.get("timeCodesPerSecond", settings.get("framesPerSecond", _DEFAULT_RATE))
    unit, stated = settings.get("metersPerUnit", _DEFAULT_UNIT), settings.get("framesPerSecond", codes)
    if not min(codes, unit, stated) > 0:
        raise Refusal(f"its metersPerUnit is {unit}, its timeCodesPerSecond {codes}, and its framesPerSecond {stated}")
    start, end = (samples.min(), samples.max()) if len(samples) else (0, 0)
    if "endTimeCode" in settings:
        start, end = settings.get("startTimeCode", start), settings["endTimeCode"]
    length = max(0, end - start) / codes
    fps = clip_rate((samples - start) / codes, length, stated)
    frames = range(round(length * fps) + 1)

    # USD retimes a layer to the time codes of the one above it, and bakes skins at that one's frames per second.
    quoted, up = str(path).replace("@@@", "\\@@@"), "Z" if settings.get("upAxis") == "Z" else "Y"
    (above := scratch / "stage.usda").write_text(
        f"""#usda 1.0\n(\nsubLayers = [@@@{quoted}@@@ (offset = {-start * fps / codes})]\ntimeCodesPerSecond = {fps}
        framesPerSecond = {fps}\nstartTimeCode = 0\nendTimeCode = {frames[-1]}
        metersPerUnit = {unit}\nupAxis = "{up}"\n)\n""",
        encoding="utf-8",
    )
    missing = [file for file in missing if ".usd" in file or ".abc" in file]
    return Stage(
        above, unit, fps, frames, missing, blinking, usd and _without_instances(usd.Stage.Open(str(above))), words
    )


def _without_instances(stage: Any) -> Any:
    """Neither USD nor Blender applies a skin within an instance."""
    while instances := [prim for prim in stage.Traverse() if prim.IsInstance()]:
        for prim in instances:
            prim.SetInstanceable(False)
    stage.GetRootLayer().Save()
    return stage


def _blinks(prim: Any) -> bool:
    visibility = prim.GetAttribute("visibility")
    return bool(visibility) and len({visibility.Get(time) for time in visibility.GetTimeSamples()}) > 1


def _sample_times(prims: Any) -> Array:
    return np.array(
        sorted({time for prim in prims for value in prim.GetAttributes() for time in value.GetTimeSamples()})
    )
