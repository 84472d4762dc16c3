# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

import bonewright

from ..scene import checks, meshes, records
from ..scene.clips import TIMELINE, Clip, play
from ..scene.matrices import Array, array_of, carried, inverse, mean_scale, scaling
from ..scene.recorders import BYTES_PER_POSITION, MeshRecorder
from ..scene.skins import Skin, write_skin
from ..scene.state import (
    delete,
    frames_per_second,
    kept_scene,
    link_beside,
    overridden,
    scratch_data,
    select_only,
    set_mode,
)
from ..scene.steps import Refusal, Steps, wait_for
from .bake_bones import NewBone, Solution, add_bones, add_keys, add_rest_keys, free_prefix
from .bake_removal import take_apart
from .bake_source import Shot, cache_notes, live_candidates, modelled_shape, read_shot, without_modifiers
from .outcome import Machine, Outcome, compare_for_page, counted, figures_of, in_blender_terms, vertex_count
from .page import Page, triangles_of
from .placement import Placement, place_keys

_OWN_TRACK_NOTE = "The rig's strips repeat, blend or leave frames out, so the keys are on an NLA track of their own."


@dataclass(frozen=True)
class BakeOptions:
    source: Object
    rig: Object | None
    frames: range
    bones: int
    engine: str
    influences: int
    every: int
    iterations: int
    quality: str
    keep_live: bool  # Solidify and Subdivision at the end of the stack
    keep_rest: bool  # the source's shape as it was modelled
    keep_skeleton: bool  # that of an earlier bake of this source
    machine: Machine


def earlier_bake(source: Object | None) -> records.Bake | None:
    return next((bake for bake in records.all_bakes() if source and bake.source == source), None)


def bake(options: BakeOptions) -> Steps[Outcome]:
    """An earlier bake of the same source gives way, but only once the new one stands and is measured."""
    source, rig, clip = options.source, options.rig, Clip(TIMELINE, options.frames)
    earlier = earlier_bake(source)
    kept = earlier if options.keep_skeleton else None
    live = [modifier.name for modifier in live_candidates(source)] if options.keep_live else []
    with kept_scene():
        _check(options, earlier)
        place = array_of(kept.rig.matrix_world) if kept else None
        shot = yield from read_shot(source, rig, clip, live, place)
        job = _start(options, shot, kept)
    solved = yield from wait_for(job)

    with kept_scene():
        _check(options, earlier)  # the user may have been at work
        placement = place_keys(rig, options.frames) if rig else Placement()
        bones = _bones(options, shot, solved.model, earlier, kept)
        with _trial(options, shot) as made:
            added = add_bones(made, bones)
            add_keys(made, added, options.frames, options.every, placement)
            skin = _skin(solved.model, added)
            _add_mesh(made, options, shot, live, solved.model.meshes[-1].positions, skin)
            outcome = yield from _measure(made, shot.final_frames, clip, options.machine)
    _commit(made, added, earlier, placement)

    notes = [in_blender_terms(note) for note in solved.report.notes] + cache_notes(source, options.frames)
    notes += checks.bendy_bone_notes(made.rig, skin.used_bones) + [_OWN_TRACK_NOTE] * placement.new_track
    return replace(outcome, notes=notes, page=outcome.page and outcome.page.after(solved.report))


def measure_again(made: records.Bake, machine: Machine) -> Steps[Outcome]:
    scene_objects = bpy.context.scene.objects.values()
    if made.source not in scene_objects or made.mesh not in scene_objects:
        raise Refusal(f'The source or the baked mesh of "{made.rig.name}" has been deleted: bake again')
    clip = Clip(TIMELINE, range(made.record["first"], made.record["last"] + 1))
    with kept_scene():
        for item in (made.source, made.mesh, made.rig):
            checks.require_evaluated(item)
        machine.require_room([made.source], [clip], 2)
        source = MeshRecorder([made.source], len(clip.frames))
        yield from play([clip], "Reading the source", source)
        return (yield from _measure(made, source.frames, clip, machine))


def _solver_options(options: BakeOptions) -> Any:
    chosen = {
        name: getattr(options, name) for name in ("bones", "engine", "influences", "every", "iterations", "quality")
    }
    return chosen | {"device": options.machine.device, "max_memory": options.machine.memory_bytes}


