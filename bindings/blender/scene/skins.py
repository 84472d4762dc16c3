# SPDX-License-Identifier: GPL-3.0-or-later
"""Vertex groups as a skin: for each vertex, some bones and their weights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from operator import itemgetter
from typing import Any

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
    if stride == 1:
        with _deform_entries(mesh) as (_, entries):
            counts, groups, weights = _memberships(entries)
    else:
        sample = (mesh.vertices[index] for index in range(0, len(mesh.vertices), stride))
        counts, groups, weights = _memberships({g.group: g.weight for g in vertex.groups} for vertex in sample)
    joint_of_group = np.array([*(joint_of_name.get(group.name, -1) for group in item.vertex_groups), -1])
    joints = joint_of_group.take(groups, mode="clip")  # a mesh can name groups that the object lacks
    kept = (joints >= 0) & (weights > 0)
    vertices = np.arange(len(counts)).repeat(counts)[kept]
    slots = np.arange(len(vertices)) - np.searchsorted(vertices, vertices)
    shape = len(counts), slots.max(initial=0) + 1
    joint_table, weight_table = np.zeros(shape, np.uint32), np.zeros(shape)
    joint_table[vertices, slots], weight_table[vertices, slots] = joints[kept], weights[kept]
    totals = weight_table.sum(axis=1, keepdims=True)
    return Skin(bones, joint_table, weight_table / np.where(totals > 0, totals, 1))


def _memberships(entries: Iterable[Mapping[int, float]]) -> tuple[Array, Array, Array]:
    """How many groups each vertex is in, and then all those groups and their weights."""
    counts: list[int] = []
    groups: list[int] = []
    weights: list[float] = []
    for entry in entries:
        its_groups = entry.keys()
        counts.append(len(its_groups))
        groups += its_groups
        weights += entry.values()
    return np.array(counts, int), np.array(groups, int), np.array(weights, float)


@contextmanager
def _deform_entries(mesh: Mesh) -> Iterator[tuple[Any, Iterator[Any]]]:
    """A BMesh copy, and for each of its vertices a mapping from group to weight. It is the fastest way to them all."""
    copy = bmesh.new()
    try:
        copy.from_mesh(mesh)
        yield copy, map(itemgetter(copy.verts.layers.deform.verify()), copy.verts)
    finally:
        copy.free()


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

    for first, later in combinations(range(groups.shape[1]), 2):
        repeats = (groups[:, first] == groups[:, later]) & (weights[:, first] != 0)
        weights[repeats, first] += weights[repeats, later]
        weights[repeats, later] = 0

    vertices, slots = np.nonzero(weights)
    with _deform_entries(item.data) as (copy, each):
        entries = list(each)
        for vertex, group, weight in zip(
            vertices.tolist(), groups[vertices, slots].tolist(), weights[vertices, slots].tolist(), strict=True
        ):
            entries[vertex][group] = weight
        copy.to_mesh(item.data)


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
