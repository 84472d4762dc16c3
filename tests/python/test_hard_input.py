"""Motions that break other solvers."""

import numpy as np
import pytest

import bonewright
import meshes
from support import EXAMPLE, bake, played


def test_debris_comes_back_exactly_with_one_weight_each():
    positions, triangles = meshes.debris(1000)
    baked = bake(positions, triangles, bones=1000)
    assert np.linalg.norm(played(baked.model, len(positions)) - positions, axis=2).max() < 1e-5
    assert (baked.report.bones, baked.report.influences) == (1000, 1)
    assert baked.report.bounds == pytest.approx(np.array([positions.min((0, 1)), positions.max((0, 1))]), abs=1e-5)


def test_unwelded_debris_that_moves_in_groups_needs_a_bone_for_each_group():
    positions, triangles = meshes.debris(10)
    twins = meshes.join(
        (positions, triangles), (positions.reshape(20, 10, 8, 3).mean(2).repeat(8, 1) / 2 + positions / 2, triangles)
    )
    report = bake(*meshes.unwelded(*twins), bones=16).report
    assert (report.bones, report.influences) == (10, 1)
    assert report.gaps.worst_mm < 0.01


@pytest.mark.parametrize("bones", [2, 5, 16, 30])
@pytest.mark.parametrize(("blend", "worst_mm"), [(0, 0.001), (0.5, 0.6), (1, 1.2)])
def test_a_skin_of_b_bones_comes_back_from_b_bones(bones, blend, worst_mm):
    report = bake(*meshes.skinned_tube(bones, blend, seed=bones), bones=bones).report
    assert report.gaps.worst_mm < worst_mm
    assert report.gaps.rms_mm < worst_mm / 5


def test_a_mostly_still_mesh_spends_its_bones_where_it_moves():
    positions, triangles = meshes.mostly_still()
    moving = np.ptp(positions, axis=0).any(axis=1)
    assert moving.mean() < 0.06
    baked = bake(positions, triangles, bones=64)
    mesh = baked.model.meshes[0]
    assert len(np.unique(mesh.skin_joints[moving, 0])) > 50
    assert baked.report.gaps.worst_mm < baked.report.baseline.worst_mm / 50
    assert np.percentile(baked.report.gaps.vertex_worst_mm[~moving], 95) < 0.01


def test_a_rigid_cube_takes_one_bone_and_the_report_says_so():
    report = bake(*meshes.debris(1, size=1)).report
    assert report.gaps.worst_mm < 0.001
    assert report.bones == 1
    assert "1 of the 16 bones" in report.notes[0]


def test_separate_shells_each_get_what_they_need():
    cloth, pieces = meshes.banner(), meshes.debris(6, frames=24)
    other = (cloth[0][::-1] + np.float32([0, 0, 0.3]), cloth[1])
    gaps = bake(*meshes.join(pieces, cloth, other), bones=38).report.gaps
    assert gaps.vertex_worst_mm[:48].max() < 0.5
    assert gaps.rms_mm < 1.5 * bake(*cloth).report.gaps.rms_mm


@pytest.mark.parametrize("noise", [0, 3e-8])
@pytest.mark.parametrize("options", [{}, {"influences": 1}, {"engine": "unreal"}])
def test_unwelded_triangles_stay_shut(noise, options):
    positions, triangles = meshes.banner()
    apart, loose_triangles = meshes.unwelded(positions, triangles)
    apart = apart + np.random.default_rng(0).uniform(-noise, noise, apart.shape).astype("f4")
    baked = bake(apart, loose_triangles, **options)
    result = played(baked.model, len(positions))
    _, first, copy_of = np.unique(triangles.ravel(), return_index=True, return_inverse=True)
    assert np.abs(result - result[:, first[copy_of]]).max() <= 10 * noise
    assert baked.report.gaps.rms_mm < 1.3 * bake(positions, triangles, **options).report.gaps.rms_mm


def test_a_seam_stays_shut_in_a_mesh_too_large_to_solve_whole():
    positions, triangles = meshes.banner(120, 80)
    seam = np.arange(60 * 80, 61 * 80)
    beyond = np.isin(triangles, seam) & (triangles.max(axis=1, keepdims=True) > seam[-1])
    cut = np.where(beyond, triangles - seam[0] + positions.shape[1], triangles)
    result = played(bake(np.concatenate([positions, positions[:, seam]], axis=1), cut).model, len(positions))
    assert np.array_equal(result[:, seam], result[:, -80:])


def test_vertices_that_part_on_one_frame_are_not_welded():
    positions = np.tile(np.vstack([meshes.CUBE, meshes.CUBE]), (200, 1, 1)).astype("f4")
    positions[131, 8:] += 0.01
    triangles = meshes.triangulate(meshes.CUBE_QUADS)
    assert bake(positions, np.vstack([triangles, triangles + 8])).report.gaps.worst_mm < 0.01


