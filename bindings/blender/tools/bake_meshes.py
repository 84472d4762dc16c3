# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's skinned copies of its source and of its targets."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

import bonewright

from ..scene import meshes, records
from ..scene.matrices import Array, array_of, inverse, mean_scale, scaling, transform_points
from ..scene.skins import write_skin
from ..scene.solved_normals import remove_solved_normals
from ..scene.state import link_beside
from ..scene.steps import Refusal
from .bake_bones import NewBone, SolvedModel
from .bake_detail import add_detail_keys
from .bake_options import BakeOptions
from .bake_problem import BakeInput
from .bake_source import bind_copy, live_names, target_mesh_copy


def add_meshes(
    made: records.Bake,
    options: BakeOptions,
    bake_input: BakeInput,
    model: bonewright.Model,
    solved_model: SolvedModel,
    bones: Mapping[str, NewBone],
) -> None:
    sampled = bake_input.sampled_clips[0]

    def skinned(original: Object, index: int, mesh: Mesh, world: Array) -> Object:
        """Creates a skinned copy. It keeps the original's transform, on which a live modifier's result depends."""
        rest = model.meshes[index].positions
        if len(mesh.vertices) != len(rest):
            raise Refusal(f'"{original.name}" was edited during the solve: bake again')
        baked = bpy.data.objects.new(baked_name(original), mesh)
        link_beside(baked, original)
        baked.parent, baked.matrix_parent_inverse = made.rig, Matrix(inverse(sampled.rig_worlds[0]).tolist())
        baked.matrix_basis = Matrix(world.tolist()) if mean_scale(world) > 1e-6 else Matrix()
        into_solver = scaling(sampled.scale) @ array_of(baked.matrix_parent_inverse) @ array_of(baked.matrix_basis)
        from_solver = np.linalg.inv(into_solver)
        meshes.set_positions(mesh, transform_points(from_solver, rest))
        write_skin(baked, solved_model.skin(index, bones), made.rig)
        remove_solved_normals(mesh)  # the original may be a bake itself
        add_detail_keys(baked, model.meshes[index], from_solver, made.rig, bones)
        baked.modifiers.new("Armature", "ARMATURE").object = made.rig
        return baked

    made.record["mesh"] = skinned(options.source, bake_input.own_mesh, *bind_copy(options))
    meshes.copy_modifiers(options.source, live_names(options.source, keep_live=options.keep_live), made.mesh)
    for index, target_mesh in enumerate(options.target_meshes, bake_input.first_target_mesh):
        made.add_target_mesh(target_mesh, skinned(target_mesh, index, *target_mesh_copy(target_mesh, options)))


def baked_name(original: Object) -> str:
    return f"{original.name}_Baked"
