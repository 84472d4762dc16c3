# SPDX-License-Identifier: GPL-3.0-or-later
"""Add Clip: more motion for an existing bake's bones, with its weights left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..scene import meshes, records
from ..scene.clips import bone_of
from ..scene.curves import kept_curves
from ..scene.state import kept_scene, scratch_data
from ..scene.steps import Refusal, Steps, wait_for
from ..scene.versions import take_of, takes_in
from .bake_bones import Solution, as_stored
from .bake_keys import count_keys, key_clip, new_action, play_new_action
from .bake_measure import measure, with_findings
from .bake_options import BakeOptions, Start, check, record_of
from .bake_problem import read, start_solve
from .bake_source import cache_notes
from .outcome import Outcome
from .placement import Placement, Stretch, place_keys


def add_clip(made: records.Bake, asked: BakeOptions, name: str) -> Steps[Outcome]:
    """On a character the keys go into what it plays. An armature of the bake's own gets a new action of that name."""
    with kept_scene():
        options = _onto(made, asked)
        reading = yield from read(options)
        job, notes = start_solve(options, reading, None, made.bones)
    solved = yield from wait_for(job)

    with kept_scene(), scratch_data(keep_on_success=True):
        _onto(made, asked)  # the user may have been at work
        assert reading.given
        assert reading.skeleton
        shot, own_rig = reading.shots[0], made.record["own_rig"]
        solution = Solution(solved.model, len(reading.given.nodes), options.clips, shot.scale)
        keyed = {bone_of(curve) for action in made.actions for own in takes_in(action) for curve in own.curves}
        moving = [name for name in made.bones if name in reading.skeleton.deforming or name in keyed]
        bones = as_stored(made.rig, {b.name: b for b in solution.given_bones(made.rig, reading.skeleton, moving)})
        stretches = [] if own_rig else _placed(made, options.frames)
        earlier = made.clips
        with _undone_on_failure(made, stretches):
            take = new_action(made, name) if own_rig else None
            stretches = [Stretch(take, options.frames)] if take else stretches
            key_clip(made, bones, stretches, options.frames, slice(None), options.slack(shot.scale))
            clip = record_of(asked if own_rig else options, options.performances[0], take)
            made.set_clips([*earlier, clip] if own_rig else _with_clip(made, clip, stretches))
            clip = made.clips[-1]
            outcome = yield from measure(made, [clip], [shot.final_frames], options.machine)
    if take:
        for action in made.actions:
            action.use_fake_user = True
        play_new_action(made, take, Placement())

    summary = f'"{(take or stretches[0].take).action.name}": {outcome.summary}'
    if options.key_tolerance_mm:
        summary += f", {count_keys(made, [clip])}"
    return with_findings(
        replace(outcome, summary=summary), solved.report, (), notes + cache_notes(options.performances)
    )


def _with_clip(made: records.Bake, clip: records.BakedClip, stretches: list[Stretch]) -> list[records.BakedClip]:
    """On a character it takes the place of the clip whose keys were in the same action."""
    action = stretches[0].take.action
    if records.was_made(action):
        clip = replace(clip, keys=action)
    elif stretches[0].take == take_of(made.rig.animation_data):
        clip = replace(clip, player=made.rig, action=action)
    return [*(old for old in made.clips if (old.keys or old.action) != (clip.keys or clip.action)), clip]


def _onto(made: records.Bake, asked: BakeOptions) -> BakeOptions:
    """The options of a bake that starts from this one."""
    if not made.exists or made.mesh is None:
        raise Refusal(f'The baked mesh of "{made.rig.name}" has been deleted: bake again')
    if not made.bones:
        raise Refusal(f'"{made.mesh.name}" follows the rig\'s own bones, so it already plays every action')
    if asked.source == made.mesh:
        raise Refusal(f'The Source is "{made.mesh.name}" itself: choose the mesh whose motion is to be added')
    if euler := [name for name in made.bones if made.rig.pose.bones[name].rotation_mode != "QUATERNION"]:
        raise Refusal(f'The keys are quaternions, and "{euler[0]}" has another rotation mode: set that back')
    live = len(meshes.evaluated(asked.source).data.vertices) != len(made.mesh.data.vertices)
    options = replace(asked, rig=made.rig, start=Start(made.rig, made.mesh, "weights"), keep_live=live)
    check(options)
    if not made.record["own_rig"]:
        _placed(made, options.frames)
    return options


def _placed(made: records.Bake, frames: range) -> list[Stretch]:
    stretches, bones = place_keys(made.rig, frames).stretches, set(made.bones)
    if not stretches:
        raise Refusal(f'"{made.rig.name}" plays no plain action on these frames: make the clip\'s action active')
    for stretch in stretches:
        first, last = sorted(stretch.offset + stretch.rate * stretch.frames[end] for end in (0, -1))
        for curve in stretch.take.curves:
            start, end = curve.range()
            if bone_of(curve) in bones and start < end and (start < first - 0.5 or end > last + 0.5):
                raise Refusal(
                    f'"{stretch.take.action.name}" has this bake\'s keys on its frames {start:.0f} to {end:.0f}, '
                    "and all would be replaced: take those frames into the range"
                )
    return stretches


@contextmanager
def _undone_on_failure(made: records.Bake, stretches: list[Stretch]) -> Iterator[None]:
    clips, claimed = made.clips, made.actions
    try:
        with kept_curves([stretch.take for stretch in stretches], made.bones):
            yield
    except BaseException:
        made.set_clips(clips)
        for action in made.actions:
            if action not in claimed:
                made.release(action)
        raise
