# SPDX-License-Identifier: GPL-3.0-or-later
"""Adds to an exported FBX file what Blender's exporter leaves out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from bpy.types import Mesh

from ..scene.matrices import Array
from ..scene.meshes import corner_vertices, positions_of, read, triangle_vertices
from ..scene.solved_normals import sums_by_vertex, unit
from .character import ExportCharacter
from .fbx_tree import Document, Node
from .names import Aliases

_SAME_NORMAL = 0.999  # a cosine
_LEAST_CHANGE = 1e-4  # of a normal
_NOT_ZERO = 2e-6  # Unity computes normals of its own for a shape whose normals are all zero


def finish_fbx(path: Path, meshes: Sequence[Mesh], character: ExportCharacter) -> None:
    """`meshes` are the character's, as they were exported."""
    poses, known = character.poses, {mesh.name: mesh.normal_offsets for mesh in character.meshes}
    shaped = {mesh.name: mesh for mesh in meshes if mesh.shape_keys}
    if not shaped and not poses:
        return
    document = Document(path)
    for geometry in document.objects("Geometry", b"Mesh"):
        if mesh := shaped.get(document.name_of(geometry)):
            _add_shape_normals(document, geometry, mesh, known[mesh.name])
    for node in document.objects("Model", b"Null")[:1] if poses else ():
        text = json.dumps(poses, ensure_ascii=False).encode()
        node.put_setting(Node("P", [b"bonewright_shapes", b"KString", b"", b"U", text], "SSSSS"))
    document.save(path)


def restore_names(path: Path, aliases: Aliases) -> None:
    if not aliases.full_names:
        return
    document = Document(path)
    for node in document.root.descendants():
        for index, letter in enumerate(node.types):
            if letter == "S":
                node.values[index] = aliases.restored(node.values[index].decode()).encode()
    document.save(path)


def _add_shape_normals(document: Document, geometry: Node, mesh: Mesh, known: Mapping[str, Array]) -> None:
    """Stores how each shape changes the normals. Blender 4.2 writes zeros, and later ones part the normals at seams."""
    rest = positions_of(mesh).astype(np.double)
    triangles, groups = triangle_vertices(mesh), _shaded_as_one(mesh, rest)
    rest_normals = _vertex_normals(rest, triangles, groups)
    for blend in document.sources(geometry, "Deformer", b"BlendShape"):
        for channel in document.sources(blend, "Deformer", b"BlendShapeChannel"):
            (shape,) = document.sources(channel, "Geometry", b"Shape")
            offsets = np.zeros_like(rest)
            offsets[shape.numbers("Indexes", int)] = shape.numbers("Vertices").reshape(-1, 3)
            changes = known.get(document.name_of(shape))
            if changes is None:
                changes = _vertex_normals(rest + offsets, triangles, groups) - rest_normals
            changed = offsets.any(axis=1) | (np.abs(changes) > _LEAST_CHANGE).any(axis=1)
            vertices = np.flatnonzero(changed) if changed.any() else np.zeros(1, int)
            if np.abs(changes[vertices]).max() < _NOT_ZERO:
                changes[vertices[0], 0] = _NOT_ZERO
            shape.put("Indexes", "i", vertices)
            shape.put("Vertices", "d", offsets[vertices])
            shape.put("Normals", "d", changes[vertices])
            channel.put("FullWeights", "d", np.array([100.0]))


def _shaded_as_one(mesh: Mesh, rest: Array) -> Array:
    """For each vertex, the first that has its position and its normal, as across a UV seam."""
    vertices = corner_vertices(mesh)
    normals = _unit_sums(vertices, read(mesh.corner_normals, "vector", 3), len(rest))
    _, firsts, places = np.unique(rest + 0.0, axis=0, return_index=True, return_inverse=True)
    first = firsts[places.ravel()]
    return np.where((normals * normals[first]).sum(axis=1) > _SAME_NORMAL, first, np.arange(len(rest)))


def _vertex_normals(positions: Array, triangles: Array, groups: Array) -> Array:
    a, b, c = positions[triangles.T]
    return _unit_sums(groups[triangles.ravel()], np.cross(b - a, c - a).repeat(3, axis=0), len(positions))[groups]


def _unit_sums(rows: Array, vectors: Array, count: int) -> Array:
    return unit(sums_by_vertex(rows, vectors, count))
