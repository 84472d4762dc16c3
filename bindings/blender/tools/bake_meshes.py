# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's skinned copies of its source and of its targets."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

import bonewright

from ..scene import meshes, records
from ..scene.joining import joined
from ..scene.matrices import Array, array_of, inverse, mean_scale, scaling, transform_points
from ..scene.skins import Skin, write_skin
from ..scene.solved_normals import remove_solved_normals
from ..scene.state import link_beside
from ..scene.steps import Refusal
from .bake_bones import NewBone, SolvedModel
from .bake_detail import add_detail_keys
from .bake_options import BakeOptions
from .bake_problem import BakeInput
from .bake_source import PieceCopy, live_names, piece_copies, target_mesh_copy


def add_meshes(
    made: records.Bake,
    options: BakeOptions,
    bake_input: BakeInput,
    model: bonewright.Model,
    solved_model: SolvedModel,
    bones: Mapping[str, NewBone],
) -> None:
    sampled = bake_input.sampled_clips[0]

    def skinned(original: Object, index: int, skin: Skin, rows: slice, mesh: Mesh, world: Array) -> Object:
        """Creates a skinned copy of those of a solved mesh's vertices.

        It keeps the original's transform, on which a live modifier's result depends.
        """
        baked = bpy.data.objects.new(baked_name(original.name), mesh)
        link_into_bake(made, baked, original)
        baked.parent, baked.matrix_parent_inverse = made.rig, parent_inverse
        baked.matrix_basis = Matrix(world.tolist()) if mean_scale(world) > 1e-6 else Matrix()
        from_solver = np.linalg.inv(into_solver @ array_of(baked.matrix_basis))
        meshes.set_positions(mesh, transform_points(from_solver, model.meshes[index].positions[rows]))
        write_skin(baked, skin.of_vertices(rows), made.rig)
        remove_solved_normals(mesh)  # the original may be a bake itself
        add_detail_keys(baked, model.meshes[index], rows, from_solver, made.rig, bones)
        baked.modifiers.new("Armature", "ARMATURE").object = made.rig
        return baked

    parent_inverse = Matrix(inverse(sampled.rig_worlds[0]).tolist())
    into_solver = scaling(sampled.scale) @ array_of(parent_inverse)
    source, pieces = options.source, piece_copies(options)
    _require_unedited(source.name, [len(piece.mesh.vertices) for piece in pieces], sampled.piece_counts)
    copies, first, skin = {}, 0, solved_model.skin(bake_input.own_mesh, bones)
    for original, its_pieces in groupby(pieces, lambda piece: source.objects[0] if options.join else piece.owner):
        mesh, world = _one_mesh(list(its_pieces), join=options.join)
        rows = slice(first, first := first + len(mesh.vertices))
        copies[original] = skinned(original, bake_input.own_mesh, skin, rows, mesh, world)
    made.set_sources(source.objects, copies, joined=options.join)
    for original, copy in copies.items():
        if names := live_names(original, keep_live=options.keep_live):
            meshes.copy_modifiers(original, names, copy)

    for index, target_mesh in enumerate(options.target_meshes, bake_input.first_target_mesh):
        mesh, world = target_mesh_copy(target_mesh, options)
        _require_unedited(target_mesh.name, [len(mesh.vertices)], [len(model.meshes[index].positions)])
        copy = skinned(target_mesh, index, solved_model.skin(index, bones), slice(None), mesh, world)
        made.add_target_mesh(target_mesh, copy)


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
