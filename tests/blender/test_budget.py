# SPDX-License-Identifier: GPL-3.0-or-later
"""Engine Budget."""

import bpy
import numpy as np
import pytest

from judging import (
    assert_as_it_was,
    assert_reported,
    gaps_mm,
    limit_total,
    ops,
    play_action,
    played,
    refused,
    settings,
    snapshot,
    tick_actions,
    weights,
    worst_and_typical,
)
from scenes import act, chain, character, imported, key, mirrored, mixamo, rigify, select, skin, tube, uneven


def fit(mesh, influences=2, **options):
    select(mesh)
    assert ops.budget(influences=influences, **options) == {"FINISHED"}
    return bpy.data.objects[f"{mesh.name}_Budget{influences}"]


@pytest.mark.parametrize("make", [character, mixamo, rigify, mirrored, uneven])
def test_a_fitted_copy_is_measured_beside_limit_total(make):
    rig, body = make()
    tick_actions(body)
    before, original = snapshot(), weights(body)
    copy = fit(body)
    assert {name: state for name, state in snapshot()["objects"].items() if name != copy.name} == before["objects"]
    assert weights(body) == original
    assert max(map(len, weights(copy))) == 2 < max(map(len, original))
    assert all(rig.data.bones[name].use_deform for row in weights(copy) for name in row)

    report, truth = settings().budget.report, played(body)
    ours, theirs = (gaps_mm(truth, played(item)) for item in (copy, limit_total(body)))
    assert_reported(report, ours)
    assert (report.baseline_worst_mm, report.baseline_typical_mm) == pytest.approx(worst_and_typical(theirs), abs=0.002)
    assert report.worst_mm <= report.baseline_worst_mm + 0.001
    assert ours.mean() < theirs.mean()


@pytest.mark.parametrize("make", [character, mixamo])  # the second plays strips, so the timeline is a clip too
def test_for_roblox_the_roots_weights_go_to_a_child_in_a_copy_of_the_armature(make):
    rig, body = make()
    tick_actions(body)
    (root,) = (bone.name for bone in rig.data.bones if bone.parent is None)
    assert any(root in row for row in weights(body))
    copy = fit(body, 4, engine="ROBLOX")
    twin = copy.find_armature()
    (added,) = (bone for bone in twin.data.bones if bone.name not in rig.data.bones)
    assert added.parent.name == root
    assert not any(root in row for row in weights(copy))
    assert_reported(settings().budget.report, gaps_mm(played(body), played(copy)))
    assert settings().budget.report.worst_mm <= settings().budget.report.baseline_worst_mm + 0.001


def test_all_actions_are_used_or_those_ticked():
    rig, body = character()
    act(rig, "Lean", phase=1)
    act(chain("Other", names=("Tail", "Tip")), "Wag")
    fit(body)
    assert "40 frames" in settings().budget.report.summary
    tick_actions(body, "Sway")
    assert [item.name for item in settings().actions] == ["Lean", "Sway"]
    fit(body, 1)
    assert "20 frames" in settings().budget.report.summary
    assert settings().budget.report.worst_clip == "Sway"
    assert rig.animation_data.action.name == "Lean"
    ops.tick_all(items="ACTIONS", use=False)
    refused(ops.budget, "No action .* is ticked")


def test_removed_bones_stop_deforming_in_a_copy_of_the_armature():
    rig, body = character()
    act(rig, "Lean", phase=1)
    copy = fit(body, 4, remove_bones="TWIST, nothing")
    twin = copy.find_armature()
    assert (twin.name, copy.parent, twin.animation_data.action) == ("Rig_Budget4", twin, rig.animation_data.action)
    assert [bone.name for bone in twin.data.bones if not bone.use_deform] == ["Spine_twist"]
    assert rig.data.bones["Spine_twist"].use_deform
    assert "Spine_twist" not in copy.vertex_groups
    report = settings().budget.report
    assert 'No bone has "nothing"' in report.notes
    assert gaps_mm(played(body), played(copy)).max() - 0.001 <= report.worst_mm < report.baseline_worst_mm


