# SPDX-License-Identifier: GPL-3.0-or-later
"""The meshes that get correctives, and the vertices of theirs that are kept out."""

from collections.abc import Mapping, Sequence

import numpy as np
from bpy.types import Object

from ..scene import checks, meshes, records
from ..scene.corrective_records import target_objects_of
from ..scene.matrices import Array
from ..scene.skins import group_weights, meshes_on, modifiers_above, skinning_of
from ..scene.steps import Refusal, quoted_list

_LEAST_KEPT_OUT_WEIGHT = 0.5


def skins_of(rig: Object, target_object: Object | None = None) -> list[Object]:
    """The rig's meshes, without target objects, or simulated and baked garments: smoothing would undo their folds."""
    others = [*records.garments(), *target_objects_of(rig), target_object]
    simulated = ("CLOTH", "SOFT_BODY")
    return [m for m in meshes_on(rig) if m not in others and not any(s.type in simulated for s in m.modifiers)]


def checked_skins(rig: Object, target_object: Object | None = None) -> list[Object]:
    checks.require_editable(rig)
    checks.require_posable(rig)
    if not (skins := skins_of(rig, target_object)):
        if target_object and target_object in skins_of(rig):
            raise Refusal(f'"{target_object.name}" is the mesh to be corrected: choose another Object as its target')
        raise Refusal(f'"{rig.name}" deforms no mesh: give one an Armature modifier')
    for mesh in skins:
        checks.require_editable(mesh)
        _require_same_vertices(mesh)
    if 0 < len(names := with_preserve_volume(skins)) < len(skins):
        raise Refusal(
            f'Of the meshes of "{rig.name}", only {quoted_list(names)} use Preserve Volume: set it alike on all'
        )
    return skins


def _require_same_vertices(mesh: Object) -> None:
    above = modifiers_above(mesh)
    for count, modifier in enumerate(above, 1):
        with meshes.only_modifiers(mesh, above[:count]):
            changed = len(meshes.evaluated(mesh).data.vertices) != len(mesh.data.vertices)
        if changed:
            raise Refusal(
                f'The modifier "{modifier.name}" changes the vertex count of "{mesh.name}": '
                "move it below the Armature modifier, or apply it"
            )


def with_preserve_volume(skins: Sequence[Object]) -> list[str]:
    return [mesh.name for mesh in skins if skinning_of(mesh).use_deform_preserve_volume]


def vertex_slices(skins: Sequence[Object]) -> dict[Object, slice]:
    """Each mesh's place among the vertices of all, mesh after mesh."""
    ends = np.cumsum([len(mesh.data.vertices) for mesh in skins]).tolist()
    return {mesh: slice(end - len(mesh.data.vertices), end) for mesh, end in zip(skins, ends, strict=True)}


def find_kept_out(rig: Object, skins: Sequence[Object], group: str, names: Sequence[str]) -> dict[Object, Array]:
    """Flags the vertices in the vertex group, and those of the named meshes. It lists only meshes that have any."""
    if unknown := [name for name in names if all(mesh.name != name for mesh in skins)]:
        raise Refusal(f'"{rig.name}" has no mesh {quoted_list(unknown)} that gets keys: change Meshes, under Keep Out')
    found = {}
    if group:
        if not (owners := [mesh for mesh in skins if group in mesh.vertex_groups]):
            raise Refusal(f'No mesh of "{rig.name}" has the vertex group "{group}": change Group, under Keep Out')
        flagged = {mesh: group_weights(mesh, mesh.data, group) >= _LEAST_KEPT_OUT_WEIGHT for mesh in owners}
        if not (found := {mesh: flags for mesh, flags in flagged.items() if flags.any()}):
            raise Refusal(f'No vertex has a weight of {_LEAST_KEPT_OUT_WEIGHT} or more in "{group}": assign some to it')
    return found | {mesh: np.ones(len(mesh.data.vertices), bool) for mesh in skins if mesh.name in names}


def joined_flags(skins: Sequence[Object], kept_out: Mapping[Object, Array]) -> Array:
    """A flag for every vertex, mesh after mesh."""
    for mesh in skins:
        if mesh in kept_out and len(kept_out[mesh]) != len(mesh.data.vertices):
            raise Refusal(
                f'The vertex count of "{mesh.name}" has changed since its correctives were built: build again'
            )
    return np.concatenate([kept_out.get(mesh, np.zeros(len(mesh.data.vertices), bool)) for mesh in skins])
