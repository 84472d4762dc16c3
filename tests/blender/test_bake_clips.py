# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones: several clips on one skin, and starting from given bones and weights."""

import bpy
import numpy as np
import pytest

from judging import (
    assert_as_it_was,
    assert_reported,
    bake,
    curves,
    gaps_mm,
    ops,
    part,
    play_action,
    played,
    refused,
    settings,
    snapshot,
    steps_of,
    weights,
)
from scenes import act, character, mixamo, rigify, ripple, select, skin, skirt, tube


def list_clip(**fields):
    ops.list_clip()
    for name, value in fields.items():
        setattr(settings().bake.clips[-1], name, value)


def across(name="Across"):
    item = ripple(name)
    item.modifiers[0].use_x = False
    return item


def keys(action, prefix=""):
    return {
        (c.data_path, c.array_index): [tuple(point.co) for point in c.keyframe_points]
        for c in curves(action)
        if prefix in c.data_path
    }


def test_several_sources_are_clips_of_one_skin():
    first, second = ripple(), across()
    truth = np.concatenate([played(first), played(second, range(3, 13))])
    select(first)
    bpy.context.scene.frame_set(1)
    before = snapshot()
    list_clip(source=second, name="Across", frame_start=3, frame_end=12)
    for _ in range(2):  # the second takes the first one's names
        baked = bake(first, bones=10)
    assert sorted(bpy.data.actions.keys()) == ["Sheet_Across", "Sheet_Bake"]
    ours = [played(baked)]
    play_action(baked.parent, "Sheet_Across")
    gaps = gaps_mm(truth, np.concatenate([*ours, played(baked, range(3, 13))]))
    report = settings().bake.report
    assert gaps.max() < 15
    for measure in (lambda: None, ops.measure):
        measure()
        assert_reported(report, gaps)
        assert report.rows["Sheet_Across"].worst_mm == pytest.approx(gaps[20:].max(), abs=0.002)
    ops.remove_bake()
    select(first)
    bpy.context.scene.frame_set(1)
    assert_as_it_was(before)

    list_clip(name="Across")
    refused(ops.bake, 'Two clips are named "Across"')
    ops.unlist_clip(index=1)
    second.data.vertices.add(1)
    second.data.update()
    refused(ops.bake, '"Across" has 82 vertices and "Sheet" has 81')


def cloth_on(rig):
    garment = skin(tube("Skirt", (0, 0, 1.2), (0, 0, 0.8), (0.16, 0.25), rings=5, around=8), rig, ["Chest"])
    garment.vertex_groups.new(name="Pin").add(range(8), 1, "REPLACE")
    garment.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Pin"
    return garment


def test_one_cloth_is_simulated_under_each_listed_action():
    rig, _ = character()
    lean = act(rig, "Lean", amount=0.3, phase=1)
    act(rig, "Nod", amount=0.2)
    garment = cloth_on(rig)
    list_clip(action=lean)
    baked = bake(garment, rig, bones=8)
    report = settings().bake.report
    assert report.rows.keys() == ["Timeline", "Lean", "Pinned"]
    assert rig.animation_data.action.name == "Nod"
    assert {len(points) for points in keys(bpy.data.actions["Sway"], "Skirt").values()} == {20}  # driven
    for name, row in (("Lean", "Lean"), ("Nod", "Timeline")):
        play_action(rig, name)
        garment.modifiers["Cloth"].settings.quality += 0  # an edit empties its cache
        assert gaps_mm(played(garment), played(baked)).max() == pytest.approx(report.rows[row].worst_mm, abs=0.01)
    assert report.rows["Pinned"].worst_mm < 0.01

    settings().bake.clips[0].action = rig.animation_data.action
    refused(ops.bake, '"Nod" plays on the timeline')
    settings().bake.clips[0].action = None
    refused(ops.bake, "has no Action")


