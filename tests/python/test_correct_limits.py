"""What Correctives hold to on any rig: no frame worse than plain skinning, and memory in proportion to the joints."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import meshes
from bonewright import Channel, Clip, Mesh, Model, Node
from deformers import dual_quaternion_skin
from limbs import JOINTS, LENGTH, REST, WEIGHTS, arm, axis_angle, flex, frames_of, gaps_mm, mushed
from support import note_codes

TIMES = np.arange(31) / 30
ROUNDING_MM = 0.01


def restless(kind, seed):
    """The arm's joints rotate a little, and slide or scale a lot, each at a pace of its own."""
    random, channels = np.random.default_rng(seed), []
    for node in (1, 2, 3):
        waves = np.sin(TIMES[:, None] * random.uniform(3, 15, 4) + random.uniform(0, 6, 4))
        values = (0, LENGTH, 0) + 0.08 * waves[:, 1:] if kind == "translation" else 1 + 0.9 * waves[:, 1:]
        channels += [
            Channel(node, "rotation", TIMES, axis_angle([1, 0, 0], 20 * waves[:, 0])),
            Channel(node, kind, TIMES, values),
        ]
    return arm([Clip("Restless", channels)])


@pytest.mark.parametrize("options", [{}, {"every": 4}, {"max_keys": 3}, {"mixed_poses": 0, "sample_every": 10}])
@pytest.mark.parametrize(("kind", "seed"), [("translation", 1), ("translation", 2), ("scale", 3), ("scale", 4)])
def test_no_frame_is_worse_where_bones_slide_or_scale(kind, seed, options):
    character = restless(kind, seed)
    corrected, target = bonewright.correct(character, **options), mushed(character)
    before, after = (gaps_mm(frames_of(model), target) for model in (character, corrected.model))
    assert (after.max(axis=1) <= before.max(axis=1) + 2 * ROUNDING_MM).all()
    assert corrected.report.frames_worse == 0
    assert np.mean(after**2) < np.mean(before**2)


@pytest.mark.parametrize("given", [False, True])
def test_dual_quaternions_are_matched_closely_without_overshooting_near_rest(given):
    def preserved(model, times):
        binds = model.meshes[0].inverse_binds
        return np.array([dual_quaternion_skin(REST, JOINTS, WEIGHTS, model.pose(0, time) @ binds) for time in times])

    options = {"deformer": "dual_quaternion"}
    if given:
        poses = bonewright.list_poses(arm())
        options = {"target": bonewright.Problem(preserved(poses, range(round(poses.clips[0].duration) + 1)))}
    corrected = bonewright.correct(arm(), **options).model
    before, after = (gaps_mm(frames_of(model), preserved(arm(), TIMES)).max(axis=1) for model in (arm(), corrected))
    assert (after <= before + ROUNDING_MM).all()
    assert after.max() < 0.1 * before.max()
    assert after[9] < 0.3 * before[9]  # the elbow is at its first key


def test_the_order_of_the_clips_changes_only_the_reports():
    character = arm([flex("A"), flex("B", elbow=-40, wrist=20), flex("C", elbow=20, finger=-60)])
    first, second = (
        bonewright.correct(character, clips=clips, every=2) for clips in (["A", "B", "C"], ["C", "A", "B"])
    )
    assert first.drivers.json == second.drivers.json
    assert np.array_equal(frames_of(first.model), frames_of(second.model))
    assert np.array_equal(np.roll(first.report.gaps.frame_worst_mm, 31), second.report.gaps.frame_worst_mm)


def tail(joints, fanned=False):
    """A tube on a chain of joints, or on joints that all hang from the first and share their vertices with it."""
    u, v, triangles = meshes.grid(2 * joints, 3, closed=True)
    rest = np.c_[0.02 * np.cos(2 * np.pi * v), 0.05 * joints * u, 0.02 * np.sin(2 * np.pi * v)]
    upper = np.clip(np.round(u * joints), 1, joints - 1).astype(int)
    share = np.clip(u * joints - upper + 0.5, 0.1, 0.9)
    binds = np.tile(np.eye(4), (joints, 1, 1))
    binds[:, 1, 3] = -0.05 * np.arange(joints)
    skin = np.c_[0 * upper if fanned else upper - 1, upper], np.c_[1 - share, share]
    mesh = Mesh("Tail", rest, None, triangles, *skin, np.arange(joints), binds)
    nodes = [
        Node(f"B{i}", 0, (0, 0.05 * i, 0)) if fanned else Node(f"B{i}", i - 1, (0, 0.05, 0)) for i in range(joints)
    ]
    bend = [Channel(i, "rotation", [0, 0.1], axis_angle([1, 0, 0], np.array([0, 10]))) for i in range(1, joints)]
    return Model([Node("B0"), *nodes[1:]], [mesh], [Clip("Bend", bend)])


