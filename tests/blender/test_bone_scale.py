# SPDX-License-Identifier: GPL-3.0-or-later
"""Motion to Bones with bones that scale."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

from judging import bake, gaps_mm, ops, play_action, played, played_in, refused, remove_curves, settings
from scenes import act, add_mesh, character, key, select, skin, tube

VANISHING = {1: (1, 1, 1), 14: (0, 0, 0), 20: (0, 0, 0)}
SQUASHING = {1: (1, 1, 1), 10: (1.6, 0.7, 1.1), 20: (0.8, 1.3, 0)}


def box(scales, name="Box"):
    """It tumbles, and scales along axes that are not the world's."""
    corners = [(x, y, z) for x in (-0.3, 0.3) for y in (-0.2, 0.2) for z in (-0.1, 0.1)]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    item = add_mesh(name, corners, faces)
    key(item, "rotation_euler", {1: Euler((0.4, 0.9, -0.5)), 20: Euler((1.5, 0.2, 0.6))})
    key(item, "location", {1: (0, 0, 1), 20: (1, 0, 0)})
    key(item, "scale", scales)
    return item


@pytest.mark.parametrize(
    ("scale", "scales", "engine"),
    [("UNIFORM", VANISHING, "GODOT"), ("UNIFORM", VANISHING, "UNITY"), ("AXES", SQUASHING, "GODOT")],
)
def test_one_bone_plays_a_box_that_shrinks_to_nothing_also_when_exported(scale, scales, engine, tmp_path, solves):
    source = box(scales)
    truth = played(source)
    assert gaps_mm(truth, played(bake(source, bones=1))).max() > 50
    assert f"(Bone Scale: {scale.title()})" in settings().bake.report.notes
    baked = bake(source, bones=1, bone_scale=scale)
    assert gaps_mm(truth, played(baked)).max() < 0.1
    assert settings().bake.report.shading_deg == pytest.approx(solves[-1].result().report.shading_deg, abs=0.5)

    select(baked.parent)
    ops.export(engine=engine, directory=str(tmp_path), filename="box")
    assert settings().export.report.worst_mm < 0.05
    assert "shear" not in settings().export.report.notes


def test_keyframes_of_scale_keep_to_the_key_tolerance():
    source = box(SQUASHING)
    truth = played(source)
    assert 0.5 < gaps_mm(truth, played(bake(source, bones=1, bone_scale="AXES", key_tolerance_mm=20))).max() <= 20.1


def test_a_clip_without_scale_does_not_keep_that_of_the_clip_before():
    rigid = box({1: (1, 1, 1)})
    truth, baked = played(rigid), bake(rigid, bones=1)
    settings().bake.source = shrinking = box(VANISHING, "Shrinking")
    ops.add_clip(clip_name="Shrinks", bone_scale="UNIFORM")
    assert gaps_mm(played(shrinking), played_in(baked, baked.parent, "Shrinks")).max() < 0.1
    assert gaps_mm(truth, played_in(baked, baked.parent, "Box_Bake")).max() < 0.1


def test_on_a_rig_whose_bone_scales_too_and_in_a_later_action(solves):
    rig, _ = character()
    key(rig.pose.bones["Spine"], "scale", {1: (1, 1, 1), 20: (1.3, 1.3, 1.3)})
    belly = tube("Belly", (0, 0, 0.35), (0, 0, 0.55), (0.15, 0.15), rings=4, around=8)
    rest = np.array([vertex.co for vertex in belly.data.vertices])
    belly.shape_key_add(name="Basis")
    swollen = belly.shape_key_add(name="Swollen", from_mix=False)
    swollen.data.foreach_set("co", (rest * (1.8, 1.3, 1)).ravel())
    key(swollen, "value", {1: 0, 20: 1})
    baked = bake(skin(belly, rig, ["Spine"]), rig, bones=1, bone_scale="AXES")
    worst_mm = gaps_mm(played(belly), played(baked)).max()
    assert worst_mm == pytest.approx(solves[-1].result().report.gaps.worst_mm, abs=0.01)
    assert worst_mm < 1

    remove_curves(act(rig, "Later", ["Hips", "Spine"], phase=1), "Belly")
    ops.key_new_actions()
    played_in(baked, rig, "Sway")
    assert max(rig.pose.bones["Belly_001"].scale) > 1.1
    play_action(rig, "Later")
    bpy.context.scene.frame_set(5)
    assert tuple(rig.pose.bones["Belly_001"].scale) == pytest.approx((1, 1, 1), abs=1e-3)


def test_settings_that_contradict_it_are_both_named():
    bake(box(VANISHING), bones=1)
    refused(ops.bake, r"\(Bone Scale\) cannot go with Roblox \(Engine: Roblox\)", bone_scale="UNIFORM", engine="ROBLOX")
    refused(ops.bake, "Keep Skeleton cannot go with Bone Scale: Axes", bone_scale="AXES", keep_skeleton=True)
