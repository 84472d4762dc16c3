# SPDX-License-Identifier: GPL-3.0-or-later
"""Add Clip: more motion for an existing bake's bones, with its weights left alone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ..scene import checks, records
from ..scene.clips import bone_of
from ..scene.curves import curves_restored_on_failure
from ..scene.detail_keys import bone_with_amounts
from ..scene.sources import count_geometry
from ..scene.state import preserved_scene, temporary_data
from ..scene.steps import Refusal, Steps, wait_for
from ..scene.versions import channelbag_of, channelbags_in
from .bake_bones import NewBone, SolvedModel, as_stored
from .bake_keyframes import (
    count_keyframes,
    keyframe_missing_scales,
    new_action,
    play_new_action,
    require_quaternions,
    write_keyframes,
)
from .bake_loops import loop_notes, within_found_loops
from .bake_measure import measure, with_solver_report
from .bake_options import BakeOptions, WarmStart, check, in_order_of, record_of
from .bake_pieces import find_pieces, piece_notes, with_bones_for
from .bake_problem import read, start_solve
from .bake_source import source_notes
from .driven_actions import keyable_clips
from .fingerprints import mark_as_keyed
from .keyframe_destination import ActionSpan, KeyframeDestination, find_keyframe_destination
from .results import ToolResult


def add_clip(made: records.Bake, asked: BakeOptions, name: str) -> Steps[ToolResult]:
    """Adds a clip. Its keyframes go into the action that a character plays, or a new one on the bake's own armature."""
    if made.exists:
        first = asked.source_clips[0]
        asked = replace(asked, source_clips=[replace(first, source=in_order_of(made, first.source))])
    with preserved_scene():
        options = _options_for(made, asked)
        bake_input = yield from read(options)
        pieces = find_pieces(options, bake_input.sampled_clips)
        options = with_bones_for(pieces, options)
        job, notes = start_solve(options, bake_input, None, made.bones, pieces)
    solved = yield from wait_for(job)

    with preserved_scene(), temporary_data(keep_on_success=True):
        _options_for(made, asked)  # the user may have edited the scene during the solve
        options, bake_input = within_found_loops(options, bake_input, solved.report)
        assert bake_input.given
        assert bake_input.skeleton
        source_clip, sampled, own_rig = options.source_clips[0], bake_input.sampled_clips[0], made.record["own_rig"]
        solved_model = SolvedModel(solved.model, len(bake_input.given.nodes), options.clips, sampled.scale)
        keyed = {bone_of(curve) for action in made.actions for own in channelbags_in(action) for curve in own.curves}
        moving = [name for name in made.bones if name in bake_input.skeleton.deforming or name in keyed]
        given = solved_model.given_bones(made.rig, bake_input.skeleton, moving)
        if detail_bone := bone_with_amounts(made):
            given += solved_model.detail_bones(detail_bone, None, bake_input.own_mesh)
        bones = as_stored(made.rig, {bone.name: bone for bone in given})
        _require_connected(made, bones)
        spans = [] if own_rig else _spans_to_replace(made, options.frames)
        earlier = made.clips
        with _undone_on_failure(made, spans):
            bag = new_action(made, name) if own_rig else None
            spans = [ActionSpan(bag, options.frames, cyclic=source_clip.found_loop)] if bag else spans
            write_keyframes(made, bones, spans, options.frames, slice(None), options.tolerance(sampled.scale))
            clip = record_of(asked if own_rig else options, source_clip, bag)
            made.set_clips([*earlier, clip] if own_rig else _with_clip(made, clip, spans))
            clip = made.clips[-1]
            result = yield from measure(made, [clip], [sampled.final_frames], options.run_settings)
    keyframe_missing_scales(made)
    if driver := made.driver:
        actions = [span.channelbag.action for span in spans]
        made.set_driver(replace(driver, solved=[*dict.fromkeys([*driver.solved, *actions])]))
        mark_as_keyed(made, [c for c in keyable_clips(made.rig) if c.action in actions])
    if bag:
        for action in made.actions:
            action.use_fake_user = True
        play_new_action(made, bag, KeyframeDestination())

    summary = f'"{(bag or spans[0].channelbag).action.name}": {result.summary}'
    if options.key_tolerance_mm:
        summary += f", {count_keyframes(made, [clip])}"
    notes += loop_notes(options, solved.report) + source_notes(options.source_clips)
    notes += [] if made.has_chains else piece_notes(pieces, asked, options, result.gaps.worst_mm)
    return with_solver_report(replace(result, summary=summary), solved.report, (), notes)


