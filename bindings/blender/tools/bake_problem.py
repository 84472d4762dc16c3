# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds the library's problem from a bake's options: the frames, rig, warm start, target meshes and vertex groups."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Action, Mesh, Object

import bonewright

from ..scene import meshes, records
from ..scene.character import (
    SkinnedMesh,
    build_model,
    into_model,
    joined_meshes,
    model_scale,
    object_motion,
    read_body,
    read_poses,
    read_skinned_mesh,
    up_in_armature,
)
from ..scene.clips import Clip
from ..scene.detail_keys import are_complete, detail_keys_of, key_name
from ..scene.matrices import Array, array_of, inverse, scaling, transform_points
from ..scene.skeleton import Skeleton, skeleton_of
from ..scene.skins import group_weights, modifiers_above
from ..scene.solved_normals import SolvedNormals
from ..scene.sources import Source
from ..scene.state import frames_per_second, temporary_data
from ..scene.steps import Refusal, Steps, quoted_list
from .bake_options import BakeOptions, WarmStart
from .bake_pieces import Pieces, importance_of
from .bake_rigid import has_bone_for_each, rigid_skin, stays_as_on_first_frame
from .bake_source import SampledClip, modelled_shape, piece_copies, read_shapes, sample_clip, target_mesh_copy
from .colliders import colliders_in_file, colliders_of_objects
from .driven_actions import driven_clips, keyable_clips
from .fingerprints import motion_hashes
from .target_placement import moved_onto

_FULL_WEIGHT = 0.999  # Blender's cloth holds a vertex fast from here up
_HALF_WEIGHT = 0.5


@dataclass(frozen=True)
class BakeInput:
    sampled_clips: Sequence[SampledClip]  # one for each clip
    skeleton: Skeleton | None = None  # of the rig or the warm start
    given: bonewright.Model | None = None  # that skeleton, with its motion
    own_mesh: int = -1  # the source's index among the solved model's meshes
    driven_clips: Sequence[Clip] = ()  # the rig's other actions, which `given` has too
    colliders: Sequence[bonewright.Collider] | None = None  # the user's own
    motions: Mapping[Action, str] | None = None  # the hashes of the rig's actions as they were played

    @property
    def first_target_mesh(self) -> int:
        return len(self.given.meshes) if self.given else 0


def read(options: BakeOptions, armature_matrix: Array | None = None) -> Steps[BakeInput]:
    """Samples the clips and the rig. `armature_matrix` is the world matrix that a new armature must have, if any."""
    if options.shapes:
        return BakeInput([read_shapes(*options.source.objects)])
    warm_start, skeleton, skinned = options.warm_start, None, []
    rig = warm_start.rig if warm_start else options.rig
    if warm_start:
        skeleton = skeleton_of(warm_start.rig)
        skinned = _given_skin(warm_start, skeleton)
    elif rig:
        skeleton = skeleton_of(rig, without=records.baked_bones(rig))
        _require_rig_bones(options.rig_bones, rig, skeleton)
        sources = [item for source_clip in options.source_clips for item in source_clip.source.objects]
        skinned = read_body(rig, skeleton, [*sources, *options.target_meshes, *records.garments()])
    colliders = _colliders(options, rig, skeleton) if rig and skeleton else None

    sampled_clips: list[SampledClip] = []
    for source_clip in options.source_clips:
        sampled = yield from sample_clip(
            source_clip, rig, skeleton, armature_matrix, keep_live=options.keep_live, join=options.join
        )
        sampled_clips.append(sampled)
        armature_matrix = sampled_clips[0].rig_worlds[0]
        _require_vertices(source_clip.source.name, sampled_clips[-1].frames.shape[1], options.source, sampled_clips[0])
        if sampled_clips[-1].final_frames.shape[1] != sampled_clips[0].final_frames.shape[1]:
            raise Refusal(f'"{source_clip.source.name}" has other modifiers than "{options.source.name}": match them')
    if rig is None or skeleton is None:
        return BakeInput(sampled_clips)
    if warm_start and skinned:
        _require_vertices(skinned[0].name, len(skinned[0].positions), options.source, sampled_clips[0])
    skinning_matrices = np.concatenate([sampled.skinning_matrices for sampled in sampled_clips])
    driven = driven_clips(options, options.keyframe_destination())
    if options.fits_driver:
        first = sampled_clips[0].rig_worlds[0]
        sampled_clips = [replace(s, object_motion=object_motion(s.rig_worlds, first)) for s in sampled_clips]
        skinning_matrices = yield from _motion_for_driver(rig, skeleton, sampled_clips, driven)
    clips = [*options.clips, *driven]
    given = build_model(skeleton, model_scale(rig), skinned, clips, skinning_matrices, with_shear=True)
    if options.find_loop_seconds:
        given = _without_constant_channels(given)
    motions = motion_hashes(keyable_clips(rig)) if options.fits_driver else None
    return BakeInput(sampled_clips, skeleton, given, 0 if warm_start and skinned else -1, driven, colliders, motions)


