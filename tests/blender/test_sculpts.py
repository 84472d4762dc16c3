# SPDX-License-Identifier: GPL-3.0-or-later
"""Correctives whose target is poses that the artist has sculpted."""

import itertools
import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from judging import (
    assert_as_it_was,
    delete,
    keys_of,
    ops,
    positions,
    refused,
    reopen,
    saved_page,
    settings,
    snapshot,
    steps_of,
)
from scenes import add_object, arm, character, duplicate, rigify, sculpt_bulge, select, skin, tube


def bend(rig, degrees, bone="Lower"):
    rig.pose.bones[bone].rotation_euler.x = math.radians(degrees)
    bpy.context.view_layer.update()


def sculpted(rig, mesh, height=0.6):
    """Adds a sculpt with a bulge. Returns its copy, and the shape that the mesh should have in this pose."""
    select(rig)
    shown = positions(mesh)
    assert ops.add_sculpt() == {"FINISHED"}
    copy = bpy.context.object
    before = positions(copy)
    assert np.ptp(before - shown, axis=0).max() < 1e-5  # it has the same shape, beside the character
    assert before[:, 0].min() > shown[:, 0].max()
    sculpt_bulge(copy, mesh, height)
    assert apart_mm(positions(copy), before) > 5
    return copy, shown + positions(copy) - before


def apart_mm(a, b):
    return 1000 * np.linalg.norm(a - b, axis=-1).max(axis=-1)


def elbow():
    rig, mesh = arm()
    bend(rig, 80)
    return rig, mesh, *sculpted(rig, mesh)


