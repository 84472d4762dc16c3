# SPDX-License-Identifier: GPL-3.0-or-later
"""Detail keys, as Blender plays them."""

import json

import bpy
import numpy as np
import pytest

from exported_files import Glb, normals_in_glb
from judging import (
    amounts,
    assert_as_it_was,
    assert_reported,
    bake,
    curves,
    gaps_mm,
    ops,
    play_action,
    played,
    played_in,
    refused,
    remove_curves,
    settings,
    snapshot,
    targets,
)
from scenes import act, character, mixamo, ripple, select, sheet, skirt


def detail_keys(item):
    return list(item.data.shape_keys.key_blocks)[1:]


def rms(gaps):
    return np.sqrt(np.mean(gaps**2))


def assert_they_help(baked, truth, frames):
    gaps = []
    for muted in (True, False):
        for key in detail_keys(baked):
            key.mute = muted
        gaps.append(rms(gaps_mm(truth, played(baked, frames))))
    assert gaps[1] < 0.8 * gaps[0]


def test_they_close_the_gap_on_the_mesh_and_its_targets_and_go_with_the_bake(solves):
    source, coarse = ripple(), sheet("Coarse", cuts=4)
    source.location, source.scale = coarse.location, coarse.scale = (1, 2, 3), (2, 1, 1.5)
    targets(coarse)
    select(source)
    before, truth, report = snapshot(), played(source), settings().bake.report
    plain = gaps_mm(truth, played(bake(source, bones=3)))
    for kept in (True, False):
        baked = bake(source, bones=3, detail_keys=4, keep_skeleton=kept)
        gaps = gaps_mm(truth, played(baked))
        assert rms(gaps) < 0.5 * rms(plain)
        assert gaps.max() == pytest.approx(solves[-1].result().report.gaps.worst_mm, abs=0.005)
        assert_reported(report, gaps)
    assert amounts(baked).min() < -0.5
    copy = bpy.data.objects["Coarse_Baked"]
    for item in (baked, copy):
        assert [key.name for key in detail_keys(item)] == [f"Sheet_Detail_{number}" for number in (1, 2, 3, 4)]
    rest = np.array([vertex.co for vertex in source.data.vertices])
    same = [np.linalg.norm(rest - vertex.co, axis=1).argmin() for vertex in coarse.data.vertices]
    assert gaps_mm(truth[:, same], played(copy)).max() == pytest.approx(report.rows["Coarse"].worst_mm, abs=0.01)

    shading_deg = report.shading_deg
    ops.measure()
    assert report.shading_deg == pytest.approx(shading_deg)
    ops.remove_bake()
    select(source)
    bpy.context.scene.frame_set(1)
    assert_as_it_was(before)


def test_they_loop_and_keep_to_the_key_tolerance_and_the_max_gap():
    source = ripple()
    truth, full = played(source), played(bake(source, bones=3, detail_keys=3))
    fewer = bake(source, bones=3, detail_keys=3, key_tolerance_mm=8)
    counts = [len(c.keyframe_points) for c in curves(bpy.data.actions["Sheet_Bake"]) if "detail" in c.data_path]
    assert len(counts) == 3
    assert max(counts) < 20
    assert gaps_mm(full, played(fewer)).max() <= 8

    looped = amounts(bake(source, bones=3, detail_keys=3, loop=True))
    assert np.abs(looped[0]).max() > 0.1
    assert looped[-1] == pytest.approx(looped[0], abs=1e-5)

    bake(source, max_gap_mm=1)
    without = settings().bake.report.bones
    assert gaps_mm(truth, played(bake(source, max_gap_mm=1, detail_keys=4))).max() <= 1
    assert settings().bake.report.bones < without


def test_each_clip_has_its_own_amounts_also_one_that_is_added_or_solved_again():
    source, values = ripple(), settings().bake
    truth = played(source, range(1, 31))
    ops.list_clip()
    values.clips[0].frame_start, values.clips[0].frame_end = 15, 30
    baked = bake(source, bones=3, detail_keys=4)
    rig, worst_mm = baked.parent, values.report.worst_mm
    assert gaps_mm(truth[14:], played_in(baked, rig, "Sheet_Clip2")).max() <= worst_mm + 0.001
    assert gaps_mm(truth[:20], played_in(baked, rig, "Sheet_Bake")).max() <= worst_mm + 0.001

    detail_keys(baked)[0].name = "Renamed"
    values.detail_keys = 4  # the bake's own are used
    ops.add_clip(clip_name="Middle", frame_start=8, frame_end=24)
    play_action(rig, "Middle")
    assert_they_help(baked, truth[7:24], range(8, 25))

    values.clips.clear()
    play_action(rig, "Sheet_Bake")
    values.start, shading_deg = baked, values.report.shading_deg
    ops.bake(keep="WEIGHTS")
    baked = bpy.data.objects["Sheet_Baked"]
    assert values.report.shading_deg < 2 * shading_deg
    assert_they_help(baked, truth[:20], range(1, 21))
    assert gaps_mm(truth[14:], played_in(baked, baked.parent, "Sheet_Clip2")).max() <= worst_mm + 0.001

    values.start = baked.parent
    ops.bake(keep="BONES")
    assert "does not have the detail keys" in values.report.notes
    assert not [c for action in bpy.data.actions for c in curves(action) if "detail" in c.data_path]


