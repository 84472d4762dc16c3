# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of each tool. The scene's settings have them, and so do the operators, where they override those."""

import functools
import math
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

import bonewright

from ..exchange.formats import DESTINATIONS

CUSTOM = "CUSTOM"
ENGINES = bonewright.engines()

_NOT_REMEMBERED = {"options": {"SKIP_SAVE"}}  # nor animated


def _setting(kind: Any, name: str, description: str, **more: Any) -> Any:
    return kind(name=name, description=description, **_NOT_REMEMBERED, **more)


int_property, float_property, bool_property, string_property, enum_property = (
    functools.partial(_setting, kind)
    for kind in (IntProperty, FloatProperty, BoolProperty, StringProperty, EnumProperty)
)


def _engine_chosen(settings: Any, _context: Any) -> None:
    if settings.engine != CUSTOM:
        settings.influences = ENGINES[settings.engine.lower()].influences


def _number_typed(settings: Any, _context: Any) -> None:
    if settings.engine != CUSTOM and settings.influences != ENGINES[settings.engine.lower()].influences:
        settings.engine = CUSTOM


def _engine_items() -> list[tuple[str, str, str]]:
    named = [(n.upper(), n.title(), f"Bones per vertex: {e.influences}") for n, e in ENGINES.items() if n != "custom"]
    return [*named, (CUSTOM, "Custom", "Any number of bones per vertex")]


class EngineOptions:
    engine: enum_property(
        "Engine",
        "Its limit on bones per vertex, and its rounding of weights",
        items=_engine_items(),
        update=_engine_chosen,
    )
    influences: int_property(
        "Bones per Vertex",
        "The most bones that a vertex may follow. Another number than the engine's makes it Custom",
        default=ENGINES["unity"].influences,
        min=1,
        max=ENGINES["custom"].most_influences,
        update=_number_typed,
    )


class ClipOptions:
    """Those of a bake that one more clip for it has too."""

    use_scene_range: bool_property("Scene Frame Range", "Bake the scene's frames", default=True)
    frame_start: int_property("Start", "The first frame to bake", default=1)
    frame_end: int_property("End", "The last frame to bake", default=250)
    every: int_property("Every Nth Frame", "Frames from one key to the next. All frames are measured", default=1, min=1)
    iterations: int_property("Iterations", "Rounds of the solver. With 0 it goes on while they pay", min=0, max=10000)
    quality: enum_property(
        "Quality",
        "How long the solver looks for a closer fit",
        items=[
            ("FAST", "Fast", "For a first look"),
            ("NORMAL", "Normal", ""),
            ("BEST", "Best", "Several times slower"),
        ],
        default="NORMAL",
    )
    key_tolerance_mm: float_property(
        "Key Tolerance", "Drop keys while no vertex moves by more than this, in mm. With 0 all are kept", min=0, step=50
    )
    loop: bool_property("Loop", "Blend the end into the start: the last key is the first, and the speed does not jump")
    loop_frames: int_property(
        "Blend", "Frames over which the loop is closed. With 0, half a second or half the clip", min=0
    )
    importance_group: string_property(
        "Important", "A vertex group of the source whose vertices are to be followed more closely"
    )
    importance: float_property(
        "Factor",
        "How much a vertex with full weight counts, against one outside the group",
        default=10,
        min=0,
        max=1000,
    )


