"""Finding the stretch of a clip that loops best."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from support import (
    SHARED,
    bake,
    bake_file,
    distances_mm,
    judge,
    measure_file,
    needs_shared,
    played,
    refusal,
    run,
    save_cache,
)

PERIOD = 36


def settling(frames=120):
    """Cloth that is thrown about at first, and then waves with a period that drifts a little."""
    u, v, triangles = meshes.grid(24, 12)

    def position(t):
        phase = 2 * np.pi * t * (frames - 1) / PERIOD * (1 + 0.01 * v)
        return u, 0.6 * v + 0.5 * u * np.exp(-12 * t), 0.12 * u * np.sin(5 * u + 3 * v - phase) + 0.03 * u * t

    return meshes.frames_of(position, frames), triangles


def mean_accelerations(frames):
    return np.linalg.norm(np.diff(frames, 2, axis=0), axis=2).mean(axis=1)


def jolt(loop, source):
    """The largest mean acceleration as the loop plays over its seam, over the source's largest."""
    return mean_accelerations(np.concatenate([loop, loop[1:2]])).max() / mean_accelerations(source).max()


def test_the_loop_is_a_period_of_the_settled_motion():
    positions, triangles = settling()
    baked = bake(positions, triangles, find_loop_seconds=1)
    (found,) = baked.report.clips
    assert (found.frames, found.looped) == (PERIOD + 1, True)
    assert found.first_frame > 40
    assert baked.model.clips[0].duration == pytest.approx(PERIOD / 30)

    loop, source = played(baked.model, found.frames), positions[found.first_frame :][: found.frames]
    assert distances_mm(loop[0], loop[-1]).max() < 1e-3
    assert baked.report.gaps.worst_mm == pytest.approx(distances_mm(loop, source).max(), rel=1e-3)
    assert baked.report.gaps.worst_mm < 0.1 * bake(positions, triangles, loop=True).report.gaps.worst_mm
    assert baked.report.loop_cost_mm == pytest.approx(baked.report.gaps.worst_mm - baked.report.unlooped.worst_mm)
    assert jolt(loop, source) < 1.15


def test_it_is_at_least_as_long_as_was_asked():
    assert bake(*settling(), bones=4, find_loop_seconds=1.5).report.clips[0].frames == pytest.approx(2 * PERIOD, abs=2)


def test_a_stretch_in_which_nothing_moves_is_not_taken():
    positions, triangles = settling()
    still_at_first = np.concatenate([np.repeat(positions[:1], 45, axis=0), positions])
    assert bake(still_at_first, triangles, bones=4, find_loop_seconds=1).report.clips[0].first_frame > 45


def test_a_fall_at_the_start_does_not_make_the_rest_count_as_still():
    positions, triangles = settling()
    positions[..., 1] += 20 * np.maximum(0, 1 - np.arange(len(positions))[:, None] / 15) ** 2
    assert bake(positions, triangles, bones=4, find_loop_seconds=1).report.clips[0].first_frame > 40


def test_an_earlier_result_takes_a_found_loop_unless_its_clip_has_other_channels():
    positions, triangles = settling()
    start = bonewright.bake(bonewright.Problem(positions, triangles, name="Wave"), bones=6).model
    problem = bonewright.Problem(positions, triangles, name="Wave")
    problem.set_start(start, keep="weights")
    looped = bonewright.bake(problem, find_loop_seconds=1).model
    assert looped.clips[0].duration == pytest.approx(PERIOD / 30)
    assert distances_mm(looped.play(0, 0), looped.play(0, PERIOD / 30)).max() < 1e-3

    root = bonewright.Channel(0, "translation", [0, 3], np.zeros((2, 3)))
    clip = bonewright.Clip("Wave", [root, *start.clips[0].channels])
    problem.set_start(bonewright.Model(start.nodes, start.meshes, [clip]), keep="weights")
    with pytest.raises(bonewright.InputError, match=r"finding a loop.*a start.*also animates"):
        bonewright.bake(problem, find_loop_seconds=1)


@pytest.mark.parametrize("options", [{"out_fps": 25}, {"every": 3}, {"key_tolerance_mm": 2}, {"detail_keys": 2}])
def test_it_stays_shut_with_other_options(options):
    baked = bake(*settling(), find_loop_seconds=1, **options)
    for channel in baked.model.clips[0].channels:
        assert np.array_equal(channel.values[0], channel.values[-1])
    assert baked.report.gaps.worst_mm < 25


def test_each_chosen_clip_gets_its_own():
    positions, triangles = settling()
    problem = bonewright.Problem(positions, triangles, name="A")
    problem.add_clip(positions[::-1], name="B")
    problem.add_clip(positions[:10], name="C")
    a, b, c = bonewright.bake(problem, bones=6, find_loop_seconds=1, loop_clips=["A", "B"]).report.clips
    assert b.first_frame < 40 < a.first_frame
    assert (c.frames, c.looped) == (10, False)


def test_a_target_that_lies_on_the_first_frame_follows_the_loop():
    positions, triangles = settling()
    fine = meshes.subdivided(positions, triangles)
    problem = bonewright.Problem(positions, triangles)
    problem.add_target("Fine", fine[0][0], fine[1])
    baked = bonewright.bake(problem, find_loop_seconds=1)
    (found,) = baked.report.clips
    loop = played(baked.model, found.frames)[:, : fine[0].shape[1]]
    assert distances_mm(loop, fine[0][found.first_frame :][: found.frames]).max() < 2 * baked.report.gaps.worst_mm


def test_the_program_gives_the_frames_and_measure_takes_them(tmp_path):
    source, output = save_cache(tmp_path / "cloth.npz", *settling()), tmp_path / "out.glb"
    report = bake_file(source, output, "--find-loop", 1, "--frames", "20:119")
    first = report["clips"][0]["first_frame"]
    said = run("bake", source, "-o", output, "--find-loop", 1, "--frames", "20:119", "--force").stdout
    assert f"The loop is frames {first} to {first + PERIOD}, 1.5 s." in said
    measured = measure_file(source, output, "--frames", f"{first}:{first + PERIOD}")
    assert measured["worst_mm"] == pytest.approx(report["worst_mm"], rel=1e-3)


def test_what_contradicts_it_is_refused(tmp_path):
    source = save_cache(tmp_path / "Sway.npz", *characters.skirt(characters.column()))
    rig = characters.to_gltf(characters.column()).save(tmp_path / "rig.glb")
    assert "too short for the loop that is to be found (--find-loop)" in refusal(source, "--find-loop", 2)
    assert "auto (--loop-clips)" in refusal(source, "--find-loop", 0.5, "--loop-clips", "auto")
    for flag, value in (("--rig", rig), ("--loop-blend", 0.2)):
        said = refusal(source, "--find-loop", 0.5, flag, value)
        assert "--find-loop" in said
        assert flag in said


@needs_shared
@pytest.mark.parametrize(("name", "worst_mm"), [("flag", 60), ("cape", None), ("skirt", None), ("jelly", None)])
def test_a_second_of_simulation_loops_with_no_jolt(tmp_path, name, worst_mm):
    source, output = SHARED / f"data/simulations/{name}.npz", tmp_path / "out.glb"
    (found,) = bake_file(source, output, "--find-loop", 1)["clips"]
    asset, stretch = judge().Asset(output), np.load(source)["positions"][found["first_frame"] :][: found["frames"]]
    loop = judge().play(asset, asset.meshes, [asset.state(name, i / found["fps"]) for i in range(found["frames"])])
    assert jolt(loop, stretch) < 1.15
    assert distances_mm(loop, stretch).max() < (worst_mm or np.inf)