def test_rigifys_relatives_are_found_through_the_bones_between():
    _, body = rigify()
    copy = fit(body, 4, remove_bones="thigh,shin")
    assert set(weights(copy)[0]) == {"DEF-spine"}


def test_bones_that_leave_vertices_with_no_relative_are_named():
    _, body = character()
    select(body)
    refused(ops.budget, "no kept parent or child .* Hips", remove_bones="Hips,Spine,Chest,Neck")


def test_preserve_volume_and_animated_shape_keys_are_taken_as_they_are():
    _, body = character()
    body.modifiers[0].use_deform_preserve_volume = True
    body.shape_key_add()
    breath = body.shape_key_add(name="Breath")
    for point in breath.data:
        point.co.xy *= 1.5
    key(breath, "value", {1: 0, 10: 1, 20: 0.3})
    copy = fit(body)
    report = settings().budget.report
    assert_reported(report, gaps_mm(played(body), played(copy)))
    assert copy.data.shape_keys.key_blocks["Breath"].value == pytest.approx(0.3)
    assert gaps_mm(played(body), played(copy)).mean() < gaps_mm(played(body), played(limit_total(body))).mean()
    assert not copy.modifiers[0].use_deform_preserve_volume


@pytest.mark.parametrize("target", ["DELTA_MUSH", "DUAL_QUATERNION"])
def test_the_target_can_be_a_better_deformation(target):
    _, body = character()
    copy = fit(body, 4, deformer=target, **({"smoothing": 8} if target == "DELTA_MUSH" else {}))
    assert not body.modifiers[0].use_deform_preserve_volume
    plain = played(body)
    if target == "DELTA_MUSH":
        body.modifiers.new("Smooth", "CORRECTIVE_SMOOTH").iterations = 8
    else:
        body.modifiers[0].use_deform_preserve_volume = True
    report, truth = settings().budget.report, played(body)
    ours, theirs = gaps_mm(truth, played(copy)), gaps_mm(truth, plain)
    assert (report.worst_mm, report.baseline_worst_mm) == pytest.approx((ours.max(), theirs.max()), abs=0.05)
    assert ours.mean() < 0.99 * theirs.mean()
    refused(ops.budget, r"Smoothing needs Delta Mush as the deformer \(Target\)", smoothing=3)


@pytest.mark.parametrize("make", [character, mixamo])
def test_helper_bones_are_keyed_in_every_action_and_can_be_removed(make):
    rig, body = make()
    act(rig, "Unseen", phase=2)
    tick_actions(body, "Sway")
    before = snapshot()
    plain = fit(body, 3, remove_bones="twist")
    helped = fit(body, 2, remove_bones="twist", helper_bones=3)
    twin = helped.find_armature()
    assert sorted(set(twin.data.bones.keys()) - set(rig.data.bones.keys())) == [f"Helper_00{n}" for n in (1, 2, 3)]
    assert max(map(len, weights(helped))) == 2
    for name in ("Sway", "Unseen"):
        for armature in (rig, twin, plain.find_armature()):
            play_action(armature, name)
        truth = played(body)
        assert gaps_mm(truth, played(helped)).mean() < gaps_mm(truth, played(plain)).mean() / 2

    shown = played(helped)
    second = fit(body, 1, helper_bones=4)
    ops.list_actions()
    assert "Sway" in settings().actions  # though most of its curves are now of helpers
    refused(ops.remove_budget, "several fits")
    select(second)
    ops.remove_budget()
    assert np.array_equal(played(helped), shown)
    for copy in (helped, plain):
        select(copy)
        ops.remove_budget()
    select(body)
    bpy.context.scene.frame_set(1)
    assert_as_it_was(before)