class BakeOptions(ClipOptions, EngineOptions):
    bones: int_property("Bones", "How many new bones the motion may use", default=16, min=1, max=4096, soft_max=256)
    max_gap_mm: float_property(
        "Max Gap (mm)",
        "Use the fewest bones that keep the worst gap within this. With 0, Bones decides",
        min=0,
        step=100,
    )
    most_bones: int_property("Most Bones", "Stop there, even if Max Gap is not met", default=256, min=1, max=4096)
    shapes: bool_property(
        "Shape Keys to Bones", "Bake the neutral and one pose for each shape key, in place of the timeline"
    )
    pin_group: string_property(
        "Pinned", "A vertex group of the source whose vertices of full weight must follow exactly"
    )
    keep: enum_property(
        "Keep",
        "What stays as the start has it",
        items=[
            ("NOTHING", "Nothing", "Refine both the weights and the bones' motion"),
            ("BONES", "Bones", "Solve only the weights"),
            ("WEIGHTS", "Weights", "Solve only the bones' motion"),
        ],
    )
    new_bones: int_property("New Bones", "How many bones may join those of the start", min=0, max=4096, soft_max=256)
    locked_bones: string_property("Locked Bones", "A bone collection of the start whose bones keep their motion")
    locked_group: string_property(
        "Locked Vertices", "A vertex group of the start: from half weight up, vertices keep their weights"
    )
    modifiers: enum_property(
        "Modifiers",
        "What becomes of Solidify and Subdivision at the end of the source's stack",
        items=[
            ("APPLY", "Apply", "Solve weights for the final mesh, which is what an engine gets"),
            ("LIVE", "Keep Live", "Solve the mesh without them, and put them below the Armature modifier"),
        ],
    )
    keep_rest: bool_property(
        "Keep Rest Shape", "Bind the mesh exactly as it was modelled. Otherwise it may move, to fit closer"
    )
    keep_skeleton: bool_property(
        "Keep Skeleton", "Bake again with the bone names, the parents and the bind pose that the engine already has"
    )


class SmoothingOptions:
    smoothing: int_property("Smoothing", "Delta Mush iterations of the reference", default=20, min=1, max=1000)
    smoothing_type: enum_property(
        "Smooth Type",
        "As in the Corrective Smooth modifier",
        items=[("SIMPLE", "Simple", "Neighbours count alike"), ("LENGTH_WEIGHT", "Length Weight", "By edge length")],
    )


class BudgetOptions(EngineOptions, SmoothingOptions):
    remove_bones: string_property(
        "Remove Bones", "Parts of the names of bones to take off the skin, with commas between"
    )
    helper_bones: int_property(
        "Helper Bones", "The most bones to add where they close the gap. They are keyed in every action", min=0, max=256
    )
    deformer: enum_property(
        "Target",
        "The deformation that the weights are fitted to",
        items=[
            ("NONE", "Original", "The mesh as Blender deforms it now"),
            ("DELTA_MUSH", "Delta Mush", "Its linear skin, as Corrective Smooth would leave it"),
            ("DUAL_QUATERNION", "Preserve Volume", "Its skin, as the Armature modifier plays it with Preserve Volume"),
        ],
    )


class CorrectiveOptions(SmoothingOptions):
    sample_every: float_property(
        "Sample Every",
        "The angle between two keys of a joint. Less follows the reference more closely, with more keys",
        subtype="ANGLE",
        default=math.radians(30),
        min=math.radians(5),
        max=math.radians(90),
        step=500,
    )
    twist: bool_property("Twist", "Also correct twist along the bone", default=True)
    skip_below_mm: float_property(
        "Skip Below (mm)", "A joint whose keys move nothing further gets none", default=0.1, min=0
    )
    mixed_poses: int_property(
        "Mixed Poses", "Random poses that teach the keys what your actions do not show", default=300, min=0, max=100000
    )
    max_keys: int_property("Most Keys", "Keep only the most useful. With 0, all are kept", min=0)
    every: int_property("Every Nth Frame", "Frames from one that is fitted and measured to the next", default=1, min=1)


class FileOptions:
    directory: string_property("Folder", "Where the files go", subtype="DIR_PATH")
    filename: string_property("Name", "Of the file, without its ending. If empty, the armature's")


class ExportOptions(FileOptions):
    engine: enum_property(
        "Engine",
        "It sets the format, the unit and the root",
        items=[(key.upper(), d.label, f"Write a {d.suffix} file") for key, d in DESTINATIONS.items()],
    )
    overwrite: bool_property("Overwrite", "Replace a file of that name")


class OperatorSettings:
    """What a script passed to an operator, and otherwise the scene's settings."""

    def __init__(self, operator: Any, settings: Any) -> None:
        self._given, self._settings = operator.properties, settings

    def was_given(self, name: str) -> bool:
        return name in self._given.bl_rna.properties and self._given.is_property_set(name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._given if self.was_given(name) else self._settings, name)

    def engine_and_influences(self) -> tuple[str, int]:
        engine = self.engine.lower()
        if self.was_given("engine") and engine != "custom":
            return engine, self.influences if self.was_given("influences") else ENGINES[engine].influences
        return engine if self.influences == ENGINES[engine].influences else "custom", self.influences
