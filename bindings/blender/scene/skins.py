# SPDX-License-Identifier: GPL-3.0-or-later
"""Vertex groups as a skin: for each vertex, some bones and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object

from .matrices import Array
from .meshes import enabled_modifiers
from .steps import Refusal, quoted_list


@dataclass(frozen=True)
class Skin:
    bones: Sequence[str]
    joints: Array  # vertices x influences, into `bones`
    weights: Array  # the same; a vertex's sum to one, or are all zero

    @property
    def used_bones(self) -> list[str]:
        return [self.bones[joint] for joint in np.unique(self.joints[self.weights > 0])]

    @property
    def influences(self) -> Array:
        return np.count_nonzero(self.weights, axis=1)

    def of_vertices(self, rows: slice) -> "Skin":
        """The skin of those vertices, with only the bones that they list."""
        listed, joints = np.unique(self.joints[rows], return_inverse=True)
        return Skin([self.bones[j] for j in listed], joints.reshape(self.joints[rows].shape), self.weights[rows])

    def with_default_joint(self, joint: int) -> "Skin":
        """A copy in which the unweighted vertices follow that joint."""
        joints, weights, loose = self.joints.copy(), self.weights.copy(), self.influences == 0
        joints[loose, 0], weights[loose, 0] = joint, 1
        return Skin(self.bones, joints, weights)


def joined_skins(skins: Sequence[Skin], bones: Sequence[str]) -> Skin:
    """One skin for several meshes, on `bones`, which have all of theirs."""
    joint_of, width = {name: joint for joint, name in enumerate(bones)}, max(s.joints.shape[1] for s in skins)
    ends = np.cumsum([len(skin.joints) for skin in skins])
    joints, weights = np.zeros((ends[-1], width), np.uint32), np.zeros((ends[-1], width))
    for skin, end in zip(skins, ends, strict=True):
        place = np.s_[end - len(skin.joints) : end, : skin.joints.shape[1]]
        joints[place] = np.array([joint_of[name] for name in skin.bones] or [0])[skin.joints]
        weights[place] = skin.weights
    return Skin(bones, joints, weights)


def read_skin(item: Object, mesh: Mesh, bones: Sequence[str], stride: int = 1) -> Skin:
    """Reads the weights of `mesh`, the object's own or an evaluated copy. Groups not named in `bones` are ignored."""
    joint_of_name = {name: joint for joint, name in enumerate(bones)}
    joint_of = {group.index: joint_of_name[group.name] for group in item.vertex_groups if group.name in joint_of_name}
    vertices = mesh.vertices if stride == 1 else [mesh.vertices[i] for i in range(0, len(mesh.vertices), stride)]
    rows = [[(joint_of[g.group], g.weight) for g in v.groups if g.group in joint_of and g.weight > 0] for v in vertices]
    width = max(1, max(map(len, rows), default=0))
    pairs = np.array([row + [(0, 0)] * (width - len(row)) for row in rows], np.float64).reshape(-1, width, 2)
    totals = pairs[..., 1].sum(axis=1, keepdims=True)
    return Skin(bones, pairs[..., 0].astype(np.uint32), pairs[..., 1] / np.where(totals > 0, totals, 1))


def group_weights(item: Object, mesh: Mesh, name: str) -> Array:
    """Each vertex's weight in one of the object's groups. `mesh` is as for `read_skin`."""
    if name not in item.vertex_groups:
        raise Refusal(f'"{item.name}" has no vertex group "{name}": choose another, or none')
    index = item.vertex_groups[name].index
    return np.array([sum(g.weight for g in vertex.groups if g.group == index) for vertex in mesh.vertices], np.float32)


def write_skin(item: Object, skin: Skin, rig: Object) -> None:
    """Replaces the vertex groups of the rig's deforming bones. If a vertex lists a bone twice, it gets the sum."""
    bones = rig.data.bones
    replaced = set(skin.bones)
    for name in [n for n in item.vertex_groups.keys() if n in replaced or (n in bones and bones[n].use_deform)]:  # noqa: SIM118
        item.vertex_groups.remove(item.vertex_groups[name])
    used = {name: item.vertex_groups.new(name=name).index for name in skin.used_bones if name in bones}
    groups = np.array([used.get(name, -1) for name in skin.bones])[skin.joints]
    weights = np.where(groups < 0, 0, skin.weights)

    mesh = bmesh.new()
    mesh.from_mesh(item.data)
    layer = mesh.verts.layers.deform.verify()
    for vertex, its_groups, its_weights in zip(mesh.verts, groups.tolist(), weights.tolist(), strict=True):
        entry = vertex[layer]
        for group, weight in zip(its_groups, its_weights, strict=True):
            if weight:
                entry[group] = entry.get(group, 0) + weight
    mesh.to_mesh(item.data)
    mesh.free()


def armature_modifiers(item: Object) -> list[Modifier]:
    return [m for m in enabled_modifiers(item) if m.type == "ARMATURE" and m.object]


def meshes_on(rig: Object) -> list[Object]:
    meshes = [item for item in bpy.context.scene.objects if item.type == "MESH" and item.data.vertices]
    return sorted((m for m in meshes if any(a.object == rig for a in armature_modifiers(m))), key=lambda m: m.name)


def rig_of(item: Object | None) -> Object | None:
    """The armature itself, or the one that deforms a mesh."""
    if item is None or item.type == "ARMATURE":
        return item
    return next((modifier.object for modifier in armature_modifiers(item)), None)


def skinning_of(item: Object) -> Modifier:
    """The object's Armature modifier. It must be the only one, and use only vertex groups, as an engine does."""
    found = armature_modifiers(item)
    if not found:
        raise Refusal(f'"{item.name}" has no Armature modifier that is on: select a skinned mesh')
    if len(found) > 1:
        names = quoted_list([modifier.name for modifier in found])
        raise Refusal(f'"{item.name}" has several Armature modifiers ({names}): remove all but one')
    if found[0].use_bone_envelopes or found[0].vertex_group or not found[0].use_vertex_groups:
        raise Refusal(
            f'The Armature modifier of "{item.name}" uses envelopes or a mask: bind it to Vertex Groups alone'
        )
    return found[0]


def modifiers_above(item: Object) -> list[Modifier]:
    stack = enabled_modifiers(item)
    return stack[: stack.index(skinning_of(item))]