@pytest.mark.parametrize("by", ["meshes", "armature"])
def test_several_meshes_are_fitted_onto_one_armature_and_removed_together(by):
    rig, body = character()
    collar = skin(tube("Collar", (0, 0, 1), (0, 0, 1.4), (0.15, 0.15), rings=10), rig)
    skin(tube("Belt", (0, 0, 0.5), (0, 0, 0.6), (0.15, 0.15), rings=3), rig).hide_set(by == "armature")
    select(*((collar, body) if by == "meshes" else (rig,)))
    before = snapshot()
    ops.budget(influences=2, helper_bones=2)
    assert snapshot()["objects"].keys() - before["objects"] == {"Body_Budget2", "Collar_Budget2", "Rig_Budget2"}
    copies = [bpy.data.objects[f"{mesh.name}_Budget2"] for mesh in (body, collar)]
    assert [(copy.find_armature().name, max(map(len, weights(copy)))) for copy in copies] == [("Rig_Budget2", 2)] * 2
    truth, ours = (np.hstack([played(mesh) for mesh in pair]) for pair in ((body, collar), copies))
    assert_reported(settings().budget.report, gaps_mm(truth, ours))
    assert settings().budget.report.typical_mm < settings().budget.report.baseline_typical_mm
    ops.remove_budget()
    bpy.context.scene.frame_set(1)
    assert_as_it_was(before)
    collar.modifiers[0].use_deform_preserve_volume = True
    refused(ops.budget, 'only "Collar" use Preserve Volume')


def test_helper_bones_need_an_action_on_the_armature():
    rig, body = character()
    bpy.data.actions.remove(rig.animation_data.action)
    select(body)
    refused(ops.budget, '"Rig" has no action to key helper bones in', helper_bones=2)


def test_a_mirror_above_the_armature_is_applied_in_the_copy():
    rig = chain()
    half = tube("Half", (0.15, 0, 0), (0.15, 0, 1.5), (0.1, 0.1))
    half.modifiers.new("Mirror", "MIRROR")
    half.shape_key_add()
    half.shape_key_add(name="Dent").data[100].co.y += 0.3
    key(half.data.shape_keys.key_blocks["Dent"], "value", {1: 0, 20: 1})
    act(rig, "Sway")
    copy = fit(skin(half, rig), 4)
    assert len(copy.data.vertices) == 2 * len(half.data.vertices)
    assert gaps_mm(played(half), played(copy)).max() < 0.01
    assert "already fits" in settings().budget.report.notes


def test_vertices_with_no_bone_stay_so():
    _, body = character()
    for group in body.vertex_groups:
        group.remove(range(12))
    copy = fit(body)
    assert [bool(row) for row in weights(copy)] == [index >= 12 for index in range(len(body.data.vertices))]


@pytest.mark.parametrize("kind", ["VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "DATA_TRANSFER"])
def test_a_modifier_that_changes_weights_is_refused(kind):
    _, body = character()
    body.modifiers.new("Early", kind)
    body.modifiers.move(1, 0)
    select(body)
    refused(ops.budget, '"Body" has the modifier "Early" before its Armature: apply')


def test_other_unfit_meshes_are_refused():
    rig, body = character()
    select(body)
    settings().memory_limit = 0.001
    rig.animation_data.action.use_frame_range, rig.animation_data.action.frame_end = True, 500
    refused(ops.budget, r'"Body" would need [\d.]+ GB')
    settings().memory_limit = 3
    bpy.data.actions.remove(rig.animation_data.action)
    for bone in rig.pose.bones:
        bone.rotation_euler = (0, 0, 0)
    refused(ops.budget, 'No bone of "Rig" moves: give it an action')
    body.modifiers.new("Second", "ARMATURE").object = rig
    refused(ops.budget, '"Body" has several Armature modifiers')
    body.modifiers.clear()
    refused(ops.budget, '"Body" has no Armature modifier')


@pytest.mark.shared
def test_cesium_man_at_two_bones_per_vertex():
    _, (body,) = imported("CesiumMan.glb")
    fit(body)
    report = settings().budget.report
    assert np.allclose((report.baseline_worst_mm, report.baseline_typical_mm), (49.9, 5.6), rtol=0.02)
    assert report.worst_mm < 35
    assert report.typical_mm < 4.2
