# SPDX-License-Identifier: GPL-3.0-or-later
"""The meshes that Engine Budget fits together."""

from collections.abc import Sequence

import bpy
from bpy.types import Object

from ..scene import checks
from ..scene.fit_records import all_fits
from ..scene.skins import meshes_on, modifiers_above, rig_of, skinning_of
from ..scene.steps import Refusal, quoted_list
from .corrective_skins import with_preserve_volume
from .export import exported_meshes

_WEIGHT_CHANGERS = ("VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "DATA_TRANSFER")


def selected_skins() -> list[Object]:
    """The active mesh and the selected ones of its armature. An armature alone stands for those that Export writes.

    Of those, the copies of earlier fits are left out where their originals are among them.
    """
    objects = bpy.context.view_layer.objects
    if (rig := rig_of(objects.active)) is None:
        return []
    skins = meshes_on(rig)
    if chosen := [mesh for mesh in skins if mesh == objects.active or mesh in objects.selected.values()]:
        return sorted(chosen, key=lambda mesh: mesh != objects.active)
    shown = [mesh for mesh in exported_meshes(rig) if mesh in skins]
    originals = {copy: original for fit in all_fits() for copy, original in fit.originals.items()}
    return [mesh for mesh in shown if originals.get(mesh) not in shown]


def checked_rig(meshes: Sequence[Object], deformer: str) -> Object:
    """Refuses meshes that cannot be fitted. Returns their armature."""
    for mesh in meshes:
        checks.require_evaluated(mesh)
        for modifier in modifiers_above(mesh):
            if modifier.type in _WEIGHT_CHANGERS:
                raise Refusal(f'"{mesh.name}" has the modifier "{modifier.name}" before its Armature: apply that first')
    if deformer == "none" and 0 < len(names := with_preserve_volume(meshes)) < len(meshes):
        raise Refusal(
            f"Of these meshes, only {quoted_list(names)} use Preserve Volume: set it alike, or fit them apart"
        )
    rig = skinning_of(meshes[0]).object
    checks.require_posable(rig)
    return rig
