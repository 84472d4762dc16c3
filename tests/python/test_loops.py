"""Clips that are made to loop."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from bonewright import Channel, Clip
from support import SHARED, bake, bake_file, distances_mm, judge, needs_shared, note_codes, played, run, save_cache

FRAMES = 40


def waving():
    """Five periods of twelve frames."""
    u, v, triangles = meshes.grid(20, 10)
    return meshes.frames_of(lambda t: (u, v, 0.05 * u * np.sin(4 * u - 10 * np.pi * t)), 61), triangles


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

    assert distances_mm(after, positions)[:24].max() < 1.5 * plain.report.gaps.worst_mm
    assert looped.report.unlooped.worst_mm < 1.5 * plain.report.gaps.worst_mm
    assert looped.report.gaps.worst_mm == pytest.approx(distances_mm(after, positions).max(), rel=1e-4)


@pytest.mark.parametrize("scale", ["none", "uniform"])
def test_a_source_that_loops_perfectly_is_left_as_it_is(scale):
    plain, looped = (bake(*waving(), bones=8, bone_scale=scale, **more) for more in ({}, {"loop": True}))
    assert looped.report.gaps.worst_mm < plain.report.gaps.worst_mm + 0.5


def test_the_cost_is_of_the_looped_clips_and_leaves_out_the_tolerance():
    assert bake(*waving(), bones=8, loop=True, key_tolerance_mm=10).report.loop_cost_mm < 1

    cube, triangles = meshes.debris(1)
    problem = bonewright.Problem(cube[0] + np.linspace(0, [0.1, 0, 0], FRAMES)[:, None], triangles, name="Slide")
    problem.add_clip(10 * cube[:1], name="Swollen")
    report = bonewright.bake(problem, bones=1, rest="keep", loop_clips=["Slide"]).report
    assert report.unlooped.worst_mm > 500
    assert report.loop_cost_mm == pytest.approx(100, rel=0.01)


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


def with_a_roll():
    """The column's skirt in a clip that loops, and in one in which the column falls over."""
    fall = Channel(1, "rotation", [0, 1], [[0, 0, 0, 1], [0.6, 0, 0, 0.8]])
    rig = characters.column([characters.swaying("Sway", 1), Clip("Roll", [fall])])
    sway, roll = (characters.skirt(rig, clip=name) for name in ("Sway", "Roll"))
    for positions, _ in (sway, roll):
        positions[:, 24:, 0] += 0.05 * characters.TIMES[:, None]
    return rig, sway, roll


@pytest.mark.parametrize("chosen", ["Sway", "auto"])
def test_only_the_chosen_clips_loop(chosen):
    rig, sway, roll = with_a_roll()
    problem = bonewright.Problem(*sway, fps=24, name="Sway")
    problem.add_clip(roll[0], fps=24, name="Roll")
    problem.set_rig(rig)
    baked = bonewright.bake(problem, bones=8, loop_clips=[chosen])
    assert [(clip.name, clip.looped) for clip in baked.report.clips] == [("Sway", True), ("Roll", False)]
    assert distances_mm(baked.model.play("Sway", 0), baked.model.play("Sway", 1)).max() < 0.01
    assert distances_mm(baked.model.play("Roll", 1)[-roll[0].shape[1] :], roll[0][-1]).max() < 25


def test_without_a_character_auto_goes_by_the_source():
    positions, triangles = meshes.banner(frames=FRAMES)
    problem = bonewright.Problem(positions, triangles, name="Once")
    assert "no_clip_loops" in note_codes(bonewright.bake(problem, bones=4, loop_clips=["auto"]).report)
    problem.add_clip(np.concatenate([positions, positions[-2::-1]]), name="ThereAndBack")
    assert [clip.looped for clip in bonewright.bake(problem, bones=4, loop_clips=["auto"]).report.clips] == [
        False,
        True,
    ]


def test_a_clip_to_loop_that_is_not_baked_is_refused():
    problem = bonewright.Problem(*meshes.banner(), name="Wave")
    with pytest.raises(bonewright.InputError, match=r'"Wav" is among the clips to loop.*Wave'):
        bonewright.bake(problem, loop_clips=["Wav"])


def test_the_program_says_which_clips_loop_and_what_that_costs(tmp_path):
    rig, sway, roll = with_a_roll()
    caches = [save_cache(tmp_path / f"{name}.npz", *motion) for name, motion in (("Sway", sway), ("Roll", roll))]
    options = "--rig", characters.to_gltf(rig).save(tmp_path / "rig.glb"), "--clips", "Sway,Roll"
    said = run("bake", *caches, "-o", tmp_path / "out.glb", *options, "--loop-clips", "auto").stdout
    assert "These clips loop: Sway." in said
    assert 20 < float(said.split("The loop costs a further ")[1].split()[0]) < 60