def _check(options: BakeOptions, earlier: records.Bake | None) -> None:
    source, rig, frames = options.source, options.rig, options.frames
    if len(frames) < 2:
        raise Refusal(f"The range {frames.start} to {frames.stop - 1} has no motion in it: give at least two frames")
    checks.require_evaluated(source)
    if rig:
        checks.require_editable(rig)
        checks.require_posable(rig)
        place_keys(rig, frames)
    if earlier:
        checks.require_editable(earlier.rig)
    if earlier and options.keep_skeleton and rig != (None if earlier.record["own_rig"] else earlier.rig):
        raise Refusal(f'The skeleton to keep is in "{earlier.rig.name}": set Add to Rig as it was, or do not keep it')

    vertices, corners = vertex_count([source]), len(meshes.evaluated(source).data.loops)
    needed = bonewright.estimate_memory(max(vertices, 1), corners, len(frames), **_solver_options(options))
    needed += vertices * len(frames) * BYTES_PER_POSITION * (1 + options.keep_live)  # the frames to measure with
    checks.require_memory(source.name, needed, options.machine.memory_bytes, "shorten the frame range")


def _start(options: BakeOptions, shot: Shot, kept: records.Bake | None) -> bonewright.Job[bonewright.Solved]:
    chosen, rest = _solver_options(options), None
    if kept:
        rest = _earlier_bind_mesh(kept, shot)
        chosen |= {"rest": "keep", "bones": sum(kept.rig.data.bones[name].use_deform for name in kept.bones)}
    elif options.keep_rest:
        rest = modelled_shape(options.source, shot, options.frames[0], applied=not options.keep_live)
        chosen |= {"rest": "keep"}
    problem = bonewright.Problem(shot.in_solver_space(), shot.faces, fps=frames_per_second(), name=TIMELINE, rest=rest)
    if shot.rig_model:
        problem.set_rig(shot.rig_model)
    return bonewright.start_bake(problem, **chosen)


def _earlier_bind_mesh(kept: records.Bake, shot: Shot) -> Array:
    if kept.mesh is None or len(kept.mesh.data.vertices) != shot.frames.shape[1]:
        raise Refusal(
            f'The earlier bake in "{kept.rig.name}" has lost its mesh, or has other vertices than the source: '
            "untick Keep Skeleton"
        )
    known = {*kept.bones, *(node.name for node in shot.rig_model.nodes)} if shot.rig_model else set(kept.bones)
    for bone in (kept.rig.data.bones[name] for name in kept.bones):
        if bone.use_deform and (bone.parent is None or bone.parent.name not in known):
            raise Refusal(f'The bone "{bone.name}" no longer hangs from a deforming bone: untick Keep Skeleton')
    into = scaling(shot.scale) @ inverse(array_of(kept.rig.matrix_world)) @ array_of(kept.mesh.matrix_world)
    return carried(into, meshes.positions_of(kept.mesh.data))


def _bones(
    options: BakeOptions, shot: Shot, model: bonewright.Model, earlier: records.Bake | None, kept: records.Bake | None
) -> list[NewBone]:
    solution = Solution(model, len(shot.rig_model.nodes) if shot.rig_model else 1, len(options.frames), shot.scale)
    if kept:
        return solution.kept_bones(kept)
    taken = set(options.rig.data.bones.keys()) if options.rig else set()
    if earlier and earlier.rig == options.rig:
        taken -= set(earlier.bones)
    return solution.fresh_bones(free_prefix(options.source, taken), options.rig)


def _skin(model: bonewright.Model, bones: dict[str, NewBone]) -> Skin:
    mesh, names = model.meshes[-1], {bone.node: name for name, bone in bones.items()}
    joints = [names.get(node, model.nodes[node].name) for node in mesh.joints.tolist()]
    return Skin(joints, mesh.skin_joints, mesh.skin_weights)


