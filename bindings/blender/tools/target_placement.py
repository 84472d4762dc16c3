# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves a target mesh from the pose of the source that it was fitted to onto an earlier bake's bind mesh."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from mathutils import bvhtree

from ..scene.matrices import Array
from ..scene.solved_normals import unit

_CLEARLY_NEARER = 0.9  # the library's own bound, when it chooses between the rest pose and the first frame


class _Binding(NamedTuple):
    """For each point, the nearest place on a surface."""

    corners: Array  # points x 3: the vertices of its triangle
    barycentric: Array
    offsets: Array  # from there to the point, in the triangle's axes

    @property
    def mean_distance(self) -> float:
        return float(np.linalg.norm(self.offsets, axis=1).mean())


def moved_onto(bind_mesh: Array, points: Array, poses: Sequence[Array], faces: Sequence[Sequence[int]]) -> Array:
    """`poses` are those of the source on which the points may lie, the likeliest first."""
    triangles = np.array([(face[0], face[i], face[i + 1]) for face in faces for i in range(1, len(face) - 1)], int)
    if not (len(triangles) and len(points)):
        return points  # the library refuses these
    best, *others = (_bind(points, pose, triangles) for pose in poses)
    for binding in others:
        if binding.mean_distance < _CLEARLY_NEARER * best.mean_distance:
            best = binding
    corners = bind_mesh[best.corners]
    return np.einsum("pc,pcx->px", best.barycentric, corners) + np.einsum("pa,pax->px", best.offsets, _axes(corners))


def _bind(points: Array, pose: Array, triangles: Array) -> _Binding:
    tree = bvhtree.BVHTree.FromPolygons(pose.tolist(), triangles.tolist())
    places, _, nearest, _ = zip(*map(tree.find_nearest, points.tolist()), strict=True)
    corners = triangles[list(nearest)]
    positions = pose[corners].astype(np.double)
    edges = (positions[:, 1:] - positions[:, :1]).swapaxes(1, 2)
    along = (np.linalg.pinv(edges) @ (np.array(places) - positions[:, 0])[..., None])[..., 0]
    offsets = np.einsum("px,pax->pa", points - np.array(places), _axes(positions))
    return _Binding(corners, np.column_stack([1 - along.sum(axis=1), along]), offsets)


def _axes(triangles: Array) -> Array:
    """For each triangle, three rows: its first edge, a perpendicular to that, and its normal."""
    a, b, c = triangles.swapaxes(0, 1)
    edge, normal = unit(b - a), unit(np.cross(b - a, c - a))
    return np.stack([edge, np.cross(normal, edge), normal], axis=1)
