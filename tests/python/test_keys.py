"""Dropping keys."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from support import SHARED, bake, bake_file, distances_mm, judge, needs_shared, played, run, save_cache

FRAMES = 40


def key_count(model):
    return sum(len(channel.times) for clip in model.clips for channel in clip.channels)


@pytest.mark.parametrize("tolerance", [0.5, 2, 10])
def test_no_vertex_moves_by_more_than_the_tolerance(tolerance):
    positions, triangles = meshes.banner(frames=90)
    full, fewer = bake(positions, triangles), bake(positions, triangles, key_tolerance_mm=tolerance)
    moved = distances_mm(played(full.model, 90), played(fewer.model, 90)).max()
    assert 0.9 * tolerance < moved <= tolerance
    assert fewer.report.bone_keys == key_count(fewer.model) < 0.7 * key_count(full.model)
    assert fewer.report.bone_keys + fewer.report.bone_keys_dropped == key_count(full.model)


def test_a_long_noisy_clip_loses_most_keys_and_stays_within_the_tolerance():
    cube, triangles = meshes.debris(1)
    steps = np.arange(5000)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 3e-4, (len(steps), 1, 3))
    positions = (cube[0] + 0.1 * np.sin(steps / [90, 130, 170]) + noise).astype("f4")
    baked = bake(positions, triangles, bones=1, key_tolerance_mm=2)
    assert distances_mm(played(baked.model, len(steps)), positions).max() < 2.01
    assert key_count(baked.model) < 0.1 * len(steps)


def test_no_two_resampled_keys_share_a_time_in_a_long_clip():
    frames = 1001  # the last one's time is rounded up
    cube, triangles = meshes.debris(1)
    positions = cube[0] + np.sin(np.arange(frames, dtype="f4") / 50)[:, None, None]
    model = bonewright.bake(bonewright.Problem(positions, triangles, fps=1.5), bones=1, out_fps=60).model
    for channel in model.clips[0].channels:
        assert len(channel.times) == 40 * (frames - 1) + 1


def test_steady_motion_needs_two_keys():
    cube, triangles = meshes.debris(1)
    model = bake(cube[0] + np.linspace(0, 1, FRAMES, dtype="f4")[:, None, None], triangles, key_tolerance_mm=0.01).model
    assert [len(channel.times) for channel in model.clips[0].channels] == [2, 2]


def test_in_a_chain_a_parents_keys_answer_for_its_childrens_skin():
    rig = characters.column([characters.swaying("Sway", 1)], scale=0.01)
    frames = np.array([rig.play(0, frame / 96) for frame in range(97)])
    models = []
    for options in ({}, {"key_tolerance_mm": 2}):
        problem = bonewright.Problem(frames, characters.TRIANGLES, fps=96, name="Sway")
        problem.set_start(rig, keep="weights")
        models.append(bonewright.bake(problem, **options).model)
    full, fewer = (np.array([model.play(0, frame / 96) for frame in range(97)]) for model in models)
    assert distances_mm(full, fewer).max() <= 2
    assert key_count(models[1]) < key_count(models[0]) / 3


def test_a_rigs_own_keys_all_stay():
    rig = characters.column()
    problem = bonewright.Problem(*characters.skirt(rig), fps=24, name="Sway")
    problem.set_rig(rig)
    baked = bonewright.bake(problem, bones=6, key_tolerance_mm=20)
    assert baked.report.bone_keys_dropped > 0
    for before, after in zip(rig.clips[0].channels, baked.model.clips[0].channels, strict=False):
        assert np.array_equal(before.values, after.values)


def test_the_program_says_what_both_came_to(tmp_path):
    source = save_cache(tmp_path / "banner.npz", *meshes.banner(frames=FRAMES))
    said = run("bake", source, "-o", tmp_path / "out.glb", "--loop", "--loop-blend", 0.3, "--key-tolerance", 3).stdout
    assert "Without the loop: worst gap" in said
    assert f" of {16 * 2 * FRAMES} keys." in said


@needs_shared
def test_the_cape_at_2_mm(tmp_path):
    source, full, fewer = SHARED / "data/simulations/cape.npz", tmp_path / "full.glb", tmp_path / "fewer.glb"
    bake_file(source, full)
    keys = bake_file(source, fewer, "--key-tolerance", 2)["key_reduction"]
    assert keys["keys"] < 0.8 * keys["keys_before"]
    assert judge().score_cache(source, fewer)["worst_mm"] <= judge().score_cache(source, full)["worst_mm"] + 2