def test_a_clip_is_added_to_a_bake_of_its_own_without_changing_it():
    first, second = ripple(), ripple("Later")
    second.modifiers[0].time_offset = 4
    baked = bake(first, bones=10)
    rig, skin_before, keys_before = baked.parent, weights(baked), keys(bpy.data.actions["Sheet_Bake"])
    settings().bake.source = second
    ops.add_clip(frame_end=15)
    assert (weights(baked), keys(bpy.data.actions["Sheet_Bake"])) == (skin_before, keys_before)
    assert rig.animation_data.action.name == "Later_Clip"
    gaps = gaps_mm(played(second, range(1, 16)), played(baked, range(1, 16)))
    assert_reported(settings().bake.report, gaps)
    assert gaps.max() < 15
    ops.measure()
    assert settings().bake.report.rows.keys() == ["Sheet_Bake", "Later_Clip"]
    ops.remove_bake()
    assert not bpy.data.actions


def test_a_clip_is_added_to_a_characters_action_and_a_cancel_gives_its_keys_back():
    rig, _ = character()
    lean = act(rig, "Lean", phase=1)
    play_action(rig, "Sway")
    garment = skirt(rig)
    baked = bake(garment, rig, bones=8)
    skin_before, first_gap = weights(baked), settings().bake.report.worst_mm
    play_action(rig, "Lean")
    before, lean_before, body_keys = snapshot(), keys(lean), keys(lean, "Chest")
    run = part("ui.job").RunningJob("Add", steps_of("add_clip"))
    while run.progress.stage != "Measuring":
        run.step()
    assert keys(lean) != lean_before
    run.cancel()
    assert keys(lean) == lean_before
    assert_as_it_was(before)

    ops.add_clip()
    assert (weights(baked), keys(lean, "Chest")) == (skin_before, body_keys)
    assert gaps_mm(played(garment), played(baked)).max() < 1.5 * first_gap
    ops.measure()
    assert settings().bake.report.rows["Sway"].worst_mm == pytest.approx(first_gap, abs=0.002)


def test_a_record_of_version_1_is_measured_extended_and_removed():
    source = ripple()
    select(source)
    before = snapshot()
    rig = bake(source, bones=4).parent
    worst, (record,) = settings().bake.report.worst_mm, rig["bonewright_bakes"].values()
    for field in ("tool", "clips", "targets", "made", "more_sources", "joined"):
        del record[field]
    record.update({"version": 1, "first": 1, "last": 20})
    ops.measure()
    assert settings().bake.report.worst_mm == pytest.approx(worst)
    ops.add_clip(clip_name="Again")
    assert record["version"] == 4
    ops.measure()
    assert settings().bake.report.rows["Sheet_Bake"].worst_mm == pytest.approx(worst)
    record["version"] = 5
    refused(ops.remove_bake, "newer Bonewright")
    record["version"] = 4
    ops.remove_bake()
    select(source)
    assert_as_it_was(before)


def smoothed_body(make=character):
    """The start, and a source that its skin does not quite play."""
    rig, body = make()
    select(body)
    bpy.ops.object.duplicate()
    source = bpy.context.object
    source.name = "Source"
    source.modifiers[0].use_deform_preserve_volume = True
    source.modifiers.new("Wave", "WAVE").height = 0.01
    settings().bake.start = body
    return rig, body, source


def bone_paths(rig, name):
    found = []
    for frame in range(1, 21):
        bpy.context.scene.frame_set(frame)
        found.append(np.array(rig.matrix_world @ rig.pose.bones[name].matrix))
    return np.array(found)


def same_weights(a, b):
    return [x == pytest.approx(y, abs=1e-4) for x, y in zip(weights(a), weights(b), strict=True)]


def rms(a, b):
    return np.sqrt(np.mean(gaps_mm(a, b) ** 2))


@pytest.mark.parametrize("from_mesh", [True, False])
def test_keeping_the_bones_gives_weights_on_the_given_armature(from_mesh):
    rig, body, source = smoothed_body()
    settings().bake.start = body if from_mesh else rig
    select(source)
    before, truth = snapshot(), played(source)
    bpy.context.scene.frame_set(1)
    baked = bake(source, keep="BONES")
    assert baked.find_armature() == rig
    assert snapshot()["actions"] == before["actions"]
    assert rms(truth, played(baked)) < rms(truth, played(body))
    assert settings().bake.report.summary == "New weights on 20 frames"
    ops.remove_bake()
    select(source)
    bpy.context.scene.frame_set(1)
    assert_as_it_was(before)


