# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds a cast anew and writes it, so that the user's objects are never exported as they are."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from ..scene.clips import rows_of
from ..scene.curves import add_track, key_bone, write_curves
from ..scene.matrices import Array, array_of, decompose, inverse
from ..scene.skeleton import local_parts
from ..scene.skins import write_skin
from ..scene.state import all_overridden, editing_bones, overridden, scratch_data, select_only
from ..scene.steps import Progress, Steps
from ..scene.versions import Take, new_take
from .cast import Cast, Piece
from .formats import FBX, VERTEX_ID, write_selected

FBX_ARMATURE = "Armature"  # Unreal makes an extra root bone of an armature by any other name

_SHORTEST_BONE = 0.05  # metres: Blender finds a bone's axes from its ends, and a short one's lose precision
_WIDEST_SLIDER = 10


@contextmanager
def cleared_scene(units_per_metre: float = 1) -> Iterator[None]:
    """The scene with its objects disabled. All that is made in it is deleted after. Use it within `kept_scene`."""
    scene, layer = bpy.context.scene, bpy.context.view_layer
    with ExitStack() as stack:
        stack.enter_context(all_overridden(list(scene.objects), hide_viewport=True))
        stack.enter_context(overridden(scene.unit_settings, system="METRIC", scale_length=1 / units_per_metre))
        stack.enter_context(overridden(layer, active_layer_collection=layer.layer_collection))
        for owner, names in ((scene.render, ("fps", "fps_base")), (scene, ("frame_start", "frame_end"))):
            for name in names:  # an importer may set these
                stack.callback(setattr, owner, name, getattr(owner, name))
        stack.enter_context(scratch_data())
        scene.frame_set(0)
        yield


@contextmanager
def names_lent(names: list[str]) -> Iterator[None]:
    """Objects and meshes with these names go by others meanwhile, so that new ones can have them."""
    with ExitStack() as stack:
        for block in (*bpy.data.objects, *bpy.data.meshes):
            if block.name in names and not block.library:
                stack.enter_context(overridden(block, name=uuid.uuid4().hex))
        yield


def write_cast(cast: Cast, path: Path) -> Steps[None]:
    name = FBX_ARMATURE if path.suffix == FBX else cast.name
    with names_lent([name, *(piece.name for piece in cast.pieces)]), cleared_scene(cast.units_per_metre):
        rig = _add_rig(cast, name)
        meshes = [_add_mesh(piece, rig, numbered=path.suffix != FBX) for piece in cast.pieces]
        rows = rows_of(cast.clips)
        for index, clip in enumerate(cast.clips):
            yield Progress("Keying the clips", index / len(rows))
            times = np.arange(rows[index].start, rows[index].stop) + 2 * index + 1.0  # one after another, apart
            _add_clip(rig, clip.name, _bone_keys(cast, rig, times, cast.carries[rows[index]]))
            for mesh, piece in zip(meshes, cast.pieces, strict=True):
                if piece.amounts.any():
                    _add_clip(mesh.data.shape_keys, clip.name, _amount_keys(mesh, times, piece.amounts[rows[index]]))
        yield Progress("Writing the file", 0)
        select_only([rig, *meshes], rig)
        write_selected(path)


def _add_rig(cast: Cast, name: str) -> Object:
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    with editing_bones(rig) as edit_bones:
        for bone_name, rest, length in zip(cast.skeleton.names, cast.rests, cast.lengths, strict=True):
            bone = edit_bones.new(bone_name)
            bone.tail = (0, max(length, _SHORTEST_BONE * cast.units_per_metre), 0)
            bone.matrix = Matrix(rest.tolist())
            bone.parent = edit_bones.get(cast.skeleton.parent_name(bone_name) or "")
    return rig


def _add_mesh(piece: Piece, rig: Object, *, numbered: bool) -> Object:
    data = piece.rest.mesh.copy()
    mesh = bpy.data.objects.new(piece.name, data)
    data.name = piece.name
    bpy.context.scene.collection.objects.link(mesh)
    mesh.vertex_groups.clear()
    write_skin(mesh, piece.skin, rig)
    for key in piece.rest.add_shapes_to(mesh):
        key.slider_min, key.slider_max = -_WIDEST_SLIDER, _WIDEST_SLIDER
    data.transform(Matrix(piece.placement.tolist()), shape_keys=True)
    if np.linalg.det(piece.placement) < 0:
        data.flip_normals()
    if numbered:
        if stale := data.attributes.get(VERTEX_ID):
            data.attributes.remove(stale)
        numbers = np.arange(len(data.vertices), dtype=np.float32)
        data.attributes.new(VERTEX_ID, "FLOAT", "POINT").data.foreach_set("value", numbers)
    mesh.parent = rig
    mesh.modifiers.new("Armature", "ARMATURE").object = rig
    return mesh


def _bone_keys(cast: Cast, rig: Object, times: Array, carries: Array) -> Take:
    """Against the rest pose as Blender stored it, which is not quite the one that it was given."""
    take, names, parents = new_take("Clip", rig), cast.skeleton.names, cast.skeleton.parents
    rests = np.array([array_of(rig.data.bones[name].matrix_local) for name in names])
    for bone, local in enumerate(local_parts(parents, carries @ rests)):
        above = np.eye(4) if parents[bone] is None else rests[parents[bone]]
        key_bone(take, names[bone], times, decompose(inverse(rests[bone]) @ above @ local.composed()), with_scale=True)
    return take


def _amount_keys(mesh: Object, times: Array, amounts: Array) -> Take:
    keys = mesh.data.shape_keys
    take = new_take("Clip", keys)
    for key, values in zip(list(keys.key_blocks)[1:], amounts.T, strict=True):
        write_curves(take, key.path_from_id("value"), times, values[:, None])
    return take


def _add_clip(animated: ID, name: str, take: Take) -> None:
    add_track(animated, name, take).extrapolation = "NOTHING"
