# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones: Max Gap, loops, fewer keys, vertex groups, targets and shape keys."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from judging import (
    assert_as_it_was,
    assert_reported,
    bake,
    curves,
    gaps_mm,
    ops,
    played,
    refused,
    settings,
    snapshot,
    targets,
    weights,
)
from scenes import character, key, mixamo, pinned_cloth, ripple, select, sheet, skirt


def key_count(baked):
    return sum(len(curve.keyframe_points) for curve in curves(baked.parent.animation_data.action))


def test_max_gap_finds_the_bones_or_says_that_the_cap_came_first():
    source, report = ripple(), settings().bake.report
    truth = played(source)
    counts = []
    for limit in (20, 1):
        baked = bake(source, max_gap_mm=limit)
        assert gaps_mm(truth, played(baked)).max() <= limit + 0.001
        counts.append(len(baked.parent.data.bones) - 1)
        assert counts[-1] in [step.bones for step in report.curve]
    assert counts[0] < counts[1]
    settings().bake.most_bones = 2
    assert len(bake(source, max_gap_mm=5).parent.data.bones) == 1 + 2
    assert "Max Gap was not met" in report.notes
    assert "--" not in report.notes


@pytest.mark.parametrize("on_rig", [False, True])
def test_a_loop_ends_on_its_first_key_and_reports_its_cost(on_rig):
    rig = character()[0] if on_rig else None
    source = skirt(rig) if rig else ripple()
    truth = played(source)
    baked = bake(source, rig, bones=6, loop=True, loop_frames=5)
    added = [c for c in curves(baked.parent.animation_data.action) if source.name in c.data_path]
    assert [c.evaluate(20) for c in added] == pytest.approx([c.evaluate(1) for c in added], abs=1e-5)
    report, gaps = settings().bake.report, gaps_mm(truth, played(baked))
    assert_reported(report, gaps)
    assert gaps[:14].max() - 0.01 <= report.rows["Unlooped"].worst_mm < report.worst_mm / 2


@pytest.mark.parametrize("spin", [0, 3])
def test_key_tolerance_drops_keys_and_blender_stays_within_it(spin):
    source = ripple()
    key(source, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, spin)})
    for curve in curves(source.animation_data.action):  # a steady turn, which the library needs few keys for
        curve.keyframe_points[0].interpolation = "LINEAR"
    full = bake(source, bones=6)
    before, keys = played(full), key_count(full)
    fewer = bake(source, bones=6, key_tolerance_mm=4)
    assert key_count(fewer) < 0.85 * keys
    assert gaps_mm(before, played(fewer)).max() <= 4
    assert f"of {2 * 6 * 20} keys" in settings().bake.report.summary


def test_key_tolerance_holds_in_strips_with_a_time_of_their_own():
    rig, _ = mixamo()
    garment = skirt(rig)
    before = played(bake(garment, rig, bones=4))
    assert 0.1 < gaps_mm(before, played(bake(garment, rig, bones=4, key_tolerance_mm=3))).max() <= 3


def test_a_cloths_pins_are_the_bakes_unless_they_are_cleared():
    source = pinned_cloth()
    key(source, "location", {1: (0, 0, 0), 20: (0.3, 0, 0.2)})
    truth = played(source)
    pinned = gaps_mm(truth, played(bake(source, bones=4)))[:, :9].max()
    assert settings().bake.pin_group == "Pin"
    assert pinned == pytest.approx(settings().bake.report.rows["Pinned"].worst_mm, abs=0.002)
    settings().bake.pin_group = ""
    assert pinned < 0.01 < gaps_mm(truth, played(bake(source, bones=4)))[:, :9].max()
    refused(ops.bake, '"Sheet" has no vertex group "Waist"', pin_group="Waist")


def test_important_vertices_are_followed_more_closely():
    source = ripple()
    truth = played(source)
    plain = gaps_mm(truth, played(bake(source, bones=4))).mean(axis=0)
    worst = np.argsort(plain)[-8:].tolist()
    source.vertex_groups.new(name="Seen").add(worst, 1, "REPLACE")
    favoured = gaps_mm(truth, played(bake(source, bones=4, importance_group="Seen", importance=100)))
    assert favoured[:, worst].mean() < 0.7 * plain[worst].mean()


