# SPDX-License-Identifier: GPL-3.0-or-later
"""The normals that were solved with a mesh's detail keys.

Blender computes normals from the faces, and has no use for these. An engine morphs and skins the normals of its file.
They are kept for Export as hidden attributes, which modifiers carry along.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh

from .matrices import Array
from .meshes import positions_of, read, set_positions, triangle_vertices

_PREFIX = ".bonewright_normal_"  # and "surface", "bind" or a key's number


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def sums_by_vertex(vertices: Array, vectors: Array, count: int) -> Array:
    return np.column_stack([np.bincount(vertices, column, count) for column in vectors.T])


def area_weighted_normals(positions: Array, mesh: Mesh) -> Array:
    """Of the mesh's triangles at these positions, as the library has a source's normals."""
    triangles = triangle_vertices(mesh)
    a, b, c = positions.astype(np.double)[triangles.T]
    return unit(sums_by_vertex(triangles.ravel(), np.cross(b - a, c - a).repeat(3, axis=0), len(positions)))


def smooth_normals(positions: Array, mesh: Mesh) -> Array:
    """As Blender shades the mesh at these positions, and exports it. Each face counts by its angle."""
    own = positions_of(mesh)
    set_positions(mesh, positions)
    normals = read(mesh.vertex_normals, "vector", 3)
    set_positions(mesh, own)
    return normals


@dataclass(frozen=True)
class SolvedNormals:
    """Each array has a row for each vertex."""

    surface: Array  # the bind mesh's `smooth_normals`
    bind: Array  # what the solver put in their place
    offsets: Mapping[int, Array]  # of each detail key, by its number

    @classmethod
    def stored_in(cls, mesh: Mesh) -> "SolvedNormals | None":
        found = {name.removeprefix(_PREFIX): read(mesh.attributes[name].data, "vector", 3) for name in _names(mesh)}
        if not {"surface", "bind"} <= found.keys():
            return None
        return cls(found.pop("surface"), found.pop("bind"), {int(number): rows for number, rows in found.items()})

    def store_in(self, mesh: Mesh) -> None:
        for name, rows in (("surface", self.surface), ("bind", self.bind), *self.offsets.items()):
            attribute = mesh.attributes.new(f"{_PREFIX}{name}", "FLOAT_VECTOR", "POINT")
            attribute.data.foreach_set("vector", rows.astype(np.float32).ravel())

    def transformed(self, matrix: Array) -> "SolvedNormals":
        """For the mesh after that transform."""
        linear = np.linalg.pinv(matrix[:3, :3])
        lengths = np.maximum(np.linalg.norm(self.bind @ linear, axis=1, keepdims=True), 1e-30)
        offsets = {number: rows @ linear / lengths for number, rows in self.offsets.items()}
        return SolvedNormals(unit(self.surface @ linear), self.bind @ linear / lengths, offsets)

    def applied_to(self, normals: Array, vertices: Array | slice = slice(None)) -> tuple[Array, dict[int, Array]]:
        """The bind normals and the keys' offsets, for a mesh that has `normals` at these vertices.

        Flat faces and custom normals keep their difference from the surface. On a face that looks the other way, as
        inside a Solidify modifier's shell, the changes are reversed.
        """
        surface = self.surface[vertices]
        sides = np.clip(2 * (normals * surface).sum(axis=1, keepdims=True), -1, 1)
        offsets = {number: sides * rows[vertices] for number, rows in self.offsets.items()}
        return unit(normals + sides * (self.bind[vertices] - surface)), offsets


def remove_solved_normals(mesh: Mesh) -> None:
    for name in _names(mesh):
        mesh.attributes.remove(mesh.attributes[name])


def _names(mesh: Mesh) -> list[str]:
    return [attribute.name for attribute in mesh.attributes if attribute.name.startswith(_PREFIX)]
