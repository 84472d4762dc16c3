# SPDX-License-Identifier: GPL-3.0-or-later
"""Correctives, judged against Blender's own Corrective Smooth."""

import json

import bpy
import numpy as np
import pytest

import bonewright
from judging import (
    MODULE,
    assert_as_it_was,
    gaps_mm,
    keys_of,
    moved,
    ops,
    played,
    refused,
    scene_frames,
    settings,
    smoothed,
    snapshot,
    tick_actions,
    worst_and_typical,
)
from scenes import (
    CHAIN,
    act,
    add_object,
    chain,
    character,
    imported,
    key,
    mirrored,
    mixamo,
    new_file,
    rigify,
    select,
    skin,
    tube,
)


def build(item, **options):
    select(item)
    assert ops.find_joints() == {"FINISHED"}
    assert ops.build_correctives(**{"mixed_poses": 40} | options) == {"FINISHED"}
    return settings().correctives.report


def table_of(rig):
    return bonewright.DriverTable.from_json(rig["bonewright_correctives"]["table"])


@pytest.mark.parametrize("make", [character, mixamo, rigify, mirrored])
def test_the_keys_bring_the_skin_close_to_corrective_smooth_and_come_off_again(make):
    rig, body = make()
    tick_actions(rig)
    plain, reference = played(body), smoothed(body)
    before, report = snapshot(), build(rig)
    measured = moved(body)
    was, now = (worst_and_typical(gaps_mm(reference, frames)[:, measured]) for frames in (plain, played(body)))
    assert (report.baseline_worst_mm, report.baseline_typical_mm) == pytest.approx(was, abs=0.02)
    assert (report.worst_mm, report.typical_mm) == pytest.approx(now, abs=0.02)
    assert now[0] < 0.5 * was[0]
    assert now[1] < 0.3 * was[1]
    assert all(rig.data.bones[table_of(rig).joints[k.joint].bone].use_deform for k in table_of(rig).keys)
    ops.remove_correctives()
    assert_as_it_was(before)
    refused(ops.measure_correctives, "has no correctives")


@pytest.mark.parametrize("make", [character, mixamo, rigify, mirrored])
def test_blenders_drivers_give_the_librarys_amounts(make, solves):
    rig, body = make()
    tick_actions(rig)
    build(rig)
    corrected, blocks = solves[0].result(), body.data.shape_keys.key_blocks
    most = 0
    for index, frame in enumerate(scene_frames()):
        bpy.context.scene.frame_set(frame)
        amounts = corrected.drivers.amounts(corrected.model, 0, index / 24)
        assert [blocks[k.shape].value for k in corrected.drivers.keys] == pytest.approx(amounts, abs=1e-4)
        most = max(most, amounts.max())
    assert most > 0.9


def test_the_file_plays_without_scripts_or_the_extension_and_rests_with_every_key_off(tmp_path):
    rig, body = character()
    rig.data.bones["Chest"].name = '"] + 1/0 # ' + "é" * 26
    build(rig)
    assert all(curve.driver.is_simple_expression for curve in body.data.shape_keys.animation_data.drivers)
    assert {shape.name for shape in keys_of(body)} == {k.shape for k in table_of(rig).keys}
    truth = played(body)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.preferences.addon_disable(module=MODULE)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"), use_scripts=False)
        assert np.array_equal(played(bpy.data.objects["Body"]), truth)
    finally:
        bpy.ops.preferences.addon_enable(module=MODULE)
    bpy.data.objects["Rig"].animation_data_clear()
    for bone in bpy.data.objects["Rig"].pose.bones:
        bone.rotation_euler = (0, 0, 0)
    bpy.context.view_layer.update()
    assert {shape.value for shape in keys_of(bpy.data.objects["Body"])} == {0}


