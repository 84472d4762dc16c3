# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays baked meshes as an engine does, with morphed and skinned normals, to measure its shading angle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object

import bonewright

from ..scene import meshes
from ..scene.character import SkinnedMesh, build_model, joined_meshes, problem_of
from ..scene.clips import Clip
from ..scene.detail_keys import detail_keys_of
from ..scene.matrices import Array, array_of, inverse, scaling, transform_points
from ..scene.recorders import PoseRecorder, ShapeKeyRecorder
from ..scene.skeleton import Skeleton
from ..scene.skins import read_skin
from ..scene.solved_normals import SolvedNormals, area_weighted_normals, smooth_normals
from ..scene.state import metres_per_unit, temporary_data
from .results import RunSettings


class EnginePlayback:
    """A recorder of the bones and the amounts. As in Export, the mesh's other modifiers are applied at rest."""

    def __init__(self, items: Sequence[Object], rig: Object) -> None:
        self._items, self._rig = items, rig
        groups = {name for item in items for name in item.vertex_groups.keys()}  # noqa: SIM118
        names = [bone.name for bone in rig.data.bones if bone.use_deform and bone.name in groups]
        self._skeleton = Skeleton(names, [None] * len(names), np.tile(np.eye(4), (len(names), 1, 1)), names)
        self._poses = PoseRecorder(rig, self._skeleton)
        owners = {key.name: item for item in items for key in meshes.shape_keys(item)}  # each has the detail keys
        self._amounts = {name: ShapeKeyRecorder(item, [name]) for name, item in owners.items()}

    def __call__(self, graph: Depsgraph, where: str) -> None:
        if self._skeleton.names:
            self._poses(graph, where)
            for record in self._amounts.values():
                record(graph, where)

    def read_mesh(self) -> SkinnedMesh | None:
        """All as one, in the world on the first frame, in metres. It is None if they have no faces or no bones."""
        names = self._skeleton.names
        if not (names and any(item.data.polygons for item in self._items)):
            return None
        from_world, bones = self._worlds()[0] @ inverse(array_of(self._rig.matrix_world)), set(names)
        with temporary_data():
            parts = [self._read_part(item, from_world @ array_of(item.matrix_world), bones) for item in self._items]
        return joined_meshes(parts, names)

    @staticmethod
    def _read_part(item: Object, into: Array, bones: set[str]) -> SkinnedMesh:
        applied = [modifier for modifier in meshes.enabled_modifiers(item) if modifier.type != "ARMATURE"]
        rest = meshes.read_rest_mesh(item, applied, meshes.shape_keys(item))
        skin = read_skin(item, rest.mesh, [group.name for group in item.vertex_groups if group.name in bones])
        positions = transform_points(into, rest.positions)
        if solved := SolvedNormals.stored_in(rest.mesh):
            normals, offsets = solved.transformed(into).applied_to(smooth_normals(positions, rest.mesh))
        else:  # weighted as the source's are, so that a rigid motion has no angle
            normals, offsets = area_weighted_normals(positions, rest.mesh), {}
        by_name = {key.name: offsets[number] for number, key in detail_keys_of(item).items() if number in offsets}
        shapes = {name: rows @ into[:3, :3].T for name, rows in rest.shapes.items()}
        return SkinnedMesh(item.name, positions, (), skin, shapes, normals, by_name)

    def measure(
        self, mesh: SkinnedMesh, reference: Array, triangles: Array, clips: Sequence[Clip], run_settings: RunSettings
    ) -> bonewright.Report:
        """`mesh` is from `read_mesh`. The report has a preview."""
        worlds, rests = self._worlds(), self._skeleton.rests.copy()
        rests[:, :3, 3] = mesh.positions.mean(axis=0)  # far from the origin, its keyframes then keep their precision
        skinning_matrices = worlds[:, None] @ self._poses.skinning_matrices @ inverse(worlds[0])
        clips = [replace(clip, name=str(index)) for index, clip in enumerate(clips)]
        skeleton = replace(self._skeleton, rests=rests)
        amounts = [np.hstack([self._amounts[name].amounts for name in mesh.shapes])] if mesh.shapes else []
        model = build_model(skeleton, 1, [mesh], clips, skinning_matrices, amounts, with_shear=True)
        problem = problem_of(reference, clips, triangles)
        return bonewright.measure(problem, model, **run_settings.keywords, preview_bytes=run_settings.preview_bytes)

    def _worlds(self) -> Array:
        return scaling(metres_per_unit()) @ self._poses.worlds
