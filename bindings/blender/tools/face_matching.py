# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the faces that two versions of a mesh have in common."""

import hashlib
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh

from ..scene.matrices import Array
from ..scene.meshes import corner_vertices, read


@dataclass(frozen=True)
class FaceMatch:
    """For each face and each corner of the old mesh, its index in the new one, or -1."""

    faces: Array
    corners: Array
    covers_new: bool  # each face of the new mesh is in the old one

    @property
    def covers_old(self) -> bool:
        return bool((self.faces >= 0).all())

    def copy_corners(self, old: Array, new: Array) -> Array:
        """The new mesh's values for each corner, with the old mesh's where it has that corner."""
        merged, found = new.copy(), self.corners >= 0
        merged[self.corners[found]] = old[found]
        return merged


def digest(*arrays: Array) -> str:
    return hashlib.blake2b(b"".join(values.tobytes() for values in arrays), digest_size=8).hexdigest()


def topology_of(mesh: Mesh) -> str:
    return digest(*_corners_and_starts(mesh))


def match_faces(old: Mesh, new: Mesh) -> FaceMatch:
    """Faces match if they have the same vertices, as long as those can be trusted to have kept their numbers."""
    if topology_of(old) == topology_of(new):
        return FaceMatch(np.arange(len(old.polygons)), np.arange(len(old.loops)), True)
    faces, corners = np.full(len(old.polygons), -1), np.full(len(old.loops), -1)
    in_new = {frozenset(face): (index, face) for index, face in enumerate(_corners_by_vertex(new))}
    for index, face in enumerate(_corners_by_vertex(old)):
        if found := in_new.get(frozenset(face)):
            faces[index], corners[list(face.values())] = found[0], [found[1][vertex] for vertex in face]
    # Deleting a vertex renumbers the later ones, and in a grid a face then gets its neighbour's numbers.
    only_added_to = len(new.vertices) > len(old.vertices) and (faces >= 0).all()
    if len(new.vertices) != len(old.vertices) and not only_added_to:
        faces[:], corners[:] = -1, -1
    return FaceMatch(faces, corners, len(np.unique(faces[faces >= 0])) == len(new.polygons))


def _corners_and_starts(mesh: Mesh) -> tuple[Array, Array]:
    return corner_vertices(mesh), read(mesh.polygons, "loop_start", kind=np.int32)


def _corners_by_vertex(mesh: Mesh) -> list[dict[int, int]]:
    vertices, starts = (values.tolist() for values in _corners_and_starts(mesh))
    spans = zip(starts, [*starts[1:], len(vertices)], strict=False)
    return [{vertices[corner]: corner for corner in range(start, end)} for start, end in spans]