def test_joints_are_listed_with_their_gaps_and_can_be_unticked():
    rig, body = character()
    select(body)
    ops.find_joints()
    joints = settings().correctives.joints
    assert {joint.name for joint in joints} == set(CHAIN[1:])
    assert sorted((joint.gap_mm for joint in joints), reverse=True) == [joint.gap_mm for joint in joints]
    assert joints[-1].gap_mm > 0.1
    joints["Neck"].use = False
    build(body)
    table = table_of(rig)
    assert {table.joints[k.joint].bone for k in table.keys} == set(CHAIN[1:-1])


def test_each_setting_changes_the_keys():
    rig, body = character()
    reference = smoothed(body, 5, "LENGTH_WEIGHTED")
    build(rig)
    usual = len(keys_of(body))
    build(rig, sample_every=np.radians(10))
    assert len(keys_of(body)) > usual
    build(rig, twist=False)
    assert {k.axis for k in table_of(rig).keys} == {"swing_x", "swing_z"}
    build(rig, max_keys=5)
    assert len(keys_of(body)) == 5
    assert build(rig, mixed_poses=0).worst_mm != build(rig, mixed_poses=100).worst_mm
    report = build(rig, smoothing=5, smoothing_type="LENGTH_WEIGHT", every=3)
    assert report.worst_mm == pytest.approx(gaps_mm(reference, played(body))[::3, moved(body)].max(), abs=0.02)
    refused(ops.build_correctives, "lower Skip Below", skip_below_mm=1000)


def test_compare_switches_the_keys_without_muting_them():
    rig, body = character()
    plain = played(body)
    worst = build(rig).worst_mm
    corrected = played(body)
    ops.compare()
    assert gaps_mm(played(body), plain).max() < 0.001
    assert not any(shape.mute for shape in keys_of(body))
    ops.measure_correctives()
    assert settings().correctives.report.worst_mm == worst
    assert gaps_mm(played(body), plain).max() < 0.001
    ops.compare()
    assert np.array_equal(played(body), corrected)


def test_frames_that_got_worse_are_counted():
    rig, body = character()
    plain, reference = played(body), smoothed(body)
    assert build(rig).frames_worse == 0
    keys_of(body)[0].data[200].co.x += 0.5
    ops.measure_correctives()
    worse = gaps_mm(reference, played(body)).max(axis=1) > gaps_mm(reference, plain).max(axis=1) + 0.01
    assert settings().correctives.report.frames_worse == worse.sum() > 0


def test_a_control_rig_gives_the_same_result_as_a_direct_one():
    rig, body = character()
    build(rig)
    direct = played(body)
    ops.remove_correctives()
    bpy.data.actions.remove(rig.animation_data.action)
    control = chain("Control", names=[f"ctl_{name}" for name in CHAIN])
    action = act(control, "Sway")
    control.animation_data.action = None
    for bone in rig.pose.bones:
        copy = bone.constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget = control, f"ctl_{bone.name}"
    assert build(body).worst_clip == "Sway"
    control.animation_data.action = action
    assert gaps_mm(played(body), direct).max() < 0.01


def test_several_meshes_existing_keys_and_subdivision():
    rig, body = character()
    sleeve = skin(tube("Sleeve", (0, 0, 0.4), (0, 0, 1.1), (0.15, 0.15)), rig)
    sleeve.matrix_basis = sleeve.matrix_basis.Rotation(1, 4, "Z") @ sleeve.matrix_basis.Diagonal((1.2, 1, 1, 1))
    sleeve.modifiers.new("Smooth", "SUBSURF")
    body.shape_key_add()
    breath = body.shape_key_add(name="Breath")
    for point in breath.data:
        point.co.xy *= 1.05
    key(breath, "value", {1: 0, 20: 1})
    select(rig)
    before, report = snapshot(), build(rig)
    assert report.typical_mm < 0.4 * report.baseline_typical_mm
    assert keys_of(body)[0].name == "Breath"
    assert {shape.name for shape in keys_of(sleeve)} <= {shape.name for shape in keys_of(body)}
    keys_of(body)[3].name = "Renamed"
    ops.remove_correctives()
    assert_as_it_was(before)


