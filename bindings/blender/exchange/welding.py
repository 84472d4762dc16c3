# SPDX-License-Identifier: GPL-3.0-or-later
"""Undoes what glTF does to a mesh: joins the copies of each vertex, and the triangles of each polygon."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Mesh

from ..scene.matrices import Array
from ..scene.meshes import RestMesh, corner_vertices, read
from .attributes import colour_sets, flat_faces, on_corners
from .character import ExportMesh
from .formats import VERTEX_ID

_SAME_NORMAL = 0.9999  # a cosine


@dataclass(frozen=True)
class Polygons:
    starts: Array  # of each among the corners, and then their end
    corners: Array

    @property
    def triangle_count(self) -> int:
        return len(self.corners) - 2 * (len(self.starts) - 1)

    @property
    def edges(self) -> Array:
        """For each corner, the edge to the next corner, with both vertex indices packed into one integer."""
        following = np.arange(len(self.corners)) + 1
        following[self.starts[1:] - 1] = self.starts[:-1]
        return self.corners.astype(np.int64) << 32 | self.corners[following]

    def as_imported(self, *, numbered: bool) -> "Polygons":
        """These polygons after Blender's import, which drops degenerate edges, and vertices that are on no face."""
        long = self.edges >> 32 != self.edges & 0xFFFFFFFF
        sizes = np.add.reduceat(long.astype(int), self.starts[:-1])
        kept = long & np.repeat(sizes >= 3, np.diff(self.starts))
        corners = self.corners if numbered else np.unique(self.corners, return_inverse=True)[1]
        return Polygons(np.cumsum([0, *sizes[sizes >= 3]]), corners[kept])


def welded(export_mesh: ExportMesh, candidates: Sequence[Polygons]) -> tuple[ExportMesh, Array]:
    """Welds the mesh, and restores the polygons that its triangles came from. Also returns the kept vertices."""
    mesh = export_mesh.rest.mesh
    numbers = mesh.attributes.get(VERTEX_ID)
    origins = read(numbers.data, "value").astype(int) if numbers else np.arange(len(mesh.vertices))
    known, kept = np.unique(origins, return_index=True)
    triangles = Polygons(3 * np.arange(len(mesh.polygons) + 1), origins[corner_vertices(mesh)])
    polygons, corners = _matching(triangles, [one.as_imported(numbered=bool(numbers)) for one in candidates])
    if polygons is triangles and not numbers and not (mesh.has_custom_normals and flat_faces(mesh).any()):
        return export_mesh, kept

    faces = replace(polygons, corners=np.searchsorted(known, polygons.corners))
    positions, shapes = export_mesh.rest.positions[kept], {name: v[kept] for name, v in export_mesh.rest.shapes.items()}
    rest = RestMesh(_rebuilt(mesh, positions, faces, corners), positions, shapes)
    skin = replace(export_mesh.skin, joints=export_mesh.skin.joints[kept], weights=export_mesh.skin.weights[kept])
    return replace(export_mesh, rest=rest, skin=skin), kept


def _matching(triangles: Polygons, candidates: Sequence[Polygons]) -> tuple[Polygons, Array]:
    """The candidate that matches the triangles, and for each of its corners the triangles' corner.

    They are matched by edges, since a polygon's edges remain however it is triangulated.
    """
    edges = triangles.edges
    order = np.argsort(edges)
    for polygons in candidates:
        if polygons.triangle_count == triangles.triangle_count:
            corners = order[np.searchsorted(edges, polygons.edges, sorter=order).clip(max=len(edges) - 1)]
            if np.array_equal(edges[corners], polygons.edges):
                return polygons, corners
    return triangles, np.arange(len(edges))


def _rebuilt(split: Mesh, positions: Array, faces: Polygons, corners: Array) -> Mesh:
    """A mesh with these faces. Corner i takes its UVs, colours and normal from corner `corners[i]` of `split`."""
    mesh = bpy.data.meshes.new(split.name)
    mesh.from_pydata(
        positions, [], [face.tolist() for face in np.split(faces.corners, faces.starts[1:-1])], shade_flat=False
    )
    for layer in split.uv_layers:
        mesh.uv_layers.new(name=layer.name).uv.foreach_set("vector", read(layer.uv, "vector", 2)[corners].ravel())
    for colours in colour_sets(split):
        values = on_corners(split, colours)[corners]
        mesh.attributes.new(colours.name, "FLOAT_COLOR", "CORNER").data.foreach_set("color", values.ravel())
    for material in split.materials:
        mesh.materials.append(material)
    slots = read(split.polygons, "material_index", kind=np.int32)
    mesh.polygons.foreach_set("material_index", slots[corners[faces.starts[:-1]] // 3])
    flat = _flat_polygons(split, faces, corners)
    mesh.polygons.foreach_set("use_smooth", ~flat)
    if not flat.all():
        mesh.normals_split_custom_set(read(split.corner_normals, "vector", 3)[corners])
    return mesh


def _flat_polygons(split: Mesh, faces: Polygons, corners: Array) -> Array:
    """The importer takes each face for flat that has its own normal. One that shares a vertex only lies flat."""
    if not split.has_custom_normals:
        return flat_faces(split)[corners[faces.starts[:-1]] // 3]
    vertices = corner_vertices(split)[corners]
    normals = read(split.corner_normals, "vector", 3)[corners]
    first_normals = normals[faces.starts[:-1]].repeat(np.diff(faces.starts), axis=0)
    alone = (np.bincount(vertices)[vertices] == 1) & ((normals * first_normals).sum(axis=1) > _SAME_NORMAL)
    return np.logical_and.reduceat(alone, faces.starts[:-1])