def test_a_rigify_start_gives_a_plain_armature_that_takes_further_clips():
    rig, body, source = smoothed_body(rigify)
    truth = played(source)
    baked = bake(source, keep="WEIGHTS")
    assert set(baked.parent.data.bones.keys()) == {"root", *(bone.name for bone in rig.data.bones if bone.use_deform)}
    first = rms(truth, played(baked))
    assert first < rms(truth, played(body))
    ops.add_clip()
    assert rms(truth, played(baked)) < 1.1 * first


@pytest.mark.parametrize("make", [character, mixamo])
def test_keeping_the_weights_gives_motion_on_a_new_armature(make):
    rig, body, source = smoothed_body(make)
    rig.data.collections.new("Fixed").assign(rig.data.bones["Spine"])
    actions, truth = snapshot()["actions"], played(source)
    baked = bake(source, keep="WEIGHTS", locked_bones="Fixed")
    twin = baked.find_armature()
    assert (twin.name, twin.data.bones.keys()) == ("Source_Bones", rig.data.bones.keys())
    assert all(same_weights(baked, body))
    assert snapshot()["actions"].items() > actions.items()
    assert bone_paths(twin, "Spine") == pytest.approx(bone_paths(rig, "Spine"), abs=1e-4)
    assert_reported(settings().bake.report, gaps_mm(truth, played(baked)))
    assert rms(truth, played(baked)) < 0.95 * rms(truth, played(body))


def test_refining_both_leaves_locked_vertices_and_can_add_bones():
    _, body, source = smoothed_body()
    body.vertex_groups.new(name="Done").add(range(200, 260), 1, "REPLACE")
    truth = played(source)
    baked = bake(source, locked_group="Done", new_bones=2)
    assert len(baked.parent.data.bones) == 5 + 2
    kept = same_weights(baked, body)
    assert all(kept[200:260])
    assert not any(kept[260:300])
    assert rms(truth, played(baked)) < 0.7 * rms(truth, played(body))


@pytest.mark.parametrize("on_rig", [False, True])
def test_a_bake_whose_weights_were_painted_is_the_start_of_the_next(on_rig):
    rig = character()[0] if on_rig else None
    source = skirt(rig) if rig else ripple()
    baked = bake(source, rig, bones=5)
    names, truth = sorted(baked.parent.data.bones.keys()), played(source)
    baked.vertex_groups[f"{source.name}_001"].add(range(len(baked.data.vertices) - 30), 0.2, "ADD")
    select(baked)
    bpy.ops.object.vertex_group_normalize_all(group_select_mode="BONE_DEFORM", lock_active=False)
    painted, spoilt = weights(baked), rms(truth, played(baked))
    settings().bake.start = baked
    again = bake(source, rig, keep="WEIGHTS")
    assert sorted(again.parent.data.bones.keys()) == names
    assert weights(again) == [pytest.approx(row, abs=1e-4) for row in painted]
    assert rms(truth, played(again)) < 0.95 * spoilt


def test_a_start_that_does_not_fit_is_refused():
    rig, body, source = smoothed_body()
    select(source)
    ops.use_selected()
    refused(ops.bake, r"\(Keep: Weights\) cannot go with new bones \(Bones\)", keep="WEIGHTS", bones=3)
    refused(ops.bake, '"Rig" has no bone collection "Legs"', locked_bones="Legs")
    settings().bake.rig = rig
    refused(ops.bake, "no bone is free to move", keep="WEIGHTS")
    settings().bake.start = rig
    refused(ops.bake, '"Rig" has no weights to keep', keep="WEIGHTS")
    settings().bake.start = skirt(rig)
    refused(ops.bake, '"Skirt" has 200 vertices and "Source" has 480')
    body.modifiers.clear()
    settings().bake.start = body
    refused(ops.bake, '"Body" has no Armature modifier')