def test_motion_on_a_few_frames_of_a_long_clip_gets_its_bones():
    positions, triangles = meshes.banner()
    long = np.repeat(positions[:1], 400, axis=0)
    long[201:204] = positions[[6, 12, 18]]
    assert (
        bake(long, triangles).report.gaps.worst_mm
        < 2 * bake(long[200:204], triangles, rest="keep").report.gaps.worst_mm
    )


def test_a_flat_strip_rolled_past_half_a_turn_has_no_mirrored_bone():
    positions, triangles = meshes.rolled_strip()
    baked = bake(positions, triangles)
    assert baked.report.gaps.worst_mm < 1
    assert baked.report.shading_deg < 6
    for frame in range(len(positions)):
        axes = baked.model.pose(0, frame / 30)[:, :3, :3]
        assert np.linalg.det(axes) == pytest.approx(1)
        assert axes[:, 2, 2].min() > 0.95  # the roll's axis stays where it is


def test_one_frame():
    positions, triangles = meshes.banner()
    baked = bake(positions[:1], triangles)
    assert baked.report.bones == 1
    assert baked.model.play() == pytest.approx(positions[0], abs=1e-6)


@pytest.mark.parametrize("vertices", [1, 2, 3, 6])
def test_more_bones_than_vertices(vertices):
    positions = np.random.default_rng(0).normal(size=(10, vertices, 3)).astype("f4")
    report = bake(positions, [[0, 1, 2]] if vertices > 2 else [], bones=64).report
    assert report.bones <= vertices
    assert report.gaps.worst_mm < 0.01


def test_loose_vertices_and_faces_with_no_area():
    positions, triangles = meshes.banner()
    count = positions.shape[1]
    loose = (positions[:, 100:900:20] + positions[:, 101:901:20]) / 2
    empty = [[0, 0, 0], [5, 5, 6], [100, count, 101], [count + 1] * 3]
    report = bake(np.concatenate([positions, loose], axis=1), np.vstack([triangles, empty])).report
    assert report.gaps.rms_mm < 1.3 * bake(positions, triangles).report.gaps.rms_mm
    assert report.gaps.vertex_worst_mm[count:].max() < 5
    assert np.isfinite([report.facet_deg, report.shading_deg, report.rest_stretch]).all()


def test_a_mesh_that_shrinks_to_a_point():
    positions, triangles = meshes.banner(10, 10)
    for scales in (np.linspace(1, 0, 24), np.linspace(0, 1, 24), np.zeros(24)):
        report = bake(positions * scales[:, None, None], triangles).report
        assert report.gaps.rms_mm <= report.baseline.rms_mm


def mean_figures(positions, triangles):
    """The RMS gap and the shading angle, over many bone counts. One bake's figures move by up to 10% with rounding."""
    reports = [bake(positions, triangles, bones=bones).report for bones in range(12, 32)]
    return np.mean([(report.gaps.rms_mm, report.shading_deg) for report in reports], axis=0)


@pytest.fixture(scope="module")
def skirt():
    cache = np.load(EXAMPLE)
    return cache["positions"], cache["triangles"], *mean_figures(cache["positions"], cache["triangles"])


@pytest.mark.parametrize("scale", [1000, 1e-3])
def test_the_unit_does_not_matter(skirt, scale):
    positions, triangles, usual_mm, usual_deg = skirt
    rms_mm, shading_deg = mean_figures(positions * np.float32(scale), triangles)
    assert rms_mm / scale == pytest.approx(usual_mm, rel=0.05)
    assert shading_deg == pytest.approx(usual_deg, rel=0.1)


def test_ten_kilometres_from_the_origin(skirt):
    positions, triangles, usual_mm, _ = skirt
    far = np.float32([1e4, 0, -1e4])
    size = 6  # floats are 1 mm apart there, which is as much as the skirt's gap at its own size
    rms_mm, _ = mean_figures(size * positions + far, triangles)
    assert rms_mm == pytest.approx(size * usual_mm, rel=0.05)

    pieces, triangles = meshes.debris(8, size=1)
    report = bake(pieces + far, triangles).report
    assert report.bones == 8
    assert report.gaps.worst_mm < 2000 * np.spacing(far[0])


def test_a_wandering_mesh_is_solved_as_well_as_one_that_stays(skirt):
    positions, triangles, usual_mm, _ = skirt
    path = np.linspace(0, 1, len(positions))[:, None]
    moved = positions @ meshes.rotation(path * [1, 9, 2]) + (path * [300, 5, 0])[:, None]
    rms_mm, _ = mean_figures(moved, triangles)
    assert rms_mm == pytest.approx(usual_mm, rel=0.05)


def test_a_job_over_the_memory_limit_is_refused_before_any_frame_is_read():
    def read(frame):
        assert frame == 0, "only the first is needed, for the vertex count"
        return np.zeros((100_000, 3))

    with pytest.raises(bonewright.MemoryLimitError, match=r"needs [\d.]+ GB .* limit is 3.00 GB.* fewer bones"):
        bonewright.bake(bonewright.Problem(bonewright.Pulled(100_000, read)), bones=2000)
