"""Loops, and dropping keys."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from bonewright import Channel, Clip
from support import SHARED, bake, bake_file, judge, needs_shared, played, run, save_cache

FRAMES = 40


def distances_mm(a, b):
    return 1000 * np.linalg.norm(a - b, axis=-1)


def key_count(model):
    return sum(len(channel.times) for clip in model.clips for channel in clip.channels)


def test_a_loop_ends_on_its_first_key_at_the_speed_that_it_starts_with():
    positions, triangles = meshes.banner(frames=FRAMES)
    plain, looped = (bake(positions, triangles, loop=loop) for loop in (False, True))
    for channel in looped.model.clips[0].channels:
        assert np.array_equal(channel.values[0], channel.values[-1])

    def jumps(frames):
        return distances_mm(frames[-1], frames[0]).max(), distances_mm(
            frames[-1] - frames[-2], frames[1] - frames[0]
        ).max()

    before, after = played(plain.model, FRAMES), played(looped.model, FRAMES)
    assert jumps(before)[0] > 100
    assert jumps(before)[1] > 20
    assert jumps(after)[0] < 1e-3
    assert jumps(after)[1] < 0.15 * jumps(before)[1]  # what is left is a turn's curve

    assert np.array_equal(before[:24], after[:24])
    assert looped.report.unlooped.worst_mm == plain.report.gaps.worst_mm
    assert looped.report.gaps.worst_mm == pytest.approx(distances_mm(after, positions).max(), rel=1e-4)


def test_a_longer_blend_is_gentler():
    positions, triangles = meshes.banner(frames=FRAMES)
    jolts = []
    for seconds, untouched in ((0.15, 35), (1, 9)):
        frames = played(bake(positions, triangles, loop=True, loop_seconds=seconds).model, FRAMES)
        assert distances_mm(frames, positions)[:untouched].max() < 20
        jolts.append(np.linalg.norm(np.diff(frames, 2, axis=0), axis=2).max())
    assert jolts[1] < jolts[0] / 2


@pytest.mark.parametrize("options", [{"out_fps": 25}, {"every": 4}, {"key_tolerance_mm": 3}])
def test_a_loop_stays_shut_when_its_keys_change(options):
    model = bake(*meshes.banner(frames=FRAMES), loop=True, **options).model
    assert model.clips[0].duration == pytest.approx((FRAMES - 1) / 30)
    for channel in model.clips[0].channels:
        assert np.array_equal(channel.values[0], channel.values[-1])


def test_a_wheel_that_turns_once_goes_on_turning():
    cube, triangles = meshes.debris(1)
    turns = meshes.rotation(np.outer(np.linspace(0, 1.97 * np.pi, FRAMES), [0, 1, 0]))
    positions = (cube[0] @ turns.swapaxes(1, 2)).astype("f4")
    baked = bake(positions, triangles, loop=True)
    assert baked.report.gaps.worst_mm < 20
    assert distances_mm(*played(baked.model, FRAMES)[[0, -1]]).max() < 1e-3


@pytest.mark.parametrize("turns", [0.6, 0.85, 0.875, 0.9])
def test_the_bones_of_a_spinning_sheet_all_go_the_same_way_round(turns):
    positions, triangles = meshes.banner(frames=FRAMES)
    spin = meshes.rotation(np.outer(np.linspace(0, 2 * np.pi * turns, FRAMES), [0, 1, 0]))
    positions = (positions @ spin.swapaxes(1, 2)).astype("f4")
    channels = bake(positions, triangles, loop=True).model.clips[0].channels
    assert len({np.sign(c.values[0] @ c.values[-1]) for c in channels if c.property == "rotation"}) == 1


def test_a_jump_that_locked_bones_leave_is_noted_with_its_size():
    problem = bonewright.Problem(*meshes.banner(frames=FRAMES))
    problem.set_start(bonewright.bake(problem, bones=6).model, locked_bones=["Bone_001", "Bone_002", "Bone_003"])
    baked = bonewright.bake(problem, loop=True)
    jump_mm = distances_mm(*played(baked.model, FRAMES)[[0, -1]]).max()
    assert f"still jumps by up to {jump_mm:.0f} mm" in baked.report.notes[0]


def test_pins_that_a_loop_moves_are_reported_as_they_play():
    positions, triangles = meshes.banner(frames=FRAMES)
    problem = bonewright.Problem(positions, triangles)
    problem.set_pins([959])
    baked = bonewright.bake(problem, loop=True)
    assert baked.report.pinned_mm == pytest.approx(
        distances_mm(played(baked.model, FRAMES), positions)[:, 959].max(), rel=1e-3
    )
    assert "the loop blends them too" in baked.report.notes[0]


def test_a_clip_too_short_to_blend_is_refused():
    with pytest.raises(bonewright.InputError, match=r"has 3 keys, and a loop needs at least 4"):
        bake(*meshes.banner(frames=3), loop=True)


@pytest.mark.parametrize("frames", [25, 24, 15])
def test_on_a_rig_a_loop_keeps_the_clips_length_and_its_root_motion(frames):
    walk = Channel(0, "translation", [0, 1], [[0, 0, 0], [0, 0, 2]])
    rig = characters.column([Clip("Sway", [*characters.swaying("", 1).channels, walk])])
    positions, triangles = characters.skirt(rig)
    positions[:, 24:, 0] += 0.1 * characters.TIMES[:, None]  # so that it does not loop by itself
    problem = bonewright.Problem(positions[:frames], triangles, fps=24, name="Sway")
    problem.set_rig(rig)
    model = bonewright.bake(problem, bones=6, loop=True).model

    assert model.clips[0].duration == 1
    first, last = (model.play("Sway", seconds)[-positions.shape[1] :] for seconds in (0, 1))
    assert distances_mm(last, first + np.array([0, 0, 2])).max() < 0.01


@needs_shared
def test_the_jog_loops_on_the_mannequin(tmp_path):
    rig, output = SHARED / "data/characters/mannequin.glb", tmp_path / "out.glb"
    source, clip = SHARED / "data/simulations/skirt_jog.npz", "Jog_Fwd_Loop"
    report = bake_file(source, output, "--rig", rig, "--clips", clip, "--loop")
    assert report["loop"]["cost_mm"] == pytest.approx(report["worst_mm"] - report["loop"]["unlooped"]["worst_mm"])
    assert report["loop"]["cost_mm"] > 100
    assert {note["code"] for note in report["note_details"]} <= {"garment_stretches"}, "this skirt snags on the legs"

    result, length = judge().Asset(output), judge().Asset(rig).duration(clip)
    assert result.duration(clip) == length
    new = slice(len(judge().Asset(rig).state(None)), -1)  # the last is the mesh
    for first, last in zip(result.state(clip, 0)[new], result.state(clip, length)[new], strict=True):
        assert all(np.allclose(first[name], last[name], atol=1e-6) for name in ("translation", "rotation"))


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
