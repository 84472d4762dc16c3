"""Bones that scale."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from support import (
    angles_deg,
    bake,
    bake_file,
    channels_of,
    distances_mm,
    judge,
    needs_shared,
    played,
    refusal,
    run,
    save_cache,
)

FRAMES = 30


def shrinking(times, random):
    """Each piece is gone some time before the end."""
    return np.clip((0.5 + 0.4 * random[:, :1] - times) / 0.4, 0, 1)


def growing(times, random):
    return shrinking(1 - times, random)


def popping(times, random):
    """Each piece is there for a while, and no frame has them all."""
    return np.maximum(0, 1 - np.square((times - random[:, :1]) / 0.3))


def squashing(times, random):
    return 1 + 0.8 * np.sin(6 * times * random)


def flattening(times, random):
    return np.where(np.arange(3) == 1, shrinking(times, random), 1 + times * random)


def worst_mm(model, positions):
    return distances_mm(played(model, len(positions)), positions).max()


def balloon():
    u, v, triangles = meshes.grid(24, 24, closed=True)
    latitude, longitude = np.pi * (0.05 + 0.9 * u), 2 * np.pi * v

    def position(t):
        radius = 0.2 + 0.3 * t + 0.1 * t * np.sin(3 * t + 2 * latitude)
        ring = radius * np.sin(latitude)
        return ring * np.cos(longitude), radius * np.cos(latitude) + t, ring * np.sin(longitude)

    return meshes.frames_of(position, FRAMES), triangles


@pytest.mark.parametrize("kind", ["uniform", "axes"])
@pytest.mark.parametrize("size", [shrinking, growing, popping])
def test_sixty_pieces_that_vanish_are_met_by_sixty_bones(size, kind):
    positions, triangles = meshes.scaling_debris(60, size)
    baked = bake(positions, triangles, bones=60, bone_scale=kind)
    assert worst_mm(baked.model, positions) < 0.1
    assert baked.report.gaps.worst_mm < 0.1
    assert baked.report.shading_deg < 1
    assert all(channel.values.min() > 0 for channel in channels_of(baked.model, "scale"))


@pytest.mark.parametrize("size", [squashing, flattening])
def test_pieces_that_squash_along_their_own_edges_need_axes(size):
    positions, triangles = meshes.scaling_debris(12, size)
    uniform, axes = (bake(positions, triangles, bones=12, bone_scale=kind).model for kind in ("uniform", "axes"))
    assert worst_mm(uniform, positions) > 20
    assert worst_mm(axes, positions) < 0.1
    assert all(np.allclose(channel.values, channel.values[:, :1]) for channel in channels_of(uniform, "scale"))


def test_normals_stay_right_while_a_piece_shrinks_and_finite_when_it_is_gone():
    positions, triangles = meshes.scaling_debris(8, shrinking)
    normals = played(bake(positions, triangles, bones=8, bone_scale="uniform").model, FRAMES, normals=True)
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=1e-4)
    is_there = np.repeat(np.ptp(positions.reshape(FRAMES, 8, 8, 3), axis=2).max(axis=2) > 0.005, 8, axis=1)
    assert angles_deg(normals, meshes.vertex_normals(positions, triangles))[is_there].max() < 0.1


def test_a_piece_does_not_spin_as_it_vanishes():
    positions, triangles = meshes.scaling_debris(8, shrinking)
    fine = meshes.scaling_debris(8, shrinking, frames=2 * FRAMES - 1)[0]
    model = bake(positions, triangles, bones=8, bone_scale="uniform").model
    assert distances_mm(np.array([model.play(0, frame / 60) for frame in range(len(fine))]), fine).max() < 4


@pytest.mark.parametrize("kind", ["uniform", "axes"])
def test_a_smooth_skin_that_inflates_comes_much_closer(kind):
    rigid, scaled = (bake(*balloon(), bones=4, bone_scale=scale).report for scale in ("none", kind))
    assert scaled.gaps.rms_mm < 0.3 * rigid.gaps.rms_mm
    assert scaled.shading_deg < max(rigid.shading_deg, 6)


@pytest.mark.parametrize("kind", ["uniform", "axes"])
def test_scale_does_cloth_no_harm(kind):
    rigid, scaled = (bake(*meshes.banner(), bones=8, bone_scale=scale).report for scale in ("none", kind))
    assert scaled.gaps.rms_mm < 1.05 * rigid.gaps.rms_mm
    assert scaled.shading_deg < 1.2 * rigid.shading_deg


def test_a_plain_bake_says_when_scale_would_help():
    def advice(motion, bones):
        notes = bake(*motion, bones=bones).report.note_details
        return [note.text for note in notes if note.code == "scale_would_help"]

    assert "uniform" in advice(meshes.scaling_debris(12, shrinking), 12)[0]
    assert "axes" in advice(meshes.scaling_debris(12, squashing), 12)[0]
    assert advice(balloon(), 4)
    assert not advice(meshes.banner(), 8)
    assert not advice(meshes.debris(12), 6)


def test_the_fewest_bones_for_a_gap_are_one_for_each_piece():
    problem = bonewright.Problem(*meshes.scaling_debris(20, shrinking))
    report = bonewright.bake(problem, max_gap_mm=0.1, bone_scale="uniform").report
    assert (report.bones, report.max_gap_met) == (20, True)


def test_scale_keys_are_dropped_within_the_tolerance_and_closed_by_a_loop():
    positions, triangles = meshes.scaling_debris(4, squashing, frames=90)
    fewer = bake(positions, triangles, bones=4, bone_scale="axes", key_tolerance_mm=2).model
    assert worst_mm(fewer, positions) < 2.1
    assert max(len(channel.times) for channel in channels_of(fewer, "scale")) < 45
    looped = bake(positions, triangles, bones=4, bone_scale="axes", loop=True).model
    for channel in channels_of(looped, "scale"):
        assert np.array_equal(channel.values[0], channel.values[-1])


@pytest.mark.parametrize(("kind", "size"), [("uniform", shrinking), ("axes", squashing)])
def test_a_new_clip_on_an_earlier_result_scales_as_that_does(kind, size):
    positions, triangles = meshes.scaling_debris(6, size)
    problem = bonewright.Problem(positions[::2], triangles, name="Faster")
    problem.set_start(bake(positions, triangles, bones=6, bone_scale=kind).model, keep="weights")
    assert bonewright.bake(problem).report.gaps.worst_mm < 0.1


@pytest.mark.parametrize("keep", [None, "bones"])
def test_a_start_whose_pieces_vanish_stays_exact(keep):
    problem = bonewright.Problem(*meshes.scaling_debris(6, shrinking))
    problem.set_start(bonewright.bake(problem, bones=6, bone_scale="uniform").model, keep=keep)
    assert bonewright.bake(problem).report.gaps.worst_mm < 0.1


def test_a_loop_leaves_pieces_exact_outside_its_blend():
    positions, triangles = meshes.scaling_debris(6, growing)
    model = bake(positions, triangles, bones=6, bone_scale="uniform", loop=True).model
    assert distances_mm(played(model, 14), positions[:14]).max() < 0.1


def test_a_target_and_detail_keys_go_with_scale():
    positions, triangles = balloon()
    fine = meshes.subdivided(positions, triangles)
    problem = bonewright.Problem(positions, triangles)
    problem.add_target("Fine", fine[0][0], fine[1])
    plain, keyed = (bonewright.bake(problem, bones=2, bone_scale="axes", detail_keys=keys) for keys in (0, 3))
    assert plain.report.targets[0].rms_mm < 1.5 * plain.report.gaps.rms_mm
    assert keyed.report.gaps.rms_mm < 0.3 * plain.report.gaps.rms_mm


def test_detail_keys_correct_the_smooth_normals_that_axes_tilt():
    motion = meshes.scaling_debris(2, squashing)
    plain, keyed = (bake(*motion, bones=2, bone_scale="axes", detail_keys=keys).report for keys in (0, 4))
    assert keyed.shading_deg < 0.3 * plain.shading_deg
    assert keyed.gaps.worst_mm < 0.1


def test_detail_keys_do_no_harm_where_a_piece_is_gone():
    positions, triangles = meshes.scaling_debris(6, shrinking)
    assert worst_mm(bake(positions, triangles, bones=6, bone_scale="uniform", detail_keys=2).model, positions) < 0.1


@pytest.mark.parametrize("kind", ["uniform", "axes"])
def test_on_a_rig_only_the_new_bones_scale(kind):
    rig = characters.column(scale=0.01)
    positions, triangles = characters.skirt(rig, swing=0)
    hem = positions[:, 24:]
    hem += 0.5 * np.sin(np.pi * characters.TIMES)[:, None, None] ** 2 * (hem - hem.mean(axis=1, keepdims=True))
    problem = bonewright.Problem(positions, triangles, fps=24, name="Sway")
    problem.set_rig(rig)
    rigid, scaled = (bonewright.bake(problem, bones=2, bone_scale=scale) for scale in ("none", kind))
    assert scaled.report.gaps.rms_mm < 0.1 * rigid.report.gaps.rms_mm
    assert min(channel.target for channel in channels_of(scaled.model, "scale")) >= len(characters.NAMES)
    later = bonewright.Model(rig.nodes, rig.meshes, rig.clips[1:])
    assert len(channels_of(bonewright.drive(scaled.model, scaled.model.drivers, later), "scale")) == 2
    elsewhere = scaled.model.play("Other", 0.5)[-positions.shape[1] :]
    assert distances_mm(elsewhere, characters.skirt(rig, swing=0, clip="Other")[0][12]).max() < 200


@needs_shared
@pytest.mark.parametrize(("kind", "size"), [("uniform", shrinking), ("axes", flattening)])
def test_the_file_plays_as_reported(tmp_path, kind, size):
    source = save_cache(tmp_path / "wall.npz", *meshes.scaling_debris(60, size))
    bake_file(source, tmp_path / "out.glb", "--bones", 60, "--bone-scale", kind)
    assert judge().score_cache(source, tmp_path / "out.glb")["worst_mm"] < 0.1


def test_the_program_names_its_flag_and_refuses_it_for_roblox(tmp_path):
    source = save_cache(tmp_path / "wall.npz", *meshes.scaling_debris(6, shrinking))
    said = refusal(source, "--bone-scale", "axes", "--engine", "roblox")
    assert "--bone-scale" in said
    assert "--engine roblox" in said
    done = run("bake", source, "-o", tmp_path / "out.glb", "--bones", 6)
    assert "--bone-scale uniform" in done.stdout + done.stderr