def _without_constant_channels(model: bonewright.Model) -> bonewright.Model:
    """Those of bones that stay at rest. They would hold a clip to its full length when a loop is cut from it."""

    def moves(channel: bonewright.Channel) -> bool:
        rest = getattr(model.nodes[channel.target], channel.property)
        return not np.allclose(channel.values, rest, rtol=1e-6, atol=1e-6)

    clips = [replace(clip, channels=list(filter(moves, clip.channels))) for clip in model.clips]
    return bonewright.Model(model.nodes, model.meshes, clips)


def _motion_for_driver(
    rig: Object, skeleton: Skeleton, sampled_clips: Sequence[SampledClip], driven: Sequence[Clip]
) -> Steps[Array]:
    """The skinning matrices in the simulated clips and then in the others, with the armature object's motion."""
    parts = [(sampled.rig_worlds, sampled.skinning_matrices) for sampled in sampled_clips]
    if driven:
        poses = yield from read_poses(rig, skeleton, driven)
        parts.append((poses.worlds, poses.skinning_matrices))
    worlds, skinning_matrices = (np.concatenate(part) for part in zip(*parts, strict=True))
    return object_motion(worlds, worlds[0])[:, None] @ skinning_matrices


def _colliders(options: BakeOptions, rig: Object, skeleton: Skeleton) -> list[bonewright.Collider] | None:
    found = colliders_of_objects(options.collider_objects, rig, skeleton)
    return found + colliders_in_file(options.collider_file, rig, skeleton) if options.collider_file else found or None


def _require_rig_bones(names: Sequence[str], rig: Object, skeleton: Skeleton) -> None:
    if others := [name for name in names if name not in skeleton.deforming]:
        raise Refusal(
            f'Rig Bones has {quoted_list(others)}, but the mesh can follow only deforming bones that "{rig.name}" has '
            "of its own: choose among those"
        )


def _require_vertices(name: str, count: int, source: Source, sampled: SampledClip) -> None:
    if count != sampled.frames.shape[1]:
        raise Refusal(
            f'"{name}" has {count} vertices and "{source.name}" has {sampled.frames.shape[1]}: use the same mesh'
        )


def _given_skin(warm_start: WarmStart, skeleton: Skeleton) -> list[SkinnedMesh]:
    """The warm start's mesh and weights, or an empty list if it has only bones."""
    parts = [_with_detail_keys(warm_start, mesh, skeleton) for mesh in warm_start.meshes]
    skinned = joined_meshes(parts, skeleton.deforming) if parts else None
    must_stay = warm_start.keep == "weights" or warm_start.locked_group
    if skinned is None or not skinned.skin.used_bones:
        if must_stay:
            name = (warm_start.mesh or warm_start.rig).name
            raise Refusal(f'"{name}" has no weights to keep or lock: set Start From to a skinned mesh')
        return []
    if must_stay and (unweighted := int((skinned.skin.influences == 0).sum())):
        raise Refusal(f'{unweighted} vertices of "{skinned.name}" have no weight to keep or lock: give them a bone')
    return [
        replace(skinned, skin=skinned.skin.with_default_joint(skinned.skin.bones.index(skinned.skin.used_bones[0])))
    ]


