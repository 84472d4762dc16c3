# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ..scene import checks, meshes, records
from ..scene.clips import rows_of
from ..scene.curves import rename_bone
from ..scene.matrices import array_of, inverse
from ..scene.state import delete, kept_scene, link_beside, scratch_data, select_only, set_mode
from ..scene.steps import Steps, wait_for
from .bake_bones import NewBone, Solution, add_bones, free_prefix
from .bake_handover import hand_over
from .bake_keys import add_rest_keys, count_keys, key_clip, new_action, play_new_action
from .bake_measure import measure, with_findings
from .bake_meshes import add_meshes, baked_name
from .bake_options import BakeOptions, check, check_against, earlier_bake, record_of
from .bake_problem import Reading, read, start_solve
from .bake_removal import require_unused, take_apart, undone_on_failure
from .bake_source import cache_notes
from .outcome import Outcome
from .placement import OWN_TRACK_NOTE, Placement, Stretch, place_keys


def bake(options: BakeOptions) -> Steps[Outcome]:
    """An earlier bake of the same source gives way, but only once the new one stands and is measured."""
    earlier = earlier_bake(options.source)
    kept = earlier if options.keep_skeleton else None
    with kept_scene():
        _check(options, earlier)
        reading = yield from read(options, array_of(kept.rig.matrix_world) if kept else None)
        job, notes = start_solve(options, reading, kept, _own_bones(options, earlier))
    solved = yield from wait_for(job)

    with kept_scene():
        _check(options, earlier)  # the user may have been at work
        placement = place_keys(options.rig, options.frames) if options.rig else Placement()
        first_new = len(reading.given.nodes) if reading.given else 1
        solution = Solution(solved.model, first_new, options.clips, reading.shots[0].scale)
        bones = solution.kept_bones(kept) if kept else _bones(options, reading, solution, earlier)
        with _trial(options, reading) as made:
            added = add_bones(made, bones)
            actions = _add_clips(made, options, reading, added, placement)
            add_meshes(made, options, reading, solved.model, solution, added)
            references = [shot.final_frames for shot in reading.shots]
            outcome = yield from measure(made, made.clips, references, options.machine, actions)
    set_mode("OBJECT")
    if earlier:
        notes += hand_over(earlier, made, options)
        delete(take_apart(earlier))
    _commit(made, added, actions, placement)

    if options.key_tolerance_mm:
        outcome = replace(outcome, summary=f"{outcome.summary}, {count_keys(made, made.clips)}")
    if solved.report.max_gap_met and not options.loop and outcome.figures.worst_mm > options.max_gap_mm:
        notes.append("As Blender plays it, Max Gap is not met: uneven scale or a live modifier widens the gap.")
    notes += cache_notes(options.performances) + [OWN_TRACK_NOTE] * placement.new_track
    notes += checks.bendy_bone_notes(made.rig, solution.skin(reading.own_mesh, added).used_bones)
    return with_findings(outcome, solved.report, [target.name for target in options.targets], notes)


def _check(options: BakeOptions, earlier: records.Bake | None) -> None:
    check(options)
    if earlier:
        check_against(options, earlier)
        require_unused(earlier)


def _own_bones(options: BakeOptions, earlier: records.Bake | None) -> list[str] | None:
    """Those of the rig that this bake takes over. A new armature's are all its own: then it is None."""
    if options.rig is None:
        return None
    return earlier.bones if earlier and earlier.rig == options.rig else []


def _bones(options: BakeOptions, reading: Reading, solution: Solution, earlier: records.Bake | None) -> list[NewBone]:
    own, skeleton = _own_bones(options, earlier), reading.skeleton
    taken = set(options.rig.data.bones.keys()).difference(own or ()) if options.rig else set()
    if options.start and skeleton:
        given = solution.given_bones(options.start.rig, skeleton, skeleton.names if own is None else own)
        if own is None:
            given[0] = _with_object_motion(given[0], reading)
        return given + solution.fresh_bones(free_prefix(options.source.name, taken.union(b.name for b in given)))
    prefix = free_prefix(options.source.name, taken)
    root = None if options.rig else solution.root(prefix)
    return [*([root] if root else []), *solution.fresh_bones(prefix, root)]


