# SPDX-License-Identifier: GPL-3.0-or-later
"""Mends what it can of a USD file's skins, and notes the rest, in a Blender without USD's Python modules."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Quaternion

from ..scene.curves import write_curves
from ..scene.meshes import read, shape_keys
from ..scene.skins import armature_modifiers
from ..scene.steps import quoted_list
from ..scene.versions import channelbag_of
from .deformers import use_dual_quaternions
from .names import MOST_NAME_BYTES
from .usd import Stage
from .usd_skins import DUAL_QUATERNION, bind_to_skeleton, joint_name

_ROUNDING = 1e-5  # of a keyframe's value
_ADVICE = "Use Blender itself, or a later `bpy` module."


def guess_skins(stage: Stage, name: str) -> list[str]:
    """Without USD's Python modules, only the words in the file tell what it uses. Returns notes."""
    skinned = [item for item in bpy.context.scene.objects if armature_modifiers(item)]
    for mesh in skinned:  # the importer has put the bind transform, if there is one, in place of the mesh's own
        bind_to_skeleton(
            mesh, mesh.matrix_basis.copy() if "primvars:skel:geomBindTransform" in stage.words else Matrix()
        )
    notes, rigs = [], [item for item in bpy.context.scene.objects if item.type == "ARMATURE"]
    if held := [rig.name for rig in rigs if _may_hold_samples(rig)]:
        notes.append(
            f"{quoted_list(held)} is not sampled on every frame. If its translations, rotations and scales are sampled "
            f"at different times, this Blender plays them late. {_ADVICE}"
        )
    for rig in rigs:
        _slerp_rotations(rig, stage.frames)
    if merged := sorted({bone for mesh in skinned for bone in _bones_with_merged_weights(mesh)}):
        notes.append(
            f"{name} has several joints named {quoted_list(merged)}, and this Blender gives all their weights to the "
            f"first, so the mesh may move wrongly. {_ADVICE}"
        )
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH"]
    weighted = [mesh for mesh in meshes if mesh in skinned or "skel:jointIndices" in mesh.data.attributes]
    unplayed = [mesh.name for mesh in weighted if not any(m.object.animation_data for m in armature_modifiers(mesh))]
    if unplayed and "SkelAnimation" in stage.words and len(stage.frames) > 1:
        notes.append(
            f"No skeleton moves {quoted_list(unplayed)}. This Blender cannot play one that is an instance, is mirrored "
            f"or holds one pose. {_ADVICE}"
        )
    if DUAL_QUATERNION in stage.words and len(skinned) == 1:
        use_dual_quaternions(skinned[0])
        notes.append(f'{name} mentions dual quaternion skinning, so "{skinned[0].name}" is taken to have it.')
    elif DUAL_QUATERNION in stage.words and skinned:
        names = quoted_list([item.name for item in skinned])
        notes.append(f"{name} has dual quaternion skinning, but {names} are played with linear blending. {_ADVICE}")
    if any(word.startswith("inbetweens:") for word in stage.words):
        notes.append(
            f"{name} has in-between shapes, which are not played: each shape goes straight to its end. {_ADVICE}"
        )
    return notes


def cut_name_notes(stage: Stage) -> list[str]:
    """On the bones and shapes whose names the importer has cut, if USD's Python modules are not there to prevent it."""
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH"]
    bones = [bone for armature in bpy.data.armatures for bone in armature.bones]
    names = {item.name for item in (*bones, *(key for mesh in meshes for key in shape_keys(mesh)))}
    long = {joint_name(word) for word in stage.words if len(joint_name(word).encode()) > MOST_NAME_BYTES}
    cut = sorted(name for name in long if name.encode()[:MOST_NAME_BYTES].decode(errors="ignore") in names)
    return [f"This Blender cuts the names {quoted_list(cut)} to {MOST_NAME_BYTES} bytes. {_ADVICE}"] * bool(cut)


def _bones_with_merged_weights(mesh: Object) -> set[str]:
    """The importer numbers the second bone of a name, and makes no vertex group for it. USD's names have no dots."""
    groups = mesh.vertex_groups
    bones = [bone.name for modifier in armature_modifiers(mesh) for bone in modifier.object.data.bones]
    firsts = {name.partition(".")[0] for name in bones if "." in name and name not in groups}
    if not firsts:
        return set()
    return firsts & {groups[slot.group].name for vertex in mesh.data.vertices for slot in vertex.groups if slot.weight}


def _may_hold_samples(rig: Object) -> bool:
    """Whether a sparse curve stands still and then moves. The importer repeats a value at another attribute's time."""
    bag = channelbag_of(rig.animation_data)
    for curve in bag.curves if bag else ():
        frames, changes = np.diff(read(curve.keyframe_points, "co", 2), axis=0).T
        if frames.max(initial=0) > 1.5 and ((changes[:-1] == 0) & (np.abs(changes[1:]) > _ROUNDING)).any():
            return True
    return False


def _slerp_rotations(rig: Object, frames: range) -> None:
    """Keys them on every frame. Between samples USD turns a joint at an even speed, and Blender does not."""
    if not (bag := channelbag_of(rig.animation_data)):
        return
    curves = {(curve.data_path, curve.array_index): curve for curve in bag.curves}
    for path in {path for path, _ in curves if path.endswith("rotation_quaternion")}:
        keyframes = np.array([read(curves[path, index].keyframe_points, "co", 2) for index in range(4)])
        times = keyframes[0, :, 0]
        if len(times) > 1 and not np.isin(frames, times).all():
            turns = [Quaternion(row) for row in keyframes[..., 1].T.tolist()]
            places = np.interp(frames, times, np.arange(len(times)))
            before = places.astype(int).clip(max=len(times) - 2)
            values = [turns[i].slerp(turns[i + 1], place - i) for i, place in zip(before, places, strict=True)]
            write_curves(bag, path, np.array(frames), np.array(values))
