# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a character for export: in world space, at scale 1, with the armature object's motion in the root bone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ..scene.clips import Clip, Recorder, play
from ..scene.matrices import Array, array_of, inverse, rescaled, rigid, scaling
from ..scene.meshes import RestMesh, enabled_modifiers, read_rest_mesh, shape_keys
from ..scene.recorders import PoseRecorder, ShapeKeyRecorder
from ..scene.skeleton import Skeleton, matrix_at_rest, skeleton_of
from ..scene.skins import Skin, armature_modifiers, read_skin
from ..scene.state import metres_per_unit
from ..scene.steps import Steps
from .formats import Destination

_MOVING_MODIFIERS = ("ARMATURE", "CLOTH", "SOFT_BODY", "COLLISION", "PARTICLE_SYSTEM", "CORRECTIVE_SMOOTH")


@dataclass(frozen=True)
class ExportMesh:
    name: str
    rest: RestMesh
    transform: Array  # from its own space to the file's
    skin: Skin
    amounts: Array  # frames x shape keys
    normal_offsets: Mapping[str, Array] = field(default_factory=dict)  # of the shape keys whose own are known


@dataclass(frozen=True)
class ExportCharacter:
    """A character's data, ready to be written. Its matrices are in the file's space and unit."""

    name: str
    skeleton: Skeleton
    rests: Array  # bones x 4 x 4
    lengths: list[float]
    skinning_matrices: Array  # frames x bones x 4 x 4
    meshes: list[ExportMesh]
    clips: Sequence[Clip]
    units_per_metre: float
    poses: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by clip: the shapes that frames 1 on stand for
    transform: Array = field(default_factory=lambda: np.eye(4))  # from the armature's space to the file's
    end_nodes: Sequence[str] = ()  # the bones that were added at the ends of chains


def read_for_export(
    rig: Object,
    meshes: Sequence[Object],
    clips: Sequence[Clip],
    destination: Destination,
    *recorders: Recorder,
    unkeyed: Collection[str] = (),
) -> Steps[ExportCharacter]:
    """Plays the clips and reads the character. The shape keys named in `unkeyed` stay at zero.

    It creates mesh data-blocks, so call it within `temporary_data`.
    """
    skeleton = skeleton_of(rig, unweighted_root=destination.unweighted_root)
    rests = [_at_rest(mesh) for mesh in meshes]
    offsets = [_within_rig(mesh, rig) for mesh in meshes]
    poses = PoseRecorder(rig, skeleton)
    amounts = [ShapeKeyRecorder(mesh, list(rest.shapes)) for mesh, rest in zip(meshes, rests, strict=True)]
    yield from play(clips, "Reading the character", poses, *amounts, *recorders)

    factor, worlds = metres_per_unit() * destination.units_per_metre, poses.worlds
    into_file = scaling(factor) @ worlds[0]
    skinning_matrices = rescaled(worlds[:, None] @ poses.skinning_matrices @ inverse(worlds[0]), factor)
    exported = []
    for mesh, rest, offset, recorded in zip(meshes, rests, offsets, amounts, strict=True):
        values = recorded.amounts * [name not in unkeyed for name in rest.shapes]
        exported.append(ExportMesh(mesh.name, rest, into_file @ offset, _skin(mesh, rest, rig, skeleton), values))
    size = float(np.linalg.norm(into_file[:3, 0]))
    lengths = [size * bone.length if (bone := rig.data.bones.get(name)) else 0 for name in skeleton.names]
    file_rests = rigid(into_file @ skeleton.rests)
    return ExportCharacter(
        rig.name,
        skeleton,
        file_rests,
        lengths,
        skinning_matrices,
        exported,
        clips,
        destination.units_per_metre,
        transform=into_file,
    )


def bone_parented_meshes(rig: Object) -> list[Object]:
    """The meshes that are parented to a bone and not skinned, such as eyes and helmets."""
    children = [child for child in rig.children if child.type == "MESH" and child.parent_type == "BONE"]
    return [mesh for mesh in children if mesh.parent_bone in rig.data.bones and not armature_modifiers(mesh)]


def _at_rest(mesh: Object) -> RestMesh:
    applied = [modifier for modifier in enabled_modifiers(mesh) if modifier.type not in _MOVING_MODIFIERS]
    return read_rest_mesh(mesh, applied, shape_keys(mesh))


def _within_rig(mesh: Object, rig: Object) -> Array:
    """The mesh's matrix in the armature's space, with the bones at rest."""
    if mesh in bone_parented_meshes(rig):
        return matrix_at_rest(mesh, rig)
    return inverse(array_of(rig.matrix_world)) @ array_of(mesh.matrix_world)


def _skin(mesh: Object, rest: RestMesh, rig: Object, skeleton: Skeleton) -> Skin:
    """The mesh's weights. Engines need a bone for every vertex, so the rest get the root, or the parent bone."""
    if mesh in bone_parented_meshes(rig):
        bone = rig.data.bones[mesh.parent_bone]
        parent = next((b.name for b in (bone, *bone.parent_recursive) if b.name in skeleton.names), skeleton.names[0])
        return Skin([parent], np.zeros((len(rest.positions), 1), int), np.ones((len(rest.positions), 1)))
    skin = read_skin(mesh, rest.mesh, skeleton.deforming)
    return Skin([*skin.bones, skeleton.names[0]], skin.joints, skin.weights).with_default_joint(len(skin.bones))
