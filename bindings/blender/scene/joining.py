# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one mesh of several, with their materials, UVs, attributes and vertex groups."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Mesh
from mathutils import Matrix

from .matrices import Array, mean_scale
from .meshes import read
from .state import delete


def is_mirrored(matrix: Array) -> bool:
    return bool(np.linalg.det(matrix[:3, :3]) < 0)


def joined(meshes: Sequence[Mesh], matrices: Array) -> Mesh:
    """Transforms each mesh by its matrix, and appends them in order to the first. The others are deleted."""
    for mesh, matrix in zip(meshes, matrices, strict=True):
        _transform(mesh, matrix)
    if len(meshes) == 1:
        return meshes[0]
    _match_uv_names(meshes)
    if any(mesh.materials for mesh in meshes):
        for mesh in meshes:
            if not mesh.materials:  # or it would get another's
                mesh.materials.append(None)
    objects = [bpy.data.objects.new(f"Piece {number:06}", mesh) for number, mesh in enumerate(meshes)]
    with bpy.context.temp_override(
        object=objects[0], active_object=objects[0], selected_objects=objects, selected_editable_objects=objects
    ):
        bpy.ops.object.join()
    delete([*objects, *meshes[1:]])
    return meshes[0]


def _transform(mesh: Mesh, matrix: Array) -> None:
    """A mirrored mesh has its faces reversed, so that they still face outwards."""
    if mean_scale(matrix) < 1e-9:
        return  # it would lose its shape
    normals = read(mesh.corner_normals, "vector", 3) if mesh.has_custom_normals else None
    mesh.transform(Matrix(matrix.tolist()))
    if is_mirrored(matrix):
        mesh.flip_normals()
        normals = None if normals is None else normals[_reversed_corners(mesh)]
    if normals is not None:
        normals = normals @ np.linalg.inv(matrix[:3, :3])
        mesh.normals_split_custom_set((normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)).tolist())


def _reversed_corners(mesh: Mesh) -> Array:
    """The order of the corners after `flip_normals`, which leaves each face's first in its place."""
    sizes = read(mesh.polygons, "loop_total", kind=np.int32)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    return starts + (starts - np.arange(len(starts))) % np.repeat(sizes, sizes)


def _match_uv_names(meshes: Sequence[Mesh]) -> None:
    """Blender joins UV maps by name. Those that materials use by default must become one, whatever their names."""
    rendered = [(mesh, layer) for mesh in meshes for layer in mesh.uv_layers if layer.active_render]
    for mesh, layer in rendered:
        if (name := rendered[0][1].name) not in mesh.attributes:
            layer.name = name