def test_targets_are_skinned_to_the_same_bones_and_go_with_the_bake():
    source, coarse, thick = ripple(), sheet("Coarse", cuts=4), sheet("Thick", cuts=8)
    thick.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.004
    targets(source, coarse, thick)
    select(source)
    before, truth = snapshot(), played(source)
    for _ in range(2):  # the copies are in the collection too
        baked = bake(source, bones=12)
    copies = [bpy.data.objects[f"{name}_Baked"] for name in ("Coarse", "Thick")]
    assert [copy.find_armature() for copy in copies] == [baked.parent] * 2
    assert (len(copies[1].data.vertices), coarse.visible_get()) == (2 * 81, False)

    rest = np.array([vertex.co for vertex in source.data.vertices])
    same = [np.linalg.norm(rest - vertex.co, axis=1).argmin() for vertex in coarse.data.vertices]
    report = settings().bake.report
    assert report.rows.keys() == ["Coarse", "Thick"]
    assert gaps_mm(truth[:, same], played(copies[0])).max() == pytest.approx(report.rows["Coarse"].worst_mm, abs=0.01)
    assert report.rows["Thick"].worst_mm < 4  # its thickness
    ops.remove_bake()
    select(source)
    bpy.context.scene.frame_set(1)
    assert_as_it_was(before)
    coarse.location.z = 1
    refused(ops.bake, 'the target "Coarse" lies .* off the source')


def test_a_target_as_a_level_of_detail_has_fewer_bones_and_influences():
    source, near, far = ripple(), sheet("Near", cuts=6), sheet("Far", cuts=6)
    targets(near, far)
    far.bonewright_bones, far.bonewright_influences = 4, 2
    bake(source, bones=12)
    full, reduced = (weights(bpy.data.objects[f"{name}_Baked"]) for name in ("Near", "Far"))
    assert len(set().union(*reduced)) <= 4 < len(set().union(*full))
    assert max(map(len, reduced)) <= 2 < max(map(len, full))
    rows = settings().bake.report.rows
    moved = gaps_mm(played(bpy.data.objects["Near_Baked"]), played(bpy.data.objects["Far_Baked"])).max()
    assert moved == pytest.approx(rows["Far"].worst_mm, abs=rows["Near"].worst_mm)
    refused(ops.bake, '"Far" is to have 2 bones per vertex, and Bones per Vertex is 1', engine="RIGID")


def test_a_target_on_a_character_is_taken_as_it_was_modelled():
    rig, _ = character()
    garment, double = skirt(rig), skirt(rig, "Double")
    targets(double)
    baked = bake(garment, rig, bones=6)
    truth = played(garment)
    assert gaps_mm(truth, played(bpy.data.objects["Double_Baked"])).max() < 1.5 * gaps_mm(truth, played(baked)).max()


def face():
    item = sheet("Face", cuts=10)
    item.location, item.rotation_mode, item.rotation_quaternion = (0, 1, 2), "QUATERNION", Quaternion((1, 0, 0), 1)
    rest = np.array([vertex.co for vertex in item.data.vertices])
    item.shape_key_add(name="Basis")
    for name, centre in {"Smile": (0.3, 0, 0), 'Brow "up"': (-0.3, 0.3, 0), "Jaw": (0, -0.4, 0)}.items():
        bump = np.exp(-30 * np.sum((rest - centre) ** 2, axis=1, keepdims=True)) * (0, 0.02, 0.05)
        item.shape_key_add(name=name, from_mix=False).data.foreach_set("co", (rest + bump).ravel())
    for shape in item.data.shape_keys.key_blocks:
        shape.value = 0
    return item


def test_shape_keys_become_a_pose_each():
    source = face()
    shapes, truth = source.data.shape_keys.key_blocks, []
    for shown in shapes:
        shown.value = 1
        truth += [*played(source, [0])]
        shown.value = 0
    shapes["Jaw"].value = 0.7  # it is not part of the neutral
    settings().bake.loop = True  # which has no meaning here
    baked = bake(source, shapes=True, bones=9)
    action, report = baked.parent.animation_data.action, settings().bake.report
    assert action.name == "Face_Shapes"
    assert [(marker.name, marker.frame) for marker in action.pose_markers] == [
        (s.name, i) for i, s in enumerate(shapes)
    ][1:]
    gaps = gaps_mm(np.array(truth), played(baked, range(4)))
    assert gaps[0].max() < 0.001 < gaps.max() < 4
    assert report.summary == "9 bones on 3 shapes"
    assert 0 < report.rows["Mixes"].worst_mm < 8
    ops.measure()
    assert_reported(report, gaps)


def test_settings_that_contradict_each_other_are_both_named():
    source = ripple()
    bake(source, bones=2)
    refused(ops.bake, r"\(Shape Keys to Bones\) cannot go with a loop", shapes=True, loop=True)
    refused(ops.bake, '"Sheet" has no shape keys', shapes=True)
    refused(ops.bake, "Max Gap cannot go with Keep Skeleton", keep_skeleton=True, max_gap_mm=5)
    refused(ops.bake, r"\(Max Gap\) cannot go with as large a key tolerance", max_gap_mm=2, key_tolerance_mm=2)
    refused(ops.bake, r"\(Keep\) needs a start \(Start From\)", keep="BONES")