def _require_connected(made: records.Bake, bones: Mapping[str, NewBone]) -> None:
    """Blender ignores the location of a connected bone."""
    for name, bone in bones.items():
        old = made.rig.data.bones[name]
        if records.is_in_chain(old) and old.use_connect and not bone.connected:
            raise Refusal(f'A chain is known by its bones\' names, and "{name}" was renamed: give it its name back')


def _with_clip(made: records.Bake, clip: records.BakedClip, spans: list[ActionSpan]) -> list[records.BakedClip]:
    """The bake's clips, with `clip` replacing the one whose keyframes were in the same action."""
    action = spans[0].channelbag.action
    if records.was_made(action):
        clip = replace(clip, keys=action)
    elif spans[0].channelbag == channelbag_of(made.rig.animation_data):
        clip = replace(clip, player=made.rig, action=action)
    return [*(old for old in made.clips if (old.keys or old.action) != (clip.keys or clip.action)), clip]


def _options_for(made: records.Bake, asked: BakeOptions) -> BakeOptions:
    """The options of a bake that keeps the weights of `made`."""
    if not made.exists or not all(checks.is_in_scene(mesh) for _, mesh in made.source_meshes):
        raise Refusal(f'A baked mesh of "{made.rig.name}" has been deleted: bake again')
    if not made.bones:
        raise Refusal(f'"{made.name}" follows the rig\'s own bones, so it already plays every action')
    if not set(asked.source.objects).isdisjoint(made.copies):
        raise Refusal(f'The Source is "{made.name}" itself: choose the mesh whose motion is to be added')
    require_quaternions(made)
    checks.require_evaluated(*asked.source.objects)
    live = count_geometry(asked.source)[0] != sum(len(mesh.data.vertices) for mesh in made.copies)
    if asked.find_loop_seconds and not made.record["own_rig"]:
        raise Refusal("Find Loop cannot go with a bake on a character, whose motion sets each clip's length")
    warm_start = WarmStart(made.rig, made.copies, "weights", with_detail_keys=True)
    options = replace(asked, rig=made.rig, warm_start=warm_start, keep_live=live, join=made.is_joined)
    if made.has_chains:
        options = replace(options, bone_scale="none", auto_scale=False)
    check(options)
    if not made.record["own_rig"]:
        _spans_to_replace(made, options.frames)
    return options


def _spans_to_replace(made: records.Bake, frames: range) -> list[ActionSpan]:
    spans, bones = find_keyframe_destination(made.rig, frames).spans, set(made.bones)
    if not spans:
        raise Refusal(f'"{made.rig.name}" plays no plain action on these frames: make the clip\'s action active')
    driver = made.driver
    for span in spans:
        if driver and span.channelbag.action not in driver.solved:
            continue  # a simulation may replace the driver's keys
        first, last = sorted(span.offset + span.rate * span.frames[end] for end in (0, -1))
        for curve in span.channelbag.curves:
            first_keyed, last_keyed = curve.range()
            outside = first_keyed < first - 0.5 or last_keyed > last + 0.5
            if bone_of(curve) in bones and first_keyed < last_keyed and outside:
                raise Refusal(
                    f'"{span.channelbag.action.name}" has this bake\'s keys on its frames {first_keyed:.0f} '
                    f"to {last_keyed:.0f}, and all would be replaced: take those frames into the range"
                )
    return spans


@contextmanager
def _undone_on_failure(made: records.Bake, spans: list[ActionSpan]) -> Iterator[None]:
    clips, claimed = made.clips, made.actions
    try:
        with curves_restored_on_failure([span.channelbag for span in spans], made.bones):
            yield
    except BaseException:
        made.set_clips(clips)
        for action in made.actions:
            if action not in claimed:
                made.release(action)
        raise
