# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's skinned copies of its source and of its targets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

import bonewright

from ..scene import meshes, records
from ..scene.joining import joined
from ..scene.matrices import Array, array_of, inverse, mean_scale, scaling, transform_points
from ..scene.skins import write_skin
from ..scene.solved_normals import remove_solved_normals
from ..scene.state import link_beside, temporary_data
from ..scene.steps import Refusal
from .bake_bones import NewBone, SolvedModel
from .bake_detail import add_detail_keys
from .bake_options import BakeOptions
from .bake_problem import BakeInput
from .bake_source import PieceCopy, live_names, piece_copies, target_mesh_copy

_MANY_OBJECTS = 200  # beyond this, Blender takes much longer to play the copies than the same vertices in one mesh


class BakedMeshes:
    """Creates the skinned meshes of a bake whose bones are in place."""

    def __init__(
        self,
        made: records.Bake,
        options: BakeOptions,
        bake_input: BakeInput,
        model: bonewright.Model,
        solved_model: SolvedModel,
        bones: Mapping[str, NewBone],
    ) -> None:
        self._made, self._options, self._input, self._bones = made, options, bake_input, bones
        self._sampled = bake_input.sampled_clips[0]
        self._parent_inverse = Matrix(inverse(self._sampled.rig_worlds[0]).tolist())
        self._into_solver = scaling(self._sampled.scale) @ array_of(self._parent_inverse)
        indices = (bake_input.own_mesh, *range(bake_input.first_target_mesh, len(model.meshes)))
        self._meshes = {index: model.meshes[index] for index in indices}
        self._skins = {index: solved_model.skin(index, bones) for index in indices}

    @property
    def are_many(self) -> bool:
        """Whether `as_one` plays as the copies will, and saves much time."""
        options = self._options
        return len(options.source.objects) > _MANY_OBJECTS and not (options.join or options.keep_live)

    @contextmanager
    def as_one(self) -> Iterator[Object]:
        """A temporary mesh with the vertices, faces, weights and detail keys of all the copies of the source."""
        index, original = self._input.own_mesh, self._options.source.objects[0]
        with temporary_data():
            mesh = bpy.data.meshes.new(original.name)
            mesh.from_pydata(self._meshes[index].positions, [], self._sampled.faces)
            yield self._skinned(original, index, slice(None), mesh, self._sampled.rig_worlds[0])

    def add(self) -> list[tuple[Object, int]]:
        """Adds them to the bake. Returns the copies of the source, each with its count of solved vertices."""
        made, options, source = self._made, self._options, self._options.source
        pieces, copies, first = piece_copies(options), {}, 0
        _require_unedited(source.name, [len(piece.mesh.vertices) for piece in pieces], self._sampled.piece_counts)
        for original, its_pieces in groupby(pieces, lambda piece: source.objects[0] if options.join else piece.owner):
            mesh, world = _one_mesh(list(its_pieces), join=options.join)
            rows = slice(first, first := first + len(mesh.vertices))
            copies[original] = self._skinned(original, self._input.own_mesh, rows, mesh, world)
        made.set_sources(source.objects, copies, joined=options.join)
        for original, copy in copies.items():
            if names := live_names(original, keep_live=options.keep_live):
                meshes.copy_modifiers(original, names, copy)

        for index, target_mesh in enumerate(options.target_meshes, self._input.first_target_mesh):
            mesh, world = target_mesh_copy(target_mesh, options)
            _require_unedited(target_mesh.name, [len(mesh.vertices)], [len(self._meshes[index].positions)])
            made.add_target_mesh(target_mesh, self._skinned(target_mesh, index, slice(None), mesh, world))
        return [(copy, len(copy.data.vertices)) for copy in copies.values()]

    def _skinned(self, original: Object, index: int, rows: slice, mesh: Mesh, world: Array) -> Object:
        """Creates a skinned object for those of a solved mesh's vertices.

        It keeps the original's transform, on which a live modifier's result depends.
        """
        rig, solved = self._made.rig, self._meshes[index]
        baked = bpy.data.objects.new(baked_name(original.name), mesh)
        link_into_bake(self._made, baked, original)
        baked.parent, baked.matrix_parent_inverse = rig, self._parent_inverse
        baked.matrix_basis = Matrix(world.tolist()) if mean_scale(world) > 1e-6 else Matrix()
        from_solver = np.linalg.inv(self._into_solver @ array_of(baked.matrix_basis))
        meshes.set_positions(mesh, transform_points(from_solver, solved.positions[rows]))
        write_skin(baked, self._skins[index].of_vertices(rows), rig)
        remove_solved_normals(mesh)  # the original may be a bake itself
        add_detail_keys(baked, solved, rows, from_solver, rig, self._bones)
        baked.modifiers.new("Armature", "ARMATURE").object = rig
        return baked


def _require_unedited(name: str, counts: Sequence[int], solved_counts: Sequence[int]) -> None:
    if list(counts) != list(solved_counts):
        raise Refusal(f'"{name}" was edited during the solve: bake again')


def _one_mesh(pieces: Sequence[PieceCopy], *, join: bool) -> tuple[Mesh, Array]:
    """The mesh, and its world matrix. One that is joined is not turned or scaled, and has its origin at its middle."""
    if not (join or pieces[-1].is_instance):
        return pieces[0].mesh, pieces[0].world
    world = np.eye(4)
    world[:3, 3] = np.mean([piece.world[:3, 3] for piece in pieces], axis=0)
    return joined([piece.mesh for piece in pieces], inverse(world) @ [piece.world for piece in pieces]), world


def link_into_bake(made: records.Bake, item: Object, original: Object) -> None:
    if made.collection:
        made.collection.objects.link(item)
    else:
        link_beside(item, original)


def baked_name(original: str) -> str:
    return f"{original}_Baked"