@pytest.mark.parametrize("fanned", [False, True])
def test_the_memory_needed_grows_in_proportion_to_the_joints(fanned):
    def needed(joints):
        with pytest.raises(bonewright.MemoryLimitError, match=r"needs [\d.]+ MB") as refused:
            bonewright.correct(tail(joints, fanned), max_memory=1 << 20, threads=1)
        return float(str(refused.value).split("needs ")[1].split()[0])

    assert needed(1000) < 4 * needed(250)


def test_a_thousand_joints_are_corrected_in_little_memory():
    report = bonewright.correct(tail(1000), mixed_poses=0, smoothing=2, twist=False, max_memory=100 << 20).report
    assert report.frames_worse == 0
    assert report.gaps.worst_mm < 0.5 * report.baseline.worst_mm


def test_a_joint_is_corrected_as_well_among_very_many_siblings():
    def with_tassels(count):
        bones, body = len(arm().nodes) + np.arange(count), arm().meshes[0]
        rest = np.concatenate([0.01 * np.eye(3) + (0.2, 0.02 * i, 0) for i in range(count)])
        skin = np.repeat(np.arange(count), 3)[:, None], np.ones((len(rest), 1))
        tassels = Mesh("Tassels", rest, None, np.arange(len(rest)).reshape(-1, 3), *skin, bones, [np.eye(4)] * count)
        swing = [Channel(bone, "rotation", [0, 1], axis_angle([1, 0, 0], np.array([0, 10]))) for bone in bones]
        nodes = [*arm().nodes, *(Node(f"Tassel{bone}", 0) for bone in bones)]
        return Model(nodes, [body, tassels], [Clip("Flex", [*flex().channels, *swing])])

    few, many = (bonewright.correct(with_tassels(count)).report for count in (2, 100))
    assert many.gaps.worst_mm < 1.5 * few.gaps.worst_mm
    assert "too_many_child_joints" not in note_codes(many)


def test_too_many_children_on_one_skin_get_a_note_unless_some_are_skipped():
    def codes(**options):
        report = bonewright.correct(tail(70, fanned=True), mixed_poses=0, twist=False, **options).report
        return {note.code for note in report.note_details}

    assert "too_many_child_joints" in codes()
    assert "too_many_child_joints" not in codes(skip_joints=[f"B{i}" for i in range(10, 70)])


def test_delta_mush_is_matched_around_a_vertex_with_very_many_neighbours():
    count = 20_000
    angles = 2 * np.pi * np.arange(count) / count
    rest = np.r_[[[0, LENGTH + 0.02, 0]], np.c_[0.1 * np.cos(angles), 0 * angles + LENGTH, 0.1 * np.sin(angles)]]
    rim, share = 1 + np.arange(count), 0.5 + 4 * rest[:, 0]
    skin = np.tile([0, 1], (len(rest), 1)), np.c_[1 - share, share]
    fan = Mesh(
        "Fan", rest, None, np.c_[0 * rim, np.roll(rim, -1), rim], *skin, [0, 1], arm().meshes[0].inverse_binds[:2]
    )
    character = Model(arm().nodes, [fan], [flex(elbow=60, wrist=0, finger=0)])
    report = bonewright.correct(character, mixed_poses=0, fps=4).report
    assert report.frames_worse == 0
    assert report.gaps.worst_mm < 0.5 * report.baseline.worst_mm


def test_a_point_with_many_copies_and_neighbours_gets_one_normal():
    count = 20_000  # a list of triangles for each copy would take 3 GB
    angles = 2 * np.pi * np.arange(count + 1) / count
    rim = np.c_[0.1 * np.cos(angles), 0 * angles + LENGTH, 0.1 * np.sin(angles)]
    rest = np.stack([np.tile([0, LENGTH + 0.02, 0], (count, 1)), rim[1:], rim[:-1]], axis=1).reshape(-1, 3)
    share = 0.5 + 4 * rest[:, 0]
    cap = replace(
        arm().meshes[0],
        positions=rest,
        normals=np.tile([0, 1, 0], (len(rest), 1)),
        faces=np.arange(len(rest)).reshape(-1, 3),
        skin_joints=np.tile([0, 1], (len(rest), 1)),
        skin_weights=np.c_[1 - share, share],
    )
    character = Model(arm().nodes, [cap], [flex(elbow=20, wrist=0, finger=0)])
    corrected = bonewright.correct(character, deformer="dual_quaternion", mixed_poses=0, max_keys=1, fps=4)
    (shape,) = corrected.model.meshes[0].shapes
    at_tip = shape.normal_offsets[np.asarray(shape.vertices) % 3 == 0]
    assert len(at_tip) == count
    assert at_tip.any()
    assert (at_tip == at_tip[0]).all()
