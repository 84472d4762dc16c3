# SPDX-License-Identifier: GPL-3.0-or-later
"""From a bake's options to the library's problem: the shots, and the rig, start, targets and vertex groups."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import meshes, records
from ..scene.character import Bound, build_model, model_scale, read_body, read_bound
from ..scene.matrices import Array, array_of, carried, inverse, scaling
from ..scene.skeleton import Skeleton, skeleton_of
from ..scene.skins import group_weights, modifiers_above
from ..scene.state import frames_per_second, scratch_data
from ..scene.steps import Refusal, Steps
from .bake_options import BakeOptions, Start
from .bake_source import Shot, bind_copy, modelled_shape, read_shapes, read_shot, target_copy

_FULL_WEIGHT = 0.999  # Blender's cloth holds a vertex fast from here up
_HALF_WEIGHT = 0.5


@dataclass(frozen=True)
class Reading:
    shots: Sequence[Shot]  # one for each clip
    skeleton: Skeleton | None = None  # of the rig or the start
    given: bonewright.Model | None = None  # the same, with its motion
    own_mesh: int = -1  # the source's place in the solved model

    @property
    def first_target(self) -> int:
        return len(self.given.meshes) if self.given else 0


def read(options: BakeOptions, place: Array | None = None) -> Steps[Reading]:
    """`place` is where a new armature must stand."""
    if options.shapes:
        return Reading([read_shapes(options.source)])
    start, skeleton, bound = options.start, None, []
    rig = start.rig if start else options.rig
    if start:
        skeleton = skeleton_of(start.rig)
        bound = _given_skin(start, skeleton)
    elif rig:
        skeleton = skeleton_of(rig, without=records.baked_bones(rig))
        sources = [performance.source for performance in options.performances]
        bound = read_body(rig, skeleton, [*sources, *options.targets, *records.garments()])

    shots: list[Shot] = []
    for performance in options.performances:
        shots.append((yield from read_shot(performance, rig, skeleton, place, keep_live=options.keep_live)))
        place = shots[0].rig_worlds[0]
        _require_vertices(performance.source.name, shots[-1].frames.shape[1], options.source, shots[0])
        if shots[-1].final_frames.shape[1] != shots[0].final_frames.shape[1]:
            raise Refusal(f'"{performance.source.name}" has other modifiers than "{options.source.name}": match them')
    if rig is None or skeleton is None:
        return Reading(shots)
    if start and bound:
        _require_vertices(bound[0].name, len(bound[0].positions), options.source, shots[0])
    carries = np.concatenate([shot.carries for shot in shots])
    given = build_model(skeleton, model_scale(rig), bound, options.clips, carries, with_shear=True)
    return Reading(shots, skeleton, given, 0 if start and bound else -1)


def _require_vertices(name: str, count: int, source: Object, shot: Shot) -> None:
    if count != shot.frames.shape[1]:
        raise Refusal(
            f'"{name}" has {count} vertices and "{source.name}" has {shot.frames.shape[1]}: use the same mesh'
        )


def _given_skin(start: Start, skeleton: Skeleton) -> list[Bound]:
    """None if there are only bones."""
    bound = read_bound(start.mesh, start.rig, skeleton, ()) if start.mesh else None
    must_stay = start.keep == "weights" or start.locked_group
    if bound is None or not bound.skin.used_bones:
        if must_stay:
            name = (start.mesh or start.rig).name
            raise Refusal(f'"{name}" has no weights to keep or lock: set Start From to a skinned mesh')
        return []
    if must_stay and (loose := int((bound.skin.influences == 0).sum())):
        raise Refusal(f'{loose} vertices of "{bound.name}" have no weight to keep or lock: give them a bone')
    return [replace(bound, skin=bound.skin.anchored(bound.skin.bones.index(bound.skin.used_bones[0])))]


def start_solve(
    options: BakeOptions, reading: Reading, kept: records.Bake | None, free_bones: Collection[str] | None
) -> tuple[bonewright.Job[bonewright.Solved], list[str]]:
    """With notes. `kept` has the skeleton to keep. Of a start's bones only `free_bones` may move, or with None all."""
    chosen, first, fps = options.for_solver(), reading.shots[0], frames_per_second()
    if kept or options.keep_rest:
        chosen |= {"rest": "keep"}
    if kept:
        chosen |= {"bones": sum(kept.rig.data.bones[name].use_deform for name in kept.bones)}
    rest = _earlier_bind_mesh(kept, reading) if kept else _rest_shape(options, reading)
    problem = bonewright.Problem(first.in_solver_space(), first.faces, fps=fps, name=options.clips[0].name, rest=rest)
    for shot, clip in zip(reading.shots[1:], options.clips[1:], strict=True):
        problem.add_clip(shot.in_solver_space(), fps=fps, name=clip.name)

    if options.shapes:
        problem.set_shapes([key.name for key in meshes.shape_keys(options.source)])
    if options.start:
        _set_start(problem, options.start, reading, free_bones)
    elif reading.given:
        problem.set_rig(reading.given)
    with scratch_data():
        notes = _set_groups(problem, options)
        for target in options.targets:
            mesh, world = target_copy(target, options)
            positions = carried(first.into_solver() @ world, meshes.positions_of(mesh))
            problem.add_target(target.name, positions, meshes.faces_of(mesh))
    return bonewright.start_bake(problem, **chosen), notes


