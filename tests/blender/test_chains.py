# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones with chains and springs."""

import json
import subprocess

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from exported_files import Glb
from installing import ROOT
from judging import (
    assert_as_it_was,
    bake,
    curves,
    gaps_mm,
    ops,
    played,
    played_in,
    refused,
    settings,
    snapshot,
)
from scenes import CHAIN, SHARED, act, character, key, mirrored, mixamo, new_file, ripple, select, skirt, tube
from test_drivers import copy_without, farthest_mm, imported_frames, with_other_action


def lampshade():
    """It is symmetric, and swings from its still top ring."""
    item = tube("Shade", (0, 0, 1), (0, 0, 0.5), (0.16, 0.3), rings=8, around=16)
    rest = np.array([vertex.co for vertex in item.data.vertices])
    item.shape_key_add(name="Basis")
    for index, direction in enumerate([(1, 0, 0), (0, 1, 0), rest * (3, -3, 0)]):
        shape = item.shape_key_add(name=f"Swing{index}", from_mix=False)
        shape.slider_min = -1
        shape.data.foreach_set("co", (rest + 0.4 * (1 - rest[:, 2:]) ** 2 * direction).ravel())
        key(shape, "value", {frame: np.sin(0.4 * (index + 1) * (frame - 1)) for frame in range(1, 21)})
    return item


def chain_bones(rig, source):
    return list(rig.data.collections[f"{source} Chains"].bones)


def assert_chains(rig, source):
    """They are connected, and have only rotation keys in any action."""
    bones = chain_bones(rig, source)
    assert [bone.use_connect for bone in bones] == ["_01" not in bone.name for bone in bones]
    assert any(bone.use_connect for bone in bones)
    paths = {curve.data_path for action in bpy.data.actions for curve in curves(action)}
    for bone in bones:
        own = f'pose.bones["{bone.name}"].'
        assert {path for path in paths if path.startswith(own)} == {own + "rotation_quaternion"}


def assert_plays_the_report(job, source, baked):
    source.hide_set(False)
    worst_mm = gaps_mm(played(source), played(baked)).max(axis=1)
    assert worst_mm == pytest.approx(job.result().report.gaps.frame_worst_mm, abs=0.05)


@pytest.mark.parametrize("options", [{}, {"loop": True, "key_tolerance_mm": 3}])
def test_chains_on_a_new_armature_have_the_librarys_joints_and_play_its_solve(solves, options):
    source = lampshade()
    baked = bake(source, skeleton="CHAINS", bones=13, **options)
    rig, solved = baked.parent, solves[0].result()
    assert_chains(rig, "Shade")
    assert [bone.name for bone in rig.data.collections["Shade Bones"].bones] == ["Shade_Root", "Shade_001"]
    rests, names = solved.model.pose(None), [node.name.replace("Bone", "Shade") for node in solved.model.nodes]
    for chain in solved.report.chains:
        assert names[chain.end_node] not in rig.data.bones
        assert rig.data.bones[names[chain.nodes[-1]]].tail_local[:] == pytest.approx(
            rests[chain.end_node, :3, 3], abs=1e-5
        )
        for node in chain.nodes:
            assert np.array(rig.data.bones[names[node]].matrix_local) == pytest.approx(rests[node], abs=1e-4)
    if options:
        assert settings().bake.report.worst_mm == pytest.approx(solved.report.gaps.worst_mm, abs=0.3)
        assert gaps_mm(played(baked, [1]), played(baked, [20])).max() < 0.05
    else:
        assert_plays_the_report(solves[0], source, baked)


def test_a_pose_that_is_pasted_flipped_is_the_mirror_image():
    rig = bake(lampshade(), skeleton="CHAINS", bones=17).parent
    rig.animation_data_clear()
    left = [bone for bone in rig.pose.bones if bone.name.endswith(".L")]
    assert left
    assert all(bone.bone.head_local.x > 0 for bone in left)
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    bpy.ops.pose.transforms_clear()
    for bone in left:
        bone.rotation_quaternion = Matrix.Rotation(0.5, 3, (1, 0.5, 0.7)).to_quaternion()
    bpy.context.view_layer.update()
    tails = np.array([bone.tail for bone in left])
    bpy.ops.pose.copy()
    bpy.ops.pose.paste(flipped=True)
    bpy.context.view_layer.update()
    right = np.array([rig.pose.bones[bone.name.replace(".L", ".R")].tail for bone in left])
    assert right == pytest.approx(tails * (-1, 1, 1), abs=1e-4)