@pytest.mark.parametrize(
    ("world", "engine"), [(None, "CUSTOM"), (Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4), "UNITY")]
)
def test_a_bulge_on_a_bent_elbow_is_met_at_its_pose_fades_smoothly_and_leaves_the_rest_pose_alone(world, engine):
    rig, mesh = arm(world)

    def swept():
        return np.array([bend(rig, degrees) or positions(mesh) for degrees in range(-20, 101, 2)])

    plain = swept()
    bend(rig, 80)
    _, wanted = sculpted(rig, mesh)
    bend(rig, 10)
    assert ops.build_correctives(engine=engine) == {"FINISHED"}
    assert rig.pose.bones["Lower"].rotation_euler.x == pytest.approx(math.radians(10))
    corrected, rest, pose = swept(), 10, 50
    assert apart_mm(corrected[pose], wanted) < 1
    assert settings().correctives.report.worst_mm == pytest.approx(apart_mm(corrected[pose], wanted), abs=0.01)
    bulge = apart_mm(corrected, plain)
    assert bulge[: rest + 1].max() < 0.001
    assert (np.diff(bulge[rest : pose + 1]) > -0.001).all()
    assert 0.25 < bulge[(rest + pose) // 2] / bulge[pose] < 0.75
    assert apart_mm(np.diff(corrected - plain, axis=0), 0).max() < 0.06 * bulge[pose]


def test_a_further_sculpt_starts_from_the_keys_and_each_is_met_measured_and_shown(tmp_path):
    rig, mesh, _, first = elbow()
    ops.build_correctives()
    bend(rig, 40)
    second_copy, second = sculpted(rig, mesh, height=0.55)
    ops.build_correctives()
    for name, wanted in (("Arm_Sculpt1", first), ("Arm_Sculpt2", second)):
        ops.go_to_sculpt(sculpt=name)
        assert apart_mm(positions(mesh), wanted) < 1
    report = settings().correctives.report
    assert report.rows.keys() == ["Arm_Sculpt1", "Arm_Sculpt2"]
    assert "miss" not in report.notes

    second_copy.data.vertices[5].co.y += 0.03  # at the shoulder, which no key moves
    bend(rig, 0)
    ops.measure_correctives()
    assert report.rows["Arm_Sculpt2"].worst_mm == pytest.approx(30, abs=0.1)
    assert 'The keys miss "Arm_Sculpt2"' in report.notes
    page = saved_page("CORRECTIVES", tmp_path / "page.html")
    assert (page["target"], [clip["name"] for clip in page["clips"]]) == ("sculpts", report.rows.keys())
    ops.heat_map(tool="CORRECTIVES")
    ops.jump_to_worst(tool="CORRECTIVES")
    assert np.array(bpy.context.scene.cursor.location) == pytest.approx(second[5], abs=1e-3)
    assert rig.pose.bones["Lower"].rotation_euler.x == pytest.approx(math.radians(40))


def test_a_sculpt_outlasts_saving_renaming_and_moving_and_is_not_exported(tmp_path):
    rig, mesh, copy, wanted = elbow()
    bend(rig, 0)
    rig.name, mesh.name, copy.name, rig.data.bones["Lower"].name = "Hero", "Skin", "Elbow", "Forearm"
    rig.location.y, copy.location.z, copy.rotation_euler.z = 2, 5, 1
    copy.modifiers.new("Finer", "SUBSURF")
    objects = reopen(tmp_path)
    ops.build_correctives()
    assert settings().correctives.report.rows.keys() == ["Elbow"]
    ops.go_to_sculpt()
    assert apart_mm(positions(objects["Skin"]) - (0, 2, 0), wanted) < 1
    ops.export(engine="GODOT", directory=str(tmp_path))
    assert [measured.mesh.name for measured in settings().export.report.meshes] == ["Skin"]


def test_a_pose_without_keyframes_is_kept_on_an_animated_rig():
    rig, body = character()
    bpy.context.scene.frame_set(3)
    bend(rig, 70, "Spine_twist")
    _, wanted = sculpted(rig, body)
    bpy.context.scene.frame_set(15)
    ops.build_correctives()
    assert bpy.context.scene.frame_current == 15
    ops.go_to_sculpt()
    assert apart_mm(positions(body), wanted) < 1
    bend(rig, 30, "Neck")
    shown = positions(body)
    ops.add_sculpt()
    assert apart_mm(positions(body), shown) < 0.001
    assert np.ptp(positions(bpy.context.object) - shown, axis=0).max() < 1e-5


def test_a_pose_is_stored_with_the_ik_target_and_the_switch_that_make_it():
    rig, mesh = arm()
    goal, ik = add_object("Goal", None), rig.pose.bones["Lower"].constraints.new("IK")
    goal.location, ik.target, ik.chain_count, rig.pose.bones["Lower"]["IK"] = (0, 0.3, 0.6), goal, 1, 1.0
    driver = ik.driver_add("influence").driver
    driver.type, switch = "SUM", driver.variables.new().targets[0]
    switch.id, switch.data_path = rig, 'pose.bones["Lower"]["IK"]'
    _, wanted = sculpted(rig, mesh)
    goal.location, rig.pose.bones["Lower"]["IK"] = (0.3, 0, 0.9), 0.0
    rig.update_tag()
    ops.build_correctives()
    assert (goal.location.x, rig.pose.bones["Lower"]["IK"]) == (pytest.approx(0.3), 0)
    ops.go_to_sculpt()
    assert apart_mm(positions(mesh), wanted) < 1
    ik.mute = True
    refused(ops.build_correctives, 'no longer takes the pose of "Arm_Sculpt1" at "Lower"')


def test_a_knee_is_sculpted_on_a_rigify_rig_with_bendy_bones():
    rig, body = rigify(bendy=True)
    bpy.context.scene.frame_set(5)
    bend(rig, 80, "shin_fk.L")
    select(rig)
    ops.add_sculpt()
    copy, shown = bpy.context.object, positions(body)
    knee = np.array([abs(vertex.co.z - 0.54) < 0.08 for vertex in body.data.vertices])
    for vertex in np.flatnonzero(knee).tolist():
        copy.data.vertices[vertex].co.x += 0.015
    bpy.context.scene.frame_set(20)
    ops.build_correctives()
    ops.go_to_sculpt()
    assert apart_mm(positions(body), shown + np.outer(knee, (0.015, 0, 0))) < 1


def test_several_meshes_share_a_sculpt_and_removing_it_leaves_nothing():
    rig, mesh = arm()
    sleeve = skin(tube("Sleeve", (0, 0, 0.4), (0, 0, 0.8), (0.07, 0.07), rings=12), rig)
    select(rig)
    refused(ops.add_sculpt, "pose it first")
    bend(rig, 80)
    before = snapshot()
    select(sleeve)
    ops.add_sculpt()
    sculpt_bulge(bpy.context.object, sleeve)
    select(rig)
    ops.add_sculpt()
    refused(ops.add_sculpt, '"Sleeve_Sculpt1" has this pose already')
    ops.build_correctives()
    assert keys_of(sleeve)
    assert mesh.data.shape_keys is None
    sculpt_bulge(bpy.data.objects["Arm_Sculpt1"], mesh)
    ops.build_correctives()
    assert keys_of(mesh)
    delete(bpy.data.objects["Arm_Sculpt1"])
    select(bpy.data.objects["Sleeve_Sculpt1"])
    ops.build_correctives()
    assert "has been deleted, so its mesh is not sculpted" in settings().correctives.report.notes
    ops.remove_correctives()
    ops.remove_sculpt()
    assert_as_it_was(before)


def test_a_sculpt_is_added_to_a_skin_whose_weights_have_changed():
    rig, mesh, _, wanted = elbow()
    bulge = wanted - positions(mesh)
    mesh.vertex_groups["Lower"].add(range(22 * 12, 24 * 12), 0.3, "ADD")
    repainted = positions(mesh)
    select(rig)
    ops.build_correctives()
    assert apart_mm(positions(mesh), repainted + bulge) < 1
    assert 'The skin has changed since it was copied for "Arm_Sculpt1"' in settings().correctives.report.notes


@pytest.mark.parametrize("target", ["SCULPTS", "OBJECT"])
def test_a_cancel_in_any_stage_leaves_the_scene_as_it_was(target):
    rig, body = character()
    bpy.context.scene.frame_set(8)
    sculpted(rig, body)
    ops.build_correctives()
    if target == "OBJECT":
        values, film = settings().correctives, duplicate(body, "Film")
        film.shape_key_clear()
        film.modifiers.new("Smooth", "CORRECTIVE_SMOOTH")
        film.modifiers.new("Finer", "SUBSURF")
        values.target, values.target_object, values.every = target, film, 5
    bpy.context.scene.frame_set(15)
    before, shown = snapshot(), positions(body)
    for stages in itertools.count(1):
        steps = steps_of("build_correctives")
        if len(list(itertools.islice(itertools.groupby(steps, lambda progress: progress.stage), stages))) < stages:
            break
        steps.close()
        assert_as_it_was(before)
        assert apart_mm(positions(body), shown) < 0.001
    assert stages > 6


def edit(item, change):
    mesh = bmesh.new()
    mesh.from_mesh(item.data)
    change(mesh)
    mesh.to_mesh(item.data)


def add_vertex(mesh):
    mesh.verts.new()


def reverse_some_vertices(mesh):
    for vertex in mesh.verts[:5]:
        vertex.index = 4 - vertex.index
    mesh.verts.sort()


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda _, copy: delete(copy), '"Arm_Sculpt1" has been deleted'),
        (lambda _, copy: bpy.data.objects.remove(copy), '"Arm_Sculpt1" has been deleted'),
        (lambda _, copy: edit(copy, add_vertex), "has 445 vertices, but .* without Dyntopo"),
        (lambda mesh, _: edit(mesh, add_vertex), "had 444 vertices"),
        (lambda _, copy: edit(copy, reverse_some_vertices), "no longer have the same edges"),
        (lambda _, copy: copy.data.transform(copy.matrix_world), "as when its transform is applied"),
        (lambda mesh, _: mesh.data.transform(Matrix.Rotation(1, 4, "X")), "no longer where it was"),
        (lambda _, copy: setattr(copy, "hide_viewport", True), "is disabled in viewports"),
    ],
)
def test_a_sculpt_that_no_longer_fits_is_refused_and_can_be_removed(harm, words):
    rig, mesh, copy, _ = elbow()
    harm(mesh, copy)
    select(rig)
    refused(ops.build_correctives, words)
    ops.remove_sculpt(sculpt="Arm_Sculpt1")
    assert "Arm_Sculpt1" not in bpy.data.objects
    refused(ops.build_correctives, "has no sculpts")


def test_an_untouched_sculpt_and_settings_that_sculpts_do_not_use_are_refused():
    rig, _ = arm()
    bend(rig, 80)
    ops.add_sculpt()
    refused(ops.build_correctives, 'Nothing has been sculpted: change the shape of "Arm_Sculpt1"')
    refused(ops.build_correctives, r"\(Every Nth Frame\)", every=2)
    refused(ops.go_to_sculpt, 'has no sculpt "Knee"', sculpt="Knee")