def _with_detail_keys(warm_start: WarmStart, mesh: Object, skeleton: Skeleton) -> SkinnedMesh:
    """The library knows detail keys by their names. Their normals come back with them."""
    keys = detail_keys_of(mesh) if warm_start.with_detail_keys else {}
    if keys and not are_complete(keys, max(map(abs, keys))):
        raise Refusal(f'A detail key of "{mesh.name}" has been deleted: undo that, or bake it anew')
    skinned = read_skinned_mesh(mesh, warm_start.rig, skeleton, list(keys.values()))
    names = {number: key_name("Start_Detail", number) for number in keys}
    skinned = replace(skinned, shapes={names[number]: skinned.shapes[key.name] for number, key in keys.items()})
    solved = SolvedNormals.stored_in(mesh.data) if keys else None
    if solved is None or len(solved.bind) != len(skinned.positions):
        return skinned
    solved = solved.transformed(into_model(mesh, warm_start.rig))
    offsets = {names[number]: rows for number, rows in solved.offsets.items() if number in names}
    return replace(skinned, normals=solved.bind, normal_offsets=offsets)


def start_solve(
    options: BakeOptions,
    bake_input: BakeInput,
    kept: records.Bake | None,
    free_bones: Collection[str] | None,
    pieces: Pieces | None,
) -> tuple[bonewright.Job[bonewright.Solved], list[str]]:
    """Starts the job, and returns it with notes.

    `kept` is the bake whose skeleton is kept, if any. Of a warm start's bones only `free_bones` may move, or all if
    that is None.
    """
    keywords, first, fps = options.for_solver(), bake_input.sampled_clips[0], frames_per_second()
    if kept or options.keep_rest:
        keywords |= {"rest": "keep"}
    if kept:
        keywords |= {"bones": sum(kept.rig.data.bones[name].use_deform for name in kept.bones)}
    if kept and options.rig and options.engine == "roblox":
        # That engine would add a bone for the weights on the rig's root. Export puts a new root above it anyway.
        keywords |= {"engine": "custom"}
    rest = _earlier_bind_mesh(kept, bake_input) if kept else _rest_shape(options, bake_input)
    if stays_as_on_first_frame(pieces, options) and not kept:
        keywords, rest = keywords | {"rest": "keep"}, first.first_frame()
    clips, own_start = [sampled.in_solver_space() for sampled in bake_input.sampled_clips], None
    if has_bone_for_each(pieces, options):  # any engine plays that skin
        keywords, own_start = keywords | {"bones": 0, "engine": "custom", "influences": 1}, rigid_skin(first)
    problem = bonewright.Problem(clips[0], first.faces, fps=fps, name=options.clips[0].name, rest=rest)
    for frames, clip in zip(clips[1:], options.clips[1:], strict=True):
        problem.add_clip(frames, fps=fps, name=clip.name)

    if options.shapes:
        problem.set_shapes([key.name for key in meshes.shape_keys(*options.source.objects)])
    if options.warm_start:
        _set_warm_start(problem, options.warm_start, bake_input, free_bones)
    elif bake_input.given:
        up = up_in_armature(first.rig_worlds[0]).tolist()
        problem.set_rig(bake_input.given, bones=options.rig_bones, colliders=bake_input.colliders, up=up)
    else:
        problem.set_up("z")
    if own_start:
        problem.set_start(own_start, keep="weights")
    with temporary_data():
        notes = _set_groups(problem, options, importance_of(pieces, options))
        for target_mesh in options.target_meshes:
            mesh, world = target_mesh_copy(target_mesh, options)
            positions = transform_points(first.into_solver() @ world, meshes.positions_of(mesh))
            if kept and rest is not None:
                positions = moved_onto(rest, positions, [*_source_poses(options, first), rest], first.faces)
            limits: Any = options.target_limits.get(target_mesh, {})
            problem.add_target(target_mesh.name, positions, meshes.faces_of(mesh), **limits)
    return bonewright.start_bake(problem, **keywords), notes


def _source_poses(options: BakeOptions, first: SampledClip) -> list[Array]:
    """The poses that a target mesh may be fitted to: the source as it was modelled, and its first frame."""
    modelled = modelled_shape(options.source, first, options.clips[0], applied=not options.keep_live)
    return [pose for pose in (modelled, first.first_frame()) if pose is not None]