def _rest_shape(options: BakeOptions, reading: Reading) -> Array | None:
    """The modelled shape, if it is to be kept, or if targets or bare bones may have been fitted to it."""
    bare_bones = options.start and reading.own_mesh < 0
    if options.shapes or not (options.keep_rest or options.targets or bare_bones):
        return None
    source = options.source
    shape = modelled_shape(source, reading.shots[0], options.frames[0], applied=not options.keep_live)
    if shape is None and options.keep_rest:
        raise Refusal(f'The modifiers of "{source.name}" make vertices that were not modelled: untick Keep Rest Shape')
    return shape


def _earlier_bind_mesh(kept: records.Bake, reading: Reading) -> Array:
    shot = reading.shots[0]
    if kept.mesh is None or len(kept.mesh.data.vertices) != shot.frames.shape[1]:
        raise Refusal(
            f'The earlier bake in "{kept.rig.name}" has lost its mesh, or has other vertices than the source: '
            "untick Keep Skeleton"
        )
    known = {*kept.bones, *(reading.skeleton.names if reading.skeleton else ())}
    for bone in (kept.rig.data.bones[name] for name in kept.bones):
        if bone.use_deform and (bone.parent is None or bone.parent.name not in known):
            raise Refusal(f'The bone "{bone.name}" no longer hangs from a deforming bone: untick Keep Skeleton')
    into = scaling(shot.scale) @ inverse(array_of(kept.rig.matrix_world)) @ array_of(kept.mesh.matrix_world)
    return carried(into, meshes.positions_of(kept.mesh.data))


def _set_start(problem: bonewright.Problem, start: Start, reading: Reading, free: Collection[str] | None) -> None:
    assert reading.given
    assert reading.skeleton
    deforming = reading.skeleton.deforming
    locked = [name for name in deforming if name in start.locked_bones or (free is not None and name not in free)]
    if start.keep == "weights" and len(locked) == len(deforming):
        raise Refusal("With the weights kept, no bone is free to move: clear Add to Rig or Locked Bones")
    vertices = np.empty(0, bool)
    if start.mesh and start.locked_group:
        with scratch_data():
            mesh = meshes.unposed(start.mesh, modifiers_above(start.mesh), ()).mesh
            vertices = group_weights(start.mesh, mesh, start.locked_group) >= _HALF_WEIGHT
    problem.set_start(
        reading.given,
        keep=start.keep,
        bones=deforming,
        locked_bones=() if start.keep == "bones" else locked,
        locked_vertices=vertices,
    )


def _set_groups(problem: bonewright.Problem, options: BakeOptions) -> list[str]:
    if not (options.pin_group or options.importance_group):
        return []
    source, (mesh, _) = options.source, bind_copy(options)
    if options.importance_group:
        problem.set_importance(1 + (options.importance - 1) * group_weights(source, mesh, options.importance_group))
    if not options.pin_group:
        return []
    pinned = group_weights(source, mesh, options.pin_group) >= _FULL_WEIGHT
    if not pinned.any():
        return [f'No vertex has full weight in "{options.pin_group}", so none is pinned.']
    problem.set_pins(pinned)
    return []
