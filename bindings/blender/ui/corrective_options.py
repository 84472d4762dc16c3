# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of Correctives, declared as `options` declares those of the other tools."""

from typing import Any

import bpy
from bpy.types import PropertyGroup

from ..scene.skins import rig_of
from .options import CORRECT, CUSTOM, LimitOptions, SmoothingOptions, ends_automatic, engine_items, with_more_options
from .properties import bool_property, enum_property, string_property, table_property

# The numbers of Correctives that choosing an engine makes automatic. Each has a switch, `auto_` and its name.
AUTOMATIC_WITH_ENGINE = ("smoothing", "max_keys")


def follows_engine(settings: Any, name: str) -> bool:
    """Whether the engine decides if that number is automatic. It does until a number is typed."""
    return not settings.is_property_set(name)


def _engine_chosen(settings: Any, _context: Any) -> None:
    for name in AUTOMATIC_WITH_ENGINE:
        if isinstance(settings, PropertyGroup) and follows_engine(settings, name):  # an operator has these too
            setattr(settings, f"auto_{name}", settings.engine != CUSTOM)


def _groups_of_skins(_settings: Any, _context: Any, _typed: str) -> set[str]:
    """The vertex groups that are not bones'."""
    rigs = {item: rig for item in bpy.context.scene.objects if item.type == "MESH" and (rig := rig_of(item))}
    return {
        group.name for mesh, rig in rigs.items() for group in mesh.vertex_groups if group.name not in rig.data.bones
    }


@with_more_options("correct")
class CorrectiveOptions(SmoothingOptions, LimitOptions):
    engine: enum_property(
        "Engine",
        "Fit the skin as this engine plays it, and choose the smoothing and the number of shape keys",
        items=[
            *(item for item in engine_items() if item[0] in ("UNITY", "UNREAL", "GODOT")),
            (CUSTOM, "Custom", "Fit the skin as Blender plays it"),
        ],
        default=CUSTOM,
        update=_engine_chosen,
    )
    influences: table_property(
        CORRECT["influences"],
        "Bones per Vertex",
        "The most bones that a vertex follows in the engine. With 0, the engine's usual number, or all for Custom",
    )
    target: enum_property(
        "Target",
        "The deformation that the shape keys are to match",
        items=[
            ("DELTA_MUSH", "Delta Mush", "The skin after Corrective Smooth"),
            ("OBJECT", "Object", "Another object with the same vertices, such as a simulation, a cache or a film rig"),
            ("SCULPTS", "Sculpts", "Poses that you have sculpted"),
            ("DUAL_QUATERNION", "Preserve Volume", "The skin as the Armature modifier deforms it with Preserve Volume"),
        ],
    )
    skip_group: string_property(
        "Group",
        "A vertex group, on any of the meshes. No shape key moves its vertices that have at least half weight",
        search=_groups_of_skins,
    )
    skip_meshes: table_property(
        CORRECT["skip_meshes"], "Meshes", "The names of meshes that no shape key moves, with commas between"
    )
    sample_every: table_property(
        CORRECT["sample_every"],
        "Sample Every",
        "The angle between two shape keys of a joint. A smaller angle fits more closely, with more shape keys",
        step=500,
    )
    twist: table_property(CORRECT["twist"], "Twist")
    skip_below_mm: table_property(CORRECT["skip_below_mm"], "Skip Below (mm)")
    mixed_poses: table_property(CORRECT["mixed_poses"], "Mixed Poses")
    max_keys: table_property(
        CORRECT["max_keys"],
        "Most Keys",
        "Keep only this many of the most useful shape keys. With 0, all are kept",
        update=ends_automatic("max_keys"),
    )
    auto_max_keys: bool_property("Automatic Most Keys", "Stop adding shape keys where more would gain little")
    every: table_property(CORRECT["every"], "Every Nth Frame", "Fit and measure only one frame in this many")