@contextmanager
def _trial(options: BakeOptions, shot: Shot) -> Iterator[records.Bake]:
    """A bake's record, on the rig or on a new armature. If the block fails, all that it built is taken away."""
    with scratch_data(keep_on_success=True):
        rig = options.rig
        if rig is None:
            name = f"{options.source.name}_Bones"
            rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
            rig.matrix_world, rig.show_in_front = Matrix(shot.rig_worlds[0].tolist()), True
            link_beside(rig, options.source)
        fields = {"first": options.frames[0], "last": options.frames[-1], "own_rig": options.rig is None}
        made = records.Bake.create(rig, uuid.uuid4().hex, source=options.source, hid_source=False, names={}, **fields)
        try:
            yield made
        except BaseException:
            take_apart(made)
            raise


def _add_mesh(
    made: records.Bake, options: BakeOptions, shot: Shot, live: Sequence[str], rest: Array, skin: Skin
) -> None:
    """It keeps the source's own transform, on which a live modifier's result depends."""
    source, rig = options.source, made.rig
    with without_modifiers(source, live):
        bpy.context.scene.frame_set(options.frames[0])
        mesh, world = meshes.evaluated_copy(source), meshes.evaluated(source).matrix_world.copy()
    if len(mesh.vertices) != len(rest):
        raise Refusal(f'"{source.name}" was edited during the solve: bake again')
    baked = bpy.data.objects.new(f"{source.name}_Baked", mesh)
    made.record["mesh"], mesh.name = baked, baked.name
    link_beside(baked, source)
    baked.parent, baked.matrix_parent_inverse = rig, Matrix(inverse(shot.rig_worlds[0]).tolist())
    baked.matrix_basis = world if mean_scale(array_of(world)) > 1e-6 else Matrix()
    into_solver = scaling(shot.scale) @ array_of(baked.matrix_parent_inverse) @ array_of(baked.matrix_basis)
    meshes.set_positions(mesh, carried(np.linalg.inv(into_solver), rest))
    write_skin(baked, skin, rig)
    baked.modifiers.new("Armature", "ARMATURE").object = rig
    meshes.copy_modifiers(source, live, baked)


def _measure(made: records.Bake, reference: Array, clip: Clip, machine: Machine) -> Steps[Outcome]:
    assert made.source
    assert made.mesh
    played = MeshRecorder([made.mesh], len(clip.frames))
    with overridden(made.source, hide_viewport=True):  # or it would be simulated all over again
        yield from play([clip], "Measuring", played)
    if played.frames.shape != reference.shape:
        raise Refusal(
            f'"{made.mesh.name}" has {played.counts[0]} vertices and "{made.source.name}" has {reference.shape[1]}: '
            "give them the same modifiers, or bake again"
        )
    measured = compare_for_page(reference, played.frames, triangles_of([made.mesh]), [clip], machine)
    bones = sum(made.rig.data.bones[name].use_deform for name in made.bones)
    summary = f"{counted(bones, 'bone')} on {counted(len(clip.frames), 'frame')}"
    page = Page.of(made.source.name, measured, [clip], bones=bones)
    return Outcome(summary, figures_of(measured.gaps, [clip]), [(made.mesh, played.counts[0])], page=page)


def _commit(made: records.Bake, bones: dict[str, NewBone], earlier: records.Bake | None, placement: Placement) -> None:
    source, baked, rig = made.source, made.mesh, made.rig
    assert source
    assert baked
    set_mode("OBJECT")
    if earlier:
        delete(take_apart(earlier))
        _take_over_names(made, bones)
    made.record["names"] = {bone.name: True for bone in bones.values()}
    if not made.record["own_rig"]:
        add_rest_keys(made, list(bones.values()), placement)
    made.record["hid_source"] = not source.hide_get()
    select_only([baked, rig], baked)
    source.hide_set(True)


def _take_over_names(made: records.Bake, bones: dict[str, NewBone]) -> None:
    assert made.source
    assert made.mesh
    for name, bone in bones.items():
        made.rig.data.bones[name].name = bone.name  # Blender renames its curves and its vertex group too
    made.mesh.name = made.mesh.data.name = f"{made.source.name}_Baked"
    if made.record["own_rig"]:
        made.rig.name = made.rig.data.name = f"{made.source.name}_Bones"
        made.actions[0].name = f"{made.source.name}_Bake"