def test_on_a_rig_they_play_in_strips(solves):
    rig, _ = mixamo()
    garment = skirt(rig)
    baked = bake(garment, rig, bones=2, detail_keys=2)
    gaps = gaps_mm(played(garment), played(baked))
    assert gaps.max() == pytest.approx(solves[-1].result().report.gaps.worst_mm, abs=0.01)
    assert np.abs(amounts(baked)).max() == pytest.approx(1, abs=0.01)


def test_a_garments_driver_sets_them_in_other_and_later_actions(tmp_path):
    rig, _ = character()
    act(rig, "Other", amount=0.6, phase=0.3)
    play_action(rig, "Sway")
    garment = skirt(rig, top=1.1)
    select(rig, garment)
    before = snapshot()
    baked = bake(garment, rig, bones=2, detail_keys=2)
    later = bpy.data.actions["Other"].copy()
    later.name = "Later"
    remove_curves(later, "Skirt")
    ops.key_new_actions()
    play_action(rig, "Other")
    driven = amounts(baked)
    assert np.ptp(driven, axis=0).max() > 0.2
    play_action(rig, "Later")
    assert amounts(baked) == pytest.approx(driven, abs=0.02)

    bpy.data.actions.remove(later)
    play_action(rig, "Sway")
    baked = bake(garment, rig, bones=2, detail_keys=2, other_clips="DRIVEN")
    assert np.abs(amounts(baked, [7])).max() > 0.05
    play_action(rig, "Other")
    assert not amounts(baked).any()
    play_action(rig, "Sway")
    detail_keys(baked)[1].name = "Fold"
    select(rig)
    ops.export(engine="GODOT", directory=str(tmp_path), filename="hero")
    (table,) = json.loads((tmp_path / "hero.drivers.json").read_text())["garments"]
    assert table["detail_keys"] == ["Skirt_Detail_1", "Fold"]
    clips = Glb(tmp_path / "hero.glb").tree["animations"]
    assert [clip["name"] for clip in clips if any(c["target"]["path"] == "weights" for c in clip["channels"])] == [
        "Sway"
    ]

    ops.remove_bake()
    bpy.context.scene.frame_set(1)
    select(rig, garment)
    assert_as_it_was(before)


def test_with_positive_amounts_each_key_has_an_opposite_and_plays_the_same(tmp_path):
    rig, _ = character()
    garment, report = skirt(rig, top=1.1), settings().bake.report
    signed, shading_deg = played(bake(garment, rig, bones=2, detail_keys=2)), report.shading_deg
    baked = bake(garment, rig, bones=2, detail_keys=2, positive_amounts=True)
    names = ["Skirt_Detail_1", "Skirt_Detail_2"]
    assert [key.name for key in detail_keys(baked)] == [*names, *(f"{name}_Negative" for name in names)]
    assert all(curve.driver.is_simple_expression for curve in baked.data.shape_keys.animation_data.drivers)
    assert gaps_mm(signed, played(baked)).max() < 0.01
    assert report.shading_deg == pytest.approx(shading_deg, abs=0.01)

    for name, operator in (("Driven", ops.key_new_actions), ("Added", ops.add_clip)):
        act(rig, name, ["Hips", "Spine"], phase=0.3)
        operator()
        assert amounts(baked).min() == 0
        assert amounts(baked)[:, 2:].max() > 0.1
    select(rig)
    ops.export(engine="GODOT", directory=str(tmp_path), filename="hero")
    assert json.loads((tmp_path / "hero.drivers.json").read_text())["garments"][0]["detail_keys"] == names
    file = Glb(tmp_path / "hero.glb")
    for clip in file.tree["animations"]:
        (sampler,) = (clip["samplers"][c["sampler"]] for c in clip["channels"] if c["target"]["path"] == "weights")
        assert file.floats(sampler["output"]).min() == 0
    offsets = normals_in_glb(tmp_path / "hero.glb", baked.name)[2]
    assert offsets[2:] == pytest.approx(-offsets[:2], abs=1e-5)
    refused(ops.bake, "Positive Amounts cannot go with a bake without Detail Keys", positive_amounts=True)


def test_engine_budgets_copy_reads_its_own_armature():
    baked = bake(ripple(), bones=4, detail_keys=2)
    expected = amounts(baked)
    select(baked)
    ops.budget(influences=2, engine="CUSTOM", remove_bones="004")
    copy = bpy.data.objects["Sheet_Baked_Budget2"]
    assert copy.find_armature() != baked.parent
    baked.parent.animation_data.action = None
    assert amounts(copy) == pytest.approx(expected)


def test_settings_that_contradict_them_are_both_named():
    baked = bake(ripple(), bones=2)
    refused(ops.bake, r"Detail keys cannot go with Roblox \(Engine: Roblox\)", detail_keys=2, engine="ROBLOX")
    settings().bake.start = baked
    refused(ops.bake, r"Detail keys cannot go with a start \(Start From\)", detail_keys=2)
