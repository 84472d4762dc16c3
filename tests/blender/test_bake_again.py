# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones: what the user has done since a bake, when the next step comes."""

import bpy
import numpy as np
import pytest

from judging import bake, curves, gaps_mm, ops, play_action, played, refused, settings, targets, weights
from scenes import CHAIN, act, add_object, character, pinned_cloth, ripple, select, sheet, skirt


def test_a_cloth_plays_as_before_after_a_bake_from_the_middle_of_its_run():
    cloth = pinned_cloth()
    cloth.modifiers.new("Thick", "SOLIDIFY")
    truth = played(cloth)
    bpy.context.scene.frame_set(12)
    bake(cloth, bones=7, modifiers="LIVE")
    again = bake(cloth, bones=7, modifiers="APPLY")
    assert gaps_mm(truth, played(again)).max() == pytest.approx(settings().bake.report.worst_mm, abs=0.01)
    bpy.context.scene.frame_set(12)
    ops.remove_bake()
    assert gaps_mm(truth, played(cloth)).max() < 0.001


def test_a_cache_that_scrubbing_left_inexact_is_not_baked():
    cloth = pinned_cloth()
    truth = played(cloth)
    cloth.modifiers[0].settings.quality += 0  # an edit empties its cache
    for frame in (1, 2, 12):
        bpy.context.scene.frame_set(frame)
    baked = bake(cloth, bones=7)
    assert gaps_mm(truth, played(baked)).max() == pytest.approx(settings().bake.report.worst_mm, abs=0.01)


def test_start_from_follows_the_mesh_that_replaces_it():
    source = ripple()
    baked = bake(source, bones=5)
    before = weights(baked)
    settings().bake.start, settings().bake.keep = baked, "WEIGHTS"
    for _ in range(2):
        baked = bake(source)
    assert settings().bake.start == baked
    assert weights(baked) == [pytest.approx(row, abs=1e-4) for row in before]


def test_the_users_copy_of_a_bakes_action_stays():
    source = ripple()
    bake(source, bones=4)
    copy = bpy.data.actions["Sheet_Bake"].copy()
    copy.name, count = "Polished", len(curves(copy))
    bake(source, bones=4)
    ops.remove_bake()
    assert bpy.data.actions.keys() == ["Polished"]
    assert len(curves(copy)) == count


def test_what_hangs_on_the_bones_goes_over_to_a_kept_skeleton_or_is_named():
    source = ripple()
    rig = bake(source, bones=4).parent
    brooch = add_object("Brooch", None)
    brooch.parent, brooch.parent_type, brooch.parent_bone = rig, "BONE", "Sheet_001"
    rig = bake(source, keep_skeleton=True).parent
    assert (brooch.parent, brooch.parent_type, brooch.parent_bone) == (rig, "BONE", "Sheet_001")
    bake(source, bones=5, keep_skeleton=False)
    assert 'hung on them: "Brooch"' in settings().bake.report.notes


def test_a_bake_that_another_stands_on_is_not_replaced_or_removed():
    source = ripple()
    settings().bake.start = bake(source, bones=4).parent
    bake(ripple("Lining"), keep="BONES")
    settings().bake.start = None
    select(bpy.data.objects["Sheet_Baked"])
    ops.use_selected()
    for operator in (ops.bake, ops.remove_bake):
        refused(operator, '"Lining_Baked" was baked onto the bones of this bake')


@pytest.mark.parametrize("on_rig", [False, True])
def test_added_clips_outlast_new_weights_and_their_loss_is_noted(on_rig):
    rig = character()[0] if on_rig else None
    source = skirt(rig) if rig else ripple()
    baked = bake(source, rig, bones=6)
    if rig:
        act(rig, "More", CHAIN, phase=1)
    ops.add_clip(clip_name="More", frame_start=1 if rig else 3)
    gap = settings().bake.report.worst_mm
    play_action(baked.parent, "Sway" if rig else "Sheet_Bake")
    settings().bake.start = baked
    bake(source, rig, keep="BONES")
    ops.measure()
    assert settings().bake.report.rows["More"].worst_mm < 1.5 * gap
    settings().bake.start = None
    bake(source, rig, bones=6)
    assert "had 1 clip that this one lacks" in settings().bake.report.notes


def test_a_clip_does_not_wipe_other_frames_of_its_action():
    rig, _ = character()
    baked = bake(skirt(rig), rig, bones=4, frame_end=10)
    before = played(baked)
    refused(ops.add_clip, "keys on its frames 1 to 10", frame_start=11)
    assert np.array_equal(played(baked), before)


@pytest.mark.parametrize("wave_start", [1, -10], ids=["first frame as modelled", "first frame deformed"])
def test_a_target_keeps_its_place_on_the_source_with_a_kept_skeleton(wave_start):
    source, target = ripple(), sheet("Copy", cuts=8)
    source.modifiers["Wave"].time_offset = wave_start
    source.modifiers["Wave"].height = 0.3
    bake(source, bones=3)
    targets(target)
    bake(source, keep_skeleton=True)
    worst_mm = gaps_mm(played(bpy.data.objects["Copy_Baked"]), played(source)).max()
    assert worst_mm == pytest.approx(settings().bake.report.rows["Copy"].worst_mm, abs=0.01)
    assert worst_mm < 1.5 * settings().bake.report.worst_mm
