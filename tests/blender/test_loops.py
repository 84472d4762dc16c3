# SPDX-License-Identifier: GPL-3.0-or-later
"""Find Loop and Loop Clips."""

import bpy
import numpy as np

from judging import (
    assert_reported,
    bake,
    curves,
    gaps_mm,
    ops,
    played,
    played_in,
    refused,
    settings,
    tick_to_simulate,
)
from scenes import act, character, key, ripple, skirt


def settling():
    """It slows to a stop by frame 20, and then repeats."""
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 5, 60
    source = ripple()
    source.modifiers["Wave"].time_offset = -100
    key(source, "location", {5: (0, 0, 0.1), 20: (0, 0, 0)})
    return source


def frames_of(action):
    first, last = bpy.data.actions[action].frame_range
    return range(round(first), round(last) + 1)


def seam_mm(frames):
    return gaps_mm(frames[:1], frames[-1:]).max()


def test_a_found_loop_has_only_its_own_frames_and_repeats():
    source, report = settling(), settings().bake.report
    baked = bake(source, bones=8, find_loop_seconds=1)
    frames = frames_of("Sheet_Bake")
    assert frames[0] >= 15
    assert len(frames) > 24
    assert f"The loop is frames {frames[0]} to {frames[-1]}." in report.notes
    assert report.summary == f"8 bones on {len(frames)} frames"
    loop = played(baked, frames)
    assert seam_mm(loop) < 0.01
    assert gaps_mm(loop[:5], played(baked, range(frames[-1], frames[-1] + 5))).max() < 0.01

    gaps = gaps_mm(played(source, frames), loop)
    assert gaps.max() < 20
    for _ in range(2):
        assert_reported(report, gaps)
        ops.jump_to_worst(tool="BAKE")
        assert gaps[frames.index(bpy.context.scene.frame_current)].max() > gaps.max() - 0.001
        ops.measure()


def test_a_loop_is_found_in_an_added_clip_and_is_replaced_by_the_next_bake():
    source, values = settling(), settings().bake
    baked = bake(source, bones=8, frame_start=20, frame_end=59, find_loop_seconds=1)
    ops.add_clip(clip_name="Found", find_loop_seconds=1)
    frames = frames_of("Found")
    assert frames[0] >= 15
    loop = played_in(baked, baked.parent, "Found")
    assert seam_mm(loop) < 0.01
    assert_reported(values.report, gaps_mm(played(source, frames), loop))

    values.start = baked
    ops.bake(keep="WEIGHTS", find_loop_seconds=0.5)
    assert [action.name for action in bpy.data.actions if action != source.animation_data.action] == ["Sheet_Bake"]
    baked, frames = bpy.data.objects["Sheet_Baked"], frames_of("Sheet_Bake")
    assert_reported(values.report, gaps_mm(played(source, frames), played(baked, frames)))
    assert values.report.rows["Unlooped"].worst_mm < 20


def test_only_the_named_clips_loop():
    source, values = ripple(), settings().bake
    ops.list_clip()
    values.clips[0].frame_start, values.clips[0].frame_end = 10, 30
    baked = bake(source, bones=4, loop_clips="Clip2", loop_frames=4)
    looped = played_in(baked, baked.parent, "Sheet_Clip2")
    assert seam_mm(looped) < 0.01 < 20 < seam_mm(played_in(baked, baked.parent, "Sheet_Bake"))
    assert gaps_mm(played(source, range(10, 31)), looped)[:16].max() <= values.report.rows["Unlooped"].worst_mm + 0.01
    assert 'Made to loop: "Clip2".' in values.report.notes
    refused(ops.bake, 'Loop Clips has "Run", which is not baked: the clips are "Timeline", "Clip2"', loop_clips="Run")


def test_auto_loops_the_actions_in_which_the_character_does():
    rig, _ = character()
    rig.animation_data.action = None
    turns = {f: (0.5 * np.sin(2 * np.pi * (f - 1) / 19), 0, 0) for f in range(1, 21)}
    key(rig.pose.bones["Spine"], "rotation_euler", turns)
    rig.animation_data.action.name, rig.animation_data.action.use_fake_user = "Cycle", True
    act(rig, "Lean", amount=0.5)
    values = settings().bake
    ops.list_clip()
    values.clips[0].action = bpy.data.actions["Cycle"]
    bake(skirt(rig), rig, bones=3, loop_clips="auto", other_clips="REST")
    assert 'Made to loop: "Cycle".' in values.report.notes
    for name, loops in (("Cycle", True), ("Lean", False)):
        own = [curve for curve in curves(bpy.data.actions[name]) if "Skirt" in curve.data_path]
        assert (max(abs(curve.evaluate(20) - curve.evaluate(1)) for curve in own) < 1e-4) == loops


def test_settings_that_contradict_a_found_loop_are_both_named():
    settings().bake.source = ripple()
    refused(ops.bake, "Blend cannot go with Find Loop", find_loop_seconds=0.5, loop_frames=4)
    refused(ops.bake, '"Timeline" lasts 0.792 s: give it more frames, or lower Find Loop', find_loop_seconds=1)
    rig, _ = character()
    tick_to_simulate(skirt(rig), rig, "Sway")
    refused(ops.bake, "Find Loop cannot go with Add to Rig", find_loop_seconds=0.5)
