# SPDX-License-Identifier: GPL-3.0-or-later
"""Callbacks for `play`, which each store something of every frame."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Depsgraph, Object

from .matrices import Array, array_of, inverse, scaling, transform_points
from .meshes import positions_of, read
from .skeleton import Skeleton
from .state import metres_per_unit
from .steps import Refusal

BYTES_PER_POSITION = 12


class MeshRecorder:
    """Stores evaluated vertices, mesh after mesh: in world space in metres, or in `space`'s own times `scale`."""

    def __init__(self, meshes: Sequence[Object], frames: int, space: Object | None = None, scale: float = 0) -> None:
        self._meshes, self._space, self._scale = meshes, space, scaling(scale or metres_per_unit())
        self._total, self._done, self._first = frames, 0, ""
        self.counts: list[int] = []
        self.frames: Array = np.empty((0, 0, 3), np.float32)

    def __call__(self, graph: Depsgraph, where: str) -> None:
        into = self._scale
        if self._space:
            into = into @ inverse(array_of(self._space.evaluated_get(graph).matrix_world))
        shown = [mesh.evaluated_get(graph) for mesh in self._meshes]
        parts = [transform_points(into @ array_of(mesh.matrix_world), positions_of(mesh.data)) for mesh in shown]
        if not self._done:
            self.counts, self._first = [len(part) for part in parts], where
            self.frames = np.empty((self._total, sum(self.counts), 3), np.float32)
        for mesh, part, count in zip(self._meshes, parts, self.counts, strict=True):
            if len(part) != count:
                raise Refusal(
                    f'"{mesh.name}" has {count} vertices on {self._first} and {len(part)} on {where}. Bones cannot '
                    "carry a changing vertex count: switch off what remeshes it, or use frames where it is steady"
                )
        np.concatenate(parts, out=self.frames[self._done], casting="same_kind")
        self._done += 1


class PoseRecorder:
    """Stores the armature's world matrix, and each bone's skinning matrix (pose times inverse bind) in its space."""

    def __init__(self, rig: Object, skeleton: Skeleton) -> None:
        self._rig = rig
        self._indices = np.array([rig.pose.bones.find(name) for name in skeleton.names])  # -1 for an added root
        self._inverse_binds = inverse(np.array([array_of(bone.bone.matrix_local) for bone in rig.pose.bones]))
        self._worlds: list[Array] = []
        self._skinning_matrices: list[Array] = []

    def __call__(self, graph: Depsgraph, where: str) -> None:
        shown = self._rig.evaluated_get(graph)
        skinning_matrices = read(shown.pose.bones, "matrix", 16).reshape(-1, 4, 4).swapaxes(1, 2) @ self._inverse_binds
        self._skinning_matrices.append(np.concatenate([skinning_matrices, [np.eye(4)]])[self._indices])
        self._worlds.append(array_of(shown.matrix_world))

    @property
    def worlds(self) -> Array:
        """Frames x 4 x 4."""
        return np.array(self._worlds)

    @property
    def skinning_matrices(self) -> Array:
        """Frames x bones x 4 x 4."""
        return np.array(self._skinning_matrices)


class ShapeKeyRecorder:
    """Stores the values of some of a mesh's shape keys."""

    def __init__(self, mesh: Object, names: Sequence[str]) -> None:
        self._keys = mesh.data.shape_keys
        self._indices = [self._keys.key_blocks.find(name) for name in names]
        self._rows: list[Array] = []

    def __call__(self, graph: Depsgraph, where: str) -> None:
        blocks = self._keys.evaluated_get(graph).key_blocks if self._indices else None
        values = read(blocks, "value") * ~read(blocks, "mute", kind=bool) if blocks else np.empty(0)
        self._rows.append(values[self._indices])

    @property
    def amounts(self) -> Array:
        """Frames x shape keys."""
        return np.array(self._rows)
