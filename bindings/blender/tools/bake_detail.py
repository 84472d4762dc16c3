# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a bake's meshes their detail keys, and finds the bone that holds the amounts."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import meshes, records
from ..scene.detail_keys import amount_curve, bone_with_amounts, detail_keys_of, drive_by_amount, key_name
from ..scene.matrices import Array, transform_points
from ..scene.solved_normals import SolvedNormals, smooth_normals
from .bake_bones import DetailBone, NewBone, numbered_shapes
from .bake_options import BakeOptions


def with_kept_detail(options: BakeOptions, earlier: records.Bake | None) -> BakeOptions:
    """Start From keeps its detail keys, unless their amounts would need a further bone in the user's armature."""
    start = options.warm_start
    if start and (options.rig is None or (earlier and start.mesh in earlier.copies)):
        return replace(options, warm_start=replace(start, with_detail_keys=True))
    return options


def lost_detail_notes(options: BakeOptions, earlier: records.Bake | None, made: records.Bake) -> list[str]:
    start = options.warm_start
    if start is None or bone_with_amounts(made):
        return []
    of_earlier = earlier.mesh if earlier and earlier.rig == start.rig else None
    lost = [mesh.name for mesh in (start.mesh, of_earlier) if mesh and detail_keys_of(mesh)]
    return [f'The new mesh does not have the detail keys of "{name}".' for name in lost[:1]]


def detail_bone_name(prefix: str, taken: Collection[str], continued: records.Bake | None) -> str:
    """`continued` is an earlier bake whose bones keep their names."""
    if continued and (name := bone_with_amounts(continued)) and name not in taken:
        return name
    return next(name for n in range(1, len(taken) + 2) if (name := f"{prefix}{n if n > 1 else ''}_Detail") not in taken)


def add_detail_keys(
    item: Object, solved: bonewright.Mesh, rows: slice, from_solver: Array, rig: Object, bones: Mapping[str, NewBone]
) -> None:
    """Adds the solved mesh's shapes to a skinned copy of its vertices in `rows`.

    `from_solver` is the matrix into the copy's own space.
    """
    if not (shapes := numbered_shapes(solved)):
        return
    surface = smooth_normals(solved.positions[rows], item.data)
    name, bone = next((name, bone) for name, bone in bones.items() if isinstance(bone, DetailBone))
    for number, shape in shapes.items():
        points = transform_points(from_solver, solved.positions[rows] + shape.dense(len(solved.positions))[rows])
        key = meshes.add_shape_key(item, key_name(bone.name, number), points)
        part = int(np.sign(number)) if -number in shapes else 0
        drive_by_amount(key, rig, rig.pose.bones[name].path_from_id() + amount_curve(abs(number)), part)
    if solved.normals is not None:
        offsets = {number: _normal_offsets(shape, len(solved.normals))[rows] for number, shape in shapes.items()}
        SolvedNormals(surface, solved.normals[rows], offsets).transformed(from_solver).store_in(item.data)


def _normal_offsets(shape: bonewright.Shape, vertices: int) -> Array:
    if shape.normal_offsets is None:
        return np.zeros((vertices, 3))
    return replace(shape, offsets=shape.normal_offsets).dense(vertices)