def test_chains_stay_chains_in_a_later_clip_and_from_a_start_and_keep_skeleton_is_refused(solves):
    source = lampshade()
    bake(source, bones=3)
    refused(ops.bake, "Keep Skeleton cannot go with Skeleton: Chains", skeleton="CHAINS", keep_skeleton=True)
    baked = bake(source, skeleton="CHAINS", bones=9)
    names = baked.parent.data.bones.keys()
    refused(ops.bake, "Keep Skeleton cannot go with a bake that has Skeleton: Chains", keep_skeleton=True)
    ops.add_clip(clip_name="Later", frame_start=3)
    assert settings().bake.report.worst_mm == pytest.approx(solves[-1].result().report.gaps.worst_mm, abs=0.05)
    assert_chains(baked.parent, "Shade")

    settings().bake.start = baked
    for keep in ("BONES", "WEIGHTS", "NOTHING"):
        baked = bake(source, keep=keep)
        assert sorted(baked.parent.data.bones.keys()) == sorted(names)
        assert_chains(baked.parent, "Shade")
        assert_plays_the_report(solves[-1], source, baked)
    refused(ops.bake, "Skeleton cannot go with Start From", skeleton="CHAINS")
    next(bone for bone in baked.parent.data.bones if bone.use_connect).name = "Hem"
    refused(ops.add_clip, '"Hem" was renamed')


def test_settings_that_chains_or_springs_cannot_go_with_are_refused_by_both_names():
    rig, _ = character()
    settings().bake.source = skirt(rig)
    refused(ops.bake, "Springs cannot go with an empty Add to Rig", skeleton="CHAINS", springs=True)
    settings().bake.rig = rig
    refused(ops.bake, "Springs cannot go with Skeleton: Free Bones", springs=True)
    refused(ops.bake, "Skeleton: Chains.*Bone Scale", skeleton="CHAINS", bone_scale="UNIFORM")
    refused(ops.bake, "Springs.*Max Gap", skeleton="CHAINS", springs=True, max_gap_mm=5)
    refused(ops.bake, "Springs.*Other Actions: Rest", skeleton="CHAINS", springs=True, other_clips="REST")


def test_a_free_bone_is_as_long_as_its_skin_is_wide():
    baked = bake(ripple(), bones=6)
    for group in baked.vertex_groups:
        skin = [(v.co, g.weight) for v in baked.data.vertices for g in v.groups if g.group == group.index]
        points, weights = map(np.array, zip(*skin, strict=True))
        radius = np.sqrt(np.cov(points.T, aweights=weights, bias=True).trace())
        assert baked.parent.data.bones[group.name].length == pytest.approx(min(radius, 0.2 * 2**0.5), rel=0.05)


def test_a_bakes_collections_are_replaced_undone_and_removed_with_it(solves):
    rig, _ = with_other_action(character)
    rig.data.collections.new("Mine").assign(rig.data.bones["Hips"])
    rig.data.use_mirror_x = True
    garment = skirt(rig, top=1.1)
    select(rig, garment)
    ops.use_selected()
    bpy.context.scene.frame_set(1)
    before = snapshot()
    bpy.ops.ed.undo_push()
    ops.bake("EXEC_DEFAULT", True, bones=3)
    assert rig.data.collections.keys() == ["Mine", "Skirt Bones"]
    bpy.ops.ed.undo()
    rig, garment = bpy.data.objects["Rig"], bpy.data.objects["Skirt"]
    assert rig.data.collections.keys() == ["Mine"]

    for other_clips in ("FOLLOW", "REST"):
        baked = bake(garment, rig, skeleton="CHAINS", bones=8, other_clips=other_clips)
        assert rig.data.collections.keys() == ["Mine", "Skirt Chains"]
        assert rig.data.collections["Mine"].bones.keys() == ["Hips"]
        assert_chains(rig, "Skirt")
        assert_plays_the_report(solves[-1], garment, baked)
    garment.hide_set(True)
    ops.remove_bake()
    bpy.context.scene.frame_set(1)
    select(rig, garment)
    assert_as_it_was(before)
    assert rig.data.collections.keys() == ["Mine"]

    bake(garment, rig, bones=3, other_clips="REST")
    rig.data.collections["Skirt Bones"].assign(rig.data.bones["Neck"])
    ops.remove_bake()
    assert rig.data.collections["Skirt Bones"].bones.keys() == ["Neck"]


def dressed(make, *, springs):
    """It has the action "Later" too, which is "Other" as Key New Actions keyframes it."""
    rig, _ = with_other_action(make)
    baked = bake(skirt(rig, top=1.1), rig, skeleton="CHAINS", springs=springs, bones=8)
    copy_without("Other", "Later", "Skirt")
    ops.key_new_actions()
    return rig, baked