@pytest.mark.shared
def test_with_preserve_volume_the_typical_gap_falls_by_four_fifths_and_the_worst_by_half():
    rig, (body,) = imported("CesiumMan.glb")
    body.modifiers[0].use_deform_preserve_volume = True
    report = build(rig, mixed_poses=300)
    assert report.typical_mm < 0.2 * report.baseline_typical_mm
    assert report.worst_mm < 0.5 * report.baseline_worst_mm


def test_unfit_characters_are_refused():
    rig, body = character()
    select(rig)
    settings().memory_limit = 0.001
    refused(ops.build_correctives, "memory")
    settings().memory_limit = 3
    body.hide_viewport = True
    refused(ops.find_joints, '"Body" is disabled')
    body.hide_viewport = False
    body.modifiers.new("Smooth", "SUBSURF")
    body.modifiers.move(1, 0)
    refused(ops.find_joints, '"Smooth" changes the vertex count of "Body": move it below')
    add_object("Twin", body.data)
    refused(ops.build_correctives, '"Body" shares its data with "Twin": use Object > Relations > Make Single User')


@pytest.mark.parametrize("engine", ["UNITY", "GODOT"])
def test_an_export_plays_the_correctives_even_while_compare_has_them_off(engine, tmp_path):
    rig, _ = mixamo()
    build(rig)
    ops.compare()
    ops.export(engine=engine, directory=str(tmp_path))
    assert settings().export.report.worst_mm < 0.05


@pytest.mark.parametrize("make", [mixamo, rigify])
def test_export_for_unity_has_every_shape_at_full_size_and_a_table_for_its_own_skeleton(make, tmp_path):
    rig, body = make()
    build(rig)
    ops.export_unity(directory=str(tmp_path), filename="Hero")
    assert settings().export.report.worst_mm < 0.05

    def offsets(mesh):
        basis, linear = np.array([v.co for v in mesh.data.vertices]), np.array(mesh.matrix_world)[:3, :3]
        return {shape.name: (np.array([p.co for p in shape.data]) - basis) @ linear.T for shape in keys_of(mesh)}

    bpy.context.scene.frame_set(1)
    sizes = offsets(body)
    new_file()
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "Hero.fbx"))
    arrived = offsets(bpy.data.objects["Body"])
    assert arrived.keys() == sizes.keys()
    assert max(np.abs(arrived[name] - sizes[name]).max() for name in sizes) < 2e-6
    bones = bpy.data.objects["Armature"].data.bones
    for joint in json.loads((tmp_path / "Hero.drivers.json").read_text())["joints"]:
        bone = bones[joint["bone"]]
        assert bone.parent.name == joint["parent"]
        rest = (bone.parent.matrix_local.inverted() @ bone.matrix_local).to_quaternion()
        assert abs(np.dot(np.roll(rest, -1), joint["rest"])) == pytest.approx(1, abs=1e-6)


def test_export_for_unity_overwrites_nothing_and_installs_the_package_once(tmp_path):
    rig, _ = character()
    build(rig, max_keys=4)
    for folder in ("Assets/Hero", "ProjectSettings"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "Assets/Hero/Rig.fbx").write_text("mine")
    for folder in ("Assets/Hero", "Assets/Villain"):
        ops.export_unity(directory=str(tmp_path / folder))
    written = sorted(str(path.relative_to(tmp_path / "Assets")) for path in tmp_path.glob("Assets/*/*"))
    assert written == [
        "Hero/Rig.fbx",
        "Hero/Rig_2.drivers.json",
        "Hero/Rig_2.fbx",
        "Villain/Rig.drivers.json",
        "Villain/Rig.fbx",
    ]
    assert (tmp_path / "Assets/Hero/Rig.fbx").read_text() == "mine"
    (package,) = tmp_path.rglob("package.json")
    assert package.parents[1].name == "Packages"
    assert list(package.parent.rglob("*.cs"))
    rig.data.bones[table_of(rig).joints[table_of(rig).keys[0].joint].bone].name = "Other"
    refused(ops.export_unity, "changed name or parent", directory=str(tmp_path))
