# SPDX-License-Identifier: GPL-3.0-or-later
"""Callbacks for `play`, which each store something of every frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from .matrices import Array, array_of, arrays_of, inverse, scaling, transform_points
from .meshes import positions_of, read
from .skeleton import Skeleton
from .sources import OWN_MESH, PieceId, read_pieces
from .state import metres_per_unit
from .steps import Refusal

BYTES_PER_POSITION = 12

_LARGE_PIECE = 300  # vertices: for smaller pieces, one product for all is faster than one for each


class _Piece(NamedTuple):
    positions: Array
    faces: int
    matrix: Any


class MeshRecorder:
    """Stores evaluated vertices, object after object: in world space in metres, or in `space`'s own times `scale`.

    The instances of `instancers` are stored too. Each keeps its place by its id, and a new id takes the place of one
    that has gone.
    """

    def __init__(
        self,
        meshes: Sequence[Object],
        frames: int,
        space: Object | None = None,
        scale: float = 0,
        instancers: Sequence[Object] = (),
    ) -> None:
        self._meshes, self._space, self._scale = meshes, space, scaling(scale or metres_per_unit())
        self._instancers, self._total, self._done, self._first = instancers, frames, 0, ""
        self._ids: list[list[PieceId]] = []
        self._sizes: list[tuple[int, int]] = []  # each piece's vertices and faces
        self.counts: list[int] = []  # each object's vertices
        self.frames: Array = np.empty((0, 0, 3), np.float32)

    def __call__(self, graph: Depsgraph, where: str) -> None:
        found = self._read(graph)
        if not self._done:
            self._ids, self._first = [list(pieces) for pieces in found], where
            self._sizes = [(len(piece.positions), piece.faces) for pieces in found for piece in pieces.values()]
            self.counts = [sum(len(piece.positions) for piece in pieces.values()) for pieces in found]
            self.frames = np.empty((self._total, sum(self.counts), 3), np.float32)
        if self._instancers:
            found = [self._in_order(index, pieces, where) for index, pieces in enumerate(found)]
        all_pieces = [piece for pieces in found for piece in pieces.values()]
        if [(len(piece.positions), piece.faces) for piece in all_pieces] != self._sizes:
            self._refuse_changed(found, where)
        if all_pieces:
            into = self._scale
            if self._space:
                into = into @ inverse(array_of(self._space.evaluated_get(graph).matrix_world))
            _transform(all_pieces, into, self.frames[self._done])
        self._done += 1

    def _read(self, graph: Depsgraph) -> list[dict[PieceId, _Piece]]:
        shared: dict[int, tuple[Array, int]] = {}  # instances and linked duplicates have one evaluated mesh

        def read_piece(shown: Object, matrix: Any, _is_instance: bool) -> _Piece:
            mesh = shown.data
            if (key := mesh.as_pointer()) not in shared:
                shared[key] = positions_of(mesh), len(mesh.polygons)
            return _Piece(*shared[key], matrix.copy())

        return read_pieces(self._meshes, self._instancers, graph, read_piece)

    def _in_order(self, index: int, pieces: dict[PieceId, _Piece], where: str) -> dict[PieceId, _Piece]:
        ids = self._ids[index]
        if len(pieces) != len(ids):
            before, now = (len(keys) - (OWN_MESH in keys) for keys in (ids, pieces))
            raise Refusal(
                f'"{self._meshes[index].name}" has {before} instances on {self._first} and {now} on {where}. Bones '
                "cannot carry a changing count: scale those to nothing instead, or use frames where it is steady"
            )
        new = iter(sorted(pieces.keys() - set(ids)))
        ids[:] = [key if key in pieces else next(new) for key in ids]
        return {key: pieces[key] for key in ids}

    def _refuse_changed(self, found: list[dict[PieceId, _Piece]], where: str) -> None:
        owned = ((m, key, p) for m, pieces in zip(self._meshes, found, strict=True) for key, p in pieces.items())
        for (mesh, key, piece), (vertices, faces) in zip(owned, self._sizes, strict=True):
            name = f'"{mesh.name}"' if key == OWN_MESH else f'An instance of "{mesh.name}"'
            sizes = ("vertices", "vertex", vertices, len(piece.positions)), ("faces", "face", faces, piece.faces)
            for plural, singular, before, now in sizes:
                if before != now:
                    raise Refusal(
                        f"{name} has {before} {plural} on {self._first} and {now} on {where}. Bones cannot carry a "
                        f"changing {singular} count: switch off what remeshes it, or use frames where it is steady"
                    )


def _transform(pieces: Sequence[_Piece], into: Array, out: Array) -> None:
    matrices = into @ arrays_of([piece.matrix for piece in pieces])
    if len(out) > _LARGE_PIECE * len(pieces):
        parts = [transform_points(matrix, piece.positions) for matrix, piece in zip(matrices, pieces, strict=True)]
        np.concatenate(parts, out=out, casting="same_kind")
    else:
        each = np.repeat(matrices[:, :3], [len(piece.positions) for piece in pieces], axis=0)
        positions = np.concatenate([piece.positions for piece in pieces], dtype=np.double)
        out[:] = np.einsum("vij,vj->vi", each[..., :3], positions) + each[..., 3]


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