@pytest.mark.parametrize(("make", "springs"), [(mixamo, False), (mirrored, True)])
def test_the_bake_the_button_and_the_program_drive_chains_alike(make, springs, tmp_path, solves):
    rig, baked = dressed(make, springs=springs)
    assert_chains(rig, "Skirt")
    assert_plays_the_report(solves[0], bpy.data.objects["Skirt"], baked)
    select(rig)
    ops.export(engine="GODOT", directory=str(tmp_path), filename="hero")
    assert settings().export.report.worst_mm < 0.1
    keyed = played_in(baked, rig, "Later")
    assert gaps_mm(keyed, played_in(baked, rig, "Other")).max() < 1

    hero, out = tmp_path / "hero.glb", tmp_path / "out.glb"
    command = [ROOT / "build/bin/bonewright", "drive", hero, hero, "--fps", "24", "-o", out]
    subprocess.run(command, check=True)
    assert farthest_mm(imported_frames(out, "Later", "Skirt_Baked")[0], keyed) < 1


@pytest.mark.parametrize("engine", ["UNITY", "GODOT"])
def test_an_export_has_end_nodes_and_plays_as_the_scene(engine, tmp_path):
    rig = bake(lampshade(), skeleton="CHAINS", bones=17).parent
    lasts = {bone.name: np.array(bone.tail_local) for bone in chain_bones(rig, "Shade") if not bone.children}
    ops.export(engine=engine, directory=str(tmp_path), filename="shade")
    assert settings().export.report.worst_mm < 0.1
    new_file()
    (path,) = tmp_path.iterdir()
    (bpy.ops.import_scene.fbx if engine == "UNITY" else bpy.ops.import_scene.gltf)(filepath=str(path))
    rig = next(item for item in bpy.data.objects if item.type == "ARMATURE")
    ends = {bone.parent.name: rig.matrix_world @ bone.head_local for bone in rig.data.bones if "_End" in bone.name}
    assert ends.keys() == lasts.keys()
    assert max(np.linalg.norm(lasts[name] - ends[name]) for name in lasts) < 1e-4


def test_springs_key_a_simulated_action_again_and_are_refused_for_a_moved_joint():
    rig, _ = dressed(character, springs=True)
    sway = bpy.data.actions["Sway"]
    last = next(curve for curve in curves(sway) if "Skirt" in curve.data_path).evaluate(20)
    next(curve for curve in curves(sway) if "Hips" in curve.data_path).keyframe_points[3].co.y += 0.5
    ops.key_new_actions()
    assert next(curve for curve in curves(sway) if "Skirt" in curve.data_path).evaluate(20) != last

    act(rig, "Next", CHAIN)
    name = chain_bones(rig, "Skirt")[-1].name
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones[name].length *= 2
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.scene.frame_set(1)
    refused(ops.key_new_actions, f'the rest pose of "{name}" has changed')


@pytest.mark.shared
def test_exported_springs_play_by_vrms_rule_as_they_do_in_blender(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SHARED / "tools")
    from gltf_player import Asset
    from spring_player import play_springs

    bpy.context.scene.render.fps = 60  # the rate of the rule's steps
    rig, _ = dressed(character, springs=True)
    rig.scale, rig.rotation_euler.z = (2, 2, 2), 1
    select(rig)
    ops.export(engine="GODOT", directory=str(tmp_path), filename="hero")
    tree = Glb(tmp_path / "hero.glb").tree
    springs = tree["extensions"]["VRMC_springBone"]["springs"]
    assert "VRMC_springBone" in tree["extensionsUsed"]
    assert json.loads((tmp_path / "hero.drivers.json").read_text())["garments"][0]["simulated"] == []
    assert sum(len(spring["joints"]) - 1 for spring in springs) == len(chain_bones(rig, "Skirt"))
    ends = [spring["joints"][-1]["node"] for spring in springs]
    assert all("_End" in tree["nodes"][node]["name"] and node in tree["skins"][0]["joints"] for node in ends)
    assert not any(channel["target"]["node"] in ends for clip in tree["animations"] for channel in clip["channels"])

    asset, times = Asset(tmp_path / "hero.glb"), np.arange(20) / 60
    apart_mm = []
    for time, state in zip(times, play_springs(asset, "Other", times, loops=False), strict=True):
        keyed, swung = (asset.world_matrices(one)[ends, :3, 3] for one in (asset.state("Other", time), state))
        apart_mm.append(1000 * np.linalg.norm(keyed - swung, axis=1))
    assert np.median(apart_mm) < 2  # a chain that tips over in the run-up magnifies rounding for a few frames
