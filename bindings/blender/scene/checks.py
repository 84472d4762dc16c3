# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks that objects can be used, with messages that say what to change."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from .matrices import array_of, mean_scale
from .steps import Refusal, quoted_list

GIGABYTE = 1 << 30


def _enabled_objects(layer: Any) -> set[Object]:
    if layer.collection.hide_viewport:
        return set()
    return set(() if layer.exclude else layer.collection.objects).union(*map(_enabled_objects, layer.children))


def is_in_scene(item: Object | None) -> bool:
    """A deleted object stays in the file for as long as a property refers to it."""
    return item is not None and bpy.context.scene.objects.get(item.name) == item


def evaluated_among(items: Iterable[Object]) -> list[Object]:
    enabled = _enabled_objects(bpy.context.view_layer.layer_collection)
    return [item for item in items if item in enabled and not item.hide_viewport]


def is_evaluated(item: Object) -> bool:
    return bool(evaluated_among([item]))


def require_evaluated(*items: Object) -> None:
    """Refuses an object that Blender does not evaluate: reading it would give stale data, with no error."""
    layer = bpy.context.view_layer
    layer.update()
    included, evaluated = set(layer.objects), set(evaluated_among(items))
    for item in items:
        if item not in included:
            raise Refusal(f'"{item.name}" is excluded from the view layer: tick its collection in the Outliner')
        if item not in evaluated:
            raise Refusal(
                f'"{item.name}" is disabled in viewports: enable it and its collection (the Outliner\'s screen icon)'
            )


def require_local(item: Object) -> None:
    if any(block.library or block.override_library for block in (item, item.data)):
        raise Refusal(f'"{item.name}" is linked from a library: make it and its data local first')


def require_single_user(item: Object) -> None:
    if others := [other.name for other in bpy.data.objects if other.data == item.data and other != item]:
        raise Refusal(
            f'"{item.name}" shares its data with {quoted_list(others)}: use Object > Relations > Make Single User first'
        )


def require_posable(rig: Object) -> None:
    require_evaluated(rig)
    if rig.data.pose_position != "POSE":
        raise Refusal(f'"{rig.name}" is in Rest Position: switch it to Pose Position')
    if mean_scale(array_of(rig.matrix_world)) == 0:
        raise Refusal(f'"{rig.name}" has a scale of zero: give it a size')


def require_editable(rig: Object) -> None:
    require_evaluated(rig)
    require_local(rig)
    require_single_user(rig)


def require_memory(name: str, needed: int, limit: int, cure: str) -> None:
    if needed > limit:
        raise Refusal(
            f'"{name}" would need {needed / GIGABYTE:.3g} GB of memory, and the limit is {limit / GIGABYTE:.3g} GB: '
            f"{cure}, or raise the Memory Limit"
        )


def bendy_bone_notes(rig: Object, used: Iterable[str]) -> list[str]:
    bones = rig.data.bones
    if bendy := [name for name in used if name in bones and bones[name].bbone_segments > 1]:
        return [
            f"Engines play bendy bones as straight ones: {quoted_list(bendy)}. Set their Segments to 1 to see that."
        ]
    return []
