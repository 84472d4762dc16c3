"""Shape keys as bones."""

import json

import numpy as np
import pytest

import bonewright
import meshes
from support import SHARED, bake_file, judge, measure_file, needs_shared

NAMES = [f"Shape {i}" for i in range(9)]


def problem_of(rest, shapes, triangles, names=NAMES):
    problem = bonewright.Problem(np.concatenate([[rest], rest + shapes]), triangles)
    problem.set_shapes(names)
    return problem


def mixed(model, amounts):
    """By the rule in docs/faces.md, from the keys alone."""
    mesh, channels = model.meshes[0], model.clips[0].channels
    matrices = np.tile(np.eye(4), (len(model.nodes), 1, 1))
    for moves, turns in zip(channels[::2], channels[1::2], strict=True):
        matrices[moves.target, :3, 3] = moves.values[0] + amounts @ (moves.values[1:] - moves.values[0])
        keys = turns.values[1:] * np.sign(turns.values[1:, 3:])
        sines = np.linalg.norm(keys[:, :3], axis=1, keepdims=True)
        vectors = keys[:, :3] * 2 * np.arctan2(sines, keys[:, 3:]) / np.maximum(sines, 1e-30)
        matrices[turns.target, :3, :3] = meshes.rotation(amounts @ vectors)
    blends = np.einsum("vk,vkij->vij", mesh.skin_weights, (matrices @ mesh.inverse_binds)[mesh.skin_joints])
    return np.einsum("vij,vj->vi", blends[:, :3, :3], mesh.positions) + blends[:, :3, 3]


def test_the_neutral_is_the_bind_pose_and_exact():
    rest, shapes, triangles = meshes.face()
    baked = bonewright.bake(problem_of(rest, shapes, triangles), bones=12)
    assert np.array_equal(baked.model.meshes[0].positions, rest)
    assert np.array_equal(baked.model.pose(0, 0), baked.model.pose(None))
    assert baked.report.gaps.frame_worst_mm[0] < 1e-3
    for index, shape in enumerate(shapes):
        assert 1000 * np.linalg.norm(baked.model.play(0, (index + 1) / 30) - rest - shape, axis=1).max() < 2


def test_the_mixes_gap_is_that_of_the_documented_rule():
    rest, shapes, triangles = meshes.face()
    baked = bonewright.bake(problem := problem_of(rest, shapes, triangles), bones=12)
    mixes = json.loads(baked.report.json)["mixes"]
    assert mixes["count"] == len(baked.report.mixes.frame_worst_mm) == 200
    assert 3 <= len(mixes["worst_mix"]) <= 8

    amounts = np.zeros(len(NAMES))
    for part in mixes["worst_mix"]:
        amounts[NAMES.index(part["shape"])] = part["amount"]
    gaps = 1000 * np.linalg.norm(mixed(baked.model, amounts) - rest - np.tensordot(amounts, shapes, 1), axis=1)
    assert gaps.max() == pytest.approx(mixes["worst_mm"], abs=2e-3)
    assert bonewright.measure(problem, baked.model).mixes.worst_mm == baked.report.mixes.worst_mm


def test_the_names_must_match_the_frames():
    with pytest.raises(bonewright.InputError, match="there are 2 shapes but 10 frames"):
        bonewright.bake(problem_of(*meshes.face(), names=["A", "B"]))


@needs_shared
def test_the_ict_face_with_40_bones(tmp_path):
    source, output = SHARED / "data/faces/ict_facekit.npz", tmp_path / "face.glb"
    report = bake_file(source, output, "--shapes", "--bones", 40, "--influences", 8)
    given, result = np.load(source), judge().Asset(output)
    assert report["shapes"] == list(given["names"])

    frames = np.concatenate([[given["rest"]], given["rest"] + given["shapes"]])
    clip = next(iter(result.clips))
    bones = judge().play(result, result.meshes, [result.state(clip, i / 30) for i in range(len(frames))])
    score = judge().gaps(frames, bones)
    assert score["worst_mm"] <= 3
    assert score["rms_mm"] <= 0.2
    assert np.array_equal(result.meshes[0].rest, given["rest"])
    assert np.abs(bones[0] - frames[0]).max() < 1e-7
    assert measure_file(source, output, "--shapes")["mixes"]["worst_mm"] == pytest.approx(report["mixes"]["worst_mm"])