def _with_object_motion(root: NewBone, reading: Reading) -> NewBone:
    """The new armature stands still where the start's began, so its root takes over that object's own motion."""
    worlds = np.concatenate([shot.rig_worlds for shot in reading.shots])
    if np.allclose(worlds, worlds[0], rtol=0, atol=1e-7):
        return root
    keyed = {curve: np.ones(len(worlds), bool) for curve in root.keyed}
    return replace(root, motion=inverse(worlds[0]) @ worlds @ root.motion, keyed=keyed)


@contextmanager
def _trial(options: BakeOptions, reading: Reading) -> Iterator[records.Bake]:
    """A bake's record, on the rig or on a new armature. If the block fails, all that it built is taken away."""
    with scratch_data(keep_on_success=True):
        rig = options.rig
        if rig is None:
            name = _rig_name(options.source)
            rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
            rig.matrix_world, rig.show_in_front = Matrix(reading.shots[0].rig_worlds[0].tolist()), True
            link_beside(rig, options.source)
        made = records.Bake.create(rig, source=options.source, own_rig=options.rig is None)
        with undone_on_failure(made):
            yield made


def _add_clips(
    made: records.Bake, options: BakeOptions, reading: Reading, bones: Mapping[str, NewBone], placement: Placement
) -> dict[Action, str]:
    """Returns the actions that it made, with the names that they are to have."""
    named, clips = {}, []
    for index, (performance, rows) in enumerate(zip(options.performances, rows_of(options.clips), strict=True)):
        clip, take = performance.clip, None
        stretches = placement.stretches if index == 0 else []
        if options.rig and clip.take:
            stretches = [Stretch(clip.take, clip.frames)]
        if bones and not stretches:
            name = f"{options.source.name}_{clip.name if index or options.shapes else 'Bake'}"
            name = name.replace(f"{options.source.name}_" * 2, f"{options.source.name}_")  # an earlier bake's action
            take = new_action(made, name)
            named[take.action], stretches = name, [Stretch(take, clip.frames)]
        if bones:
            key_clip(made, bones, stretches, clip.frames, rows, options.slack(reading.shots[0].scale))
        if take and index == 0:
            play_new_action(made, take, placement)
        clips.append(record_of(options, performance, take))
    made.set_clips(clips)
    if options.shapes:
        _mark_shapes(next(iter(named)), options.source)
    return named


def _mark_shapes(action: Action, source: Object) -> None:
    for frame, key in enumerate(meshes.shape_keys(source), 1):
        action.pose_markers.new(key.name).frame = frame


def _commit(
    made: records.Bake, bones: Mapping[str, NewBone], actions: Mapping[Action, str], placement: Placement
) -> None:
    _take_names(made, bones, actions)
    made.record["names"] = {bone.name: True for bone in bones.values()}
    if not made.record["own_rig"]:
        add_rest_keys(made, list(bones.values()), placement)
    select_only([made.mesh, made.rig], made.mesh)
    made.hide_originals()


def _take_names(made: records.Bake, bones: Mapping[str, NewBone], actions: Mapping[Action, str]) -> None:
    """Those that an earlier bake had until now."""
    assert made.source
    for name, bone in bones.items():
        if name != bone.name:
            rename_bone(made.rig, name, bone.name, made.actions)
    for original, copy in [(made.source, made.mesh), *made.targets]:
        assert copy
        copy.name = copy.data.name = baked_name(original)
    if made.record["own_rig"]:
        made.rig.name = made.rig.data.name = _rig_name(made.source)
    for action, name in actions.items():
        action.name, action.use_fake_user = name, len(made.clips) > 1


def _rig_name(source: Object) -> str:
    return f"{source.name}_Bones"
