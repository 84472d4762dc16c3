# SPDX-License-Identifier: GPL-3.0-or-later
"""Undoes what glTF does to a mesh: joins the copies of each vertex, and the triangles of each polygon."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Mesh

from ..scene.matrices import Array
from ..scene.meshes import Unposed, read
from .cast import Piece
from .formats import VERTEX_ID


@dataclass(frozen=True)
class Polygons:
    starts: Array  # of each among the corners, and then their end
    corners: Array

    @property
    def triangle_count(self) -> int:
        return len(self.corners) - 2 * (len(self.starts) - 1)

    @property
    def edges(self) -> Array:
        """For each corner, a number for its vertex and the next one's."""
        following = np.arange(len(self.corners)) + 1
        following[self.starts[1:] - 1] = self.starts[:-1]
        return self.corners.astype(np.int64) << 32 | self.corners[following]

    def as_imported(self, *, numbered: bool) -> "Polygons":
        """Blender drops edges from a vertex to itself; and vertices on no face, which renumbers the others."""
        long = self.edges >> 32 != self.edges & 0xFFFFFFFF
        sizes = np.add.reduceat(long.astype(int), self.starts[:-1])
        kept = long & np.repeat(sizes >= 3, np.diff(self.starts))
        corners = self.corners if numbered else np.unique(self.corners, return_inverse=True)[1]
        return Polygons(np.cumsum([0, *sizes[sizes >= 3]]), corners[kept])


def welded(piece: Piece, candidates: Sequence[Polygons]) -> tuple[Piece, Array]:
    """It gets whichever polygons its triangles were cut from. Also returns the vertices that were kept."""
    mesh = piece.rest.mesh
    numbers = mesh.attributes.get(VERTEX_ID)
    origins = read(numbers.data, "value").astype(int) if numbers else np.arange(len(mesh.vertices))
    known, kept = np.unique(origins, return_index=True)
    triangles = Polygons(
        3 * np.arange(len(mesh.polygons) + 1), origins[read(mesh.loops, "vertex_index", kind=np.int32)]
    )
    polygons, corners = _matching(triangles, [one.as_imported(numbered=bool(numbers)) for one in candidates])
    if polygons is triangles and not numbers:
        return piece, kept

    faces = replace(polygons, corners=np.searchsorted(known, polygons.corners))
    positions, shapes = piece.rest.positions[kept], {name: v[kept] for name, v in piece.rest.shapes.items()}
    rest = Unposed(_rebuilt(mesh, positions, faces, corners), positions, shapes)
    skin = replace(piece.skin, joints=piece.skin.joints[kept], weights=piece.skin.weights[kept])
    return replace(piece, rest=rest, skin=skin), kept


def _matching(triangles: Polygons, candidates: Sequence[Polygons]) -> tuple[Polygons, Array]:
    """With the triangles' corner for each of theirs: however a polygon is cut, its edges remain."""
    edges = triangles.edges
    order = np.argsort(edges)
    for polygons in candidates:
        if polygons.triangle_count == triangles.triangle_count:
            corners = order[np.searchsorted(edges, polygons.edges, sorter=order).clip(max=len(edges) - 1)]
            if np.array_equal(edges[corners], polygons.edges):
                return polygons, corners
    return triangles, np.arange(len(edges))


def _rebuilt(split: Mesh, positions: Array, faces: Polygons, corners: Array) -> Mesh:
    """Each corner takes its UVs, colours and normal from the one of `split` that `corners` names."""
    mesh = bpy.data.meshes.new(split.name)
    mesh.from_pydata(
        positions, [], [face.tolist() for face in np.split(faces.corners, faces.starts[1:-1])], shade_flat=False
    )
    for layer in split.uv_layers:
        mesh.uv_layers.new(name=layer.name).uv.foreach_set("vector", read(layer.uv, "vector", 2)[corners].ravel())
    vertices = read(split.loops, "vertex_index", kind=np.int32)[corners]
    for layer in split.color_attributes:
        colours = read(layer.data, "color", 4)[corners if layer.domain == "CORNER" else vertices]
        mesh.color_attributes.new(layer.name, layer.data_type, "CORNER").data.foreach_set("color", colours.ravel())
    for material in split.materials:
        mesh.materials.append(material)
    slots = read(split.polygons, "material_index", kind=np.int32)
    mesh.polygons.foreach_set("material_index", slots[corners[faces.starts[:-1]] // 3])
    mesh.normals_split_custom_set(read(split.corner_normals, "vector", 3)[corners])
    return mesh
