"""The bind mesh of a garment on a rig, and the parents of its new bones."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import meshes
from bonewright import Channel, Model, Node
from garments import BONES, GARMENTS, TIMES, figure, worn, z_up
from support import SHARED, bake_file, judge, needs_shared

NAMES = list(BONES)


def posed_figure(bone, axis, degrees, swing=6):
    """The walking figure, with one bone swinging about an angle that is far from its rest."""
    rig, index = figure(), NAMES.index(bone)
    half = np.radians(degrees + swing * np.sin(2 * np.pi * TIMES))[:, None] / 2
    turn = Channel(index, "rotation", TIMES, np.c_[np.sin(half) * axis, np.cos(half)])
    channels = [turn if channel.target == index else channel for channel in rig.clips[0].channels]
    return Model(rig.nodes, rig.meshes, [replace(rig.clips[0], channels=channels)])


def carried(rig, bone, points):
    """Points of the rest pose on each frame, if they follow one bone."""
    motions = [(rig.pose("Move", time) @ np.linalg.inv(rig.pose(None)))[NAMES.index(bone)] for time in TIMES]
    return np.array([points @ motion[:3, :3].T + motion[:3, 3] for motion in motions])


def flutter(rest, free, size=0.01):
    phases = 2 * np.pi * TIMES[:, None, None] * [1, 2, 1] + 5 * free[:, None] + 3 * rest[:, [2, 0, 1]]
    return size * free[:, None] * np.sin(phases)


def bake_on(rig, positions, triangles, bones=(), **options):
    problem = bonewright.Problem(np.float32(positions), triangles, fps=12, name="Move")
    problem.set_rig(rig, bones=bones)
    return bonewright.bake(problem, bones=8, **options).model


def parents(model):
    return {NAMES[node.parent] for node in model.nodes[len(NAMES) :]}


def distances(model, rest):
    return np.linalg.norm(model.meshes[-1].positions - rest, axis=1)


def leaning_cape():
    """The chest leans back, and the cape hangs straight down from it."""
    rig = posed_figure("Chest", (1, 0, 0), -35)
    u, v, triangles = meshes.grid(16, 10)
    collar = np.c_[0.4 * (v - 0.5), 1.48 + 0 * u, -0.2 + 0 * u]
    hanging = np.outer(u, (0, -1, 0))
    return rig, carried(rig, "Chest", collar) + hanging + flutter(hanging, u), triangles, collar + hanging


def test_a_hem_that_swings_like_an_arm_does_not_go_with_it():
    rig = posed_figure("Arm", (0, 0, 1), 60, swing=4)
    rest, free, triangles = GARMENTS["skirt"][1]
    on_hips = carried(rig, "Hips", rest)
    arm = rig.pose("Move", 0)[NAMES.index("Arm")] @ np.linalg.inv(rig.pose(None)[NAMES.index("Arm")])
    on_arm = carried(rig, "Arm", (on_hips[0] - arm[:3, 3]) @ arm[:3, :3])
    positions = on_hips + np.minimum(2 * free, 1)[:, None] * (on_arm - on_hips) + flutter(rest, free)
    model = bake_on(rig, positions, triangles, bones=("Hips", "Arm"))
    assert distances(model, rest).max() < 0.08
    assert parents(model) == {"Hips"}
    mesh = model.meshes[-1]
    assert NAMES.index("Arm") not in mesh.joints[mesh.skin_joints[mesh.skin_weights > 0]]


@pytest.mark.parametrize("collar_slip", [0, 0.004])
def test_a_cape_hangs_down_though_the_body_leans_on_every_frame(collar_slip):
    rig, positions, triangles, rest = leaning_cape()
    positions += flutter(rest, 1 + 3 * rest[:, 0], collar_slip)
    model = bake_on(rig, positions, triangles)
    assert distances(model, rest).max() < 0.1
    assert parents(model) <= {"Hips", "Chest"}


def with_z_up(rig):
    """The same figure under a root that lays its Y axis along Z."""
    root = len(rig.nodes)
    nodes = [replace(node, parent=root) if node.parent in (None, -1) else node for node in rig.nodes]
    return Model([*nodes, Node("Root", rotation=(0.5**0.5, 0, 0, 0.5**0.5))], rig.meshes, rig.clips)


def test_a_cape_hangs_down_with_z_up_too():
    rig, positions, triangles, rest = leaning_cape()
    problem = bonewright.Problem(z_up(np.float32(positions)), triangles, fps=12, name="Move")
    problem.set_rig(with_z_up(rig), up="z")
    bound = bonewright.bake(problem, bones=8).model.play(None, 0)[-len(rest) :]
    assert np.linalg.norm(bound - z_up(rest), axis=1).max() < 0.1


def test_legs_are_told_from_arms_with_z_up_too():
    positions, triangles = worn("skirt", figure(), pinned=True)

    def collider_bones(rig, frames, up):
        problem = bonewright.Problem(frames, triangles, fps=12, name="Move")
        problem.set_rig(rig, up=up)
        return {collider.bone for collider in bonewright.bake(problem, bones=4).report.garment.colliders}

    upright = collider_bones(figure(), positions, "y")
    assert {"LeftLeg", "RightLeg"} <= upright
    assert "Arm" not in upright
    assert collider_bones(with_z_up(figure()), z_up(positions), "z") == upright


def test_a_tight_suit_is_bound_on_the_skin_and_follows_every_bone():
    """No vertex of it is pinned, and it is open along one side of each limb, so it lies around none."""
    rig = posed_figure("Arm", (0, 0, 1), 70)
    body = rig.meshes[0]
    faces = body.faces[np.ptp(body.faces % 10, axis=1) < 9]
    positions = np.array([rig.play("Move", time) for time in TIMES])
    model = bake_on(rig, positions + flutter(body.positions, np.ones(len(body.positions)), 0.005), faces, bones=NAMES)
    assert distances(model, body.positions).max() < 0.03
    suit = model.meshes[-1]
    assert set(range(len(NAMES))) <= set(suit.joints[suit.skin_joints[suit.skin_weights > 0]])


def test_the_bind_mesh_is_the_same_at_any_thread_count():
    rig, positions, triangles, _ = leaning_cape()
    one, three = (bake_on(rig, positions, triangles, threads=count).meshes[-1].positions for count in (1, 3))
    assert np.array_equal(one, three)


def test_a_loose_patch_stays_on_the_cloth_under_it():
    rig, positions, triangles, _ = leaning_cape()
    under = triangles[-8]
    patch = positions[:, under] + (0, 0, -0.005)
    triangles = np.vstack([triangles, positions.shape[1] + np.arange(3)])
    bound = bake_on(rig, np.concatenate([positions, patch], axis=1), triangles).meshes[-1].positions
    assert np.linalg.norm(bound[-3:] - bound[under], axis=1).max() < 0.02


def test_a_sleeve_that_is_pinned_only_to_the_chest_goes_with_the_arm():
    rig = posed_figure("Arm", (0, 0, 1), 70)
    u, v, triangles = meshes.grid(14, 10, closed=True)
    _, shoulder, hand, _ = BONES["Arm"]
    along = np.subtract(hand, shoulder)
    across = np.cross(along, (0, 0, 1)) / np.linalg.norm(along)
    ring = np.outer(np.cos(2 * np.pi * v), across) + np.outer(np.sin(2 * np.pi * v), (0, 0, 1))
    rest = shoulder + np.outer(u, along) + 0.05 * ring
    on_chest, on_arm = carried(rig, "Chest", rest), carried(rig, "Arm", rest)
    loose = np.minimum(5 * u, 1)
    model = bake_on(rig, on_chest + loose[:, None] * (on_arm - on_chest) + flutter(rest, loose, 0.005), triangles)
    assert distances(model, rest)[u > 0.3].max() < 0.02
    assert "Arm" in parents(model)


def test_a_brim_keeps_its_shape_though_the_head_leans():
    rig = posed_figure("Head", (1, 0, 0), 40)
    assert distances(bake_on(rig, *worn("hat", rig, pinned=True)), GARMENTS["hat"][1][0]).max() < 0.025


@pytest.mark.parametrize("pinned", [True, False])
def test_a_train_stays_on_the_floor(pinned):
    rig = figure()
    model = bake_on(rig, *worn("train", rig, pinned=pinned))
    assert distances(model, GARMENTS["train"][1][0]).mean() < 0.04


@needs_shared
@pytest.mark.parametrize(
    ("garment", "clip", "hem"),
    [("skirt", "Crouch_Fwd_Loop", 0.8), ("skirt", "Sprint_Loop", 0.8), ("cape", "Sprint_Loop", 0.62)],
)
def test_a_garment_hangs_at_ease_after_a_clip_in_which_it_never_does(tmp_path, garment, clip, hem):
    source, out = SHARED / f"data/wardrobe/{garment}/{clip}.npz", tmp_path / "out.glb"
    bake_file(source, out, "--rig", SHARED / "data/characters/mannequin.glb", "--clips", clip, "--bones", 32)
    asset = judge().Asset(out)
    assert asset.meshes[-1].rest[-25 if garment == "cape" else -56 :, 1].max() < hem
    above = {asset.nodes[asset.parent[i]]["name"] for i, node in enumerate(asset.nodes) if "Bone_" in node["name"]}
    assert all("hips" in name or "spine" in name for name in above)