def _rest_shape(options: BakeOptions, bake_input: BakeInput) -> Array | None:
    """The Rest Mesh; or the source as it was modelled, if that is kept, or targets or given bones were fitted to it."""
    if options.rest_mesh:
        with temporary_data():
            mesh, world = target_mesh_copy(options.rest_mesh, options)
            positions = meshes.positions_of(mesh)
        _require_vertices(options.rest_mesh.name, len(positions), options.source, bake_input.sampled_clips[0])
        return transform_points(bake_input.sampled_clips[0].into_solver() @ world, positions)
    only_bones = options.warm_start and bake_input.own_mesh < 0
    if options.shapes or options.rest == "frame" or not (options.keep_rest or options.target_meshes or only_bones):
        return None
    source = options.source
    shape = modelled_shape(source, bake_input.sampled_clips[0], options.clips[0], applied=not options.keep_live)
    if shape is None and options.keep_rest:
        raise Refusal(f'The modifiers of "{source.name}" make vertices that were not modelled: untick Keep Rest Shape')
    return shape


def _earlier_bind_mesh(kept: records.Bake, bake_input: BakeInput) -> Array:
    sampled = bake_input.sampled_clips[0]
    if sum(len(mesh.data.vertices) for mesh in kept.copies) != sampled.frames.shape[1]:
        raise Refusal(
            f'The earlier bake in "{kept.rig.name}" has lost its mesh, or has other vertices than the source: '
            "untick Keep Skeleton"
        )
    known = {*kept.bones, *(bake_input.skeleton.names if bake_input.skeleton else ())}
    for bone in (kept.rig.data.bones[name] for name in kept.bones):
        if bone.use_deform and (bone.parent is None or bone.parent.name not in known):
            raise Refusal(f'The bone "{bone.name}" no longer hangs from a deforming bone: untick Keep Skeleton')
    into = scaling(sampled.scale) @ inverse(array_of(kept.rig.matrix_world))
    return np.concatenate(
        [transform_points(into @ array_of(mesh.matrix_world), meshes.positions_of(mesh.data)) for mesh in kept.copies]
    )


def _set_warm_start(
    problem: bonewright.Problem, warm_start: WarmStart, bake_input: BakeInput, free: Collection[str] | None
) -> None:
    assert bake_input.given
    assert bake_input.skeleton
    deforming = bake_input.skeleton.deforming
    locked = [name for name in deforming if name in warm_start.locked_bones or (free is not None and name not in free)]
    if warm_start.keep == "weights" and len(locked) == len(deforming):
        raise Refusal("With the weights kept, no bone is free to move: clear Add to Rig or Locked Bones")
    vertices = np.empty(0, bool)
    if warm_start.meshes and warm_start.locked_group:
        with temporary_data():
            parts = [(m, meshes.read_rest_mesh(m, modifiers_above(m), ()).mesh) for m in warm_start.meshes]
            vertices = _weights_in(warm_start.locked_group, parts, warm_start.meshes[0].name) >= _HALF_WEIGHT
    problem.set_start(
        bake_input.given,
        keep=warm_start.keep,
        bones=deforming,
        locked_bones=() if warm_start.keep == "bones" else locked,
        locked_vertices=vertices,
    )


def _set_groups(problem: bonewright.Problem, options: BakeOptions, importance: Array | None) -> list[str]:
    name, parts = options.source.name, []
    if options.pin_group or options.importance_group:
        parts = [(None if piece.is_instance else piece.owner, piece.mesh) for piece in piece_copies(options)]
    if options.importance_group:
        by_group = 1 + (options.importance - 1) * _weights_in(options.importance_group, parts, name)
        importance = by_group if importance is None else importance * by_group
    if importance is not None:
        problem.set_importance(importance)
    if not options.pin_group:
        return []
    pinned = _weights_in(options.pin_group, parts, name) >= _FULL_WEIGHT
    if not pinned.any():
        return [f'No vertex has full weight in "{options.pin_group}", so none is pinned.']
    problem.set_pins(pinned)
    return []


def _weights_in(group: str, parts: Sequence[tuple[Object | None, Mesh]], name: str) -> Array:
    """The weights of the meshes' vertices in the group of their objects. One at least must have that group."""
    if not any(item and group in item.vertex_groups for item, _ in parts):
        raise Refusal(f'"{name}" has no vertex group "{group}": choose another, or none')
    return np.concatenate(
        [
            group_weights(item, mesh, group) if item and group in item.vertex_groups else np.zeros(len(mesh.vertices))
            for item, mesh in parts
        ]
    )
