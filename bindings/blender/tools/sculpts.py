# SPDX-License-Identifier: GPL-3.0-or-later
"""Adds and removes sculpts, and takes the rig back to a sculpt's pose."""

import itertools
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ..scene import checks, meshes
from ..scene.character import into_model
from ..scene.matrices import Array, array_of, transform_points
from ..scene.poses import StoredPose, is_bent
from ..scene.sculpt_records import PosedCopy, Sculpt, rig_of_copy, sculpts_on
from ..scene.state import delete, link_beside, select_only, set_mode, temporary_data
from ..scene.steps import Refusal
from .corrective_shape_keys import correctives_enabled
from .corrective_skins import checked_skins
from .delta_mush import up_to_skinning

_SPACING = 0.1  # between two copies, as a fraction of the character's largest side


def add_sculpt(rig: Object) -> Sculpt:
    """Copies the selected skins as they are posed, or else all visible ones, and selects the copies."""
    skins = checked_skins(rig)
    if not is_bent(rig):
        raise Refusal(f'No joint of "{rig.name}" is bent, and keys are off at rest: pose it first')
    skins = [m for m in skins if m.select_get()] or [m for m in skins if m.visible_get()] or skins
    sculpt = next((sculpt for sculpt in sculpts_on(rig) if not sculpt.pose.differing_bones(rig)), None)
    copied = [posed.mesh for posed in sculpt.copies] if sculpt else []
    skins = sorted((mesh for mesh in skins if mesh not in copied), key=lambda mesh: -len(mesh.data.vertices))
    if sculpt and not skins:
        raise Refusal(f'"{sculpt.name}" has this pose already: sculpt on that, or pose "{rig.name}" otherwise')

    set_mode("OBJECT")
    if sculpt:  # the rig may have the same rotations in another place
        go_to_pose(sculpt)
    pose = StoredPose.of(rig)
    with temporary_data(keep_on_success=True), up_to_skinning(skins):
        shift = _shift_to_free_place(rig, skins)
        copies = [_posed_copy(mesh, rig, shift) for mesh in skins]
    sculpt = sculpt or Sculpt.create(rig, pose)
    for posed in copies:
        sculpt.add_copy(posed)
    select_only([posed.copy for posed in copies], copies[0].copy)
    return sculpt


def _posed_copy(mesh: Object, rig: Object, shift: float) -> PosedCopy:
    """It has the correctives as they are shown, so that a further sculpt agrees with those that were built."""
    with correctives_enabled(rig, False):
        skinned = meshes.positions_of(meshes.evaluated(mesh).data)
    names = (f"{mesh.name[:48]}_Sculpt{number}" for number in itertools.count(1))
    copy = bpy.data.objects.new(next(n for n in names if n not in bpy.data.objects), meshes.evaluated_copy(mesh))
    copy.data.name, copy.hide_render, copy.matrix_world = copy.name, True, mesh.matrix_world
    copy.location.x += shift
    link_beside(copy, mesh)
    return PosedCopy(copy, mesh, skinned, into_model(mesh, rig))


def _shift_to_free_place(rig: Object, skins: Sequence[Object]) -> float:
    """Along the world's X axis, past the character and its other sculpts."""
    own = _world_positions(skins)
    others = [copy for sculpt in sculpts_on(rig) for copy in sculpt.objects if checks.is_in_scene(copy)]
    right = _world_positions([*skins, *others])[:, 0].max()
    return float(right - own[:, 0].min() + _SPACING * np.ptp(own, axis=0).max())


def _world_positions(items: Sequence[Object]) -> Array:
    shown = map(meshes.evaluated, items)
    return np.concatenate([transform_points(array_of(m.matrix_world), meshes.positions_of(m.data)) for m in shown])


def find_sculpt(rig: Object, name: str) -> Sculpt:
    """By its key or its name. With neither, that of the active object, or the only one."""
    sculpts, active = sculpts_on(rig), bpy.context.view_layer.objects.active
    if name:
        found = [sculpt for sculpt in sculpts if name in (sculpt.key, sculpt.name)]
    else:
        found = [sculpt for sculpt in sculpts if active in sculpt.objects or len(sculpts) == 1]
    if not found:
        raise Refusal(f'"{rig.name}" has no sculpt "{name}"' if name else "Select a sculpt's copy, or give its name")
    return found[0]


def go_to_pose(sculpt: Sculpt) -> None:
    checks.require_posable(sculpt.rig)
    bpy.context.scene.frame_set(sculpt.pose.frame)
    sculpt.pose.apply(sculpt.rig)


def remove_sculpt(sculpt: Sculpt) -> None:
    """Deletes its copies too, unless a duplicate of the armature has them."""
    rig, copies = sculpt.rig, sculpt.objects
    checks.require_local(rig)
    if bpy.context.view_layer.objects.active in copies:
        set_mode("OBJECT")
        select_only([rig], rig)
    sculpt.release()
    unused = [copy for copy in copies if rig_of_copy(copy) is None]
    delete([*unused, *(copy.data for copy in unused if copy.data.users == 1)])
